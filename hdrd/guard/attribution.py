"""Who made each change since the last event, and whether the baseline follows it."""

import time
from collections.abc import Collection

from msgspec.structs import replace

from hdrd.decisions.model import AgentReadOnly, AppendOnly, Decision
from hdrd.guard import messages, taints
from hdrd.guard.judge import Judge
from hdrd.guard.suspects import Suspects, Suspicion
from hdrd.guard.tree import Tree
from hdrd.store.facts import Blamed, Call, Rewrite, Violation
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.tracker import ABSENT

# Each round can change the rules, which can bring up more paths to judge.
_MAX_ROUNDS = 3


def settle(
    tree: Tree,
    *,
    ending: tuple[str, Call] | None = None,
    thorough: bool = False,
    vouched: Collection[str] = (),
) -> list[str]:
    """Adopt or hold open every change so far. Returns what the person should be told.

    `ending` is the session and call that just finished; `vouched` are paths that a person claims.
    """
    # Git writes the files before its log, so in this order no move is seen without its files.
    history = tree.provenance()
    tree.tracker.sync(thorough)
    tree.pending.update(vouched)
    notices = []
    for _ in range(_MAX_ROUNDS):
        tree.is_outdated |= tree.tracker.ignores_changed
        if not (tree.tracker.changed or tree.pending or tree.is_outdated or history.git_acted):
            break
        notices += _Settlement(tree, history, Suspects(tree.ledger.sessions, ending), vouched).run()
        history = tree.provenance()
    return notices


class _Settlement:
    def __init__(self, tree: Tree, history: Provenance, suspects: Suspects, vouched: Collection[str]) -> None:
        self.tree = tree
        self.ledger = tree.ledger
        self.history = history
        self.suspects = suspects
        self.vouched = vouched
        self.rewritten: dict[str, dict[str, str]] = {}
        self.failing: dict[str, dict[str, str]] = {}
        self.is_log_emptied = False

    def run(self) -> list[str]:
        tree, book = self.tree, self.tree.book
        drafts = {tree.name(path) for path in self.ledger.drafts if tree.is_decision(path)}
        differing = self._take_changes()
        if self.history.git_acted:
            self._end_drafts(spare=differing)
            taints.record(tree, self.history, differing, by_agent=bool(self.suspects))
        self._attribute(differing)
        self._follow_git()
        notices = messages.persons_changes(book, self._still_rewritten(), self.failing)
        if self.is_log_emptied:
            notices.append(messages.LOG_EMPTIED)
        if tree.is_outdated:
            tree.refresh_rules()
            if tree.book.log.rules != book.log.rules:
                tree.pending.update(self.ledger.violations)
                notices += messages.rule_changes(book, tree.book, drafts)
        return notices

    def _take_changes(self) -> set[str]:
        """The paths that differ from the baseline. The others are settled here."""
        tree, ledger = self.tree, self.ledger
        paths = tree.tracker.changed | tree.pending
        if self.history.git_acted or any(map(tree.is_decision, paths)):
            paths.update(ledger.violations)
        tree.tracker.changed, tree.pending = set(), set()
        differing = {path for path in paths if tree.tracker.state(path) != tree.accepted_state(path)}
        for path in paths - differing:
            if path in ledger.violations and not self.history.git_acted:
                taints.forget_removals(ledger, path)
            self._adopt(path)
        return differing

    def _attribute(self, differing: set[str]) -> None:
        if not differing:
            return
        tree, history, ledger, violations = self.tree, self.history, self.ledger, self.ledger.violations
        before, after = tree.files({*differing, *violations}), tree.files(violations.keys() - differing)
        judge = Judge(tree, before, after, differing, history)
        blame = {path: self.suspects.of(path) for path in differing}
        found = {path: judge.breaches(path, by.generators if by else ()) for path, by in blame.items()}
        _blame_detours(found)
        # Where nothing is broken, git's part matters only to tell a draft from a file that git added.
        brought = history.brought(
            [
                path
                for path in differing
                if found[path]
                or (history.git_acted and (path in ledger.taints or path not in ledger.accepted))
            ]
        )
        log_is_gone = any(map(tree.is_decision, differing)) and not tree.has_log_on_disk()
        for path in sorted(differing):
            open_one, suspicion, breaches = violations.find(path), blame[path], found[path]
            if path in self.vouched:
                self._adopt(path)
            elif path in brought and (taint := taints.arriving(self.ledger, history, path)):
                tree.set_baseline(path, taint.good)
                self._hold(path, taint.breaches, "git", suspicion)
            elif path in brought and not (
                open_one and breaches and taints.may_be_merged_in(self.ledger, history, path)
            ):
                self._adopt(path)
            elif not breaches or self._is_back_to_original(path):
                self._adopt(path, by_agent=suspicion is not None and suspicion.by == "call")
            elif open_one and open_one.by != "person":
                self._hold(path, breaches, open_one.by, suspicion)
            elif suspicion and not (open_one and open_one.state == tree.tracker.state(path)):
                self._hold(path, breaches, suspicion.by, suspicion)
            elif (
                log_is_gone
                and tree.is_decision(path)
                and not (history.moves and history.matching("HEAD", [path]))
            ):
                self.is_log_emptied |= open_one is None
                self._hold(path, breaches, "person", None)
            else:
                self._adopt_persons(path, breaches)

    def _adopt(self, path: str, *, by_agent: bool = False) -> None:
        tree, ledger = self.tree, self.ledger
        old, new = tree.accepted_state(path), tree.tracker.state(path)
        is_added = by_agent and old == ABSENT and path not in ledger.broken and path not in ledger.rewrites
        if new != ABSENT and new != old and (is_added or tree.is_draft(path)):
            ledger.drafts.put(path, new)
        elif new == ABSENT and not self.history.new_stashes:
            ledger.drafts.put(path, None)
        if path in self.vouched or self._is_back_to_original(path):
            ledger.rewrites.put(path, None)
        ledger.violations.put(path, None)
        tree.accept(path)

    def _hold(self, path: str, breaches: dict[str, str], by: Blamed, suspicion: Suspicion | None) -> None:
        state, sessions = self.tree.tracker.state(path), suspicion.sessions if suspicion else ()
        held = self.ledger.violations.find(path)
        if held is None or held.by == "person" != by:
            held = Violation(breaches, state, by, sessions, time.time())
        elif held.state != state:
            told = tuple(session for session in held.told if session not in sessions)
            held = replace(held, state=state, sessions=tuple({*held.sessions, *sessions}), told=told)
        self.ledger.violations.put(path, replace(held, breaches=breaches))

    def _adopt_persons(self, path: str, breaches: dict[str, str]) -> None:
        tree = self.tree
        original, old = self.ledger.accepted.find(path), tree.decisions.get(path)
        self._adopt(path)
        if tree.is_decision(path):
            new = tree.decisions.get(path)
            rewrites = {} if old is None or (new and _grew(old, new)) else breaches
        else:
            rewrites = self._of_kind(breaches, AppendOnly)
            silent = rewrites | self._of_kind(breaches, AgentReadOnly)
            self.failing[path] = {rule: text for rule, text in breaches.items() if rule not in silent}
        if rewrites and original and path not in self.ledger.rewrites:
            self.ledger.rewrites.put(path, Rewrite(rewrites, original))
            self.rewritten[path] = rewrites

    def _of_kind(self, breaches: dict[str, str], kind: type) -> dict[str, str]:
        rules = self.tree.book.by_id
        return {rule: text for rule, text in breaches.items() if isinstance(rules[rule].check, kind)}

    def _is_back_to_original(self, path: str) -> bool:
        rewrite = self.ledger.rewrites.find(path)
        return rewrite is not None and rewrite.original.state == self.tree.tracker.state(path)

    def _still_rewritten(self) -> dict[str, dict[str, str]]:
        """End the rewrites that are committed, and return the new ones that are not."""
        rewrites, history = self.ledger.rewrites, self.history
        doubtful = set(rewrites if history.git_acted else self.rewritten)
        if not (doubtful and history.git_folder):
            return self.rewritten
        in_head = history.blobs("HEAD", doubtful)
        committed = history.matching("HEAD", doubtful)
        # A file that was never committed is its author's to change: that is said once, not held open.
        for path in committed | (doubtful - in_head.keys()):
            rewrites.put(path, None)
        return {
            path: found
            for path, found in self.rewritten.items()
            if path not in committed or not history.moves
        }

    def _end_drafts(self, spare: Collection[str] = ()) -> None:
        """A draft that was corrected and then committed in one call is `spare`d until it is judged."""
        committed = self.history.blobs("HEAD", self.ledger.drafts).keys()
        for path in committed - self.history.matching("HEAD", committed & set(spare)):
            self.ledger.drafts.put(path, None)

    def _follow_git(self) -> None:
        history = self.history
        if history.git_acted:
            self._end_drafts()
            conflicted = set(history.unmerged if history.now.in_operation else ())
            if history.before.in_operation and history.now.in_operation and not history.moves:
                conflicted |= self.ledger.header.conflicted
            self.ledger.amend_header(git=history.now, conflicted=frozenset(conflicted))


def _blame_detours(found: dict[str, dict[str, str]]) -> None:
    """A symlink that took a folder's place shares in what it did to the files there."""
    for path, breaches in list(found.items()):
        while breaches and (path := path.rpartition("/")[0]):
            if path in found:
                found[path] = found[path] or breaches


def _grew(old: Decision, new: Decision) -> bool:
    return new.id == old.id and new.extends(old)

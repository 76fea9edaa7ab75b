"""Who made each change since the last event, and whether the baseline follows it."""

import time
from collections.abc import Collection

from msgspec.structs import replace

from hdrd.blame.calls import Call
from hdrd.blame.rows import Accepted, Blamed, Violation
from hdrd.decisions.model import Decision
from hdrd.guard import messages
from hdrd.guard.git_replay import GitReplay
from hdrd.guard.innocent_versions import InnocentVersions
from hdrd.guard.judge import Judge
from hdrd.guard.persons_changes import PersonsChanges
from hdrd.guard.rulebook import STASH, Rulebook
from hdrd.guard.suspects import Suspects, Suspicion
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.tracker import ABSENT

# Each round can change the rules, which can bring up more paths to judge.
_MAX_ROUNDS = 4


def settle(
    tree: WorkTree,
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
        if not (
            tree.tracker.changed
            or tree.pending
            or tree.is_outdated
            or tree.is_first_sight
            or history.git_acted
        ):
            break
        notices += _Settlement(tree, history, Suspects(tree.ledger.sessions, ending), vouched).run()
        history = tree.provenance()
    return notices


class _Settlement:
    def __init__(
        self, tree: WorkTree, history: Provenance, suspects: Suspects, vouched: Collection[str]
    ) -> None:
        self.tree = tree
        self.ledger = tree.ledger
        self.history = history
        self.suspects = suspects
        self.vouched = vouched
        self.persons = PersonsChanges(tree, history)
        self.notices: list[str] = []

    def run(self) -> list[str]:
        tree, history, book = self.tree, self.history, self.tree.book
        drafts = {tree.name(path) for path in self.ledger.drafts if tree.is_decision(path)}
        differing = self._take_changes()
        if history.git_acted:
            self._end_drafts(spare=differing)
        self._attribute(differing)
        if history.git_acted:
            self._end_drafts()
            self._end_conflicts()
            self.ledger.amend_header(git=history.now)
        self.notices += self.persons.notices()
        if tree.is_first_sight:
            tree.is_first_sight = False
            self._reopen_committed(None)
        if tree.is_outdated:
            self._follow_rules(book, drafts)
        return self.notices

    def _take_changes(self) -> set[str]:
        """The paths that differ from the baseline. The others are settled here."""
        tree, ledger = self.tree, self.ledger
        paths = tree.tracker.changed | tree.pending
        if self.history.git_acted or any(map(tree.is_decision, paths)):
            paths.update(ledger.violations)
        tree.tracker.changed, tree.pending = set(), set()
        differing = {path for path in paths if tree.tracker.state(path) != tree.accepted_state(path)}
        for path in paths - differing:
            self._adopt(path)
        return differing

    def _attribute(self, differing: set[str]) -> None:
        tree, history = self.tree, self.history
        blame = {path: self.suspects.of(path, is_rule=tree.is_decision(path)) for path in differing}
        found = self._judge(blame)
        breaching = {path for path in differing if found[path]}
        brought = history.left_by_submodules(breaching - self.ledger.violations.keys())
        replay = None
        if history.git_acted or (breaching and history.now.stashes and STASH in self.suspects.commands):
            replay = GitReplay(tree, history, self.suspects)
            replay.follow(differing, breaching - brought)
            brought |= replay.brought
            if history.is_new_checkout:
                # A new clone does not know which commits are tainted.
                held = self.ledger.violations.items()
                brought -= {path for path, earlier in held if earlier.state == tree.tracker.state(path)}
            for path in differing.intersection(replay.returned):
                self._hold(path, replay.returned[path].breaches, "git", blame[path])
            found |= self._judge({path: by for path, by in blame.items() if path not in brought})
        is_log_gone = any(map(tree.is_decision, differing)) and not tree.has_log_on_disk()
        for path in sorted(differing):
            if path in self.vouched or path in brought:
                self._adopt(path)
            elif tree.awaits_resolution(path):
                self.ledger.violations.put(path, None)
            else:
                self._assign(path, found[path], blame[path], is_log_gone and tree.is_decision(path))
        if replay and history.moves and self.ledger.violations:
            replay.pin_to_branch()

    def _judge(self, blame: dict[str, Suspicion | None]) -> dict[str, dict[str, str]]:
        held = self.tree.held_back()
        judge = Judge(self.tree, self.tree.files({*held, *blame}), self.tree.files({*held} - {*blame}), blame)
        found = {path: judge.breaches(path, by.commands if by else ()) for path, by in blame.items()}
        _blame_detours(found)
        return found

    def _assign(
        self, path: str, breaches: dict[str, str], suspicion: Suspicion | None, is_log_gone: bool
    ) -> None:
        held, history = self.ledger.violations.find(path), self.history
        if not breaches or self._is_back_to_original(path) or self._is_discarded_cleanup(path, breaches):
            # A job is only presumed to run, which is too little to hand it a rule.
            self._adopt(
                path,
                by_agent=suspicion is not None
                and (suspicion.by == "call" or not self.tree.is_decision(path)),
            )
        elif held and held.by != "person":
            self._hold(path, breaches, held.by, suspicion)
        elif (
            suspicion
            and not (held and held.state == self.tree.tracker.state(path))
            and not self._is_committed_past_job(path, suspicion)
        ):
            self._hold(path, breaches, suspicion.by, suspicion)
        elif is_log_gone and not (history.moves and history.matching("HEAD", [path])):
            if held is None and messages.LOG_EMPTIED not in self.notices:
                self.notices.append(messages.LOG_EMPTIED)
            self._hold(path, breaches, "person", None)
        else:
            self.persons.note(path, breaches)
            self._adopt(path)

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

    def _is_back_to_original(self, path: str) -> bool:
        rewrite = self.ledger.rewrites.find(path)
        return rewrite is not None and rewrite.original.state == self.tree.tracker.state(path)

    def _is_discarded_cleanup(self, path: str, breaches: dict[str, str]) -> bool:
        """Occurrences that HEAD had all along are old ones, also when they come back."""
        is_text = all(self.tree.book.is_about_text(rule) for rule in breaches)
        is_quiet = not self.history.git_acted and path not in self.ledger.violations
        return is_text and is_quiet and path in self.history.matching("HEAD", [path])

    def _is_committed_past_job(self, path: str, suspicion: Suspicion) -> bool:
        """Jobs rarely commit and people do, but a weakened rule waits for confirmation either way."""
        is_possible = suspicion.by == "job" and self.history.commits and not self.tree.is_decision(path)
        return bool(is_possible and self.history.matching("HEAD", [path]))

    def _end_drafts(self, spare: Collection[str] = ()) -> None:
        """A draft that was corrected and then committed in one call is `spare`d until it is judged."""
        committed = self.history.committed(self.ledger.drafts).keys()
        for path in committed - self.history.matching("HEAD", committed & set(spare)):
            self.ledger.drafts.put(path, None)

    def _end_conflicts(self) -> None:
        tree, history = self.tree, self.history
        for path, sides in list(self.ledger.conflicts.items()):
            if path in history.unmerged or (history.now.in_operation and not history.commits):
                continue
            self.ledger.conflicts.put(path, None)
            tree.pending.add(path)
            versions = [
                tree.parse(path, side) for side in sides if history.commits and tree.is_decision(path)
            ]
            self.notices += [
                messages.side_dropped(side)
                for side in versions
                if isinstance(side, Decision)
                and not any(kept.has_entries_of(side) for kept in tree.decisions.values())
            ]

    def _follow_rules(self, old: Rulebook, draft_sources: set[str]) -> None:
        tree, ledger = self.tree, self.ledger
        held = {
            path: (violation, ledger.accepted.find(path)) for path, violation in ledger.violations.items()
        }
        entered = tree.refresh_rules()
        if tree.book.log.rules == old.log.rules:
            return
        tree.pending.update(ledger.violations)
        self.notices += messages.rule_changes(old, tree.book, draft_sources)
        self._draft_untracked(entered)
        self._wake_dormant()
        if self.history.git_acted:
            self._shelve(held)
            self._reopen_committed(entered)

    def _draft_untracked(self, entered: set[str]) -> None:
        """An agent's own new rule does not lock the uncommitted files that it wrote before the rule."""
        tree = self.tree
        own = [path for path in entered if self.history.git_folder and tree.is_only_under_drafts(path)]
        for path in {*own} - self.history.committed(own).keys():
            self.ledger.drafts.put(path, tree.accepted_state(path))

    def _shelve(self, held: dict[str, tuple[Violation, Accepted | None]]) -> None:
        """Keep the violations whose rules git took away, for when it brings them back."""
        for path, pair in held.items():
            if self.tree.book.by_id.keys().isdisjoint(pair[0].breaches):
                self.ledger.dormant.put(path, pair)

    def _wake_dormant(self) -> None:
        for path, (violation, accepted) in list(self.ledger.dormant.items()):
            if not self.tree.book.by_id.keys().isdisjoint(violation.breaches):
                self.ledger.dormant.put(path, None)
                if self.tree.tracker.state(path) == violation.state:
                    self.tree.set_baseline(path, accepted)
                    self.ledger.violations.put(path, violation)

    def _reopen_committed(self, entered: set[str] | None) -> None:
        """Paths that were not watched before got their baseline from the disk, tainted or not."""
        tree = self.tree
        if not self.history.git_folder:
            return
        versions = InnocentVersions(tree, self.history)
        for path in (f"{tree.root}/{name}" for name in list(versions.taints.by_name)):
            is_new = entered is None or path in entered or path not in self.ledger.accepted
            if is_new and tree.tracker.scopes.at(path) and path not in self.ledger.violations:
                good, taint = versions.of("HEAD", path)
                if taint:
                    tree.set_baseline_version(path, good)
                    self._hold(path, taint.breaches, "git", None)
                    tree.pending.add(path)


def _blame_detours(found: dict[str, dict[str, str]]) -> None:
    """A symlink that took a folder's place shares in what it did to the files there."""
    for path, breaches in list(found.items()):
        while breaches and (path := path.rpartition("/")[0]):
            if path in found:
                found[path] = found[path] or breaches

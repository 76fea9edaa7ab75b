"""Settling: finding out what changed since the last event and who could have done it.

This module only observes the disk and git. What follows from an observation is in `blame/states.py`.
"""

import contextlib
import time
from collections.abc import Collection, Mapping

from hdrd.blame import observations as seen
from hdrd.blame.breach import Breach, texts_of
from hdrd.blame.calls import Call, Suspicion
from hdrd.blame.rows import Violation
from hdrd.decisions.model import Decision
from hdrd.errors import HdrError
from hdrd.guard import git_replay, messages, ordinary_git
from hdrd.guard.first_sight import brief_first, take_first_baseline
from hdrd.guard.innocent_versions import return_of
from hdrd.guard.journal import note_edits
from hdrd.guard.judge import Judge, awaits_resolution
from hdrd.guard.late_changes import Blamer
from hdrd.guard.moved_code import note_moves
from hdrd.guard.persons_changes import PersonsChanges
from hdrd.guard.rule_changes import follow_rules, reopen_tainted
from hdrd.guard.rulebook import COMMIT_TREE, SQUASH, STASH
from hdrd.guard.vouched_files import copy_left_behind
from hdrd.guard.work_tree import SuspectedChange, WorkTree
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.tracker import LINK

# A round can change the rules, which can bring up more paths to judge. Ordinary days need up to four.
_MAX_ROUNDS = 16
# Most switches end within this time. The files of a longer one wait for a later event.
_MAX_WAITS, _WAIT_SECONDS = 10, 0.02


def read_ahead(tree: WorkTree) -> None:
    """The slow part of settling, which does not depend on who asks."""
    if tree.ledger.is_new:
        take_first_baseline(tree)
    tree.tracker.sync()


def finish_sweep(tree: WorkTree) -> None:
    """The part of a thorough look that may follow the reply. The next event judges what it finds.

    If this raises, the tree must be dropped unsaved.
    """
    if (asking := tree.briefed_first) is not None:
        tree.briefed_first = None
        notices = settle(tree, asking=asking)
        tree.unsaid += notices
    with contextlib.suppress(HdrError):  # That event meets the same fault, and reports it.
        tree.tracker.finish_sweep()


def settle(
    tree: WorkTree,
    *,
    asking: str | None = None,
    ending: Call | None = None,
    thorough: bool = False,
    is_start: bool = False,
    named: Collection[str] = (),
    vouched: Collection[str] = (),
) -> list[str]:
    """Accept or hold open every change so far. Returns what the person should be told.

    `asking` is the session whose event this is, and `ending` its call that just finished. `named` are the
    paths of the call that is about to run, and `vouched` those that a person claims.
    At a session's start, a large tree's first baseline is left to `finish_sweep`.
    If this raises, the tree is half settled and must be dropped unsaved.
    """
    if tree.is_frozen:
        return []
    if tree.ledger.is_new:
        if is_start and brief_first(tree):
            tree.briefed_first = asking
            return []
        take_first_baseline(tree)
        thorough = False
    blamer = Blamer(tree, asking, ending)
    focus: set[str] = set()
    if not tree.tracker.is_watching:
        thorough = thorough or _concerns_all(ending) or blamer.needs_sweep
        # This event looks at these paths itself, without waiting for the watcher.
        focus = {*named, *(ending.paths if ending else ()), *tree.pending, *tree.states.violations}
        focus |= tree.baseline.awaits_git
    provenance, saw_all = _catch_up(tree, thorough, None if asking is None else focus)
    tree.pending.update(vouched, tree.baseline.awaits_git)
    awaited, tree.baseline.awaits_git = tree.baseline.awaits_git, set()
    if ending and asking is not None and COMMIT_TREE in ending.commands and provenance.git_folder:
        suspicion = Suspicion("call", (asking,), frozenset(ending.commands))
        ordinary_git.judge_commits_aside(tree, provenance, ending.started, suspicion)
    notices: list[str] = []
    for _ in range(_MAX_ROUNDS):
        tree.baseline.has_moved_rules |= tree.tracker.ignores_changed
        has_work = tree.tracker.changed or tree.pending or tree.baseline.has_moved_rules
        if not (has_work or provenance.git_acted or tree.is_first_sight):
            blamer.finish(time.time(), saw_all=saw_all)
            return notices
        notices += _Round(tree, provenance, blamer, vouched, awaited).run()
        # What git does from here on is the next event's, which will also see the files that it wrote.
        provenance = Provenance(tree.root, provenance.git_folder, provenance.now, provenance.now, [])
    raise HdrError(f"{tree.root}: the rules keep changing while hdr reads them.\nRun `hdr doctor`.")


def follow_history(tree: WorkTree, *, is_in_lull: bool = False) -> Provenance:
    """Note what git did, and how long agents' calls have run. In a lull, settling is no more than this."""
    provenance = tree.provenance(is_in_lull=is_in_lull)
    if tree.book.has_command_rules and any(session.calls for session in tree.ledger.sessions.values()):
        from hdrd.guard import authorship  # Slow to import, and most commands need none of it.

        authorship.note_open_calls(tree, provenance)
    return provenance


def _concerns_all(ending: Call | None) -> bool:
    """A duty that a call meets, or a stash that it applies, concerns files that it does not name."""
    return ending is not None and bool(ending.runs or {STASH, SQUASH}.intersection(ending.commands))


def _catch_up(tree: WorkTree, thorough: bool, focus: Collection[str] | None) -> tuple[Provenance, bool]:
    """Read git's log and the disk so that they agree, although git may be at work.

    Also returns whether every finished write was seen.
    """
    # Git writes the files before its log, so in this order no move is seen without its files.
    provenance = follow_history(tree)
    # What git did is played on the files that it wrote, so none of them may come late.
    is_late = not tree.tracker.is_watching
    saw_all = tree.tracker.sync(thorough or (is_late and provenance.git_acted), focus)
    for _ in range(_MAX_WAITS if tree.tracker.changed and provenance.git_folder else 0):
        if is_writing := provenance.is_writing:
            time.sleep(_WAIT_SECONDS)
        if tree.reflog.since(provenance.now)[0] == provenance.now and not is_writing:
            break
        provenance = tree.provenance()
        saw_all |= tree.tracker.sync(is_late and provenance.git_acted)
    return provenance, saw_all


class _Round:
    def __init__(
        self,
        tree: WorkTree,
        provenance: Provenance,
        blamer: Blamer,
        vouched: Collection[str],
        awaited: Collection[str],
    ) -> None:
        """`awaited` are the paths that a switch, then unfinished, could explain at the last event."""
        self.awaited = awaited
        self.tree = tree
        self.states = tree.states
        self.provenance = provenance
        self.blamer = blamer
        self.suspects = blamer.suspects(time.time())
        self.news = tree.tracker.changed
        self.vouched = vouched
        self.warnings: dict[str, list[Breach]] = {}
        self.persons = PersonsChanges(tree, provenance)
        self.held_before = tree.states.against_agents()
        """The violations open before this round. GitReplay needs them, as a stash or a switch makes
        their files look clean."""

    def run(self) -> list[str]:
        tree, provenance, notices = self.tree, self.provenance, []
        drafts = list(self.states.drafts)
        if provenance.git_acted:
            copy_left_behind(tree, provenance)
        differing = self._take_changes()
        if provenance.git_acted:
            self._end_drafts(spare=differing)
        with tree.old_matches.expecting(len(differing)):
            self._attribute(differing)
        if provenance.git_acted:
            self._end_drafts()
            notices += self._end_conflicts()
            tree.ledger.amend_header(git=provenance.now)
        notices += self.persons.notices()
        if tree.is_first_sight:
            tree.is_first_sight = False
            reopen_tainted(tree, provenance, None)
        if tree.baseline.has_moved_rules:
            notices += follow_rules(tree, provenance, set(map(tree.name, filter(tree.is_decision, drafts))))
        return notices

    def _take_changes(self) -> set[str]:
        """The paths that differ from the baseline. The others are settled here."""
        tree = self.tree
        paths = tree.tracker.changed | tree.pending
        if self.provenance.git_acted or any(map(tree.is_decision, paths)):
            paths.update(self.states.violations)
        paths |= _held_behind_links(paths, self.states.violations)
        tree.baseline.recall(paths)
        tree.tracker.changed, tree.pending = set(), set()
        ordinary_git.recall_left_out(tree, self.provenance, paths)
        differing = {path for path in paths if tree.tracker.state(path) != tree.baseline.state(path)}
        left_out = ordinary_git.left_out_by_sparse_checkout(tree, self.provenance, differing)
        tree.unsaid += ordinary_git.hooks_left_out(tree, left_out)
        differing -= left_out
        settled = paths - differing
        committed = ordinary_git.still_committed(tree, self.provenance, settled.difference(self.vouched))
        for path in settled - committed:
            self._accept(path)
        return differing

    def _attribute(self, differing: set[str]) -> None:
        tree, provenance = self.tree, self.provenance
        blame = {
            path: self.blamer.suspicion(path, self.suspects, is_news=path in self.news) for path in differing
        }
        found = self._judge(blame)
        breaching = {path for path in differing if found[path] or self.warnings[path]}
        brought = provenance.left_by_submodules(breaching - self.states.violations.keys())
        replay = None
        if provenance.git_acted or (breaching and provenance.now.stashes and STASH in self.suspects.commands):
            replay = git_replay.GitReplay(tree, provenance, self.suspects, self.held_before)
            replay.follow(differing, breaching - brought)
            brought |= replay.brought
            if provenance.is_new_checkout:
                # A new clone does not know which commits are tainted.
                held = self.states.violations.items()
                brought -= {path for path, earlier in held if earlier.state == tree.tracker.state(path)}
            for path in replay.taken_away:
                tree.observe(path, seen.TakenAway())
            for path in differing.intersection(replay.returned):
                tree.observe(path, return_of(replay.returned[path], tree.tracker.state(path), blame[path]))
            found |= self._judge({path: by for path, by in blame.items() if path not in brought})
        unexplained = {path: breaches for path, breaches in found.items() if path not in brought}
        found |= ordinary_git.without_gits_own(tree, provenance, unexplained)
        self.warnings |= ordinary_git.without_gits_own(tree, provenance, self.warnings)
        half_switched = provenance.half_switched(
            breaching - brought - (self.held_before.keys() - self.awaited)
        )
        tree.baseline.awaits_git |= half_switched
        note_edits(tree, provenance, {path: blame[path] for path in differing - brought - {*self.vouched}})
        emptying = self._emptying_the_log(differing)
        by_name = {tree.name(path): path for path in sorted(differing)}
        for path in map(by_name.__getitem__, provenance.versions.each(by_name)):
            if path in self.vouched or path in brought:
                self._accept(path)
            elif awaits_resolution(tree, path):
                tree.observe(path, seen.MarkersSeen())
            elif path not in half_switched or (blame[path] and found[path]):
                # A suspect is noted at once, in case the switch turns out not to explain the change.
                self._note_edit(path, found[path], blame[path], path in emptying)
        if replay and provenance.moves and self.states.violations:
            replay.pin_to_branch()
        for path, taint in replay.committed.items() if replay else ():
            suspicion = self.suspects.of(path, 0.0, is_rule=False)
            is_unseen = replay and path not in self.states.violations and replay.versions.of("HEAD", path)[1]
            if is_unseen and suspicion and path not in self.vouched:
                ordinary_git.hold_commit(tree, path, taint, suspicion)

    def _judge(self, blame: dict[str, Suspicion | None]) -> dict[str, list[Breach]]:
        held = self.states.held_back()
        judge = Judge(self.tree, self.tree.files({*held, *blame}), self.tree.files({*held} - {*blame}), blame)
        found, book = {}, self.tree.book
        for path, by in blame.items():
            breaches = judge.breaches(path, by.commands if by else ())
            unforeseen = [breach for breach in breaches if not (by and breach[:2] in by.foreseen)]
            found[path] = book.binding(unforeseen)
            self.warnings[path] = [breach for breach in unforeseen if book.level_of(breach) == "warn"]
        _blame_detours(found)
        return found

    def _accept(self, path: str, suspicion: Suspicion | None = None) -> None:
        look = self._look(path)
        # A rule file that appears while a job may be running counts as the person's, so that the agent
        # cannot edit it as a draft.
        by_agent = suspicion is not None and not (suspicion.by == "job" and self.tree.is_decision(path))
        note_moves(self.tree, self.provenance, path, suspicion)
        self.tree.observe(path, seen.Vouched(look) if path in self.vouched else seen.Harmless(look, by_agent))

    def _note_edit(
        self, path: str, breaches: list[Breach], suspicion: Suspicion | None, empties_log: bool
    ) -> None:
        held = self.states.violations.get(path)
        if suspicion and not (held and held.state == self.tree.tracker.state(path)):
            self.tree.edits.append(SuspectedChange(path, suspicion, self.warnings[path]))
        if not breaches:
            return self._accept(path, suspicion)
        rewrites = texts_of(self.persons.rewrites_among(path, breaches))
        change = seen.Breaking(
            self._look(path), texts_of(breaches), suspicion, time.time(), rewrites, empties_log
        )
        before = self.states.of(path)
        return self.persons.note(path, breaches, before, self.tree.observe(path, change))

    def _look(self, path: str) -> seen.Look:
        return self.tree.look(path, may_be_stashed=bool(self.provenance.new_stashes))

    def _emptying_the_log(self, differing: set[str]) -> set[str]:
        removed = set(filter(self.tree.is_decision, differing))
        if not removed or self.tree.decisions.paths_on_disk():
            return set()
        return removed - self.provenance.matching("HEAD", removed) if self.provenance.moves else removed

    def _end_drafts(self, spare: Collection[str] = ()) -> None:
        """End the drafts that are now committed. Those in `spare` wait until this call's edit is judged."""
        committed = self.provenance.committed(self.states.drafts).keys()
        for path in committed - self.provenance.matching("HEAD", committed & set(spare)):
            self.tree.observe(path, seen.Committed())

    def _end_conflicts(self) -> list[str]:
        tree, provenance, notices = self.tree, self.provenance, []
        for path, sides in list(self.states.conflicts.items()):
            if path in provenance.unmerged or (provenance.now.in_operation and not provenance.commits):
                continue
            tree.observe(path, seen.ConflictEnded())
            tree.pending.add(path)
            is_merged_rule = provenance.commits and tree.is_decision(path)
            notices += [
                messages.side_dropped(side)
                for side in (tree.decisions.parse(path, side) for side in sides if is_merged_rule)
                if isinstance(side, Decision)
                and not any(kept.has_entries_of(side) for kept in tree.decisions.values())
            ]
        return notices


def _held_behind_links(paths: set[str], violations: Mapping[str, Violation]) -> set[str]:
    """A link that is held for the files behind it would look harmless if it were judged without them."""
    links = tuple(f"{path}/" for path in violations.keys() & paths if violations[path].state.startswith(LINK))
    return {path for path in violations if path.startswith(links)} if links else set()


def _blame_detours(found: dict[str, list[Breach]]) -> None:
    """Where a symlink replaced a folder, the link is held for the breaches of the files that were in it."""
    for path, breaches in list(found.items()):
        while breaches and (path := path.rpartition("/")[0]):
            if path in found and not found[path]:
                found[path] = [breach._replace(path=path) for breach in breaches]

"""Moving the baseline along with git.

A switch, pull, merge, rebase or stash is played on a path's baseline, and the result is the new baseline.
If the file on disk differs from that, the difference is an edit, and is judged like any other. There is no
limit on the number of paths: git is asked about them in batches.
"""

import functools
import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from hdrd.blame.breach import Breach, breaches_at, texts_of
from hdrd.blame.calls import Suspects, makers_of
from hdrd.blame.observations import Conflicted, ConflictEnded
from hdrd.blame.rows import Accepted, Violation
from hdrd.guard.baseline import StandIn, version_on_disk
from hdrd.guard.innocent_versions import InnocentVersions
from hdrd.guard.judge import breaches_between
from hdrd.guard.rulebook import SQUASH, STASH, traits
from hdrd.guard.work_tree import WorkTree
from hdrd.store.taints import Taint
from hdrd.workspace.lineage import Lineage
from hdrd.workspace.merging import Conflict, Unsmudged, Version, merge
from hdrd.workspace.provenance import NOTHING, Provenance, Side
from hdrd.workspace.reflog import Move
from hdrd.workspace.tracker import ABSENT, LINK, is_digest


class _Blame(NamedTuple):
    in_doubt: bool
    makers: tuple[str, ...]


class _Arrival(NamedTuple):
    taint: Taint
    innocent: Version


class GitReplay:
    def __init__(
        self, tree: WorkTree, provenance: Provenance, suspects: Suspects, held: Mapping[str, Violation]
    ) -> None:
        """`held` are the violations and changes in doubt that were open before git acted."""
        self.held = held
        self.tree = tree
        self.provenance = provenance
        self.suspects = suspects
        self.versions = InnocentVersions(tree, provenance)
        self.brought: set[str] = set()
        """Paths that are as git left them."""
        self.returned: dict[str, Taint] = {}
        """Paths into which git brought a violation back."""
        self.taken_away: set[str] = set()
        """Paths whose open violation git replaced with another version."""
        self.committed: dict[str, Taint] = {}
        """Paths for which a new commit holds a violation that was not known before."""
        self.popped = provenance.stashes(applied=STASH in suspects.commands)
        self.stashes = self.popped + provenance.opened_for_editing()
        self.new_stashes = [Move(*side, "stash") for side in provenance.stashed(provenance.new_stashes)]
        self.steps = _in_order(provenance.moves, self.new_stashes)
        self._earlier_heads = [move.old for move in provenance.moves[:1] if move.old.strip("0")]

    def follow(self, differing: Collection[str], breaching: Collection[str]) -> None:
        """`differing` paths are not as their baseline; `breaching` are those of them that break a rule."""
        tree, provenance = self.tree, self.provenance
        tainted = {path for path in differing if tree.name(path) in self.versions.taints.by_name}
        unmerged = (
            set(filter(tree.tracker.scopes.at, provenance.unmerged)) if provenance.unfinished else set()
        )
        if breaching and provenance.commits and SQUASH in self.suspects.commands:
            for side in provenance.squashable():
                self.brought |= provenance.left_by(side, {*breaching} - tainted - self.brought)
                if self.brought >= {*breaching} - tainted:
                    break
        doubtful = tainted | unmerged | (self._recorded_breaches(breaching) - self.brought)
        # A new file that git added breaks no rule, but must not become the agent's draft.
        added = {path for path in differing if provenance.git_acted and path not in tree.baseline}
        self._take_exact({*breaching, *added} - doubtful)
        unexplained = doubtful | ({*breaching} - self.brought)
        for path in provenance.each(sorted(unexplained | self._recorded_over_taints())):
            if _can_be_in_git(tree.baseline.state(path)):
                replay = _PathReplay(self, path)
                replay.play()
                if path in unexplained:
                    replay.conclude()

    def pin_to_branch(self) -> None:
        """Taint the open violations that HEAD holds although no known commit made them, as after a reset."""
        tree, provenance = self.tree, self.provenance
        for path in provenance.each(provenance.matching("HEAD", tree.states.violations)):
            violation, good = tree.states.violations[path], self.baseline_of(path)
            is_known = good is not None or tree.baseline.state(path) == ABSENT
            if is_known and violation.by != "person" and not self.versions.of("HEAD", path)[1]:
                taint = Taint(
                    provenance.moves[-1].new,
                    good,
                    violation.breaches,
                    provenance.now.head,
                    violation.by == "job",
                    makers=violation.makers,
                )
                self.versions.add_taint(path, taint)

    @functools.cached_property
    def earlier_versions(self) -> dict[tuple[str, str], list[str]]:
        return Lineage(self.tree.root).recent_versions(but=[move.new for move in self.provenance.commits])

    def baseline_of(self, path: str) -> Version:
        version = self.tree.baseline.version(path, self.provenance.versions, self._earlier_heads)
        accepted = self.tree.baseline.find(path)
        if version is None and accepted and _can_be_in_git(accepted.state):
            return StandIn.of(accepted)
        return version

    def breaches(self, path: str, old: Version, new: Version, commands: Collection[str] = ()) -> list[Breach]:
        if isinstance(old, StandIn):
            held = self.held.get(path)
            if old.stands_for(new):
                return []
            if held and new is not None and _is_version(held, new):
                return breaches_at(path, held.breaches)
        return breaches_between(self.tree, path, old, new, commands)

    def _take_exact(self, paths: set[str]) -> None:
        """Count as git's the paths that are exactly as a move, a merge or a stash has them."""
        provenance = self.provenance
        self.brought |= provenance.left_by_moves(paths)
        for side in (*provenance.unfinished, *self.stashes):
            self.brought |= provenance.left_by(side, paths - self.brought)

    def _recorded_breaches(self, breaching: Collection[str]) -> set[str]:
        """The paths that a new commit or stash may hold a violation of, even if the disk does not."""
        provenance, found = self.provenance, set[str]()
        is_any_watched = self.suspects.has_call or self.suspects.has_job or self.held
        for move in (*provenance.commits, *self.new_stashes) if is_any_watched else ():
            paths = [path for path in self.edited_by(move) if self.is_watched(path)]
            on_disk = provenance.matching(move.new, paths)
            found |= on_disk.intersection(breaching)
            found.update(
                path
                for path in provenance.each(set(paths) - on_disk - found)
                if self.breaches(path, self.baseline_of(path), self.versions.raw(move.new, path))
            )
        return found

    def _recorded_over_taints(self) -> set[str]:
        """The paths that a new commit or stash changes, and that an earlier one holds a violation of."""
        tainted = {f"{self.tree.root}/{name}" for name in self.versions.taints.by_name}
        moves = (*self.provenance.commits, *self.new_stashes) if tainted else ()
        return {path for move in moves for path in self.edited_by(move) & tainted}

    def edited_by(self, move: Move) -> set[str]:
        if move.is_reset:
            return set()  # It makes no commit; see `pin_to_branch`.
        return self.provenance.differing(f"{move.new}^" if move.amends else move.old, move.new)

    def is_watched(self, path: str) -> bool:
        """Whether an agent may be behind what is committed for the path."""
        return path in self.held or self.is_suspected(path)

    def is_suspected(self, path: str) -> bool:
        return (self.suspects.has_call or self.suspects.has_job) and bool(self.tree.tracker.scopes.at(path))


class _PathReplay:
    """Git's steps, played on one path's baseline."""

    def __init__(self, replay: GitReplay, path: str) -> None:
        self._replay = replay
        self._tree = replay.tree
        self._provenance = replay.provenance
        self._path = path
        self._baseline = self._expected = replay.baseline_of(path)
        self._also_right: list[Version] = []
        """Other versions that git may have left, where its logs do not say which."""
        held = replay.held.get(path)
        self._open = _Blame(held.by == "job", held.makers) if held else None
        """For the violation that the file may hold at this step."""
        self._arrivals: dict[Version, _Arrival] = {}
        """The violations that git may have brought, by their content."""
        self._returned: Taint | None = None
        self._unplayed = {stash.new for stash in replay.new_stashes}
        self._recorded: set[Side] = set()
        """The popped stashes whose change went into a commit or another stash."""

    def play(self) -> None:
        provenance, path = self._provenance, self._path
        for move in self._replay.steps:
            if move.is_pick and self._is_only_gits_work(move):
                self._move(move)
            elif not move.brings:
                for side in provenance.concluded_by(move):
                    self._merge_in(side)
                self._examine(move)
                self._unplayed.discard(move.new)
            elif path in provenance.differing(move.old, move.new):
                self._move(move)

    def conclude(self) -> None:
        """Play what git left uncommitted, and compare the result with the disk."""
        provenance = self._provenance
        if provenance.is_back_at_head:
            self._also_right.append(self._innocent("HEAD"))
        for side in provenance.unfinished:
            self._merge_in(side)
        for side in self._replay.stashes:
            # A call that runs `git stash` may have applied it once more.
            if side not in self._recorded or STASH in self._replay.suspects.commands:
                self._apply_stash(side)
        self._compare_with_disk()

    def _is_only_gits_work(self, pick: Move) -> bool:
        """Whether a cherry-pick or revert changed the path, and broke only rules on who may write it."""
        provenance, versions, path = self._provenance, self._replay.versions, self._path
        if path not in provenance.differing(pick.old, pick.new):
            return False
        content = versions.raw(pick.new, path)
        if not self._only_forbid_writing(self._breaches(self._expected, content)):
            return False
        if pick.action != "revert":
            return True
        # Reverting a repair brings the violation back.
        reverted = provenance.reverted_by(pick)
        return not (versions.of(f"{reverted}^", path)[1] if reverted else versions.was_tainted(path, content))

    def _is_from_earlier_commit(self, commit: Move, content: Version, found: list[Breach]) -> bool:
        """Whether git could have brought the file, as `cherry-pick -n` or `checkout REV -- .` does."""
        replay, path = self._replay, self._path
        if not self._only_forbid_writing(found) or self._known_blame(content):
            return False
        if replay.versions.was_tainted(path, content) or not self._provenance.matching(commit.new, [path]):
            return False
        blob = self._provenance.committed([path], commit.new).get(path, "")
        sources = replay.earlier_versions.get((self._tree.name(path), blob), [])
        return bool(sources) and not any(replay.versions.of(source, path)[1] for source in sources)

    def _only_forbid_writing(self, found: list[Breach]) -> bool:
        rules = self._tree.book.by_id
        return bool(found) and not any(traits(rules[breach.rule]).binds_people for breach in found)

    def _move(self, move: Move) -> None:
        held, old = self._replay.held.get(self._path), self._replay.versions.raw(move.old, self._path)
        if old in self._arrivals or (held and _is_version(held, old)):
            self._open = self._returned = None
        theirs = self._innocent(move.new)
        self._also_right = [theirs]
        try:
            self._expected = merge(self._innocent(move.old, arrives=False), self._expected, theirs)
        except Conflict:
            if self._path in self._provenance.unmerged:
                self._note_conflict(theirs)
            self._expected = theirs

    def _merge_in(self, side: Side) -> None:
        if self._path in self._provenance.differing(*side):
            theirs = self._innocent(side.tip)
            try:
                self._expected = merge(self._innocent(side.fork, arrives=False), self._expected, theirs)
            except Conflict:
                self._note_conflict(theirs)

    def _note_conflict(self, theirs: Version) -> None:
        ours, theirs = (None if side is None else bytes(side) for side in (self._expected, theirs))
        self._tree.observe(self._path, Conflicted((ours, theirs)))

    def _apply_stash(self, side: Side) -> None:
        """Git does not log whether a stash was applied or only dropped, so both results are right."""
        if self._path not in self._provenance.differing(*side):
            return
        earlier, without = self._tree.states.conflicts.get(self._path), self._expected
        self._merge_in(side)
        if self._path not in self._provenance.unmerged:
            self._tree.observe(self._path, Conflicted(earlier) if earlier else ConflictEnded())
        if not self._returned:
            self._also_right.append(self._expected)
            self._expected = without

    def _examine(self, move: Move) -> None:
        """Taint a new commit or stash if what it holds is a violation."""
        replay, path = self._replay, self._path
        if path not in replay.edited_by(move):
            return
        content = replay.versions.raw(move.new, path)
        self._pop_into(content)
        blame = self._known_blame(content) or self._open or self._suspected_blame()
        found = [self._breaches(version, content) for version in (self._expected, *self._also_right)]
        if not (blame and all(found)):
            replay.versions.note_judged(move.new, path)
            return
        if move.action != "stash" and self._is_from_earlier_commit(move, content, found[0]):
            self._expected = content
            return
        is_new = bool(self._breaches(replay.versions.raw(move.old, path), content))
        # Otherwise the commit is only behind the disk, as when a new file was edited again after `git add`.
        if is_new or not self._is_untouched():
            good = self._baseline if type(self._expected) is Unsmudged else self._expected
            taint = Taint(move.new, good, texts_of(found[0]), in_doubt=blame.in_doubt, makers=blame.makers)
            replay.versions.note_judged(move.new, path)
            replay.versions.add_taint(path, taint)
            if is_new and move.action != "stash" and not self._known_blame(content):
                replay.committed[path] = taint

    def _is_untouched(self) -> bool:
        """Whether the file on disk has been as the baseline has it all along."""
        tree, provenance, path = self._tree, self._provenance, self._path
        if path in self._replay.held or tree.tracker.state(path) != tree.baseline.state(path):
            return False
        return not any(
            move.brings and path in provenance.differing(move.old, move.new) for move in provenance.moves
        )

    def _pop_into(self, content: Version) -> None:
        """Git does not log when a stash was popped. A commit that has its change shows that it came first."""
        replay, path = self._replay, self._path
        for side in replay.popped:
            if side in self._recorded or side.tip in self._unplayed:
                continue
            if path not in self._provenance.differing(*side):
                continue
            fork, stashed = (self._raw(revision) for revision in side)
            try:
                if content != stashed and merge(fork, content, stashed) != content:
                    continue
            except Conflict:
                continue
            self._recorded.add(side)
            theirs = self._innocent(side.tip)
            try:
                self._expected = merge(self._innocent(side.fork, arrives=False), self._expected, theirs)
            except Conflict:
                self._expected = theirs

    def _known_blame(self, content: Version) -> _Blame | None:
        """For a violation that was open, or that git brought."""
        if arrival := self._arrivals.get(content):
            return _Blame(arrival.taint.in_doubt, arrival.taint.makers)
        held = self._replay.held.get(self._path)
        return _Blame(held.by == "job", held.makers) if held and _is_version(held, content) else None

    def _suspected_blame(self) -> _Blame | None:
        """For a change since the last event. None if it can only be a person's."""
        replay, path = self._replay, self._path
        if not replay.is_suspected(path):
            return None
        suspicion = replay.suspects.of(path, 0.0, is_rule=False)
        return _Blame(not replay.suspects.has_call, makers_of(suspicion))

    def _compare_with_disk(self) -> None:
        tree, path, replay = self._tree, self._path, self._replay
        state, versions = tree.tracker.state(path), [self._expected, *self._also_right]
        is_link = state.startswith(LINK)
        on_disk = os.fsencode(state.removeprefix(LINK)) if is_link else version_on_disk(path)
        arrival = self._arrivals.get(on_disk)
        if taint := arrival.taint if arrival else self._returned:
            replay.returned[path] = taint
        elif not self._open and path in replay.held and replay.held[path].state != state:
            replay.taken_away.add(path)
        if on_disk is None and state != ABSENT:
            return  # A folder, or a file that cannot be read: it is judged against the baseline as it is.
        is_converted = (
            self._provenance.git_acted
            and self._expected is not None
            and self._provenance.is_checkout_of(path, self._expected)
        )
        if on_disk in versions or is_converted:
            self._replay.brought.add(path)
            return
        fitting = (version for version in versions if not self._breaches(version, on_disk))
        version = arrival.innocent if arrival else next(fitting, self._expected)
        if version != self._baseline:
            tree.baseline.set_version(path, version)

    def _innocent(self, revision: str, *, arrives: bool = True) -> Version:
        version, taint = self._replay.versions.of(revision, self._path)
        if taint and arrives:
            self._arrivals[self._raw(revision)], self._returned = _Arrival(taint, version), taint
            self._open = _Blame(taint.in_doubt, taint.makers)
        return version

    def _raw(self, revision: str) -> Version:
        return None if revision == NOTHING else self._replay.versions.raw(revision, self._path)

    def _breaches(self, old: Version, new: Version) -> list[Breach]:
        suspects = self._replay.suspects
        found = self._replay.breaches(self._path, old, new, suspects.commands)
        return self._tree.book.binding(found, suspects.foreseen)


def _in_order(moves: list[Move], stashes: list[Move]) -> list[Move]:
    """Each stash goes before the move that left the commit on which it was made."""
    steps, place = list(moves), 0
    for stash in stashes:
        if stash.old != NOTHING:  # Untracked files follow the rest of their stash.
            leaving = (move for move in moves if move.old == stash.old != move.new)
            place = next(map(steps.index, leaving), len(steps))
        steps.insert(place, stash)
        place += 1
    return steps


def _is_version(held: Violation, content: Version) -> bool:
    return (
        held.state == ABSENT
        if content is None
        else StandIn.of(Accepted(held.state, 0, 0)).stands_for(content)
    )


def _can_be_in_git(state: str) -> bool:
    return state == ABSENT or is_digest(state) or state.startswith(LINK)

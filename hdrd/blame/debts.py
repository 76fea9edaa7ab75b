"""What agents owe under a rule that sets a duty, such as running the tests after a change.

A debt follows content, not names: it is owed for the versions of a file that an agent's changes led to, on
whichever branch they are. Only rule ids, paths and digests are stored, and fields may only be added.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

_MAX_VERSIONS = 16
_MAX_CHANGES = 8
_UNKNOWN = "?"
StateOf = Callable[[str], str]
"""From a path to its state on disk."""


class DutyRun(Struct, frozen=True, array_like=True):
    """How a call that is about to start would do a rule's duty."""

    rule: str
    counts: Literal["always", "on success"]
    """Whether it counts however the call exits."""
    changes_after: tuple[str, ...] | None
    """The files that the call changes afterwards; none if it may change any."""


class Change(Struct, frozen=True, array_like=True):
    """An agent's edits to one file, on one branch."""

    before: str
    """The file's state when nothing was owed. Going back to that owes nothing either."""
    versions: tuple[str, ...]
    noticed: float
    is_parked: bool = False
    """Git took it out of the work tree, and the duty has not been done since."""
    is_committed: bool = False
    """By an agent."""

    def continued(self, state: str) -> "Change":
        versions = self.versions if state in (self.before, *self.versions) else (*self.versions, state)
        return replace(self, versions=versions[-_MAX_VERSIONS:], is_parked=False)


class Debt(Struct, frozen=True):
    changes: dict[str, tuple[Change, ...]] = {}
    sessions: tuple[str, ...] = ()
    """The sessions whose Stop it refuses."""
    stopped: tuple[str, ...] = ()
    """Those whose Stop it has refused since the last change."""
    was_refused: bool = False
    base: str = ""
    """HEAD before the first of the changes."""

    def each(self) -> Iterator[tuple[str, Change]]:
        return ((path, change) for path, changes in self.changes.items() for change in changes)

    def checked_out(self, state_of: StateOf) -> list[str]:
        return sorted({path for path, change in self.each() if state_of(path) in change.versions})

    def owed_at_stop(self, state_of: StateOf) -> list[str]:
        return sorted({*self.checked_out(state_of), *(path for path, each in self.each() if each.is_parked)})

    def edited(self, edits: dict[str, tuple[str, str]], sessions: Iterable[str], now: float) -> "Debt":
        """An agent took each of these paths from one state to another."""
        changes = dict(self.changes)
        for path, (old, new) in edits.items():
            known = changes.get(path, ())
            last = next((each for each in known if old in each.versions), Change(old, (), now))
            others = [each for each in known if each is not last][-_MAX_CHANGES:]
            changes[path] = (*others, replace(last.continued(new), noticed=now, is_committed=False))
        return replace(self.answered_by(*sessions), changes=changes, stopped=())

    def revised(self, revise: Callable[[str, Change], Change | None]) -> "Debt":
        """With each change replaced, or dropped for None."""
        kept = {
            path: tuple(filter(None, (revise(path, each) for each in changes)))
            for path, changes in self.changes.items()
        }
        return replace(self, changes={path: changes for path, changes in kept.items() if changes})

    def answered_by(self, *sessions: str) -> "Debt":
        return replace(self, sessions=tuple(dict.fromkeys((*self.sessions, *sessions))))

    def refused(self, session: str) -> "Debt":
        return replace(self, stopped=(*self.stopped, session), was_refused=True)

    def after(self, run: DutyRun, started: float, ended: float, state_of: StateOf) -> "Debt":
        """What is still owed when a call that ran between those times has done the duty.

        Changes noticed at its end are its own, and count only if they may have followed the run. Those
        noticed while it ran are another call's, which the run may have missed.
        """

        def left(path: str, change: Change) -> Change | None:
            if state_of(path) not in change.versions:
                return replace(change, is_parked=False)
            is_later = run.changes_after is None or path in run.changes_after
            if change.noticed >= started and (change.noticed < ended or is_later):
                return replace(change, before=_UNKNOWN, versions=(state_of(path),))
            return None

        return self.revised(left)

"""What agents owe under a rule that sets a duty, such as running the tests after a change.

Only rule ids, paths and digests are kept, never commands. These are stored: fields may only be added.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

_UNKNOWN = "?"


class Run(Struct, frozen=True, array_like=True):
    """How a call that is about to start would do a rule's duty."""

    rule: str
    counts: Literal["always", "on success"]
    """Whether it counts however the call exits."""
    changes_after: tuple[str, ...] | None
    """The files that the call changes afterwards; none if it may change any."""


class Change(Struct, frozen=True, array_like=True):
    before: str
    """The file's state when nothing was owed for it. Going back to that owes nothing either."""
    noticed: float


class Debt(Struct, frozen=True):
    changes: dict[str, Change] = {}
    sessions: tuple[str, ...] = ()
    """The sessions whose Stop it refuses."""
    stopped: tuple[str, ...] = ()
    """Those whose Stop it has refused since the last change."""
    was_refused: bool = False
    base: str = ""
    """HEAD before the first of the changes."""

    def with_changes(self, before: dict[str, str], sessions: Iterable[str], now: float) -> "Debt":
        added = {
            path: Change(self.changes[path].before if path in self.changes else state, now)
            for path, state in before.items()
        }
        return replace(self.answered_by(*sessions), changes=self.changes | added, stopped=())

    def answered_by(self, *sessions: str) -> "Debt":
        return replace(self, sessions=tuple(dict.fromkeys((*self.sessions, *sessions))))

    def refused(self, session: str) -> "Debt":
        return replace(self, stopped=(*self.stopped, session), was_refused=True)

    def outstanding(self, state_of: Callable[[str], str]) -> list[str]:
        return sorted(path for path, change in self.changes.items() if state_of(path) != change.before)

    def without(self, paths: Collection[str]) -> "Debt | None":
        left = {path: change for path, change in self.changes.items() if path not in paths}
        return replace(self, changes=left) if left else None

    def after(self, run: Run, started: float, ended: float) -> "Debt | None":
        """What is still owed when a call that ran between those times has done the duty.

        Changes noticed at its end are its own, and count only if they may have followed the run. Those
        noticed while it ran are another call's, which the run may have missed.
        """
        later = self.changes if run.changes_after is None else run.changes_after
        left = {
            path: Change(_UNKNOWN, change.noticed)
            for path, change in self.changes.items()
            if change.noticed >= started and (change.noticed < ended or path in later)
        }
        return replace(self, changes=left) if left else None

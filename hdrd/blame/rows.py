"""What is stored about a path. These are a released format: fields may only be added, with defaults."""

from typing import Literal

from msgspec import Struct

from hdrd.blame.breach import Texts

Blamed = Literal["call", "git", "job", "other", "person"]
"""What made a change: an agent's call; git, bringing back an agent's earlier change; perhaps a background
job; perhaps the call of another session than the one that noticed; a person who emptied the decision log."""
DOUBTFUL = ("job", "other")
Sides = tuple[bytes | None, ...]
"""Each side's version of a file that git could not merge; none where a side removed it."""


class Accepted(Struct, frozen=True, array_like=True, gc=False):
    """A path's baseline: the last state that broke no rule, or that a person or git gave it."""

    state: str
    stamp: int
    mode: int
    content: bytes | None = None
    """Decision files only: the rules in force must not depend on the size-capped content store."""


class Violation(Struct, frozen=True):
    """A change that breaks a rule, and that the baseline did not follow."""

    breaches: Texts
    state: str
    by: Blamed
    sessions: tuple[str, ...]
    """The sessions that answer for it. Empty if all do."""
    since: float
    """In Unix seconds."""
    told: tuple[str, ...] = ()
    """The sessions that have heard of it."""
    stopped: tuple[str, ...] = ()
    """The sessions whose Stop it has refused."""
    makers: tuple[str, ...] = ()
    """The sessions whose calls ran when it was made. Empty if that is not known."""

    @property
    def is_in_doubt(self) -> bool:
        return self.by in DOUBTFUL

    def is_answered_by(self, session: str) -> bool:
        """Whether this session must see to it before it stops."""
        is_named = not self.sessions or session in self.sessions or session in self.makers
        return self.by in ("call", "git") and is_named


def may_undo(session: str, makers: tuple[str, ...]) -> bool:
    """A person may have made the change during a call, and only that call's session can know."""
    return not makers or session in makers


class Rewrite(Struct, frozen=True):
    """A person's uncommitted change to something append-only."""

    breaches: Texts
    original: Accepted


class Approval(Struct, frozen=True):
    """For one `ask` rule. A call is known by a digest of its tool and input."""

    asked: str = ""
    """The call that the rule last asked about."""
    granted: float = 0.0
    """When a person approved."""
    granted_for: str = ""
    """The call that they approved; empty for whichever comes next."""

"""What is remembered about a path. Times are Unix seconds."""

from typing import Literal

from msgspec import Struct

Blamed = Literal["call", "job", "git", "person"]
"""A call; a background job; an agent's commit that git brought back; a person who emptied the log."""


class Accepted(Struct, frozen=True, array_like=True, gc=False):
    """A path's baseline: the last state that broke no rule, or that a person or git gave it."""

    state: str
    stamp: int
    mode: int
    content: bytes | None = None
    """Decision files only: the rules in force must not depend on the size-capped content store."""


class Violation(Struct, frozen=True):
    """A change that the baseline did not follow."""

    breaches: dict[str, str]
    """By rule id."""
    state: str
    by: Blamed
    sessions: tuple[str, ...]
    """Whose call or background job may have made it."""
    since: float
    told: tuple[str, ...] = ()
    stopped: tuple[str, ...] = ()
    """Sessions whose Stop it has blocked."""


class Rewrite(Struct, frozen=True):
    """A person's uncommitted change to something append-only."""

    breaches: dict[str, str]
    original: Accepted

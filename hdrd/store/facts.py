"""What is remembered about a work tree. Paths are absolute; times are Unix seconds."""

from typing import Literal

from msgspec import Struct, field

from hdrd.places import Places
from hdrd.workspace.reflog import GitMark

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


class Call(Struct, frozen=True, array_like=True):
    started: float
    opaque: bool = False
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    """The patterns that it matches, of `written_by` and of a few git commands."""


class Session(Struct):
    seen: float
    calls: dict[str, Call] = field(default_factory=dict)
    jobs: list[Call] = field(default_factory=list)


class Header(Struct, frozen=True):
    root: str
    identity: str = ""
    """What stays the same when the folder is moved."""
    git: GitMark = GitMark()
    places: tuple[Places, ...] = ()
    patterns: tuple[str, ...] = ()
    """The text_absent patterns whose occurrences the kept content covers."""

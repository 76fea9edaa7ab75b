"""What a harness's settings say about hdr."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from msgspec import Struct

EVENTS = ("SessionStart", "PreToolUse", "PostToolUse", "Stop")
"""The events that hdr needs from every harness, by hdr's names for them."""
SHARED_SKILLS = ".agents/skills"
"""Where most harnesses look for skills."""


class Hook(Struct, frozen=True):
    """One place where a harness is told to run hdr on every occurrence of an event."""

    event: str
    source: str
    words: tuple[str, ...]
    """The program and its arguments."""
    fails_closed: bool


class Registration(Struct, frozen=True):
    events: frozenset[str] = frozenset()
    """Those on which hdr really runs for every tool: none while hooks are switched off."""
    disabled_by: str = ""
    """The file that switches hooks off."""
    fails_closed: bool = False
    """A tool call is blocked when hdr cannot be run."""
    problems: tuple[str, ...] = ()
    """Files that cannot be read, each with the cause."""
    sources: tuple[str, ...] = ()
    """Files that hold a registration."""
    hooks: tuple[Hook, ...] = ()

    @classmethod
    def of(cls, hooks: Iterable[Hook], problems: Iterable[str], disabled_by: str = "") -> Self:
        written = tuple(hooks)
        running = () if disabled_by else written
        return cls(
            frozenset(hook.event for hook in running),
            disabled_by,
            any(hook.fails_closed for hook in running if hook.event == "PreToolUse"),
            tuple(problems),
            tuple(dict.fromkeys(hook.source for hook in written)),
            written,
        )


class InstallPaths(NamedTuple):
    """Where `hdr install` writes, for one user or for one project."""

    settings: str
    skills: str

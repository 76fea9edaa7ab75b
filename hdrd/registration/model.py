"""What every harness's settings can be asked."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, Self

from msgspec import Struct

from hdrd.files.view import View
from hdrd.places import Places

EVENTS = ("SessionStart", "PreToolUse", "PostToolUse", "Stop")
SHARED_SKILLS = ".agents/skills"
"""Where Codex, opencode and pi all look for skills."""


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


class Scope(NamedTuple):
    """Where `hdr install` writes, for one user or for one project."""

    settings: str
    skills: str


class Settings(Protocol):
    title: str
    events: tuple[str, ...]
    """Those that `hdr install` registers."""
    next_step: str
    """What the person must do before a new registration takes effect."""

    def user(self, places: Places) -> Scope: ...

    def project(self, root: str) -> Scope: ...

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        """Every path whose content decides whether hdr runs. Any of them may be a symlink."""

    def registration(self, view: View, root: str, places: Places) -> Registration:
        """Raises UnknownContent if the view does."""

    def loses_edits(self, content: bytes) -> bool:
        """Whether rewriting or removing this settings file would drop something that a person wrote."""

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        """The settings file with hdr registered once; no content is no file. Raises ValueError."""

    def without_hdr(self, content: bytes) -> bytes:
        """The settings file with hdr taken out; empty if nothing else is left. Raises ValueError."""

"""What is remembered in order to tell an agent's scripts and tasks from the team's."""

from msgspec import Struct


class Period(Struct, frozen=True, array_like=True):
    """A time during which an agent's call ran, in Unix seconds."""

    start: float
    end: float
    paths: tuple[str, ...] | None = None
    """What it could change, if not everything."""
    commits: tuple[str, ...] = ()
    """The commits that were made meanwhile."""


class Sighting(Struct, frozen=True, array_like=True):
    """The circumstances in which one version of a script, a task or a variable was first seen."""

    written: float
    during_call: bool
    head: str = ""
    is_teams: bool = False
    """Git has been asked, and the answer cannot change."""


class ScriptFile(Struct, frozen=True, array_like=True):
    stamp: int
    looked: float
    parts: dict[str, Sighting]
    """By digest, of this version of the file and of earlier ones."""

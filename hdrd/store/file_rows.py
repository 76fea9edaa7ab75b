"""What is stored for rules on files, beyond each path's state. Fields may only be added, with defaults."""

from msgspec import Struct

from hdrd.blame.calls import Suspicion
from hdrd.blame.rows import Accepted


class MainFiles(Struct, frozen=True):
    """The files below one folder that the main branch has had."""

    tips: frozenset[str] = frozenset()
    """The commits whose history has been read."""
    names: frozenset[str] = frozenset()


class Copy(Struct, frozen=True):
    """A file that gained matches which stand, or stood, in other files."""

    origins: tuple[str, ...]
    baseline: Accepted | None
    """What the file was before."""
    suspicion: Suspicion
    is_held: bool = False
    """A Stop has made it a violation."""


class Moves(Struct, frozen=True):
    """One rule's matches that agents have begun to move since the last Stop."""

    counts: dict[str, int] = {}
    """How many matches each file concerned had before."""
    cut: dict[str, tuple[str, ...]] = {}
    """For each file, digests of the matches that it lost, with their neighbouring lines."""
    copies: dict[str, Copy] = {}

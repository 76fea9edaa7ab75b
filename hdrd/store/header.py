"""What is remembered about a work tree as a whole."""

from msgspec import Struct, field
from msgspec.structs import force_setattr

from hdrd.harnesses import places_from_array
from hdrd.places import Places
from hdrd.workspace.reflog import GitMark


class Header(Struct, frozen=True):
    root: str
    identity: str = ""
    """What stays the same when the folder is moved."""
    git: GitMark = GitMark()
    places: tuple[Places, ...] = field(default=(), name="session_places")
    patterns: tuple[str, ...] = ()
    """The text_absent patterns whose occurrences the kept content covers."""
    place_arrays: tuple[tuple[str, str, str, str, str], ...] = field(default=(), name="places")
    """`places` as the first release stored them. Converted on reading, so it is always empty."""

    def __post_init__(self) -> None:
        if self.place_arrays:
            force_setattr(self, "places", tuple(map(places_from_array, self.place_arrays)))
            force_setattr(self, "place_arrays", ())

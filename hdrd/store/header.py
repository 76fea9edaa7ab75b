"""What is remembered about a work tree as a whole."""

from msgspec import Struct

from hdrd.places import Places
from hdrd.workspace.reflog import GitMark


class Header(Struct, frozen=True):
    root: str
    identity: str = ""
    """What stays the same when the folder is moved."""
    git: GitMark = GitMark()
    places: tuple[Places, ...] = ()
    patterns: tuple[str, ...] = ()
    """The text_absent patterns whose occurrences the kept content covers."""

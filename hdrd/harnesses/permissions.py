"""What another tool's settings forbid, in terms that are neither that tool's nor a check kind's."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct, field

Subject = Literal["commands", "tools", "reads", "edits", "text"]
MAX_FILE_BYTES = 1 << 20
MAX_ALTERNATIVES = 200


class Restriction(Struct):
    """One entry of such a file."""

    entry: str
    """As a person would find it there."""
    level: Literal["deny", "ask", "warn"] = "deny"
    subject: Subject | None = None
    """None if hdr has no rule for it. `differences` then says why."""
    names: list[str] = field(default_factory=list)
    """Command patterns, tools' names, or globs."""
    pattern: str = ""
    """The banned text, as an RE2 pattern."""
    unless: list[str] = field(default_factory=list)
    title: str = ""
    reason: str = ""
    stops: list[str] = field(default_factory=list)
    allows: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    """Each way in which the rule would not do just what the entry does."""


class NotCarried(Exception):
    """hdr has no rule for an entry. The text says why."""


class PermissionFormat(NamedTuple):
    usual_files: tuple[str, ...]
    """Globs from the root."""
    suffix: str
    """How a file that a person names is known to have this format."""
    read: Callable[[str], Iterable[Restriction]]
    """From the file's text. Raises ValueError if the file as a whole is unreadable."""

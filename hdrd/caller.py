"""Who a command runs for: this process, or another that has handed the daemon a query.

Code that a query reaches asks here for what would otherwise come from the process.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from contextvars import ContextVar


class Caller:
    """This process."""

    is_remote = False

    def __init__(self) -> None:
        self.root: str | None = None
        """From `hdr --root PATH COMMAND`."""
        self.warned: set[str] = set()

    @property
    def words(self) -> Sequence[str]:
        return sys.argv[1:]

    @property
    def environment(self) -> Mapping[str, str]:
        return os.environ

    def cwd(self) -> str:
        return os.getcwd()

    def absolute(self, path: str | os.PathLike[str]) -> str:
        return os.fspath(path) if os.path.isabs(path) else os.path.join(self.cwd(), path)

    def print(self, line: str, *, is_aside: bool = False) -> None:
        """An aside goes to standard error."""
        print(line, file=sys.stderr if is_aside else sys.stdout)

    def admit(self, root: str) -> None:
        """Called before a work tree is read. The daemon hands the query back if the tree is large."""


CALLER = ContextVar("caller", default=Caller())  # noqa: B039 (one for the whole process is meant)

"""Which paths a check depends on."""

import enum
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from hdrd.files.globs import GlobSet, any_matches, compile_glob
from hdrd.files.view import is_within

_SCRATCH = re.compile(
    r"/(__pycache__/.*|\.[^/]*\.sw[a-p]|[^/]*~|\.#[^/]*|#[^/]*#|4913|\.DS_Store|\.hdr-[0-9a-f]+\.tmp"
    r"|[^/]*___jb_(tmp|old)___|\.goutputstream-\w+|[^/]*\.tmp\.[0-9]+\.[0-9a-f]+|\.hdr/runs/.*)$"
)


class Reach(enum.StrEnum):
    PATH = "this path alone"
    FOLDER = "this path and every file below it"
    FILES = "every file that this glob matches"
    UNIGNORED_FILES = "every file that this glob matches outside the folders that git ignores"
    TOPMOST = "what this glob matches, but nothing below a matching folder"
    ENTRIES = "the files that this glob matches and the folders that it names, but nothing in an ignored one"


class Scope(NamedTuple):
    reach: Reach
    path: str
    """Relative to the root, or absolute for a harness's user settings."""
    excluded: tuple[str, ...] = ()
    """Globs that it leaves out."""

    def covers(self, name: str) -> bool:
        """Going by the name alone, which is relative to the root. A `ScopeMap` also asks the disk."""
        name, own = posixpath.normpath(name), posixpath.normpath(self.path)
        if self.reach is Reach.PATH:
            return name == own
        if self.reach is Reach.FOLDER:
            return own == "." or is_within(name, own)
        return compile_glob(self.path).matches(name) and not any_matches(self.excluded, name)


def scopes_of(reach: Reach, globs: Sequence[str]) -> list[Scope]:
    """The scopes of a list of globs, in which `!` excludes."""
    listed = GlobSet(globs)
    return [Scope(reach, glob, listed.excluded) for glob in listed.included]


def is_scratch(path: str) -> bool:
    """Whether editors and interpreters make and remove this file in passing."""
    return _SCRATCH.search(path) is not None

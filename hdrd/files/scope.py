"""Which paths a check depends on."""

import enum
import re
from typing import NamedTuple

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


class Scope(NamedTuple):
    reach: Reach
    path: str
    """Relative to the root, or absolute for a harness's user settings."""


def is_scratch(path: str) -> bool:
    """Whether editors and interpreters make and remove this file in passing."""
    return _SCRATCH.search(path) is not None

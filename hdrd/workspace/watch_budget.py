"""How many inotify watches hdr may hold. All of a user's programs share one limit."""

import contextlib
import functools
import glob
import os
import time

_LIMIT_FILE = "/proc/sys/fs/inotify/max_user_watches"
_SHARE = 0.75
_UNCOUNTED = 256
"""Up to this many are taken without counting what other programs hold, which means reading /proc."""
_RECOUNT_SECONDS = 60


def allows(held: int) -> bool:
    """Whether a process that holds so many may take another."""
    return held < _UNCOUNTED or held < _budget(int(time.monotonic() / _RECOUNT_SECONDS))


@functools.lru_cache(maxsize=1)
def _budget(_period: int) -> float:
    try:
        with open(_LIMIT_FILE) as file:
            limit = int(file.read())
    except (OSError, ValueError):
        return float("inf")
    return _SHARE * (limit - _held_by_others())


def _held_by_others() -> int:
    count = 0
    for process in glob.glob("/proc/[0-9]*"):
        with contextlib.suppress(OSError):
            if os.stat(process).st_uid == os.getuid() and process != f"/proc/{os.getpid()}":
                count += sum(_watches_of(process, number) for number in os.listdir(f"{process}/fd"))
    return count


def _watches_of(process: str, descriptor: str) -> int:
    with contextlib.suppress(OSError):
        if os.readlink(f"{process}/fd/{descriptor}") == "anon_inode:inotify":
            with open(f"{process}/fdinfo/{descriptor}", "rb") as info:
                return info.read().count(b"\ninotify ")
    return 0

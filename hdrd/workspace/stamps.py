"""Telling from `stat` that a file is unchanged."""

import os
import time

UNTRUSTED = 0
_SECOND = 10**9
Expected = dict[str, int | None]
"""By path, the stamp that `lstat` gives while nothing happens there. None where nothing exists."""


def stamp(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)) or 1


def trusted_stamp(status: os.stat_result, now: int = 0) -> int:
    """UNTRUSTED while the file is so fresh that another write could leave the same timestamps."""
    changed = status.st_ctime_ns
    tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND
    return stamp(status) if (now or time.time_ns()) - changed > tick else UNTRUSTED


def stamp_at(path: str) -> int | None:
    try:
        return stamp(os.stat(path))
    except OSError:
        return None


def trusted_stamp_at(path: str) -> int:
    try:
        return trusted_stamp(os.stat(path))
    except OSError:
        return UNTRUSTED

"""The time as file stamps have it. On Linux they lag behind `time.time()` by up to a kernel tick."""

import contextlib
import functools
import os
import sys
import time

MAX_LAG = 0.01


@functools.cache
def _scratch_file() -> int | None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            return os.memfd_create("hdr-clock")
    return None


def file_time() -> tuple[float, float]:
    """No file changed from now on has a ctime before the first, and none changed so far one after the second.

    From Linux 6.13 they are equal: a file whose stamp was just read gets a precise one at its next change,
    and no later stamp is earlier than that.
    """
    if (file := _scratch_file()) is None:
        return (now := time.time()), now
    stamps = []
    for _ in range(2):
        os.utime(file)
        stamps.append(os.fstat(file).st_ctime)
    return stamps[1], stamps[1] if stamps[1] > stamps[0] else time.time()


def changed_at(path: str) -> float:
    """When the path last changed. For one that is gone, it is when its folder did."""
    while path:
        with contextlib.suppress(OSError):
            return os.lstat(path).st_ctime
        path = path.rpartition("/")[0]
    return 0.0

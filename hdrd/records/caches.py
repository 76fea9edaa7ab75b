"""Caches of other versions, and of work trees that are gone, would otherwise stay for ever."""

import contextlib
import os
import time

_KEEP_SECONDS = 30 * 24 * 3600


def mark_used(cache: str) -> None:
    """Keep this file for another month, and remove the files beside it that went unused for one."""
    with contextlib.suppress(OSError):
        os.utime(cache)
    with contextlib.suppress(OSError), os.scandir(os.path.dirname(cache)) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.stat(follow_symlinks=False).st_mtime < time.time() - _KEEP_SECONDS:
                    os.unlink(entry.path)

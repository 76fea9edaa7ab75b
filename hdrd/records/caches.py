"""Caches of other versions, and of work trees that are gone, would otherwise stay for ever."""

import contextlib
import os

from hdrd.files.expiry import remove_older_than

_KEEP_SECONDS = 30 * 24 * 3600


def mark_used(cache: str) -> None:
    """Keep this file for another month, and remove the files beside it that went unused for one."""
    with contextlib.suppress(OSError):
        os.utime(cache)
    remove_older_than(os.path.dirname(cache), _KEEP_SECONDS)

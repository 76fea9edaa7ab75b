"""Removing the files that hdr keeps only for a while."""

import contextlib
import os
import time


def remove_older_than(folder: str, seconds: float) -> None:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.stat(follow_symlinks=False).st_mtime < time.time() - seconds:
                    os.unlink(entry.path)

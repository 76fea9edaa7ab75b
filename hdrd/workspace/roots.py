"""Which repository a path belongs to."""

import os
from collections.abc import Iterator


def enclosing(path: str) -> Iterator[str]:
    """`path` and the folders above it, nearest first, up to the top of its git work tree."""
    while path:
        yield path
        if os.access(f"{path}/.git", os.F_OK):
            return
        path = path.rpartition("/")[0]


def has_hdr(folder: str) -> bool:
    return os.access(f"{folder}/.hdr/.", os.F_OK)


def find_root(start: str) -> str | None:
    """The nearest folder with `.hdr`."""
    return next(filter(has_hdr, enclosing(os.path.realpath(start))), None)


def git_top(start: str) -> str | None:
    folders = enclosing(os.path.realpath(start))
    return next((folder for folder in folders if os.access(f"{folder}/.git", os.F_OK)), None)

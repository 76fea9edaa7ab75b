"""Listing folders and comparing their files' stamps, here or in a second process.

That is mostly the kernel's work, which threads cannot share out: they would pass Python's lock to and fro
at every file. The second process runs this file as a script, so it imports only the standard library.
"""

import contextlib
import functools
import marshal
import operator
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from typing import AnyStr

# As in `stamps.stamp`, which would cost a call for every file.
_STAMPED = operator.attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


@contextlib.contextmanager
def opened_folder(folder: str | bytes) -> Iterator[int]:
    """Looking names up from an open folder spares the kernel the way there."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def listing(folder: AnyStr) -> tuple[set[AnyStr], list[AnyStr]]:
    """The names of the regular files, and of the rest. None if the folder cannot be listed."""
    try:
        with os.scandir(folder) as found:
            entries = list(found)
    except (OSError, ValueError):
        return set(), []
    try:
        files = {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
    except OSError:
        files = set()
    return files, [it.name for it in entries if it.name not in files] if len(files) < len(entries) else []


def stamps_in(entries: bytes, count: int) -> list[int]:
    """The stamp that each of so many entries of equal size begins with."""
    return list(struct.unpack("<" + f"q{len(entries) // count - 8}x" * count, entries)) if count else []


def changed(folder: AnyStr, names: list[AnyStr], entries: bytes) -> list[AnyStr]:
    """The files whose stamp is not their entry's. All of them, if one cannot be looked at."""
    try:
        with opened_folder(folder) as descriptor:
            statuses = map(functools.partial(os.lstat, dir_fd=descriptor), names)
            stamps = list(map(hash, map(_STAMPED, statuses)))
    except OSError:
        return names
    if stamps == (known := stamps_in(entries, len(names))):
        return []
    return [name for name, now, then in zip(names, stamps, known, strict=True) if now != then]


def news(folder: bytes, parts: Iterable[tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    """The folder's regular files that are in no part; and its other entries, with the files that changed.

    A part is its names and its entries. Names have slashes between them.
    """
    files, others = listing(folder)
    for joined, entries in parts:
        names = joined.split(b"/")[1:-1]
        files.difference_update(names)
        others += changed(folder, names, entries)
    return b"/".join(files), b"/".join(others)


def _answer() -> None:
    """Nothing is written until all is asked, so neither side can wait for the other's pipe."""
    questions = iter(functools.partial(marshal.load, sys.stdin.buffer), None)
    marshal.dump([news(*question) for question in questions], sys.stdout.buffer)


if __name__ == "__main__":
    _answer()

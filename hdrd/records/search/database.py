"""Where the cache lives, and what happens when it cannot live there."""

import contextlib
import hashlib
import os
import sqlite3
import stat
import tempfile
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec

from hdrd.errors import HdrError
from hdrd.files.folders import state_folder
from hdrd.files.view import is_within
from hdrd.records.caches import mark_used

Answer = TypeVar("Answer")
_WAIT_SECONDS = 60
_NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def transact(root: str, identity: str, work: Callable[[sqlite3.Connection], Answer]) -> Answer:
    """Run `work`, alone, on the cache with this identity. It may be run again on an empty database."""
    name = hashlib.sha256(os.fsencode(f"{root}\0{identity}")).hexdigest()[:24]
    for folder in _usable_folders(root):
        path = f"{folder}/{name}.sqlite"
        mark_used(path)
        for _attempt in range(2):
            try:
                return _run(path, work)
            except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
                    break
                _discard(path)
    try:
        return _run(":memory:", work)
    except sqlite3.Error as error:
        raise HdrError(
            f"SQLite {sqlite3.sqlite_version} cannot search the records: {error}.\n"
            "Install hdr on a Python whose SQLite has FTS5 and JSON, as the python.org and uv builds do."
        ) from error


def _run(path: str, work: Callable[[sqlite3.Connection], Answer]) -> Answer:
    with contextlib.closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute("BEGIN IMMEDIATE")
        answer = work(database)
        database.execute("COMMIT")
        return answer


def _usable_folders(root: str) -> Iterator[str]:
    for folder in _folders():
        if os.path.isabs(folder) and not is_within(os.path.realpath(folder), root) and _make_private(folder):
            yield folder


def _folders() -> Iterator[str]:
    yield f"{state_folder()}/search"
    with contextlib.suppress(FileNotFoundError):
        yield f"{tempfile.gettempdir()}/hdr-search-{os.getuid()}"


def _make_private(folder: str) -> bool:
    """The cache holds the records' text, and another user's cache could say anything."""
    try:
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
        found = os.lstat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def _discard(path: str) -> None:
    for file in (f"{path}-journal", path):
        with contextlib.suppress(OSError):
            os.unlink(file)

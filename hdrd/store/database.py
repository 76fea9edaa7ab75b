"""An SQLite file that never takes a verdict down with it.

When it is locked, full or unwritable, callers hear "not now" and keep their data. When it is damaged,
it is set aside and a new one begins.
"""

import contextlib
import os
import sqlite3
import time
import urllib.parse
from collections.abc import Iterable, Sequence
from typing import Any

from hdrd.errors import HdrError

VERSION = 1
_CACHE_KIB = 128
_BUSY_SECONDS = 0.25
_RETRY_SECONDS = 2.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
Statement = tuple[str, Iterable[Sequence[Any]]]


class Database:
    def __init__(self, path: str, schema: str, *, read_only: bool) -> None:
        self.path = path
        self.read_only = read_only
        self.troubles: list[str] = []
        """What the person has yet to be told. The reader empties it."""
        self.is_failing = False
        self.was_replaced = False
        """The file lost what it held. The reader resets it."""
        self._schema = schema
        self._connection: sqlite3.Connection | None = None
        self._retry_at = 0.0

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """No rows if the database cannot be read."""
        try:
            connection = self._connect()
            return connection.execute(query, parameters).fetchall() if connection else []
        except (sqlite3.Error, OSError) as error:
            self._failed(error)
            return []

    def write(self, *statements: Statement) -> bool:
        """Run each statement over its rows, all or nothing. Returns whether it was stored."""
        if self.read_only or time.monotonic() < self._retry_at:
            return False
        try:
            if (connection := self._connect()) is None:
                return False
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for query, rows in statements:
                    connection.executemany(query, rows)
        except (sqlite3.Error, OSError) as error:
            self._failed(error)
            return False
        self.is_failing = False
        return True

    def verify(self) -> None:
        """Read every page and try a write. What is wrong goes to `troubles`."""
        if self.rows("PRAGMA quick_check(1)") not in ([], [("ok",)]):
            self._set_aside()
        self.write()

    def tidy(self) -> None:
        """Give free pages and the write-ahead log back to the disk."""
        if self._connection and not self.read_only:
            with contextlib.suppress(sqlite3.Error):
                self._connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def restart(self) -> None:
        """Begin again after the file was removed."""
        self.close()
        self.was_replaced = True
        self._retry_at = 0.0

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection | None:
        if self._connection is None and time.monotonic() >= self._retry_at:
            if not self.read_only:
                try:
                    self._connection = self._open_for_writing()
                except (sqlite3.OperationalError, OSError) as error:
                    self._failed(error)
            self._connection = self._connection or self._open_for_reading()
        return self._connection

    def _open_for_writing(self) -> sqlite3.Connection:
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        connection, version = self._open("mode=rwc")
        try:
            # In WAL mode NORMAL syncs only at checkpoints, so a verdict does not wait for the disk.
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000")
            # The log only grows, so it would fill the default cache of 2 MB in every work tree.
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            if version == 0:
                connection.executescript(
                    "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
                    f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = {VERSION}; COMMIT"
                )
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _open_for_reading(self) -> sqlite3.Connection | None:
        # Where nothing can be written, as in a sandbox, a closed WAL database opens only as immutable.
        for options in ("mode=ro", "immutable=1") if os.path.isfile(self.path) else ():
            with contextlib.suppress(sqlite3.OperationalError):
                connection, version = self._open(options)
                if version:
                    return connection
                connection.close()
        return None

    def _open(self, options: str) -> tuple[sqlite3.Connection, int]:
        uri = f"file:{urllib.parse.quote(os.fsencode(self.path))}?{options}"
        connection = sqlite3.connect(
            uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            version: int = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise HdrError(f"{self.path}: written by a newer hdr (format {version}).\nUpgrade hdr.")
        except (sqlite3.Error, HdrError):
            connection.close()
            raise
        return connection, version

    def _failed(self, error: Exception) -> None:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE and self._set_aside():
            return
        if code != sqlite3.SQLITE_BUSY:
            self.close()
        if not self.is_failing:
            self.troubles.append(
                f"hdr cannot use {self.path}: {error}. Rules are still enforced, but what hdr learns "
                "meanwhile is lost if the daemon stops. Run `hdr doctor`."
            )
        self.is_failing = True
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _set_aside(self) -> bool:
        if self.read_only:
            return False
        aside = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        try:
            for suffix in ("", "-wal", "-shm"):
                with contextlib.suppress(FileNotFoundError):
                    os.rename(self.path + suffix, aside + suffix)
        except OSError:
            return False
        self.restart()
        self.troubles.append(
            f"hdr's state database was damaged and is set aside as {aside}. Rules are still enforced, "
            "but earlier violations may be forgotten: review recent changes with git."
        )
        return True

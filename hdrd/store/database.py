"""An SQLite file whose faults are always noticed.

A failed read or transaction raises `StoreError`, and leaves a sentence for the person in `troubles`.
A damaged file is set aside and a new one begins. The owner writes it again from memory, as it does
when the file is removed or replaced.
"""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from hdrd.errors import HdrError, reason
from hdrd.store.migrations import Step, migrate, migrated_copy, version_of

_CACHE_KIB = 128
_MAX_LOG_PAGES = 16_000
"""About 4,000 events. The daemon's upkeep makes a checkpoint long before, in a pause."""
_BUSY_SECONDS = 0.25
_RETRY_SECONDS = 2.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CONNECTION_SURVIVES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL)
_SUFFIXES = ("", "-wal", "-shm")
Statement = tuple[str, Iterable[Sequence[Any]]]


class StoreError(HdrError):
    """Stored state cannot be read or written."""


class SetAside(StoreError):
    """A database was damaged, and a new one has begun."""


class Database:
    def __init__(self, path: str, steps: Sequence[Step], *, read_only: bool) -> None:
        self.path = path
        self.read_only = read_only
        self.troubles: list[str] = []
        """What the person has yet to be told. The reader empties it."""
        self.failure = ""
        """The path and the cause, from a failure until the next successful write."""
        self.was_replaced = False
        """The file lost what it held. The reader resets it."""
        self._steps = steps
        self._connection: sqlite3.Connection | None = None
        self._can_write = False
        self._read_at = self._write_at = 0.0
        self._inodes: dict[str, int] = {}
        self._stamp: tuple[int, int] | None = None

    @property
    def is_failing(self) -> bool:
        return bool(self.failure)

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """A database that does not exist has no rows. One that cannot be read raises StoreError."""
        if time.monotonic() < self._read_at:
            raise self._error()
        try:
            connection = self._connect()
            return connection.execute(query, parameters).fetchall() if connection else []
        except (sqlite3.Error, OSError) as error:
            failure = self._failed(error)
            self._read_at = self._write_at
            raise failure from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and no other process writes meanwhile. Raises StoreError."""
        if self.read_only:
            raise StoreError(f"{self.path}: opened only for reading.")
        if time.monotonic() < self._write_at:
            raise self._error()
        try:
            if not (self._connection and self._can_write):
                self._use(self._open_for_writing(), can_write=True)
            assert self._connection
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                # A newer hdr can migrate the file while this connection is open.
                version_of(connection, self._steps, self.path)
                yield connection
        except (sqlite3.Error, OSError) as error:
            raise self._failed(error) from None
        self.failure = ""
        self._stamp = _stamp(_status(self.path))

    def write(self, *statements: Statement) -> bool:
        """Run each statement over its rows in one transaction. Returns whether it was stored."""
        try:
            with self.transaction() as connection:
                for query, rows in statements:
                    connection.executemany(query, rows)
        except StoreError:
            return False
        return True

    def try_writing(self) -> None:
        """Write one page, which an empty transaction would not. Raises StoreError."""
        with self.transaction() as connection:
            connection.execute(f"PRAGMA user_version = {len(self._steps)}")

    def verify(self) -> None:
        """Read every page and try a write. What is wrong goes to `troubles`."""
        self._check_pages()
        with contextlib.suppress(StoreError):
            self.try_writing()

    def notice_replacement(self, rescue: Callable[[], None] | None = None) -> None:
        """Set `was_replaced` if the files are not the ones that were opened.

        `rescue` is called first, while an open connection can still read the removed file.
        """
        if self.read_only or not self._inodes:
            return
        found = {suffix: _status(self.path + suffix) for suffix in self._inodes}
        own = [name for name, status in found.items() if status and status.st_ino == self._inodes[name]]
        if len(own) < len(found):
            if rescue and self._connection:
                rescue()
            self.close()
            for suffix in () if "" in own else own:
                # SQLite would apply the old file's write-ahead log to the new file.
                with contextlib.suppress(OSError):
                    os.unlink(self.path + suffix)
            self._begin_again()
        elif _stamp(found[""]) != self._stamp and self._connection:
            # Another process's checkpoint, or something that wrote over the file in place.
            self.close()
            self._check_pages()

    def checkpoint(self) -> None:
        """Empty the write-ahead log into the file. It waits for the disk, so call it between events."""
        if self._connection and self._can_write:
            with contextlib.suppress(sqlite3.Error):
                self._connection.executescript("PRAGMA wal_checkpoint(TRUNCATE)")
            self._stamp = _stamp(_status(self.path))

    def tidy(self) -> None:
        """Give free pages and the write-ahead log back to the disk."""
        if self._connection and self._can_write:
            with contextlib.suppress(sqlite3.Error):
                self._connection.executescript("PRAGMA incremental_vacuum")
        self.checkpoint()

    def hurry(self) -> None:
        """Let the next read or write be tried at once, although the last one has just failed."""
        self._read_at = self._write_at = 0.0

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
            # SQLite removes the other two files with the last connection.
            self._inodes = {suffix: inode for suffix, inode in self._inodes.items() if not suffix}

    def _begin_again(self) -> None:
        self.close()
        self.was_replaced, self._inodes = True, {}
        self.hurry()

    def _check_pages(self) -> None:
        with contextlib.suppress(StoreError):
            if self.rows("PRAGMA quick_check(1)") not in ([], [("ok",)]):
                damage = sqlite3.DatabaseError("database disk image is malformed")
                damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
                self._failed(damage)

    def _connect(self) -> sqlite3.Connection | None:
        if self._connection is None and not self.read_only and time.monotonic() >= self._write_at:
            try:
                self._use(self._open_for_writing(), can_write=True)
            except (sqlite3.OperationalError, OSError) as error:
                self._failed(error)
        if self._connection is None and (connection := self._open_for_reading()):
            self._use(connection, can_write=False)
        return self._connection

    def _use(self, connection: sqlite3.Connection, *, can_write: bool) -> None:
        self.close()
        self._connection, self._can_write = connection, can_write
        found = {suffix: _status(self.path + suffix) for suffix in (_SUFFIXES if can_write else ("",))}
        self._inodes = {suffix: status.st_ino for suffix, status in found.items() if status}
        self._stamp = _stamp(found[""])

    def _open_for_writing(self) -> sqlite3.Connection:
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        with contextlib.ExitStack() as on_failure:
            connection = on_failure.enter_context(contextlib.closing(self._open("mode=rwc")))
            version = version_of(connection, self._steps, self.path)
            # In WAL mode NORMAL syncs only at checkpoints, so a verdict does not wait for the disk.
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(f"PRAGMA wal_autocheckpoint = {_MAX_LOG_PAGES}")
            # The log only grows, so it would fill the default cache of 2 MB in every work tree.
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            if version == 0:
                _prepare_new_file(connection)
            if version < len(self._steps):
                migrate(connection, self._steps, self.path)
            on_failure.pop_all()
        return connection

    def _open_for_reading(self) -> sqlite3.Connection | None:
        try:
            os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            return self._read_with("mode=ro")
        except sqlite3.OperationalError as error:
            # Where nothing can be written, as in a sandbox, a closed WAL database opens only as immutable.
            # That ignores locks and the write-ahead log, so it would show old rows if either were in use.
            log = _status(f"{self.path}-wal")
            if _code(error) == sqlite3.SQLITE_BUSY or (log and log.st_size):
                raise
        return self._read_with("immutable=1")

    def _read_with(self, options: str) -> sqlite3.Connection | None:
        with contextlib.ExitStack() as unless_used:
            connection = unless_used.enter_context(contextlib.closing(self._open(options)))
            version = version_of(connection, self._steps, self.path)
            if version < len(self._steps):
                return migrated_copy(connection, self._steps, self.path) if version else None
            unless_used.pop_all()
        return connection

    def _open(self, options: str) -> sqlite3.Connection:
        # Every byte of the path is escaped.
        uri = f"file:%{os.fsencode(self.path).hex('%')}?{options}"
        return sqlite3.connect(
            uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )

    def _failed(self, error: Exception) -> StoreError:
        if _code(error) in _DAMAGE and (message := self._set_aside()):
            self.troubles.append(message)
            return SetAside(message)
        if _code(error) not in _CONNECTION_SURVIVES:
            self.close()
        was_failing = self.is_failing
        self.failure = f"{self.path}: {reason(error) if isinstance(error, OSError) else error}"
        if not was_failing:
            risk = "Rules are still enforced, but what hdr learns meanwhile is lost if the daemon stops."
            risk = "Open violations may be missing here." if self.read_only else risk
            self.troubles.append(f"hdr cannot use {self.failure}. {risk} Run `hdr doctor`.")
        self._write_at = time.monotonic() + _RETRY_SECONDS
        return self._error()

    def _error(self) -> StoreError:
        return StoreError(f"hdr cannot use {self.failure}.\nRun `hdr doctor`.")

    def _set_aside(self) -> str:
        """What to tell the person; empty if the file cannot be moved."""
        if self.read_only:
            return ""
        aside = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        try:
            for suffix in _SUFFIXES:
                with contextlib.suppress(FileNotFoundError):
                    os.rename(self.path + suffix, aside + suffix)
        except OSError:
            return ""
        self._begin_again()
        return (
            f"A database of hdr's was damaged and is set aside as {aside}. Rules are still enforced, "
            "but earlier violations may be forgotten: review recent changes with git."
        )


def _prepare_new_file(connection: sqlite3.Connection) -> None:
    # SQLite does not wait for a second process that is changing the journal mode too.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.002)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _stamp(status: os.stat_result | None) -> tuple[int, int] | None:
    return (status.st_size, status.st_mtime_ns) if status else None

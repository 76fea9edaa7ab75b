"""Tables in memory, kept in step with the rows of a database that other processes write too.

Writing a row gives it a new, higher id, so the rows past an id are the changes since. NULL marks a removal.
Every save first reads those changes inside its own transaction. So no other writer's row is skipped,
and a row that was changed on both sides keeps the value that was saved first.
"""

import sqlite3
from collections.abc import Iterable
from typing import Any

from hdrd.store.database import Database
from hdrd.store.table import UNDECODABLE, Table

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS facts"
    " (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, key BLOB NOT NULL, value BLOB, UNIQUE (kind, key))"
)
# The row with the highest id is never deleted, so no rows at all means that the file went back in time.
_SINCE = "SELECT id, kind, CAST(key AS BLOB), CAST(value AS BLOB) FROM facts WHERE id >= ? ORDER BY id"
_PRESENT = "SELECT kind, CAST(key AS BLOB) FROM facts WHERE value IS NOT NULL"
_REPLACE = "REPLACE INTO facts (kind, key, value) VALUES (?, ?, ?)"
BASELINE = "accepted"
CLEAN_FILES = "clean files"
_PRUNED = "pruned"
"""The kind of a row which says that removals were deleted: a reader that was behind may have missed some."""
Name = tuple[str, str]
"""A row's kind and key."""


class Facts:
    def __init__(self, database: Database) -> None:
        self.tables: dict[str, Table[Any]] = {}
        self.backlog: dict[Name, bytes | None] = {}
        """Rows from finished work that are not in the database yet."""
        self.loaded: set[Name] = set()
        """Rows that changed in memory because of other writers. The reader empties it."""
        self.undecodable: list[Name] = []
        """The reader empties it."""
        self.position = 0
        self._database = database
        self._backlog_position = 0
        self._is_all_staged = False

    def catch_up(self) -> None:
        """Load what others saved. Raises StoreError."""
        rows = [] if self._is_to_be_rewritten() else self._database.rows(_SINCE, (self.position,))
        if self.position and not rows:
            self._database.was_replaced = True
        elif self._load(rows):
            self._drop_absent(self._database.rows(_PRESENT))

    def stage(self) -> None:
        """Move the tables' changes to the backlog."""
        if self._is_to_be_rewritten() and not self._is_all_staged:
            self._is_all_staged = True
            for table in self.tables.values():
                table.unsaved.update(table)
        for kind, table in self.tables.items():
            if table.unsaved:
                self.backlog.update(((kind, key), table.stored(key)) for key in table.unsaved)
                table.unsaved.clear()

    @property
    def is_saved(self) -> bool:
        return not (self.backlog or self._database.was_replaced)

    def merge(self, connection: sqlite3.Connection) -> set[str]:
        """Catch up inside a transaction. Returns the keys that both another writer and this one changed."""
        rows = connection.execute(_SINCE, (self.position,)).fetchall()
        if self._is_to_be_rewritten() or (self.position and not rows):
            self._database.was_replaced = True
            self.stage()
            for kind, key in connection.execute(_PRESENT).fetchall():
                if kind in self.tables:
                    self.backlog.setdefault((kind, _text(key)), None)
            return set()
        theirs = {_text(key) for position, _, key, _ in rows if position > self.position}
        contested = theirs and theirs.intersection(key for _, key in self.backlog)
        if self._load(rows):
            self._drop_absent(connection.execute(_PRESENT))
        return contested

    def write(self, connection: sqlite3.Connection, *, prune: bool = False) -> int:
        """Write the backlog, after `merge`. Returns what to give to `saved` once it is committed."""
        rows = ((kind, _bytes(key), value) for (kind, key), value in self.backlog.items())
        connection.executemany(_REPLACE, rows)
        if prune and connection.execute("SELECT 1 FROM facts WHERE value IS NULL").fetchone():
            connection.execute(_REPLACE, (_PRUNED, b"", b""))
            connection.execute("DELETE FROM facts WHERE value IS NULL")
        return connection.execute("SELECT max(id) FROM facts").fetchone()[0] or 0

    def saved(self, position: int) -> None:
        self.position, self.backlog, self._backlog_position = position, {}, 0
        self._database.was_replaced = self._is_all_staged = False

    def take_over(self, old: "Facts") -> None:
        """Start with the backlog of tables that were dropped from memory."""
        self.backlog, self._backlog_position = old.backlog, max(old.position, old._backlog_position)
        for (kind, key), value in self.backlog.items():
            if kind in self.tables:
                self.tables[kind].load(key, value)
                self.loaded.add((kind, key))

    def forget(self, kind: str, key: str) -> None:
        """Drop a row from memory without recording a removal."""
        self.tables[kind].load(key, None)
        self.tables[kind].unsaved.discard(key)
        self.backlog.pop((kind, key), None)
        self.loaded.add((kind, key))

    def _is_to_be_rewritten(self) -> bool:
        """Whether to write memory over a replaced database: yes, unless the old one was never loaded."""
        return self._database.was_replaced and self.position > 0

    def _load(self, rows: list[Any]) -> bool:
        """Returns whether removals may have been missed."""
        start, was_pruned = self.position, False
        if rows and not (start or self._backlog_position):
            # A baseline taken from the disk while the database could not be read may include violations.
            for kind, key in [name for name in self.backlog if name[0] in (BASELINE, CLEAN_FILES)]:
                self.forget(kind, key)
        for position, kind, stored_key, value in rows:
            self.position = position
            was_pruned |= kind == _PRUNED and position > start > 0
            if position > start and kind in self.tables:
                name = (kind, _text(stored_key))
                if position > self._backlog_position or name not in self.backlog:
                    self._load_row(name, value)
        return was_pruned

    def _load_row(self, name: Name, value: bytes | None) -> None:
        kind, key = name
        table = self.tables[kind]
        table.unsaved.discard(key)
        self.backlog.pop(name, None)
        self.loaded.add(name)
        try:
            table.load(key, value)
        except UNDECODABLE:
            self.undecodable.append(name)
            if key not in table and table.stand_in is not None:
                table.put(key, table.stand_in)
            self.backlog[f"damaged {kind}", key] = value
            self.backlog[name] = table.stored(key)

    def _drop_absent(self, rows: Iterable[Any]) -> None:
        present = {(kind, _text(key)) for kind, key in rows} | self.backlog.keys()
        for kind, table in self.tables.items():
            for key in [key for key in table if (kind, key) not in present and key not in table.unsaved]:
                self.forget(kind, key)


def _bytes(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


def _text(key: bytes) -> str:
    try:
        return key.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return key.decode(errors="replace")

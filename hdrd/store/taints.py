"""Violations that live on in a commit or a stash. All work trees of a repository share them."""

import contextlib
import os
import time
from collections.abc import Iterable

from msgspec import Struct

from hdrd.files.folders import state_folder
from hdrd.store.database import Database, Statement
from hdrd.store.table import decode, encode

_KEPT_SECONDS = 365 * 86400
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS taints (repository BLOB NOT NULL, name BLOB NOT NULL, time REAL NOT NULL,"
    " taint BLOB NOT NULL, UNIQUE (repository, name, taint))"
)


class Taint(Struct, frozen=True):
    commit: str
    good: bytes | None
    """What the file should have held; none if it should not exist."""
    breaches: dict[str, str]
    branch: str = ""
    """Set where the commit is innocent, and only this branch's standing on it is not, as after a reset."""


class Taints:
    """By path from the root. Rarely needed, so the database is open only while it is used."""

    def __init__(self, repository: str, *, read_only: bool) -> None:
        self._repository = os.fsencode(repository)
        self._database = Database(f"{state_folder()}/taints.db", _SCHEMA, read_only=read_only)
        self.by_name: dict[str, list[Taint]] = {}
        if os.access(self._database.path, os.F_OK):
            query = "SELECT name, taint FROM taints WHERE repository = ? ORDER BY rowid"
            with contextlib.closing(self._database):
                for name, taint in self._database.rows(query, (self._repository,)):
                    self.by_name.setdefault(os.fsdecode(name), []).append(decode(taint, Taint))

    def add(self, name: str, taint: Taint) -> None:
        self.by_name.setdefault(name, []).append(taint)
        row = (self._repository, os.fsencode(name), time.time(), encode(taint))
        self._write(
            ("INSERT OR IGNORE INTO taints VALUES (?, ?, ?, ?)", [row]),
            ("DELETE FROM taints WHERE time < ?", [(time.time() - _KEPT_SECONDS,)]),
        )

    def forgive(self, names: Iterable[str]) -> None:
        if rows := [(self._repository, os.fsencode(name)) for name in names if self.by_name.pop(name, None)]:
            self._write(("DELETE FROM taints WHERE repository = ? AND name = ?", rows))

    def _write(self, *statements: Statement) -> None:
        with contextlib.closing(self._database):
            self._database.write(*statements)

"""Violations that live on in a commit or a stash. All work trees of a repository share them.

They never expire, because a commit can be checked out again at any age.
"""

import contextlib
import hashlib
import os
import threading
import time
import weakref
from collections.abc import Container, Iterable
from typing import ClassVar

from msgspec import Struct

from hdrd.blame.rows import Accepted
from hdrd.files.folders import state_folder
from hdrd.store.database import Database, Statement, StoreError
from hdrd.store.migrations import Step
from hdrd.store.table import UNDECODABLE, decode, encode

STEPS: list[Step] = [
    [
        "CREATE TABLE IF NOT EXISTS taints (repository BLOB NOT NULL, name BLOB NOT NULL, time REAL NOT NULL,"
        " taint BLOB NOT NULL, UNIQUE (repository, name, taint))"
    ],
]
_SELECT = "SELECT name, CAST(taint AS BLOB) FROM taints WHERE repository = ? ORDER BY rowid"
_INSERT = "INSERT OR IGNORE INTO taints VALUES (?, ?, ?, ?)"
_DELETE = "DELETE FROM taints WHERE repository = ? AND name = ? AND CAST(taint AS BLOB) = ?"


class Taint(Struct, frozen=True):
    commit: str
    good: bytes | None
    """What the file should have held; none if it should not exist."""
    breaches: dict[str, str]
    branch: str = ""
    """Set where the commit is innocent, and only this branch's standing on it is not, as after a reset."""
    in_doubt: bool = False
    """Only a job could have made it, so it may be a person's."""
    authorship: str = ""
    """The commit's author date and subject, by which a rebased copy is known once the commit is gone."""
    accepted: Accepted | None = None
    """The baseline, where `good` only stands in for it: a symlink, or a file of which there is no copy."""
    makers: tuple[str, ...] = ()
    """The sessions whose calls ran when the change was made. Empty if that is not known."""
    replaced_by: tuple[str, ...] = ()
    """The digests of later versions that owe nothing to this one, and were judged on their own."""


class Taints:
    """A repository's taints as they are now, by path from the root."""

    def __init__(self, repository: str, *, read_only: bool) -> None:
        self._repository = repository
        self._store = TaintStore.shared(read_only=read_only)
        self.by_name = self._store.current(repository)

    def add(self, name: str, taint: Taint) -> None:
        self.by_name.setdefault(name, []).append(taint)
        self._store.add((self._repository, name, taint))

    def forgive(self, names: Iterable[str], only: Container[Taint] | None = None) -> None:
        """Stored when the ledger is saved, together with the rest of a person's command."""
        for name in names:
            for taint in self.by_name.pop(name, ()):
                if only is None or taint in only:
                    self._store.forgiven.add((self._repository, name, encode(taint)))
                else:
                    self.by_name.setdefault(name, []).append(taint)


_Row = tuple[str, str, Taint]
"""A repository, a path and its taint."""


class TaintStore:
    """The rows that this process has read or added, which outlast a database that fails or is removed.

    It lives as long as any ledger does. The database is rarely needed, so it is open only while it is used.
    """

    _living: ClassVar["weakref.WeakValueDictionary[tuple[str, bool], TaintStore]"] = (
        weakref.WeakValueDictionary()
    )

    def __init__(self, *, read_only: bool) -> None:
        self.database = Database(f"{state_folder()}/taints.db", STEPS, read_only=read_only)
        self.forgiven: set[tuple[str, str, bytes]] = set()
        """Rows, with the taint encoded."""
        self._older_forms: dict[bytes, set[bytes]] = {}
        """By today's encoding of a taint, how earlier releases stored it."""
        self._stored: dict[str, list[_Row]] = {}
        self._lost: set[str] = set()
        """Repositories whose taints are gone, until the person has been told."""
        self._unsaved: list[_Row] = []
        self._stamp: tuple[int, ...] | None = ()
        self._lock = threading.RLock()

    @classmethod
    def shared(cls, *, read_only: bool) -> "TaintStore":
        return cls._living.setdefault((state_folder(), read_only), cls(read_only=read_only))

    @property
    def is_saved(self) -> bool:
        return not (self._unsaved or self.forgiven) or self.database.read_only

    def current(self, repository: str) -> dict[str, list[Taint]]:
        by_name: dict[str, list[Taint]] = {}
        with self._lock:
            self.catch_up()
            self._read(repository)
            for owner, name, taint in (*self._stored[repository], *self._unsaved):
                is_held = owner == repository and not self._is_forgiven((owner, name, taint))
                if is_held and taint not in by_name.setdefault(name, []):
                    by_name[name].append(taint)
        return by_name

    def add(self, row: _Row) -> None:
        """Stored when the ledger is saved, which is before the reply."""
        with self._lock:
            self._unsaved.append(row)

    def catch_up(self) -> None:
        """Follow other processes, so that what a person forgave is not written again from memory."""
        if (stamp := self._file_stamp()) != self._stamp:
            with self._lock:
                self._notice_replacement()
                if all(self._read(repository) for repository in list(self._stored)):
                    self._stamp = stamp

    def save(self) -> None:
        if self.is_saved:
            return
        with self._lock:
            self._notice_replacement()
            added = [
                (os.fsencode(repository), os.fsencode(name), time.time(), encode(taint))
                for repository, name, taint in self._unsaved
            ]
            forgiven = [
                (os.fsencode(repository), os.fsencode(name), form)
                for repository, name, encoded in self.forgiven
                for form in (encoded, *self._older_forms.get(encoded, ()))
            ]
            repositories = {row[0] for row in (*self._unsaved, *self.forgiven)}
            for repository in {row[0] for row in self.forgiven}:
                self._set_witness(repository, False)
            if self._write((_INSERT, added), (_DELETE, forgiven)):
                for row in self._unsaved:
                    self._stored.setdefault(row[0], []).append(row)
                for rows in self._stored.values() if self.forgiven else ():
                    rows[:] = [row for row in rows if not self._is_forgiven(row)]
                self._unsaved, self.forgiven = [], set()
            for repository in repositories:
                self._set_witness(repository, bool(self._stored.get(repository)))

    def note_told(self) -> None:
        """The person has heard the database's troubles, so a loss is not reported again."""
        with self._lock:
            for repository in self._lost:
                self._set_witness(repository, bool(self._stored.get(repository)))
            if not self.database.read_only:
                self._lost.clear()

    def _witness(self, repository: str) -> str:
        """An empty file that exists while the repository has taints, so that their loss can be noticed."""
        name = hashlib.sha256(os.fsencode(repository)).hexdigest()[:24]
        return f"{os.path.dirname(self.database.path)}/tainted/{name}"

    def _set_witness(self, repository: str, has_taints: bool) -> None:
        path = self._witness(repository)
        with contextlib.suppress(OSError):  # The database beside it fails too, and reports that.
            if self.database.read_only or os.path.exists(path) == has_taints:
                return
            if has_taints:
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            else:
                os.unlink(path)

    def _notice_loss(self, repository: str) -> None:
        is_in_memory = any(row[0] == repository for row in self._unsaved)
        if is_in_memory or repository in self._lost or not os.path.exists(self._witness(repository)):
            return
        self._lost.add(repository)
        if not self.database.troubles:
            self.database.troubles.append(
                f"{self.database.path} was removed or emptied, so hdr no longer knows which commits and "
                "stashes hold violations: review your branches and stashes with git."
            )

    def _is_forgiven(self, row: _Row) -> bool:
        return bool(self.forgiven) and (row[0], row[1], encode(row[2])) in self.forgiven

    def _read(self, repository: str) -> bool:
        """If the database cannot be read, memory stands, and the database's `troubles` say why."""
        self._stored.setdefault(repository, [])
        had_taints = os.path.exists(self._witness(repository))
        try:
            with contextlib.closing(self.database):
                is_there = self._file_stamp() != ()
                rows = self.database.rows(_SELECT, (os.fsencode(repository),)) if is_there else []
        except StoreError:
            self._notice_replacement()
            return False
        self._notice_replacement()
        self._stored[repository] = []
        for name, stored in rows:
            try:
                taint = decode(stored, Taint)
            except UNDECODABLE:
                self._set_row_aside(name, stored)
                continue
            self._stored[repository].append((repository, os.fsdecode(name), taint))
            if (encoded := encode(taint)) != stored:
                self._older_forms.setdefault(encoded, set()).add(stored)
        if rows:
            self._set_witness(repository, bool(self._stored[repository]))
        elif had_taints:
            self._notice_loss(repository)
        return True

    def _notice_replacement(self) -> None:
        self.database.notice_replacement()
        stamp = self._file_stamp()
        if self.database.was_replaced or stamp == () or (stamp and stamp[1] == 0):
            self.database.was_replaced = False
            for rows in self._stored.values():
                self._unsaved += rows
                rows.clear()

    def _set_row_aside(self, name: bytes, stored: bytes) -> None:
        self.database.troubles.append(
            f"{self.database.path}: the note of a committed violation in {os.fsdecode(name)} is damaged. "
            "Review that file's history with git. Run `hdr doctor`."
        )
        query = (
            "UPDATE OR REPLACE taints SET repository = CAST('damaged ' || repository AS BLOB)"
            " WHERE name = ? AND CAST(taint AS BLOB) = ?"
        )
        self._write((query, [(name, stored)]))

    def _write(self, *statements: Statement) -> bool:
        self._stamp = None
        with contextlib.closing(self.database):
            return self.database.write(*statements)

    def _file_stamp(self) -> tuple[int, ...] | None:
        """Empty if there is no file, and None if that cannot be told."""
        try:
            status = os.stat(self.database.path)
        except (FileNotFoundError, NotADirectoryError):
            return ()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

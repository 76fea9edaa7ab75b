"""The search cache: brought up to date with the files before every question."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

import msgspec

from hdrd import __version__
from hdrd.decisions.sources import DECISIONS_FOLDER, is_decision_name
from hdrd.files.view import DISK, read_regular
from hdrd.records.discovery import Override, discover
from hdrd.records.names import file_of
from hdrd.records.search.database import transact
from hdrd.records.search.model import Entry, Neighbour
from hdrd.records.search.similarity import Profile, Scale
from hdrd.records.search.terms import storable
from hdrd.records.source import MAX_RECORD_BYTES

Answer = TypeVar("Answer")
_FORMAT = 2
"""Raise it when the same files would be cached differently. A release does so by itself."""
_TABLES = (
    "TABLE files (path TEXT PRIMARY KEY, stamp TEXT, digest TEXT) WITHOUT ROWID",
    "TABLE problems (path TEXT PRIMARY KEY, message TEXT)",
    "TABLE entries (id INTEGER PRIMARY KEY, path TEXT UNIQUE, kind, live, entry, title_key, body_key)",
    "INDEX by_title ON entries (title_key)",
    "INDEX by_body ON entries (body_key)",
    "TABLE outlines (id INTEGER PRIMARY KEY, outline BLOB)",
    "TABLE profiles (id INTEGER PRIMARY KEY, profile BLOB)",
    "TABLE frequencies (term TEXT PRIMARY KEY, records INTEGER) WITHOUT ROWID",
    "TABLE edges (source, relation, target, clause, UNIQUE (source, relation, target, clause))",
    "VIRTUAL TABLE texts USING fts5 (name, title, body, tokenize = \"ascii tokenchars '+#'\")",
)
_TIMESTAMP_GRAIN_NS = 2_000_000_000
_LISTED = "(SELECT value FROM json_each(?))"


class Match(NamedTuple):
    id: int
    relevance: float
    live: bool


class Cache:
    def __init__(self, database: sqlite3.Connection, folders: list[str], unread: list[str]) -> None:
        self._database = database
        self._unread = unread
        self.folders = folders

    def entry(self, entry_id: int) -> Entry:
        (found,) = self._database.execute("SELECT entry FROM entries WHERE id = ?", (entry_id,)).fetchone()
        return msgspec.json.decode(found, type=Entry)

    def profile(self, entry_id: int) -> Profile:
        (found,) = self._database.execute("SELECT profile FROM profiles WHERE id = ?", (entry_id,)).fetchone()
        return msgspec.msgpack.decode(found, type=Profile)

    def problems(self) -> list[str]:
        rows = self._database.execute("SELECT message FROM problems ORDER BY path")
        return [*self._unread, *(message for (message,) in rows)]

    def matches(self, expression: str, limit: int, *, records_only: bool = False) -> list[Match]:
        """The best matches of an FTS5 expression, by BM25."""
        rows = self._database.execute(
            "SELECT id, -bm25(texts, 2, 5, 1) AS relevance, live FROM texts JOIN entries ON id = texts.rowid"
            " WHERE texts MATCH ? AND (kind = 'record' OR NOT ?) ORDER BY relevance DESC, path LIMIT ?",
            (expression, records_only, limit),
        )
        return list(map(Match._make, rows))

    def matching(self, expression: str) -> set[int]:
        return set(self._ids("SELECT rowid FROM texts WHERE texts MATCH ?", expression))

    def last_records(self, limit: int) -> list[int]:
        return self._ids("SELECT id FROM entries WHERE kind = 'record' ORDER BY path DESC LIMIT ?", limit)

    def records_titled(self, title_key: str, limit: int) -> list[int]:
        return self._ids(
            "SELECT id FROM entries WHERE title_key = ? ORDER BY live DESC LIMIT ?", title_key, limit
        )

    def records_saying(self, body_key: str, limit: int) -> list[int]:
        query = "SELECT id FROM entries WHERE body_key = ? ORDER BY live DESC LIMIT ?"
        return self._ids(query, body_key, limit) if body_key else []

    def titles_over(self, body_key: str) -> int:
        query = "SELECT count(DISTINCT title_key) FROM entries WHERE body_key = ?"
        return self._database.execute(query, (body_key,)).fetchone()[0] if body_key else 0

    def scale(self, profiles: Iterable[Profile]) -> Scale:
        wanted = list({each for profile in profiles for each in profile.weights})
        (records,) = self._database.execute("SELECT count(*) FROM profiles").fetchone()
        known = self._database.execute(
            f"SELECT * FROM frequencies WHERE term IN {_LISTED}", (json.dumps(wanted),)
        )
        return Scale(records, dict.fromkeys(wanted, 0) | dict(known.fetchall()))

    def neighbours(self, entry_id: int) -> list[Neighbour]:
        found = []
        query = "SELECT relation, clause, target FROM edges WHERE source = ?"
        for relation, clause, target in self._database.execute(query, (entry_id,)):
            other = self.entry(target)
            found.append(Neighbour(relation, clause, other.path, other.label, other.title, other.status))
        return found

    def successors(self, entry_id: int) -> list[int]:
        """The live entries at the end of the chains that replace all of this one."""
        return self._ids(
            "WITH RECURSIVE chain (id) AS (VALUES (?) UNION SELECT target FROM edges JOIN chain"
            " ON source = id WHERE relation = 'superseded_by' AND clause = '')"
            " SELECT id FROM chain JOIN entries USING (id) WHERE live AND id != ? ORDER BY path",
            entry_id,
            entry_id,
        )

    def _ids(self, query: str, *values: object) -> list[int]:
        return [entry_id for (entry_id,) in self._database.execute(query, values)]


def consult(root: str, override: Override, question: Callable[[Cache], Answer]) -> Answer:
    """Answer `question` from a cache that agrees with the files as they are now."""
    root = os.path.realpath(root)
    folders, record_paths, unread = discover(root, override)

    def work(database: sqlite3.Connection) -> Answer:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            for table in _TABLES:
                database.execute(f"CREATE {table}")
        _refresh(database, root, folders, [*record_paths, *_rule_paths(root)])
        return question(Cache(database, folders, list(map(str, unread))))

    return transact(root, f"{__version__} {_FORMAT} {folders}", work)


def _rule_paths(root: str) -> list[str]:
    names = DISK.names(f"{root}/{DECISIONS_FOLDER}")
    return [f"{DECISIONS_FOLDER}/{name}" for name in sorted(names) if is_decision_name(name)]


def _refresh(database: sqlite3.Connection, root: str, folders: list[str], paths: Collection[str]) -> None:
    known = {path: (stamp, digest) for path, stamp, digest in database.execute("SELECT * FROM files")}
    settled_before = time.time_ns() - _TIMESTAMP_GRAIN_NS
    changed = []
    for path in paths:
        old_stamp, old_digest = known.pop(storable(path), ("", None))
        stamp = _stamp(f"{root}/{file_of(path)}", settled_before)
        if stamp and stamp == old_stamp:
            continue
        digest = _digest(f"{root}/{file_of(path)}")
        if (stamp, digest) != (old_stamp, old_digest):
            database.execute("REPLACE INTO files VALUES (?, ?, ?)", (storable(path), stamp, digest))
        if digest != old_digest:
            changed.append(path)
    if changed or known:
        # The parsers take longer to import than a search takes to run.
        from hdrd.records.search.indexing import update

        database.executemany("DELETE FROM files WHERE path = ?", zip(known))
        update(database, root, folders, changed, removed=known)


def _stamp(path: str, settled_before: int) -> str:
    """Empty for a file so new that another write could leave its timestamps as they are."""
    try:
        found = os.stat(path)
    except OSError:
        return ""
    if found.st_ctime_ns >= settled_before:
        return ""
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _digest(path: str) -> str:
    try:
        return hashlib.blake2b(read_regular(path, MAX_RECORD_BYTES), digest_size=12).hexdigest()
    except OSError as error:
        return f"error {error.errno}"

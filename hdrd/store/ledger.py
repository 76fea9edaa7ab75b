"""One work tree's memory. It lives in dictionaries, is saved behind them, and is shared between the
daemon, one-shot hooks and commands through the database."""

import contextlib
import fcntl
import os
import time
from typing import Any

import msgspec

from hdrd.blame.calls import Session
from hdrd.blame.rows import Accepted, Rewrite, Violation
from hdrd.files.folders import state_folder
from hdrd.store import audit
from hdrd.store.audit import LogEntry
from hdrd.store.database import Database
from hdrd.store.folders import ROOT_FILE, tree_folder
from hdrd.store.header import Header
from hdrd.store.kept import Kept
from hdrd.store.table import Table

_LOCK_SECONDS = 5.0
_SESSION_SECONDS = 2 * 86400
_MAX_UNSAVED_ENTRIES = 1000
# REPLACE gives a row a new, higher id, so the rows past an id are the changes since. NULL marks a removal.
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS facts"
    " (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, key BLOB NOT NULL, value BLOB, UNIQUE (kind, key));"
    + audit.SCHEMA
)
_PRUNE_REMOVALS = "DELETE FROM facts WHERE value IS NULL AND id < (SELECT max(id) FROM facts)"


def open_state(root: str, *, read_only: bool = True) -> Database:
    return Database(f"{tree_folder(root)}/state.db", _SCHEMA, read_only=read_only)


class Ledger:
    def __init__(self, root: str, *, read_only: bool) -> None:
        self.root = root
        self.folder = tree_folder(root)
        self.database = open_state(root, read_only=read_only)
        self.kept = Kept(f"{self.folder}/kept.db", read_only=read_only)
        self.accepted = Table[Accepted](Accepted)
        self.violations = Table[Violation](Violation)
        self.rewrites = Table[Rewrite](Rewrite)
        self.dormant = Table[tuple[Violation, Accepted | None]](tuple[Violation, Accepted | None])
        """Violations, with their baselines, of rules that the present branch lacks."""
        self.conflicts = Table[tuple[bytes | None, ...]](tuple[bytes | None, ...])
        """Both sides of each file that git left to be resolved."""
        self.broken = Table[str](str)
        """The text of each decision file that a person or git left invalid."""
        self.drafts = Table[str](str)
        """The state of each file that an agent added and nobody has committed."""
        self.sessions = Table[Session](Session)
        self.shown = Table[frozenset[str]](frozenset[str])
        """The records that each session has been given."""
        self._headers = Table[Header](Header)
        self._tables: dict[str, Table[Any]] = {
            "accepted": self.accepted,
            "violation": self.violations,
            "rewrite": self.rewrites,
            "dormant": self.dormant,
            "conflict": self.conflicts,
            "broken": self.broken,
            "draft": self.drafts,
            "session": self.sessions,
            "shown": self.shown,
            "header": self._headers,
        }
        self._entries: list[LogEntry] = []
        self._position = 0
        self._lock: int | None = None

    @property
    def is_new(self) -> bool:
        return not self._headers

    @property
    def header(self) -> Header:
        return self._headers.find("") or Header(self.root)

    def amend_header(self, **changes: Any) -> None:
        if (header := msgspec.structs.replace(self.header, **changes)) != self._headers.find(""):
            self._headers.put("", header)

    @property
    def has_unsaved_violations(self) -> bool:
        return bool(self.violations.unsaved or self.conflicts.unsaved or self._headers.unsaved)

    def content(self, accepted: Accepted | None) -> bytes | None:
        if accepted is None:
            return None
        return self.kept.get(accepted.state) if accepted.content is None else accepted.content

    def log(self, entry: LogEntry) -> None:
        self._entries.append(entry)
        del self._entries[:-_MAX_UNSAVED_ENTRIES]

    def begin(self) -> set[str]:
        """Take the tree's turn among processes and load what others saved. Returns the paths they changed."""
        if not self.database.read_only:
            self._take_lock()
        changed = set()
        # What was learned while the database could not be read yields to what it held all along.
        is_first_read = self._position == 0
        query = "SELECT id, kind, key, value FROM facts WHERE id > ? ORDER BY id"
        for position, kind, stored_key, value in self.database.rows(query, (self._position,)):
            self._position = position
            key, table = stored_key.decode(errors="surrogatepass"), self._tables.get(kind)
            if table is not None and (is_first_read or key not in table.unsaved):
                table.unsaved.discard(key)
                with contextlib.suppress(ValueError):
                    table.load(key, value)
                if kind in ("accepted", "violation", "broken"):
                    changed.add(key)
        return changed

    def save(self) -> None:
        self.kept.save()
        if self.database.was_replaced:
            self.database.was_replaced, self._position = False, 0
            for table in self._tables.values():
                table.unsaved.update(table)
        if not self._entries and not any(table.unsaved for table in self._tables.values()):
            return
        facts = (
            (kind, key.encode(errors="surrogatepass"), table.stored(key))
            for kind, table in self._tables.items()
            for key in table.unsaved
        )
        replace = "REPLACE INTO facts (kind, key, value) VALUES (?, ?, ?)"
        if self.database.write((replace, facts), audit.insertion(self._entries)):
            self._position += sum(len(table.unsaved) for table in self._tables.values())
            self._entries = []
            for table in self._tables.values():
                table.unsaved.clear()

    def end(self) -> None:
        try:
            self.save()
        finally:
            if self._lock is not None:
                fcntl.flock(self._lock, fcntl.LOCK_UN)

    def take_troubles(self) -> list[str]:
        troubles = [*self.database.troubles, *self.kept.database.troubles]
        self.database.troubles.clear()
        self.kept.database.troubles.clear()
        return troubles

    def prune(self) -> None:
        """Drop what is old, and content that neither the baseline nor anything open refers to."""
        now = time.time()
        for name in [
            name for name, session in self.sessions.items() if now - session.seen > _SESSION_SECONDS
        ]:
            self.sessions.put(name, None)
        for reader in [reader for reader in self.shown if reader.partition("\0")[0] not in self.sessions]:
            self.shown.put(reader, None)
        self.save()
        self.database.write((_PRUNE_REMOVALS, [()]), *audit.pruning())
        self.database.tidy()
        self.kept.prune(self.wanted_content())

    def wanted_content(self) -> set[str]:
        wanted = [*self.accepted.values(), *(rewrite.original for rewrite in self.rewrites.values())]
        wanted += [accepted for _, accepted in self.dormant.values() if accepted]
        return {accepted.state for accepted in wanted}

    def close(self) -> None:
        self.database.close()
        self.kept.database.close()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _take_lock(self) -> None:
        """A holder that is frozen, or a folder that cannot be written, costs the lock and not the verdict."""
        if self._lock is not None and os.fstat(self._lock).st_nlink == 0:
            self.close()
            self.database.restart()
            self.kept.database.restart()
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                self._lock = self._open_lock() if self._lock is None else self._lock
                return fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    return None
                time.sleep(0.002)
            except OSError:
                return None

    def _open_lock(self) -> int:
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        os.makedirs(self.folder, 0o700, exist_ok=True)
        descriptor = os.open(f"{self.folder}/{ROOT_FILE}", os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(OSError):
            os.write(descriptor, os.fsencode(self.root))
        return descriptor

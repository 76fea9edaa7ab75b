"""The log of what hdr did. It holds names, never prompts, file contents, commands or environment values."""

import time
from typing import Literal

from msgspec import Struct

from hdrd.store.database import Database, Statement
from hdrd.store.table import decode, encode

Outcome = Literal["pass", "deny", "report", "block", "notice", "restore", "confirm"]
SCHEMA = (
    "CREATE TABLE IF NOT EXISTS log"
    " (id INTEGER PRIMARY KEY, time REAL NOT NULL, verdict TEXT NOT NULL, entry BLOB NOT NULL)"
)
_DAY = 86400
# For passes, and for everything else: the most days and the most entries kept.
_RETENTION = (("=", 7, 20_000), ("!=", 400, 100_000))


class LogEntry(Struct, frozen=True):
    time: float
    verdict: Outcome
    event: str
    harness: str = ""
    session: str = ""
    tool: str = ""
    decisions: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


def insertion(entries: list[LogEntry]) -> Statement:
    rows = [(entry.time, entry.verdict, encode(entry)) for entry in entries]
    return "INSERT INTO log (time, verdict, entry) VALUES (?, ?, ?)", rows


def read(database: Database, *, after: int = 0, passes: bool = True) -> list[tuple[int, LogEntry]]:
    """Entries with their positions, oldest first."""
    query = "SELECT id, entry FROM log WHERE id > ? AND (? OR verdict != 'pass') ORDER BY id"
    return [(position, decode(entry, LogEntry)) for position, entry in database.rows(query, (after, passes))]


def pruning() -> list[Statement]:
    # The newest entry stays so that positions never repeat.
    return [
        (
            f"DELETE FROM log WHERE verdict {test} 'pass' AND id < (SELECT max(id) FROM log) AND (time < ? OR"
            f" id <= (SELECT id FROM log WHERE verdict {test} 'pass' ORDER BY id DESC LIMIT 1 OFFSET ?))",
            [(time.time() - days * _DAY, most)],
        )
        for test, days, most in _RETENTION
    ]

"""The log of what hdr did. It holds names, never prompts, file contents, commands or environment values."""

import time
from typing import Literal

from msgspec import Struct

from hdrd.store.database import Database, Statement
from hdrd.store.table import UNDECODABLE, decode, encode

LoggedAs = Literal[
    "pass", "deny", "report", "block", "notice", "restore", "confirm", "ask", "warn", "approve"
]
SCHEMA = (
    "CREATE TABLE IF NOT EXISTS log"
    " (id INTEGER PRIMARY KEY, time REAL NOT NULL, verdict TEXT NOT NULL, entry BLOB NOT NULL)"
)
_DAY = 86400
_GAP = "entries from here on are missing: the log could not be written"
# For passes, and for everything else: the most days and the most entries kept.
_RETENTION = (("=", 7, 20_000), ("!=", 400, 100_000))


class LogEntry(Struct, frozen=True):
    time: float
    verdict: LoggedAs
    event: str
    harness: str = ""
    session: str = ""
    tool: str = ""
    decisions: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    matched: tuple[str, ...] = ()
    """What in the call itself met a rule, in the rule's own words: its pattern, never the command."""
    warned: tuple[str, ...] = ()
    """Those of `decisions` that only warned."""


def insertion(entries: list[LogEntry]) -> Statement:
    rows = [(entry.time, entry.verdict, encode(entry)) for entry in entries]
    return "INSERT INTO log (time, verdict, entry) VALUES (?, ?, ?)", rows


def read(database: Database, *, after: int = 0, passes: bool = True) -> list[tuple[int, LogEntry]]:
    """Entries with their positions, oldest first. Raises StoreError."""
    query = "SELECT id, time, entry FROM log WHERE id > ? AND (? OR verdict != 'pass') ORDER BY id"
    return [
        (position, _entry(when, entry)) for position, when, entry in database.rows(query, (after, passes))
    ]


def _entry(when: float, stored: bytes) -> LogEntry:
    try:
        entry: LogEntry = decode(stored, LogEntry)
    except UNDECODABLE:
        return LogEntry(when, "notice", "a damaged log entry")
    return entry


def shortened(entries: list[LogEntry], most: int) -> list[LogEntry]:
    """At most so many: passes go first, then the oldest. A notice stands in for what is left out."""
    kept = [entry for entry in entries if entry.verdict != "pass" and entry.event != _GAP][1 - most :]
    return [LogEntry(entries[0].time, "notice", _GAP), *kept]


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

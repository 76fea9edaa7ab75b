"""How often each rule has acted, by the audit log."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from hdrd.store import audit
from hdrd.store.audit import LogEntry
from hdrd.store.ledger import open_state

STOPS = {"deny": "denied", "report": "caught afterwards", "block": "blocked"}
"""The verdicts that objected to something, each in the words that people are shown."""
OUTCOMES = STOPS | {"ask": "asked", "warn": "warned", "approve": "approved"}


def read_log(root: str, *, after: int = 0, passes: bool = True) -> list[tuple[int, LogEntry]]:
    database = open_state(root)
    try:
        return audit.read(database, after=after, passes=passes)
    finally:
        database.close()


def entries_by_rule(entries: Iterable[LogEntry]) -> defaultdict[str, list[LogEntry]]:
    """Each entry has that rule's own verdict: on one call, one rule may ask while another warns."""
    found = defaultdict(list)
    for entry in entries:
        for rule_id in entry.decisions if entry.verdict in OUTCOMES else ():
            found[rule_id].append(replace(entry, verdict="warn") if rule_id in entry.warned else entry)
    return found


def counts_of(entries: Iterable[LogEntry]) -> dict[str, int]:
    counts = Counter[str](entry.verdict for entry in entries)
    return {verdict: counts[verdict] for verdict in OUTCOMES}


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{counts[verdict]} {word}" for verdict, word in OUTCOMES.items() if counts.get(verdict))

"""What an agent is told about records: those that govern a path it touches, and what is due."""

import time
from collections.abc import Iterable

from hdrd.decisions.log import load_log
from hdrd.errors import HdrError
from hdrd.records.discovery import Found, discover
from hdrd.text import counted, one_line, printable
from hdrd.trust.entries import Baseline, Evidence, RuleName
from hdrd.trust.ledger import Ledger
from hdrd.trust.lookout import Lookout
from hdrd.trust.overview import Trust
from hdrd.trust.scan import Concern
from hdrd.trust.scope import PatternIndex
from hdrd.trust.shelf import Shelf
from hdrd.trust.snapshots import Files, OutOfTime
from hdrd.trust.subjects import Subject, rule_subjects

MAX_TEXT_CHARS = 1200
DRIFT_SECONDS = 0.5
"""How long the start of a session waits for files to be hashed."""
PARSE_SECONDS = 6.0
"""How long one event waits for records to be parsed: well short of the time that makes the client deny."""
_LEAST_DECISION_CHARS = 300
_DUE_LINE_CHARS = 260


class Advice:
    """Not thread-safe. Nothing is read until the first question."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._shelf = Shelf(root)
        self._lookout = Lookout(root)
        self._is_loaded = False
        self._problem = ""
        self._records: list[Subject] = []
        self._live: dict[str, Subject] = {}
        self._behind: dict[str, list[str]] = {}
        self._index = PatternIndex(())
        self._texts: dict[str, str] = {}

    def governing(self, relative_paths: Iterable[str]) -> list[tuple[str, str]]:
        """A key and a text for each live record that governs one of the paths, the narrowest first."""
        self._refresh()
        owners = dict.fromkeys(owner for path in relative_paths for owner in self._index.owners(path))
        return [(owner, self._text(owner)) for owner in owners]

    def records_behind(self, rule_id: str) -> list[str]:
        self._refresh()
        return self._behind.get(rule_id, [])

    def due(self, budget_chars: int) -> str:
        """What needs verifying, worst first, in at most `budget_chars`; empty if nothing does."""
        self._load()
        ledger = Ledger(self._root)
        about = (entry.subject for entry in ledger.entries if isinstance(entry, Baseline | Evidence))
        rules = (
            rule_subjects(load_log(self._root)) if any(isinstance(name, RuleName) for name in about) else ()
        )
        trust = Trust([*rules, *self._records], ledger, Files(self._root, time.monotonic() + DRIFT_SECONDS))
        lines = [_due_line(concern) for concern in trust.concerns()]
        if self._problem:
            lines.insert(0, f"- The records are not read: {one_line(self._problem)}")
        if not trust.is_complete:
            lines.append("- There was no time to check every affected file for drift.")
        heading = "Decisions due for verification, worst first (`hdr verify scan` gives each next step):"
        return _within(budget_chars, heading, lines) if lines else ""

    def close(self) -> None:
        self._lookout.close()

    def _refresh(self) -> None:
        if not self._is_loaded or self._lookout.saw_change():
            self._load()

    def _load(self) -> None:
        self._is_loaded, self._records, self._problem = False, [], ""
        try:
            self._records = self._read_records()
            self._is_loaded = True
        except OutOfTime:
            # Any record still unread may supersede one that is read, so none is offered yet.
            self._problem = "there are too many to parse at once; later events go on with it"
        self._live = {record.path: record for record in self._records if record.is_live}
        self._index = PatternIndex(
            (each, path) for path, record in self._live.items() for each in record.governed
        )
        self._texts, self._behind = {}, {}
        for path, record in self._live.items():
            for rule_id in set(record.enforced_by):
                self._behind.setdefault(rule_id, []).append(path)

    def _read_records(self) -> list[Subject]:
        self._lookout.survey()
        try:
            found = discover(self._root)
        except HdrError as error:
            found, self._problem = Found([], []), str(error)
        self._lookout.follow(found)
        return self._shelf.read(found, time.monotonic() + PARSE_SECONDS)[1] if found.paths else []

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = briefing(self._live[path])
        return self._texts[path]


def briefing(record: Subject) -> str:
    """The record's decision and invariants in at most MAX_TEXT_CHARS. The invariants get the room first."""
    status = f", {record.status}" if record.status and record.status != "accepted" else ""
    name = f"{record.id} " if record.id != record.path else ""
    lines = [
        _fit(
            f'Decision record {name}"{one_line(record.title, 150)}" ({record.path}{status}) applies here.',
            450,
        )
    ]
    if record.replaced_parts:
        lines.append(_fit(f"Superseded in part: {'; '.join(record.replaced_parts)}", 150))
    room = MAX_TEXT_CHARS - sum(len(line) + 1 for line in lines)
    decision = f"Decision: {record.structure.decision}" if record.structure.decision else ""
    invariants = [_fit(f"- {text}", 240) for text in record.structure.invariants]
    listed = (
        _within(room - min(len(decision), _LEAST_DECISION_CHARS) - 1, "Invariants:", invariants)
        if invariants
        else ""
    )
    return "\n".join(filter(None, [*lines, _fit(decision, room - len(listed) - 1), listed]))


def _due_line(concern: Concern) -> str:
    about = f'{concern.id} "{one_line(concern.title, 60)}": ' if concern.id else ""
    return _fit(f"- {about}{concern.message}", _DUE_LINE_CHARS)


def _fit(text: str, limit: int) -> str:
    return one_line(printable(text[: limit * 2]), limit)


def _within(budget: int, heading: str, lines: list[str]) -> str:
    """The heading, as many lines as fit, and a count of the rest."""
    whole = "\n".join([heading, *lines])
    if len(whole) <= budget:
        return whole
    kept = [heading]
    room = budget - len(heading) - len(f"\n…and {len(lines)} more items.")
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return "\n".join([*kept, f"…and {counted(len(lines) + 1 - len(kept), 'more item')}."])[: max(budget, 0)]

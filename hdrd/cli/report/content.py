"""What the report says, gathered from the rules, the records, trust and the log."""

import datetime
from collections import defaultdict
from typing import Any

from msgspec import Struct

from hdrd.cli.counts import OUTCOMES, entries_by_rule, read_log
from hdrd.cli.overview import OpenChange, Overview, overview
from hdrd.cli.report.activity import Activity, Timeline
from hdrd.cli.report.graph import Lineage, lineages
from hdrd.decisions.log import Log
from hdrd.decisions.model import Entry
from hdrd.errors import HdrError
from hdrd.guard.access import opened
from hdrd.records.collection import Collection
from hdrd.records.model import Record
from hdrd.store.audit import LogEntry
from hdrd.trust.overview import Assessment, Repository, assess_all
from hdrd.trust.subjects import Subject


class RecordRow(Struct, frozen=True):
    record: Record
    subject: Subject
    trust: Assessment | None

    @property
    def needs_attention(self) -> bool:
        return _is_doubted(self.trust)


class DecisionRow(Struct, frozen=True):
    now: dict[str, Any]
    """Its row in the overview."""
    history: tuple[Entry, ...]
    superseded_by: str | None
    open: list[OpenChange]
    trust: Assessment | None
    records: list[Record]
    activity: Activity

    @property
    def needs_attention(self) -> bool:
        return self.now["state"] in ("FAIL", "ERROR") or bool(self.open) or _is_doubted(self.trust)


class Report(Struct, frozen=True):
    written: datetime.datetime
    overview: Overview
    decisions: list[DecisionRow]
    records: list[RecordRow]
    lineages: list[Lineage]
    timeline: Timeline
    activity: Activity


def gather(root: str) -> Report:
    now, state = datetime.datetime.now().astimezone(), overview(root)
    try:
        repository = Repository(root)
        collection, subjects = repository.collection, repository.subjects
        trust = {found.path: found for found in assess_all(root, repository.log)}
    except HdrError:
        # The overview has the cause among its warnings.
        collection, subjects, trust = Collection(root, [], ()), [], {}
    by_path = {subject.path: subject for subject in subjects}
    records = [RecordRow(found, by_path[found.path], trust.get(found.path)) for found in collection.records]
    entries = [entry for _, entry in read_log(root, passes=False) if entry.verdict in OUTCOMES]
    timeline = Timeline(entries, now.date())
    with opened(root) as tree:
        # The histories that hooks go by, which an agent's tampering with the files does not change.
        decisions = _decision_rows(state, tree.book.log, trust, records, entries, timeline)
    return Report(now, state, decisions, records, lineages(collection), timeline, timeline.activity(entries))


def _decision_rows(
    state: Overview,
    log: Log,
    trust: dict[str, Assessment],
    records: list[RecordRow],
    entries: list[LogEntry],
    timeline: Timeline,
) -> list[DecisionRow]:
    histories = {decision.source: decision.history for decision in log.decisions}
    behind, by_rule = defaultdict(list), entries_by_rule(entries)
    for row in records:
        for rule_id in row.subject.enforced_by:
            behind[rule_id].append(row.record)
    return [
        DecisionRow(
            now,
            histories.get(now["source"], ()),
            log.superseded_by.get(now["id"]),
            [change for change in state.open if now["id"] in change.breaches],
            trust.get(now["source"]),
            behind[now["id"]],
            timeline.activity(by_rule[now["id"]]),
        )
        for now in state.decisions
    ]


def _is_doubted(trust: Assessment | None) -> bool:
    return trust is not None and (bool(trust.reasons) or trust.state in ("degraded", "at risk"))

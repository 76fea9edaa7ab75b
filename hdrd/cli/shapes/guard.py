"""Findings, log entries and verdicts."""

import datetime
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from hdrd.cli.shapes import Json, Shape, as_in_file

if TYPE_CHECKING:
    from hdrd.decisions.model import Rule
    from hdrd.guard.amendments import Amendment
    from hdrd.guard.findings import Finding
    from hdrd.store.audit import LogEntry


class FindingJson(Shape, frozen=True):
    id: str
    status: str
    message: str
    source: str
    paths: Sequence[str]
    repair: str
    hook_time: bool
    passed_by: str | None
    backlog: int

    @classmethod
    def of(cls, found: "Finding") -> Self:
        return cls(
            found.id,
            found.status,
            found.message,
            found.source,
            found.paths,
            found.repair,
            found.hook_time,
            found.passed_by or None,
            found.backlog,
        )


class RuleChangeJson(Shape, frozen=True):
    id: str
    change: str
    title: str
    source: str
    details: Sequence[str]
    reason: str | None
    before: Json
    after: Json

    @classmethod
    def of(cls, found: "Amendment") -> Self:
        rule, before, after = found.rule, _binding_parts(found.before), _binding_parts(found.after)
        return cls(
            rule.id, found.change, rule.title, rule.source, found.details, found.reason or None, before, after
        )


def _binding_parts(rule: "Rule | None") -> Json:
    return {"level": rule.level, "check": as_in_file(rule.check)} if rule else None


class LogEntryJson(Shape, frozen=True):
    time: str
    verdict: str
    event: str
    harness: str
    session: str
    tool: str
    decisions: Sequence[str]
    paths: Sequence[str]
    matched: Sequence[str]
    warned: Sequence[str]

    @classmethod
    def of(cls, entry: "LogEntry") -> Self:
        when = datetime.datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="milliseconds")
        return cls(
            when,
            entry.verdict,
            entry.event,
            entry.harness,
            entry.session,
            entry.tool,
            entry.decisions,
            entry.paths,
            entry.matched,
            entry.warned,
        )


class VerdictJson(Shape, frozen=True):
    verdict: str
    """deny, ask, warn or pass."""
    decisions: Sequence[str]
    paths: Sequence[str]
    reasons: Sequence[str]

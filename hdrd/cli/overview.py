"""One repository's state, gathered for `hdr status`."""

from typing import Any

from msgspec import Struct

from hdrd.blame.rows import DOUBTFUL
from hdrd.caller import CALLER
from hdrd.cli.counts import counts_of, entries_by_rule, read_log
from hdrd.cli.rules import RuleJson
from hdrd.cli.shapes.guard import LogEntryJson
from hdrd.decisions.log import assemble, strays
from hdrd.decisions.sources import is_own
from hdrd.errors import HdrError
from hdrd.guard.access import opened
from hdrd.guard.duties import owed_now
from hdrd.guard.findings import rule_findings
from hdrd.guard.work_tree import WorkTree
from hdrd.harnesses import HARNESSES
from hdrd.store.audit import LogEntry, LoggedAs
from hdrd.trust.overview import Assessment, assess_all
from hdrd.workspace.sparse import missing_rules

_RECENT = 5
_FAULTS = {"FAIL": "broken", "ERROR": "not checked"}
_LEVELS = {"deny": "enforced", "ask": "asks first", "warn": "only warns"}


class OpenChange(Struct):
    path: str
    by: str
    breaches: dict[str, str]

    @property
    def is_in_doubt(self) -> bool:
        return self.by in DOUBTFUL


class Overview(Struct):
    root: str
    harnesses: dict[str, dict[str, Any]]
    decisions: list[dict[str, Any]]
    records: list[Assessment]
    open: list[OpenChange]
    owed: dict[str, str]
    """What agents have left undone, by rule."""
    problems: list[str]
    warnings: list[str]
    recent_denials: list[LogEntryJson]
    recent_others: list[LogEntryJson]
    """Questions, warnings and approvals."""


def overview(root: str) -> Overview:
    CALLER.get().admit(root)
    warnings = [*filter(None, [missing_rules(root)]), *strays(root)]
    entries = [entry for _, entry in read_log(root, passes=False)]
    with opened(root) as tree:
        try:
            assessments = assess_all(root, assemble(it for it in tree.book.log.decisions if is_own(it.id)))
        except HdrError as error:
            assessments = []
            warnings.append(str(error))
        harnesses = {name: _harness(tree, name) for name in HARNESSES}
        trust = {found.id: found for found in assessments if found.kind == "rule"}
        return Overview(
            root,
            harnesses,
            _decisions(tree, trust, entries, bool(hooked(harnesses))),
            [found for found in assessments if found.kind == "record"],
            _open_changes(tree),
            {breach.rule: breach.text for breach in owed_now(tree)},
            [str(problem) for problem in tree.problems()],
            warnings + tree.ledger.take_troubles(),
            _recent(entries, "deny"),
            _recent(entries, "ask", "warn", "approve"),
        )


def hooked(harnesses: dict[str, dict[str, Any]]) -> list[str]:
    """The harnesses that run hdr."""
    return [name for name, facts in harnesses.items() if facts["registered"] and not facts["disabled_by"]]


def _recent(entries: list[LogEntry], *verdicts: LoggedAs) -> list[LogEntryJson]:
    return list(map(LogEntryJson.of, [entry for entry in entries if entry.verdict in verdicts][-_RECENT:]))


def _harness(tree: WorkTree, name: str) -> dict[str, Any]:
    found = HARNESSES[name].registration(tree.files().view, tree.root, tree.places[0])
    return {
        "registered": bool(found.events),
        "events": sorted(found.events),
        "files": list(map(tree.name, found.sources)),
        "disabled_by": tree.name(found.disabled_by) or None,
        "fails_closed": found.fails_closed,
        "problems": found.problems,
    }


def _decisions(
    tree: WorkTree, trust: dict[str, Assessment], entries: list[LogEntry], is_hooked: bool
) -> list[dict[str, Any]]:
    findings = {finding.id: finding.without_backlog() for finding in rule_findings(tree, trusts_search=True)}
    rows: list[dict[str, Any]] = [
        RuleJson.of(tree.book.log, decision).fields() for decision in tree.book.log.decisions
    ]
    by_rule = entries_by_rule(entries)
    for row in rows:
        finding, assessed = findings.get(row["id"]), trust.get(row["id"])
        row["state"] = finding.label if finding else "ERROR" if row["status"] == "active" else row["status"]
        row["message"] = finding and finding.message
        row["backlog"] = finding.backlog if finding else 0
        row["r_eff"] = assessed and assessed.r_eff
        row["trust"] = assessed and assessed.state
        row["counts"] = counts_of(by_rule[row["id"]])
        row["standing"] = _standing(row, is_hooked)
    return rows


def _standing(row: dict[str, Any], is_hooked: bool) -> str:
    """The rule's state and level in plain words."""
    if row["status"] != "active":
        return str(row["status"])
    return _FAULTS.get(row["state"]) or (_LEVELS[row["level"]] if is_hooked else "not enforced")


def _open_changes(tree: WorkTree) -> list[OpenChange]:
    states = tree.states
    changes = [
        OpenChange(tree.name(path), held.by, held.breaches) for path, held in states.violations.items()
    ]
    return changes + [
        OpenChange(tree.name(path), "person", held.breaches) for path, held in states.rewrites.items()
    ]

"""`hdr show`."""

import json
from collections.abc import Iterator
from typing import Any

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import RuleJson, extra_lines, level_mark, tampering
from hdrd.cli.shapes import Json, as_in_file
from hdrd.cli.shapes.trust import ClaimJson, DriftJson, EvidenceJson
from hdrd.cli.trust_common import IdArgument, open_repository
from hdrd.decisions.log import Log, load_all
from hdrd.decisions.model import Decision
from hdrd.decisions.sources import PERSONAL, pack_source, pack_sources, source_name
from hdrd.places import Places
from hdrd.trust.assessment import Standing
from hdrd.trust.describe import standing_lines
from hdrd.trust.evidence_folder import EvidenceFolder
from hdrd.trust.overview import Repository
from hdrd.trust.subjects import Subject


def command(ref: IdArgument, root: RootOption = None, as_json: JsonOption = False) -> None:
    source = source_name(ref).lower()
    if source == PERSONAL or pack_source(source) in pack_sources(project_root(root)):
        _show_from_other_source(project_root(root), ref, as_json)
        return
    repository = open_repository(root)
    if note := tampering(repository.root):
        warn(note)
    subject = repository.find(ref)
    standing = repository.standing(subject)
    facts = (_rule_facts if subject.kind == "rule" else _record_facts)(repository, subject)
    if as_json:
        named = {
            "id": subject.id,
            "kind": subject.kind,
            "title": subject.title,
            "status": subject.status or None,
        }
        trust = _standing_json(standing, repository.ledger)
        print_json({**named, "path": subject.path, **facts, **trust, "warnings": repository.warnings()})
        return
    say(f"{subject.id}  {subject.title}", f"Status: {subject.status or 'not stated'}")
    say(f"Source: {subject.path}", *_fact_lines(facts), "", *standing_lines(standing))


def _show_from_other_source(root: str, ref: str, as_json: bool) -> None:
    """A pack's or the person's rule. Records and evidence are about the repository's own decisions."""
    log = load_all(root, Places.of())
    warnings = [*log.warnings, *filter(None, [tampering(root)]), *map(str, log.problems)]
    for warning in warnings:
        warn(warning)
    decision = log.find(ref)
    facts, title, status = (
        _decision_facts(log, decision, []),
        decision.last_ruling.title,
        log.standing(decision),
    )
    if as_json:
        named = {"id": decision.id, "kind": "rule", "title": title, "status": status, "path": decision.source}
        print_json({**named, **facts, "warnings": warnings})
    else:
        say(f"{decision.id}  {title}", f"Status: {status}", f"Source: {decision.source}", *_fact_lines(facts))


def _standing_json(standing: Standing, ledger: EvidenceFolder) -> dict[str, Json]:
    baseline = standing.baseline
    return {
        "r_eff": standing.r_eff,
        "state": standing.state,
        "affected_paths": [pattern.text for pattern in standing.subject.watched],
        "baseline": None
        if baseline is None
        else {
            "path": ledger.paths[baseline.id],
            "recorded": baseline.recorded,
            "drift": DriftJson.of(standing.baseline_drift),
        },
        "claims": [
            {"number": number, **ClaimJson.of(claim).fields(), "status": standing.claim_status(claim)}
            for number, claim in enumerate(standing.subject.structure.claims, 1)
        ],
        "evidence": [EvidenceJson.of(item, ledger) for item in standing.weighed],
    }


def _rule_facts(repository: Repository, rule: Subject) -> dict[str, Json]:
    decision = next(each for each in repository.log.decisions if each.source == rule.path)
    records = [record.path for record in repository.subjects if rule.id in record.enforced_by]
    return _decision_facts(repository.log, decision, records)


def _decision_facts(log: Log, decision: Decision, records: list[str]) -> dict[str, Json]:
    now = RuleJson.of(log, decision)
    return {
        "source": decision.source,
        "rationale": now.rationale,
        "level": now.level,
        "check": now.check,
        "instead": now.instead,
        "note": now.note,
        "examples": now.examples,
        "supersedes": decision.supersedes,
        "superseded_by": [new for old, new in log.superseded_by.items() if old == decision.id],
        "records": records,
        "history": list(map(as_in_file, decision.history)),
        "problems": [str(problem) for problem in log.problems if problem.source == decision.source],
    }


def _record_facts(repository: Repository, subject: Subject) -> dict[str, Json]:
    record, structure = repository.collection.by_path[subject.path], subject.structure
    return {
        "source": record.path,
        "number": record.number,
        "date": record.date,
        "decision": structure.decision,
        "supersedes": [link.path or link.ref for link in record.supersedes],
        "superseded_by": [link.path or link.ref for link in record.superseded_by],
        "superseded_parts": subject.replaced_parts,
        "enforced_by": subject.enforced_by,
        "affected_paths": [pattern.text for pattern in subject.watched],
        "guard_tests": list(map(str, subject.guard_tests)),
        "invariants": structure.invariants,
        "post_conditions": structure.post_conditions,
        "admissibility": structure.admissibility,
        "problems": structure.problems,
    }


def _fact_lines(facts: dict[str, Any]) -> Iterator[str]:
    for name, value in facts.items():
        label = name.replace("post_", "post-").replace("_", " ").capitalize()
        if not value or name in ("source", "number"):
            continue
        if name == "history":
            yield "History:"
            for number, entry in enumerate(value, 1):
                yield from _history_lines(number, entry)
        elif name == "examples":
            yield from extra_lines({name: value})
        elif isinstance(value, list | tuple):
            items = [f"  - {item}" for item in value]
            yield from [f"{label}: {value[0]}"] if len(value) == 1 else [f"{label}:", *items]
        else:
            yield f"{label}: {value if isinstance(value, str) else _check_text(value)}"


def _history_lines(number: int, entry: dict[str, Any]) -> Iterator[str]:
    date = f"{entry['date']}  " if entry.get("date") else ""
    yield f"  {number}. {date}{entry.get('title', 'Retired')}{level_mark(entry.get('level', 'deny'))}"
    yield f"     {entry['rationale']}"
    if "check" in entry:
        yield f"     {_check_text(entry['check'])}"
    yield from (f"     {line}" for line in extra_lines(entry))


def _check_text(check: Json) -> str:
    return json.dumps(check, ensure_ascii=False)

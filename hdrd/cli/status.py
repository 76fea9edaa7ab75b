import os
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say
from hdrd.cli.overview import OpenChange, Overview, overview
from hdrd.cli.rules import level_mark
from hdrd.cli.shapes import Json
from hdrd.cli.shapes.guard import LogEntryJson
from hdrd.cli.shapes.trust import AssessmentJson
from hdrd.daemon.control import DaemonInfo, client_info, probe
from hdrd.store.folders import known_roots
from hdrd.text import counted, one_line, some

_MAX_ROWS = 30
_WHEN = {
    "call": "during a call",
    "job": "during a background job",
    "other": "during another session's call",
    "git": "by an agent's commit",
    "person": "by a person",
}


def command(
    everywhere: Annotated[bool, typer.Option("--all", help="Every repository that hdr has served.")] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    daemon, client = probe(), client_info()
    roots = list(filter(os.path.isdir, known_roots())) if everywhere else [project_root(root)]
    overviews = [overview(found) for found in roots]
    if as_json:
        described = list(map(_overview_json, overviews))
        rest: dict[str, Json] = {"repositories": described} if everywhere else described[0]
        print_json(
            {"daemon": _daemon_json(daemon), "client": {"path": client.path, "kind": client.kind}, **rest}
        )
        return
    say(*_daemon_lines(daemon))
    say(f"Client   {client.kind} {client.path}".rstrip())
    for found in overviews:
        say("", found.root)
        for line in [_totals(found)] if everywhere else _details(found):
            say(f"  {line}")


def _daemon_json(daemon: DaemonInfo | None) -> Json:
    if daemon is None:
        return {"running": False}
    return {
        "running": True,
        "pid": daemon.pid,
        "version": daemon.version,
        "build": daemon.build,
        "socket": daemon.socket,
        "uptime_seconds": daemon.uptime_seconds,
        "memory_bytes": daemon.memory_bytes,
        "roots": daemon.roots,
        "events": daemon.events,
        "latency_p50_ms": daemon.latency_p50_ms,
        "latency_p99_ms": daemon.latency_p99_ms,
    }


def _overview_json(found: Overview) -> dict[str, Json]:
    return {
        "root": found.root,
        "harnesses": found.harnesses,
        "decisions": found.decisions,
        "records": list(map(AssessmentJson.of, found.records)),
        "open": [
            {"path": each.path, "by": each.by, "breaches": each.breaches, "in_doubt": each.is_in_doubt}
            for each in found.open
        ],
        "owed": [{"id": rule_id, "message": text} for rule_id, text in found.owed.items()],
        "problems": found.problems,
        "warnings": found.warnings,
        "recent_denials": found.recent_denials,
        "recent_others": found.recent_others,
    }


def _daemon_lines(daemon: DaemonInfo | None) -> Iterator[str]:
    if daemon is None:
        yield "Daemon   not running, or out of reach from here; the next hook event starts it"
        return
    yield f"Daemon   running, pid {daemon.pid}, version {daemon.version}, {daemon.memory_bytes >> 20} MB"
    if daemon.latency_p50_ms is not None:
        latency = f"p50 {daemon.latency_p50_ms:.2f} ms, p99 {daemon.latency_p99_ms:.2f} ms"
        yield f"Latency  {latency} in the daemon, after {counted(daemon.events, 'event')}"


def _totals(found: Overview) -> str:
    states = Counter(row["state"] for row in found.decisions)
    parts = [
        counted(len(found.decisions), "decision"),
        *(f"{count} {state}" for state, count in states.items()),
    ]
    parts += [counted(len(found.open), "open change"), counted(len(found.recent_denials), "recent denial")]
    if backlog := sum(row["backlog"] for row in found.decisions):
        parts.append(f"{backlog} to work down")
    return ", ".join(parts + ["the decision log is invalid"] * bool(found.problems))


def _details(found: Overview) -> list[str]:
    records = Counter(record.state for record in found.records)
    sections = {
        "Hooks": [f"{name:<9} {_registration(name, facts)}" for name, facts in found.harnesses.items()],
        "Invalid, so agents can change nothing": found.problems,
        "Decisions": _decision_lines(found) or ["none: `hdr init` starts a decision log"],
        f"Records ({', '.join(f'{count} {state}' for state, count in records.items())})": [
            f"{record.id}  {one_line(record.title, 70)}{_trust(record.r_eff, record.state)}  "
            + some(record.reasons, 1)
            for record in found.records
            if record.r_eff is not None or record.reasons
        ]
        or ["no evidence yet"] * bool(records),
        "Open: `hdr restore` undoes them, `hdr confirm` accepts them": [
            _change_line(change) for change in found.open if not change.is_in_doubt
        ],
        "In doubt: `hdr confirm` if they are yours, `hdr restore PATH` if they are not": [
            _change_line(change) for change in found.open if change.is_in_doubt
        ],
        "Agents still owe: `hdr confirm ID` takes the changes as your own": [
            f"{rule_id}  {one_line(text, 400)}" for rule_id, text in found.owed.items()
        ],
        "Recent denials": [_entry_line(entry, entry.tool) for entry in found.recent_denials],
        "Recent questions, warnings and approvals": [
            _entry_line(entry, f"{entry.verdict:<7}", entry.tool) for entry in found.recent_others
        ],
        "Warnings": [one_line(warning, 1000) for warning in found.warnings],
    }
    lines = []
    for heading, rows in sections.items():
        rest = [f"and {len(rows) - _MAX_ROWS} more: see --json"] * (len(rows) > _MAX_ROWS)
        lines += [heading, *(f"  {row}".rstrip() for row in rows[:_MAX_ROWS] + rest)] if rows else []
    return lines


def _change_line(change: OpenChange) -> str:
    return f"{', '.join(change.breaches)}  {change.path}, changed {_WHEN[change.by]}"


def _entry_line(entry: LogEntryJson, *words: str) -> str:
    parts = (entry.time[:19].replace("T", " "), *words, some([*entry.decisions, *entry.paths]))
    return "  ".join(filter(None, parts))


def _decision_lines(found: Overview) -> list[str]:
    def urgency(row: dict[str, Any]) -> int:
        return (
            2 if row["state"] in ("FAIL", "ERROR") else row["state"] in ("ASK", "WARN") or row["backlog"] > 0
        )

    return [
        f"{row['id']}  {row['state']:<10} {one_line(row['title'], 70)}{level_mark(row['level'])}"
        + _trust(row["r_eff"], row["trust"])
        + (f": {one_line(row['message'])}" if urgency(row) and row["message"] else "")
        + (f". Instead: {one_line(row['instead'])}" if urgency(row) and row["instead"] else "")
        for row in sorted(found.decisions, key=urgency, reverse=True)
    ]


def _trust(r_eff: float | None, state: str | None) -> str:
    return "" if state is None else f" [{state}]" if r_eff is None else f" [{state}, R_eff {r_eff:.2f}]"


def _registration(name: str, facts: dict[str, Any]) -> str:
    if facts["disabled_by"]:
        return f"switched off in {facts['disabled_by']}"
    if facts["registered"]:
        return f"registered in {some(facts['files'])}"
    return some(list(facts["problems"])) or f"not registered (`hdr install {name} --project`)"

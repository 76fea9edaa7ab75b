import os
from collections import Counter
from typing import Annotated, Any

import msgspec
import typer

from hdrd.cli.common import JsonOption, RootOption, print_json, project_root, say
from hdrd.cli.overview import Overview, overview
from hdrd.daemon.control import DaemonInfo, client_info, probe
from hdrd.store.folders import known_roots
from hdrd.text import counted, one_line, some

_MAX_ROWS = 30
_WHEN = {
    "call": "during a call",
    "job": "during a background job",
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
        running = {"running": daemon is not None} | (msgspec.structs.asdict(daemon) if daemon else {})
        rest = {"repositories": overviews} if everywhere else msgspec.structs.asdict(overviews[0])
        print_json({"daemon": running, "client": client} | rest)
        return
    say(f"Daemon   {_daemon(daemon)}")
    say(f"Client   {client.kind} {client.path}".rstrip())
    for found in overviews:
        say(f"\n{found.root}")
        for line in [_totals(found)] if everywhere else _details(found):
            say(f"  {line}")


def _daemon(daemon: DaemonInfo | None) -> str:
    if daemon is None:
        return "not running, or out of reach from here; the next hook event starts it"
    line = f"running, pid {daemon.pid}, version {daemon.version}, {daemon.memory_bytes >> 20} MB"
    if daemon.latency_p50_ms is None:
        return line
    latency = f"p50 {daemon.latency_p50_ms:.2f} ms, p99 {daemon.latency_p99_ms:.2f} ms"
    return f"{line}\nLatency  {latency} in the daemon, after {counted(daemon.events, 'event')}"


def _totals(found: Overview) -> str:
    states = Counter(row["state"] for row in found.decisions)
    parts = [
        counted(len(found.decisions), "decision"),
        *(f"{count} {state}" for state, count in states.items()),
    ]
    parts += [counted(len(found.open), "open change"), counted(len(found.recent_denials), "recent denial")]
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
            f"{', '.join(change.breaches)}  {change.path}, changed {_WHEN[change.by]}"
            for change in found.open
        ],
        "Recent denials": [
            f"{entry['time'][:19].replace('T', ' ')}  {entry['tool']}  "
            + some([*entry["decisions"], *entry["paths"]])
            for entry in found.recent_denials
        ],
        "Warnings": found.warnings,
    }
    lines = []
    for heading, rows in sections.items():
        rest = [f"and {len(rows) - _MAX_ROWS} more: see --json"] * (len(rows) > _MAX_ROWS)
        lines += [heading, *(f"  {row}".rstrip() for row in rows[:_MAX_ROWS] + rest)] if rows else []
    return lines


def _decision_lines(found: Overview) -> list[str]:
    def is_well(row: dict[str, Any]) -> bool:
        return row["state"] not in ("FAIL", "ERROR")

    return [
        f"{row['id']}  {row['state']:<10} {one_line(row['title'], 70)}{_trust(row['r_eff'], row['trust'])}"
        + ("" if is_well(row) or not row["message"] else f": {one_line(row['message'])}")
        for row in sorted(found.decisions, key=is_well)
    ]


def _trust(r_eff: float | None, state: str | None) -> str:
    return "" if state is None else f" [{state}]" if r_eff is None else f" [{state}, R_eff {r_eff:.2f}]"


def _registration(name: str, facts: dict[str, Any]) -> str:
    if facts["disabled_by"]:
        return f"switched off in {facts['disabled_by']}"
    if facts["registered"]:
        return f"registered in {some(facts['files'])}"
    return some(list(facts["problems"])) or f"not registered (`hdr install {name} --project`)"

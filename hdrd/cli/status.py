import os
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.counts import in_words
from hdrd.cli.output import print_json, say
from hdrd.cli.overview import OpenChange, Overview, hooked, overview
from hdrd.cli.parameters import Option
from hdrd.cli.shapes import Json
from hdrd.cli.shapes.guard import LogEntryJson
from hdrd.cli.shapes.trust import AssessmentJson
from hdrd.daemon.control import DaemonInfo, client_info, probe
from hdrd.decisions.sources import is_personal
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
    everywhere: Annotated[bool, Option("--all", "Every repository that hdr has served.")] = False,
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
    for found in overviews:
        say(*([found.root, f"  {_totals(found)}"] if everywhere else _details(found)), "")
    say(*_daemon_lines(daemon))
    say(f"Client   {client.kind} {client.path}".rstrip())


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
    states = Counter(row["standing"] for row in found.decisions)
    parts = [
        counted(len(found.decisions), "rule"),
        *(f"{count} {state}" for state, count in states.items()),
    ]
    parts += [counted(len(found.open), "open change"), counted(len(found.recent_denials), "recent denial")]
    if backlog := sum(row["backlog"] for row in found.decisions):
        parts.append(f"{backlog} to work down")
    return ", ".join(parts + ["the decision log is invalid"] * bool(found.problems))


def _details(found: Overview) -> list[str]:
    attention = [f"  {line}" for line in _sections(_needs_attention(found))]
    rules = [row for row in found.decisions if row["status"] == "active"]
    ended = len(found.decisions) - len(rules)
    heading = f"Rules in {found.root}" + f" (and {ended} ended)" * bool(ended)
    rest = {
        heading: _rule_lines(rules)
        or ["none" + ": `hdr init` starts a log, and `hdr add` writes a rule" * (not found.warnings)],
        "Trust": _trust_lines(found),
        "Recent denials": [_entry_line(entry, entry.tool) for entry in found.recent_denials],
        "Recent questions, warnings and approvals": [
            _entry_line(entry, f"{entry.verdict:<7}", entry.tool) for entry in found.recent_others
        ],
        "Hooks": [
            f"{name:<9} registered in {some(found.harnesses[name]['files'])}"
            for name in hooked(found.harnesses)
        ],
    }
    first = ["Needs attention", *attention] if attention else ["Nothing needs attention."]
    return [*first, "", *_sections(rest)]


def _needs_attention(found: Overview) -> dict[str, list[str]]:
    """Rows by heading, the most urgent first."""
    hooks = [
        f"{name}: {problem}"
        for name, facts in found.harnesses.items()
        for problem in (
            *facts["problems"],
            *(f"switched off in {file}" for file in [facts["disabled_by"]] if file),
        )
    ]
    if found.decisions and not hooked(found.harnesses):
        scope = "--user" if all(is_personal(row["id"]) for row in found.decisions) else "--project"
        hooks.append(f"no harness runs hdr, so no agent is held to the rules: `hdr install HARNESS {scope}`")
    return {
        "Invalid, so agents can change nothing": found.problems,
        "Open: `hdr restore` undoes them, `hdr confirm` accepts them": [
            _change_line(change) for change in found.open if not change.is_in_doubt
        ],
        "In doubt: `hdr confirm` if they are yours, `hdr restore PATH` if they are not": [
            _change_line(change) for change in found.open if change.is_in_doubt
        ],
        "Hooks: `hdr doctor` gives the repair": hooks,
        "Rules that do not hold": [
            f"{row['id']}  {one_line(row['message'])}"
            + (f". Instead: {one_line(row['instead'])}" if row["instead"] else "")
            for row in found.decisions
            if row["message"] and row["state"] in ("FAIL", "ERROR", "ASK", "WARN") and not row["backlog"]
        ],
        "Agents still owe: `hdr confirm ID` takes the changes as your own": [
            f"{rule_id}  {one_line(text, 400)}" for rule_id, text in found.owed.items()
        ],
        "Evidence to look at: `hdr verify scan` has the details": [
            *(
                f"{row['id']}  {row['trust']}"
                for row in found.decisions
                if row["trust"] in ("degraded", "at risk")
            ),
            *(
                f"{each.id}  {one_line(each.title, 70)}: {some(each.reasons, 1)}"
                for each in found.records
                if each.reasons
            ),
        ],
        "Warnings": [one_line(warning, 1000) for warning in found.warnings],
    }


def _sections(sections: dict[str, list[str]]) -> Iterator[str]:
    for heading, rows in sections.items():
        rest = [f"and {len(rows) - _MAX_ROWS} more: see --json"] * (len(rows) > _MAX_ROWS)
        yield from [heading, *(f"  {row}".rstrip() for row in rows[:_MAX_ROWS] + rest)] if rows else []


def _change_line(change: OpenChange) -> str:
    return f"{', '.join(change.breaches)}  {change.path}, changed {_WHEN[change.by]}"


def _entry_line(entry: LogEntryJson, *words: str) -> str:
    parts = (entry.time[:19].replace("T", " "), *words, some([*entry.decisions, *entry.paths]))
    return "  ".join(filter(None, parts))


def _rule_lines(rules: list[dict[str, Any]]) -> list[str]:
    if len(rules) > _MAX_ROWS:
        # Not all are shown, so those with something to say come first.
        rules = sorted(rules, key=lambda row: (row["standing"] == "enforced", not _remarks(row)))
    id_width, width = (max((len(row[name]) for row in rules), default=0) for name in ("id", "standing"))
    return [
        f"{row['id']:<{id_width}}  {row['standing']:<{width}}  {one_line(row['title'], 70)}{_remarks(row)}"
        for row in rules
    ]


def _remarks(row: dict[str, Any]) -> str:
    parts = [in_words(row["counts"]), f"{row['backlog']} to work down" * bool(row["backlog"])]
    return f"  ({'; '.join(filter(None, parts))})" if any(parts) else ""


def _trust_lines(found: Overview) -> list[str]:
    """Only for the rules and records that have evidence."""
    assessed = [(row["id"], row["title"], row["trust"], row["r_eff"]) for row in found.decisions]
    assessed += [(each.id, each.title, each.state, each.r_eff) for each in found.records]
    return [
        f"{name}  {one_line(title, 70)} [{state}, R_eff {r_eff:.2f}]"
        for name, title, state, r_eff in assessed
        if r_eff is not None
    ]

import datetime
import re
import sys
import time
from typing import Annotated, get_args

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.counts import read_log
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes.guard import LogEntryJson
from hdrd.decisions.log import is_meant
from hdrd.errors import HdrError
from hdrd.store.audit import LogEntry, LoggedAs
from hdrd.text import one_line, some

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_FOLLOW_SECONDS = 0.25
_WHEN = "A date, a time such as 2026-05-01T14:00, or an age such as 30m, 2h, 7d."


def command(
    decision: Annotated[str | None, typer.Option(metavar="ID")] = None,
    session: Annotated[str | None, typer.Option(help="A session's id, or its beginning.")] = None,
    verdict: Annotated[str | None, typer.Option(help=f"One of: {', '.join(get_args(LoggedAs))}.")] = None,
    since: Annotated[str | None, typer.Option(help=_WHEN)] = None,
    until: Annotated[str | None, typer.Option(help=_WHEN)] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="The newest N; 0 for all.")] = 100,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing; JSON is one entry a line.")
    ] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    if verdict and verdict.lower() not in get_args(LoggedAs):
        raise HdrError(f"--verdict {verdict}: not one of {', '.join(get_args(LoggedAs))}.")
    start, end = _moment("--since", since, 0.0), _moment("--until", until, float("inf"))
    top = project_root(root)

    def is_wanted(entry: LogEntry) -> bool:
        return (
            start <= entry.time <= end
            and entry.session.startswith(session or "")
            and (not verdict or entry.verdict == verdict.lower())
            and (not decision or any(is_meant(found, decision) for found in entry.decisions))
        )

    found = read_log(top)
    entries = [entry for _, entry in found if is_wanted(entry)][-limit:]
    if as_json and not follow:
        print_json({"entries": list(map(LogEntryJson.of, entries))})
        return
    position = 0
    while True:
        for entry in entries:
            if as_json:
                print_json(LogEntryJson.of(entry), indent=None)
            else:
                say(entry_line(entry))
        if not follow:
            return
        sys.stdout.flush()
        position = found[-1][0] if found else position
        time.sleep(_FOLLOW_SECONDS)
        found = read_log(top, after=position)
        entries = [entry for _, entry in found if is_wanted(entry)]


def entry_line(entry: LogEntry) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    what = (
        entry.harness,
        entry.session[:8],
        entry.event,
        entry.tool,
        some([*entry.decisions]),
        some([*entry.paths, *entry.matched]),
    )
    return f"{when}  {entry.verdict:<7}  {'  '.join(one_line(part) for part in what if part)}"


def _moment(flag: str, text: str | None, default: float) -> float:
    if text is None:
        return default
    if age := re.fullmatch(r"([0-9]{1,9}) *([smhdw])", text):
        return time.time() - int(age[1]) * _UNITS[age[2]]
    try:
        moment = datetime.datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise HdrError(f"{flag} {text}: not a time.\n{_WHEN}") from None
    is_whole_day = flag == "--until" and len(text) <= len("2026-05-01")
    return moment + _UNITS["d"] * is_whole_day

from typing import Annotated

import typer

from hdrd.checks import kind_of
from hdrd.cli import check_flags as flags
from hdrd.cli.common import RootOption, hdr_root, require_person, say, warn
from hdrd.cli.rules import append_entry, find_decision, today, valid_log
from hdrd.errors import HdrError
from hdrd.guard.access import opened


def command(
    decision_id: Annotated[str, typer.Argument(metavar="ID")],
    rationale: flags.Rationale,
    title: flags.Title = None,
    kind: flags.Kind = None,
    paths: flags.Paths = None,
    pointer: flags.Pointer = None,
    expected: flags.Expected = None,
    sha256: flags.Sha256 = None,
    pattern: flags.Pattern = None,
    tools: flags.Tools = None,
    commands: flags.Commands = None,
    written_by: flags.WrittenBy = None,
    harnesses: flags.Harnesses = None,
    events: flags.Events = None,
    root: RootOption = None,
) -> None:
    """Append a new version of a rule, or bring a retired one back.

    What is not given stays as it was, but a pinned file is pinned again as it is now.
    """
    require_person("revise")
    top = hdr_root(root)
    log = valid_log(top)
    decision = find_decision(log, decision_id)
    if successor := log.superseded_by.get(decision.id):
        raise HdrError(f"{decision.source}: {decision.id} is superseded.\nRevise {successor} instead.")
    last = decision.last_ruling
    given = flags.Given(
        paths, pointer, expected, sha256, pattern, tools, commands, written_by, harnesses, events
    )
    check = flags.build_check(top, kind, given, last.check)
    entry = {"date": today(), "title": title or last.title, "rationale": rationale, "check": check}
    with opened(top) as tree:
        held = [path for path, found in tree.ledger.violations.items() if decision.id in found.breaches]
    written = append_entry(top, decision, entry).last_ruling.check
    say(f"Revised {decision.id}: {kind_of(written).summary(written)}")
    with opened(top) as tree:
        for path in sorted(set(held) - tree.ledger.violations.keys()):
            warn(f"this accepts a change to {tree.name(path)} that an agent may have made")

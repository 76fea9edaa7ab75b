from typing import Annotated, Any

import typer

from hdrd.cli import check_flags as flags
from hdrd.cli.common import RootOption, hdr_root, require_person
from hdrd.cli.output import say, warn
from hdrd.cli.rules import append_entry, valid_log
from hdrd.decisions import authoring
from hdrd.errors import HdrError
from hdrd.guard.access import opened


@flags.takes_check_flags
def command(
    decision_id: Annotated[str, typer.Argument(metavar="ID")],
    rationale: flags.Rationale,
    title: Annotated[str | None, typer.Option(help="The decision, stated as an outcome.")] = None,
    kind: flags.Kind = None,
    root: RootOption = None,
    **options: Any,
) -> None:
    """Append a new version of a rule, or bring a retired one back.

    What is not given stays as it was, but a pinned file is pinned again as it is now.
    """
    require_person("revise")
    top = hdr_root(root)
    log = valid_log(top)
    decision = log.find(decision_id)
    if successor := log.superseded_by.get(decision.id):
        raise HdrError(f"{decision.source}: {decision.id} is superseded.\nRevise {successor} instead.")
    last = decision.last_ruling
    entry = authoring.ruling(title or last.title, rationale, flags.check_from(top, kind, options, last.check))
    with opened(top) as tree:
        held = [path for path, found in tree.states.violations.items() if decision.id in found.breaches]
    written = append_entry(top, log, decision, entry).last_ruling.check
    say(f"Revised {decision.id}: {written.summary()}")
    with opened(top) as tree:
        for path in sorted(set(held) - tree.states.violations.keys()):
            warn(f"this accepts a change to {tree.name(path)} that an agent may have made")

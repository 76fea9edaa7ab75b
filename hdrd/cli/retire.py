from typing import Annotated

import typer

from hdrd.cli.common import RootOption, hdr_root, require_person, say
from hdrd.cli.rules import append_entry, find_decision, standing, today, valid_log
from hdrd.errors import HdrError


def command(
    decision_id: Annotated[str, typer.Argument(metavar="ID")],
    rationale: Annotated[str, typer.Option("--rationale", "--why", help="Why it ends.")],
    root: RootOption = None,
) -> None:
    require_person("retire")
    top = hdr_root(root)
    log = valid_log(top)
    decision = find_decision(log, decision_id)
    if decision.history[-1] is not decision.last_ruling:
        raise HdrError(f"{decision.source}: {decision.id} is {standing(log, decision)} already.")
    append_entry(top, decision, {"date": today(), "status": "retired", "rationale": rationale})
    say(f"Retired {decision.id}: {decision.last_ruling.title}")

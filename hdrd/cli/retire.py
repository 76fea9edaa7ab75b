from typing import Annotated

import typer

from hdrd.cli.common import RootOption, UserOption, require_person
from hdrd.cli.output import say
from hdrd.cli.rules import append_entry, find_decision
from hdrd.decisions import authoring
from hdrd.errors import HdrError


def command(
    decision_id: Annotated[str, typer.Argument(metavar="ID")],
    rationale: Annotated[str, typer.Option("--rationale", "--why", help="Why it ends.")],
    user: UserOption = False,
    root: RootOption = None,
) -> None:
    require_person("retire")
    top, log, decision = find_decision(root, decision_id, user=user)
    if decision.history[-1] is not decision.last_ruling:
        raise HdrError(f"{decision.source}: {decision.id} is {log.standing(decision)} already.")
    append_entry(top, log, decision, authoring.retirement(rationale))
    say(f"Retired {decision.id}: {decision.last_ruling.title}")

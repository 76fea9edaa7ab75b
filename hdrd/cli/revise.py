from typing import Annotated, Any

import typer

from hdrd.cli import check_flags as flags
from hdrd.cli.common import RootOption, UserOption, require_person
from hdrd.cli.output import say, warn
from hdrd.cli.rules import append_entry, find_decision, level_mark
from hdrd.decisions import authoring
from hdrd.decisions.model import Rule
from hdrd.errors import HdrError
from hdrd.guard.access import opened

COMMAND_CLASS = flags.CommandWithKinds


@flags.takes_check_flags
def command(
    decision_id: Annotated[str, typer.Argument(metavar="ID")],
    rationale: Annotated[
        str | None, typer.Option("--rationale", "--why", help="A new reason. Every denial quotes it.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="The decision, stated as an outcome.")] = None,
    kind: flags.Kind = None,
    level: flags.Level = None,
    instead: flags.Instead = None,
    note: flags.Note = None,
    stops: flags.Stops = None,
    allows: flags.Allows = None,
    user: UserOption = False,
    root: RootOption = None,
    **options: Any,
) -> None:
    """Append a new version of a rule, or bring a retired one back.

    Say why with --note, which keeps the rule's rationale, or with --why, which replaces it.

    What is not given stays as it was, but a pinned file is pinned again as it is now.
    An empty value removes an optional part, as in --instead '' or --stops ''.

    The check takes the flags of its kind: see `hdr add KIND --help`.
    """
    require_person("revise")
    if rationale is None and not note:
        raise HdrError(
            "a revision needs its reason.\n"
            "Give --note, which keeps the rule's rationale, or --why (--rationale), which replaces it."
        )
    top, log, decision = find_decision(root, decision_id, user=user)
    if successor := log.superseded_by.get(decision.id):
        raise HdrError(f"{decision.source}: {decision.id} is superseded.\nRevise {successor} instead.")
    last = decision.last_ruling
    entry = authoring.ruling(
        title or last.title,
        last.rationale if rationale is None else rationale,
        flags.check_from(top, kind, options, last.check),
        **authoring.Extras(level, instead, note, stops, allows).fields(last),
    )
    with opened(top) as tree:
        held = [path for path, found in tree.states.violations.items() if decision.id in found.breaches]
    written = append_entry(top, log, decision, entry)
    rule = Rule.of(written)
    say(f"Revised {rule.id}: {rule.check.summary()}{level_mark(rule.level)}")
    if notice := authoring.upgrade_notice(log, [written]):
        warn(notice)
    with opened(top) as tree:
        for path in sorted(set(held) - tree.states.violations.keys()):
            warn(f"this accepts a change to {tree.name(path)} that an agent may have made")

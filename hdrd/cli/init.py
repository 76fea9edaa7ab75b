"""`hdr init`."""

from typing import Annotated

import typer

from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root
from hdrd.cli.output import say, warn
from hdrd.cli.rules import SETTLE_FIRST, tampering
from hdrd.decisions.authoring import upgrade_notice, write_starters
from hdrd.decisions.log import load_log
from hdrd.errors import HdrError
from hdrd.harnesses import HARNESSES, INIT_DEFAULTS
from hdrd.harnesses.settings.writing import is_optional, plan_install

_HarnessesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--harness",
        help=f"One of {setup.HARNESS_NAMES}; repeatable. "
        f"Default: as the rules say, or {' and '.join(INIT_DEFAULTS)}.",
        show_default=False,
    ),
]


def command(
    harness: _HarnessesOption = None, optional: setup.OptionalOption = False, root: RootOption = None
) -> None:
    """Start a decision log here and register the hooks. No decision is ever overwritten."""
    folder = project_root(root)
    if note := tampering(folder):
        # Starters written now would double, or take the ids of, the rules that are still in force.
        raise HdrError(f"{note}\n{SETTLE_FIRST}")
    log = load_log(folder)
    if log.problems:
        way_out = "Upgrade hdr" if log.needs_upgrade else "Correct that"
        raise HdrError("\n".join([*map(str, log.problems), f"Nothing was changed. {way_out} and try again."]))
    required = [name for rule in log.rules for name in rule.check.required_harnesses]
    harnesses = list(dict.fromkeys(map(setup.known_harness, harness or required or INIT_DEFAULTS)))
    changes = []
    for name in harnesses:
        settings, scope = HARNESSES[name], HARNESSES[name].project(folder)
        changes += plan_install(settings, scope, optional or is_optional(settings, scope))
    setup.apply(changes, folder)
    starters = write_starters(folder, log, harnesses)
    for starter in starters:
        say(f"Created {starter.source}: {starter.last_ruling.title}")
    if notice := upgrade_notice(log, starters):
        warn(notice)
    setup.report_next_steps(harnesses, folder)
    if required and (unguarded := [name for name in harnesses if name not in required]):
        warn(f"No rule keeps hdr in {', '.join(unguarded)}: extend the hooks rule with `hdr revise`.")
    say("Next: add a rule with `hdr add`, and commit these files.")

"""`hdr init`."""

import datetime
import os
from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer

from hdrd.checks.hdr_hooks import required_harnesses
from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root, say, warn
from hdrd.cli.rules import SETTLE_FIRST, tampering
from hdrd.decisions.log import Log, load_log
from hdrd.decisions.model import DECISIONS_FOLDER, AppendOnly, HdrHooks, Ruling
from hdrd.decisions.parse import render_decision
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.registration import SETTINGS
from hdrd.registration.model import EVENTS
from hdrd.registration.writing import is_optional, plan_install

_DEFAULT_HARNESSES = ["claude", "codex"]
_HarnessesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--harness",
        help=f"One of {setup.HARNESS_NAMES}; repeatable. Default: as the rules say, or claude and codex.",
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
        raise HdrError(
            "\n".join([*map(str, log.problems), "Nothing was changed. Correct that and try again."])
        )
    required = [name for rule in log.rules for name in required_harnesses(rule.check)]
    harnesses = list(dict.fromkeys(map(setup.known_harness, harness or required or _DEFAULT_HARNESSES)))
    changes = []
    for name in harnesses:
        settings, scope = SETTINGS[name], SETTINGS[name].project(folder)
        changes += plan_install(settings, scope, optional or is_optional(settings, scope))
    setup.apply(changes, folder)
    _write_starters(folder, log, harnesses)
    setup.report_next_steps(harnesses, folder)
    if required and (unguarded := [name for name in harnesses if name not in required]):
        warn(f"No rule keeps hdr in {', '.join(unguarded)}: extend the hooks rule with `hdr revise`.")
    say("Next: add a rule with `hdr add`, and commit these files.")


def _write_starters(root: str, log: Log, harnesses: list[str]) -> None:
    if not os.path.lexists(ignore := f"{root}/.hdr/.gitignore"):
        atomic.create(ignore, b"runs/\n")
    taken: list[str] = []
    for ruling in _missing_starters(log, harnesses):
        while os.path.lexists(f"{root}/{DECISIONS_FOLDER}/{log.free_id(taken)}.json"):
            taken.append(log.free_id(taken))
        decision_id = log.free_id(taken)
        source = f"{DECISIONS_FOLDER}/{decision_id}.json"
        atomic.create(f"{root}/{source}", render_decision(decision_id, (ruling,)))
        say(f"Created {source}: {ruling.title}")


def _missing_starters(log: Log, harnesses: list[str]) -> Iterator[Ruling]:
    """A starter that was ever decided, even if since retired, is not brought back."""
    today = datetime.date.today().isoformat()
    decided = [entry.check for known in log.decisions for entry in known.history if isinstance(entry, Ruling)]
    if AppendOnly(DECISIONS_FOLDER) not in decided:
        yield Ruling(
            date=today,
            title="Decisions are added, never rewritten",
            rationale="The log shows what was decided and why only if nobody can quietly change it.",
            check=AppendOnly(DECISIONS_FOLDER),
        )
    if not any(map(required_harnesses, decided)):
        yield Ruling(
            date=today,
            title="hdr runs in every harness we use",
            rationale="A decision binds an agent only while its harness asks hdr.",
            check=msgspec.convert({"harnesses": harnesses, "events": EVENTS}, HdrHooks),
        )

import sys

import typer

from hdrd.cli.common import JsonOption, RootOption, hdr_root
from hdrd.cli.output import complain, print_json, say, warn
from hdrd.cli.rules import empty_log_error, tampering
from hdrd.cli.shapes import Shape
from hdrd.decisions.flaws import flaws
from hdrd.decisions.log import Log, load_all
from hdrd.places import Places
from hdrd.text import counted


class ProblemJson(Shape, frozen=True):
    source: str
    place: str
    cause: str
    needs_upgrade: bool


class ValidationJson(Shape, frozen=True):
    status: str
    current: int
    files: int
    problems: list[ProblemJson]
    warnings: list[str]


def command(root: RootOption = None, as_json: JsonOption = False) -> None:
    top = hdr_root(root)
    log = load_all(top, Places.of())
    log.warnings += filter(None, [tampering(top)])
    in_force = [decision for decision in log.decisions if log.standing(decision) == "active"]
    log.warnings += (str(flaw) for decision in in_force for flaw in flaws(decision, top))
    for warning in log.warnings:
        warn(warning)
    if not (log.decisions or log.problems):
        raise empty_log_error(top)
    if as_json:
        problems = [
            ProblemJson(each.source, each.place, each.cause, each.needs_upgrade) for each in log.problems
        ]
        status = "ERROR" if problems else "PASS"
        print_json(ValidationJson(status, len(log.rules), len(log.decisions), problems, log.warnings))
    elif not log.problems:
        say(f"PASS: {len(log.rules)} current decisions ({len(log.decisions)} decision files)")
    else:
        for found in log.problems:
            complain(str(found))
        print(_way_out(log), file=sys.stderr)
    if log.problems:
        raise typer.Exit(2)


def _way_out(log: Log) -> str:
    steps = ["upgrade hdr"] if log.needs_upgrade else []
    if broken := {problem.source for problem in log.problems if not problem.needs_upgrade}:
        steps.append(f"repair {counted(len(broken), 'decision file')}")
    return f"No check runs until you {' and '.join(steps)}."

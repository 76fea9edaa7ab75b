"""Turns each entry into a rule, tests that rule, and looks for it in the log.

An entry is known if any version of any decision has had its check. So a rule that a person has revised or
retired is not brought back.
"""

import os
from collections.abc import Callable, Iterable
from typing import Literal

import msgspec
from msgspec import Struct, field

from hdrd.checks import restricting_check
from hdrd.checks.base import Check, Files
from hdrd.decisions import authoring
from hdrd.decisions.authoring import unwritten
from hdrd.decisions.log import Log
from hdrd.decisions.model import Decision, Rule, Ruling
from hdrd.decisions.sources import is_personal
from hdrd.errors import HdrError
from hdrd.files.view import DISK
from hdrd.harnesses.permissions import Restriction
from hdrd.importing.sources import Source
from hdrd.places import Places
from hdrd.text import one_line

_STRICTEST_FIRST = ("deny", "ask", "warn")
_MAX_EXAMPLES = 20
_MAX_REASON = 600


class Step(Struct):
    source: str
    restriction: Restriction
    status: Literal["new", "known", "repeated", "skipped"] = "skipped"
    check: Check | None = None
    entry: authoring.RawEntry = field(default_factory=dict)
    id: str | None = None
    """Of the decision that has it, once there is one."""
    differences: list[str] = field(default_factory=list)


def plan(
    root: str, log: Log, sources: Iterable[Source], objection: Callable[[Decision], str | None]
) -> list[Step]:
    """`objection` says why whoever runs the command may not add a decision."""
    steps = [_step(root, source.name, each) for source in sources for each in source.restrictions]
    known = {
        _key(entry.check): decision
        for decision in sorted(log.decisions, key=lambda each: log.standing(each) == "active")
        if not is_personal(decision.id)  # It does not bind the team.
        for entry in decision.history
        if isinstance(entry, Ruling)
    }
    planned: dict[bytes, Step] = {}
    for step in sorted(steps, key=lambda each: _STRICTEST_FIRST.index(each.restriction.level)):
        if not step.check:
            continue
        if decision := known.get(key := _key(step.check)):
            step.status, step.id, step.differences = "known", decision.id, _since(step, decision, log)
        elif first := planned.get(key):
            step.status, step.differences = "repeated", [f"the same as {first.restriction.entry}"]
        elif fault := objection(unwritten(root, step.entry)):
            step.check, step.differences = None, [fault]
        else:
            step.status, planned[key] = "new", step
    return steps


def _key(check: Check) -> bytes:
    return msgspec.json.encode(check)


def _since(step: Step, decision: Decision, log: Log) -> list[str]:
    rule = Rule.of(decision)
    if (standing := log.standing(decision)) != "active":
        return [f"{decision.id} is {standing}"]
    changes = [f"{decision.id} has been revised"] * (rule.check != step.check)
    return changes + [f"{decision.id} is at level {rule.level}"] * (rule.level != step.restriction.level)


def _step(root: str, source: str, found: Restriction) -> Step:
    step = Step(source, found, differences=list(found.differences))
    if found.subject is None:
        return step
    fields = restricting_check(found.subject, list(dict.fromkeys(found.names)), found.pattern, found.unless)
    try:
        check = unwritten(root, authoring.ruling("Untitled", "Imported.", fields)).last_ruling.check
        stops, allows = _examples(check, found, Files(root, DISK, [Places.of()]), step.differences)
        summary = one_line(check.summary(), 120)
        # A committed file holds no path of this machine.
        origin = f"Imported from {os.path.basename(source) if os.path.isabs(source) else source}"
        step.entry = authoring.ruling(
            found.title or summary[:1].upper() + summary[1:],
            one_line(found.reason, _MAX_REASON) or f"{origin}, which has {one_line(found.entry)}.",
            fields,
            **authoring.Extras(found.level, None, None, stops, allows).fields(),
        )
        step.check = unwritten(root, step.entry).last_ruling.check
    except HdrError as error:
        step.differences = str(error).splitlines()
    return step


def _examples(
    check: Check, found: Restriction, files: Files, differences: list[str]
) -> tuple[list[str], list[str]]:
    """The entry's own examples that hold under hdr too. Each of the others is a difference."""
    tried = found.stops[:_MAX_EXAMPLES]
    stops = [each for each in tried if check.stops(each, files)]
    if tried and not stops:
        raise HdrError(f"hdr's pattern would not stop `{tried[0]}`")
    allows = [each for each in found.allows[:_MAX_EXAMPLES] if not check.stops(each, files)]
    differences += [f"hdr lets `{each}` through" for each in tried if each not in stops]
    differences += [f"hdr also stops `{each}`" for each in found.allows[:_MAX_EXAMPLES] if each not in allows]
    # An example that only repeats the pattern would need schema 3 for nothing.
    return [each for each in stops if each not in found.names], allows

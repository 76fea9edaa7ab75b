import contextlib
import os
import shlex
from collections.abc import Sequence
from typing import Annotated

from hdrd.caller import CALLER
from hdrd.checks.base import CallCheck, FileCheck
from hdrd.checks.duty import DutyCheck
from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, say_message, warn
from hdrd.cli.parameters import Words
from hdrd.cli.rules import extra_lines, level_mark
from hdrd.cli.shapes import Json, as_in_file
from hdrd.cli.shapes.guard import VerdictJson
from hdrd.decisions.model import Rule
from hdrd.effects.model import Read, Shell
from hdrd.effects.predict import predict
from hdrd.events import Verdict
from hdrd.files.view import DISK, is_within
from hdrd.guard import messages
from hdrd.guard.journal import duties_at
from hdrd.guard.rehearsal import Rehearsal
from hdrd.guard.rulebook import traits
from hdrd.places import Places
from hdrd.text import some
from hdrd.workspace.roots import find_root

_STRICTEST_FIRST = ("deny", "ask", "warn", "pass")


def command(
    words: Annotated[list[str], Words("PATH | -- COMMAND")],
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the verdict on a command or a path without running anything. Exits 1 for a denial.

    The verdict is DENY, ASK (a person must agree first), WARN or PASS.

    Quote a command that holds a redirection, a pipe or a list: hdr why -- 'echo x > LICENSE'
    """
    top, caller = project_root(root), CALLER.get()
    caller.admit(top)
    here = caller.cwd() if is_within(caller.cwd(), top) or not (root or caller.root) else top
    is_command = "--" in caller.words or len(words) > 1
    with contextlib.closing(Rehearsal(here)) as rehearsal:
        if is_command:
            line = words[0] if len(words) == 1 else shlex.join(words)
            is_denied = _command(rehearsal, top, here, line, as_json)
        else:
            is_denied = _path(rehearsal, top, os.path.realpath(os.path.join(here, words[0])), as_json)
    raise SystemExit(int(is_denied))


def _command(rehearsal: Rehearsal, top: str, here: str, line: str, as_json: bool) -> bool:
    looking, blind = list[str](), list[str]()
    if is_opaque := predict(Shell(line), here, DISK, Places.of().home).opaque:
        with rehearsal.opened(top) as (tree, _):
            rules = [rule for rule in tree.book.log.rules if rule is not tree.book.log_rule]
        looking = [rule.id for rule in rules if _looks_afterwards(rule)]
        blind = [rule.id for rule in rules if isinstance(rule.check, CallCheck)]
    verdict = _described(rehearsal.verdict(Shell(line), "Bash"))
    if as_json:
        print_json(verdict.fields() | {"checked_afterwards": is_opaque and bool(looking or not blind)})
    elif verdict.reasons:
        say_message(f"{verdict.verdict.upper()}\n" + "\n\n".join(verdict.reasons))
    else:
        say("PASS: no objection.")
        if looking:
            say(f"Not all of it can be foreseen, so the files of {some(looking)} are checked afterwards.")
        if blind:
            say(f"{some(blind)} can judge only the call, and not what its programs go on to do.")
    return verdict.verdict == "deny"


def _looks_afterwards(rule: Rule) -> bool:
    """At the project's own files. hdr's hooks are watched in any case."""
    return isinstance(rule.check, FileCheck) and not (traits(rule).only_watches or traits(rule).holds_hooks)


def _path(rehearsal: Rehearsal, top: str, path: str, as_json: bool) -> bool:
    """A path has no one verdict, so this gives those of the plain things that could be done to it."""
    top = find_root(path) or top
    with rehearsal.opened(top) as (tree, advice):
        inside = [path, f"{path}/new-file", *tree.tracker.below(path)] if os.path.isdir(path) else [path]
        found = [rule for inner in inside for rule in tree.rules_at(inner)]
        found += [tree.book.log_rule] if any(map(tree.is_decision, inside)) else []
        names = [tree.name(inner) for inner in inside if duties_at(tree, inner)]
        duties = [
            rule
            for rule in tree.book.log.rules
            if isinstance(rule.check, DutyCheck)
            and any(rule.check.stops(name, tree.files()) for name in names)
        ]
        records = [text for _, text in advice.governing([tree.name(path)])]
    for trouble in advice.take_troubles():
        warn(trouble)
    # The commands only stand for the deeds, so a rule against `rm` says nothing about this path.
    on_calls = [rule for rule in tree.book.log.rules if isinstance(rule.check, CallCheck)]
    verdicts = {
        deed: _described(rehearsal.verdict(Shell(line), ""), on_calls) for deed, line in _deeds(path).items()
    }
    reading = _described(rehearsal.verdict(Read((path,)), ""))
    if reading.verdict != "pass" or os.path.lexists(path):
        verdicts["read"] = reading
    found += (rule for rule in on_calls if rule.id in reading.decisions)
    rules = list({rule.id: rule for rule in found}.values())
    outcome = min((each.verdict for each in verdicts.values()), key=_STRICTEST_FIRST.index)
    if as_json:
        described = list(map(_rule_json, rules))
        print_json(
            {
                "path": tree.name(path),
                "verdict": outcome,
                "deeds": verdicts,
                "duties": [rule.id for rule in duties],
                "rules": described,
                "records": records,
            }
        )
        return outcome == "deny"
    for deed, verdict in verdicts.items():
        by = f", by {', '.join(verdict.decisions)}" if verdict.reasons and verdict.decisions else ""
        say(f"{deed}: {verdict.verdict.upper()}{by}")
    say(*(f"duty: {rule.check.duty()} ({rule.id})" for rule in duties))
    for rule in rules:
        say("", *_describe(rule))
    for text in records:
        say("")
        say_message(text)
    if not (rules or records):
        say("", f"No decision concerns {tree.name(path)}.")
    return outcome == "deny"


def _deeds(path: str) -> dict[str, str]:
    quoted = shlex.quote(path)
    if not os.path.lexists(path):
        return {"create": f"mkdir -p {shlex.quote(os.path.dirname(path))} && date > {quoted}"}
    if os.path.isdir(path):
        return {"add a file": f"date > {quoted}/new-file", "remove": f"rm -r {quoted}"}
    return {"change": f"date >> {quoted}", "remove": f"rm -r {quoted}"}


def _described(verdict: Verdict, ignored: Sequence[Rule] = ()) -> VerdictJson:
    said = (verdict.objections, verdict.questions, verdict.warnings)
    outcome, reasons = "pass", list[str]()
    for word, texts in zip(_STRICTEST_FIRST, said, strict=False):
        reasons += (text for text in texts if not any(messages.named(rule) in text for rule in ignored))
        outcome = word if reasons and outcome == "pass" else outcome
    ignored_ids = {rule.id for rule in ignored}
    decisions = [rule_id for rule_id in verdict.decisions if rule_id not in ignored_ids]
    return VerdictJson(outcome, decisions, verdict.paths, reasons)


def _rule_json(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "title": rule.title,
        "rationale": rule.rationale,
        "level": rule.level,
        "instead": rule.instead or None,
        "check": as_in_file(rule.check),
        "duty": rule.check.duty(),
        "source": rule.source,
    }


def _describe(rule: Rule) -> list[str]:
    heading = f"{messages.named(rule)}{level_mark(rule.level)}: {rule.check.summary()}"
    return [heading, f"Why: {rule.rationale}", *extra_lines({"instead": rule.instead})]

import os
import shlex
import sys
from typing import Annotated

import typer

from hdrd.advice.adviser import Advice
from hdrd.cli import common
from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, say_message
from hdrd.cli.shapes import Json, as_in_file
from hdrd.cli.shapes.guard import VerdictJson
from hdrd.decisions.model import Rule
from hdrd.effects.model import Action, Shell
from hdrd.effects.predict import predict
from hdrd.events import Event, Moment, ToolCall, Verdict
from hdrd.files.view import DISK, is_within
from hdrd.guard import messages
from hdrd.guard.access import opened
from hdrd.guard.engine import Guard
from hdrd.places import Places
from hdrd.workspace.roots import find_root


def command(
    words: Annotated[list[str], typer.Argument(metavar="PATH | -- COMMAND")],
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the verdict on a command or a path without running anything. Exits 1 for a denial.

    Quote a command that holds a redirection, a pipe or a list: hdr why -- 'echo x > LICENSE'
    """
    top = project_root(root)
    here = os.getcwd() if is_within(os.getcwd(), top) or not (root or common.default_root) else top
    is_command = "--" in sys.argv or len(words) > 1
    if is_command:
        is_denied = _command(here, words[0] if len(words) == 1 else shlex.join(words), as_json)
    else:
        is_denied = _path(top, here, os.path.realpath(os.path.join(here, words[0])), as_json)
    raise typer.Exit(int(is_denied))


def _command(here: str, line: str, as_json: bool) -> bool:
    verdict = _rehearse(here, Shell(line))
    is_opaque = predict(Shell(line), here, DISK, Places.of().home).opaque
    if as_json:
        print_json(VerdictJson.of(verdict).fields() | {"checked_afterwards": is_opaque})
    elif verdict.objections:
        say_message("DENY\n" + "\n\n".join(verdict.objections))
    else:
        after = (
            " Not all that it does can be foreseen, so the files are checked afterwards." if is_opaque else ""
        )
        say(f"PASS: no objection.{after}")
    return bool(verdict.objections)


def _path(top: str, here: str, path: str, as_json: bool) -> bool:
    """A path has no one verdict, so this gives those of the plain things that could be done to it."""
    top = find_root(path) or top
    quoted = shlex.quote(path)
    is_folder = os.path.isdir(path)
    lines = {"add a file": f"date > {quoted}/new-file"} if is_folder else {"change": f"date >> {quoted}"}
    if not os.path.lexists(path):
        lines = {"create": f"mkdir -p {shlex.quote(os.path.dirname(path))} && date > {quoted}"}
    else:
        lines["remove"] = f"rm -rf {quoted}"
    verdicts = {deed: _rehearse(here, Shell(line), tool="") for deed, line in lines.items()}
    with opened(top) as tree:
        inside = [path, f"{path}/new-file", *tree.tracker.below(path)] if is_folder else [path]
        found = [rule for inner in inside for rule in tree.rules_at(inner)]
        found += [tree.book.log_rule] if any(map(tree.is_decision, inside)) else []
    rules = list({rule.id: rule for rule in found}.values())
    advice = Advice(top)
    records = [text for _, text in advice.governing([tree.name(path)])]
    advice.close()
    is_denied = any(verdict.objections for verdict in verdicts.values())
    if as_json:
        deeds = {deed: VerdictJson.of(verdict) for deed, verdict in verdicts.items()}
        outcome = "deny" if is_denied else "pass"
        print_json(
            {
                "path": tree.name(path),
                "verdict": outcome,
                "deeds": deeds,
                "rules": list(map(_rule_json, rules)),
                "records": records,
            }
        )
        return is_denied
    for deed, verdict in verdicts.items():
        say(f"{deed}: {'DENY, by ' + ', '.join(verdict.decisions) if verdict.objections else 'PASS'}")
    for rule in rules:
        say("", *_describe(rule))
    for text in records:
        say("")
        say_message(text)
    if not (rules or records):
        say("", f"No decision concerns {tree.name(path)}.")
    return is_denied


def _rehearse(here: str, action: Action, tool: str = "Bash") -> Verdict:
    verdicts: list[Verdict] = []
    guard = Guard(read_only=True)
    try:
        guard.handle(
            Event("", Moment.BEFORE_TOOL, "", here, Places.of(), ToolCall(tool, "", action)), verdicts.append
        )
    finally:
        guard.close()
    return verdicts[0]


def _rule_json(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "title": rule.title,
        "rationale": rule.rationale,
        "check": as_in_file(rule.check),
        "source": rule.source,
    }


def _describe(rule: Rule) -> tuple[str, str]:
    summary = rule.check.summary()
    return f"{messages.named(rule)}: {summary}", f"Why: {rule.rationale}"

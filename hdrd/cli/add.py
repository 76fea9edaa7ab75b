import os
import re
from typing import Annotated, Any

import typer

from hdrd.cli import check_flags as flags
from hdrd.cli.common import (
    JsonOption,
    RootOption,
    UserOption,
    log_root,
    project_root,
    require_person,
    run_by_agent,
)
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import RuleJson, level_mark, valid_log, vouch_for_personal
from hdrd.decisions import authoring
from hdrd.decisions.model import DECISIONS_FOLDER, Rule
from hdrd.decisions.sources import personal_source
from hdrd.guard.access import opened, vouch
from hdrd.guard.log_changes import lockout
from hdrd.guard.shared_blame import SharedBlame
from hdrd.places import Places
from hdrd.store.folders import is_known
from hdrd.workspace.git import git

COMMAND_CLASS = flags.CommandWithKinds


@flags.takes_check_flags
def command(
    title: Annotated[str, typer.Option(help="The decision, stated as an outcome.")],
    rationale: flags.Rationale,
    kind_name: Annotated[str | None, typer.Argument(metavar="KIND", help="The kind of check.")] = None,
    kind: flags.Kind = None,
    level: flags.Level = None,
    instead: flags.Instead = None,
    note: flags.Note = None,
    stops: flags.Stops = None,
    allows: flags.Allows = None,
    user: UserOption = False,
    root: RootOption = None,
    as_json: JsonOption = False,
    **options: Any,
) -> None:
    """Write a new rule with the next free id.

    `hdr add KIND --help` explains one kind, with its own flags and an example.
    """
    if user:
        require_person("add --user")
    top = project_root(root) if user else log_root(root)
    extras = authoring.Extras(level, instead, note, stops, allows).fields()
    entry = authoring.ruling(title, rationale, flags.check_from(top, kind or kind_name, options), **extras)
    if user:
        _add_personal(top, entry, as_json)
        return
    taken, log = ids_used_elsewhere(top), valid_log(top)
    with opened(top, read_only=run_by_agent()) as tree:
        decision = authoring.create(
            top, log, entry, taken, lambda new: lockout(new) if run_by_agent() else None
        )
        rule, check = Rule.of(decision), decision.last_ruling.check
        vouch(tree, [f"{top}/{decision.source}"])
        outcome, why_idle = check.evaluate(tree.files()), check.why_idle(tree.files())
    if as_json:
        print_json(RuleJson.of(tree.book.log, decision).fields() | {"backlog": outcome.backlog})
    else:
        say(f"Added {decision.id} in {decision.source}: {check.summary()}{level_mark(rule.level)}")
    if notice := authoring.upgrade_notice(log, [decision]):
        warn(notice)
    if outcome.backlog:
        if not as_json:
            say(f"{outcome.backlog} to work down, which block nothing: {outcome.message}")
            if rule.level == "deny":
                say("`hdr check` fails until they are gone; `hdr status` shows the count.")
    elif outcome.status != "PASS":
        warn(f"{decision.id} does not hold yet: {outcome.message}")
    elif why_idle:
        warn(f"{decision.id} protects nothing yet: {why_idle}")


def _add_personal(root: str, entry: authoring.RawEntry, as_json: bool) -> None:
    log, source = valid_log(root, only_personal=True), personal_source(Places.of())
    # A rule whose file an agent removed is still in force.
    held = re.findall(
        "HDR-[0-9]{3,100}", " ".join(map(os.path.basename, SharedBlame().held_in(source.folder)))
    )
    decision = authoring.create(root, log, entry, map(source.qualified, held), source=source)
    vouch_for_personal(decision.source)
    if as_json:
        print_json(RuleJson.of(log, decision).fields() | {"backlog": 0})
    else:
        rule = Rule.of(decision)
        say(f"Added {rule.id} in {rule.source}: {rule.check.summary()}{level_mark(rule.level)}")
        say("It holds in every repository in which your agents run hdr's hooks.")


def ids_used_elsewhere(root: str) -> list[str]:
    # An id that another branch or an earlier commit used would collide at the next merge.
    names = git(root, "log", "--all", "--format=", "--name-only", "--", DECISIONS_FOLDER) or b""
    taken = re.findall("HDR-[0-9]{3,100}", os.fsdecode(names))
    if is_known(root):
        # A decision whose file an agent removed is still in force.
        with opened(root) as tree:
            taken += [decision.id for decision in tree.decisions.values()]
    return taken

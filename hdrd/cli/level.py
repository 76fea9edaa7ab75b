"""`hdr level`."""

from typing import Annotated

import typer

from hdrd.cli.common import RootOption, hdr_root, project_root, require_person
from hdrd.cli.output import say, warn
from hdrd.cli.rules import SETTLE_FIRST, append_entry, valid_log
from hdrd.decisions import authoring
from hdrd.decisions.log import Log
from hdrd.decisions.model import Decision, Level, Rule
from hdrd.decisions.sources import is_own, is_personal
from hdrd.errors import HdrError
from hdrd.guard.access import opened
from hdrd.text import one_line


def command(
    level: Annotated[Level, typer.Argument(metavar="deny|ask|warn")],
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    all_warnings: Annotated[
        bool, typer.Option("--all", help="Raise each of the repository's own rules that only warns.")
    ] = False,
    note: Annotated[str | None, typer.Option(help="Why. It is kept in each rule's history.")] = None,
    root: RootOption = None,
) -> None:
    """Set whether rules deny, ask or only warn. Nothing else in them changes.

    After a trial at `warn`, raise them all: hdr level deny --all
    """
    require_person("level")
    if all_warnings == bool(ids) or (all_warnings and level == "warn"):
        raise HdrError("name the rules to change.\nGive their ids, or --all to raise those that only warn.")
    only_personal = bool(ids) and all(is_personal(each.lower()) for each in ids or ())
    top = project_root(root) if only_personal else hdr_root(root)
    log = valid_log(top, only_personal=only_personal)
    wanted = ids or [rule.id for rule in log.rules if rule.level == "warn" and is_own(rule.id)]
    chosen = {decision.id: decision for decision in map(log.find, wanted)}.values()
    # Every entry is validated before the first is written, so that one bad rule changes none.
    entries = {decision.id: _entry(top, log, decision, level, note) for decision in chosen}
    held = _held(top)
    for decision in chosen:
        if decision.source in held:
            raise HdrError(f"{decision.source}: holds a change that an agent may have made.\n{SETTLE_FIRST}")
    written = []
    for decision in chosen:
        old = Rule.of(decision)
        if entry := entries[decision.id]:
            written.append(append_entry(top, log, decision, entry))
        change = f"{old.level} -> {level}" if entry else f"{level} already"
        say(f"{old.id}  {change}  {one_line(old.title)}")
    if not chosen:
        say("No rule of this repository only warns.")
    if notice := authoring.upgrade_notice(log, written):
        warn(notice)
    for name in sorted(held - _held(top)):
        warn(f"this accepts a change to {name} that an agent may have made")


def _entry(
    root: str, log: Log, decision: Decision, level: Level, note: str | None
) -> authoring.RawEntry | None:
    """None if the rule has that level already."""
    if (standing := log.standing(decision)) != "active":
        raise HdrError(f"{decision.source}: {decision.id} is {standing}.\nNothing was written.")
    last, old = decision.last_ruling, Rule.of(decision).level
    if old == level:
        return None
    extras = authoring.Extras(level, note=note or f"The level goes from {old} to {level}.")
    entry = authoring.ruling(last.title, last.rationale, last.check, **extras.fields(last))
    try:
        authoring.appended(root, log, decision, entry)
    except HdrError as error:
        if str(error).startswith(decision.id):
            raise
        raise HdrError(f"{decision.id}: {error}") from None
    return entry


def _held(root: str) -> set[str]:
    with opened(root) as tree:
        return set(map(tree.name, tree.states.violations))

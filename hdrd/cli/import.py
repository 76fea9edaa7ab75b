from collections.abc import Iterator
from typing import Annotated

import typer

from hdrd.cli.add import ids_used_elsewhere
from hdrd.cli.common import JsonOption, RootOption, log_root, project_root, run_by_agent
from hdrd.cli.output import complain, print_json, say, warn
from hdrd.cli.rules import level_mark, valid_log
from hdrd.cli.shapes import as_in_file
from hdrd.cli.shapes.adopting import ImportedEntryJson, ImportJson, UnreadJson
from hdrd.decisions import authoring
from hdrd.decisions.log import Log
from hdrd.decisions.model import Decision
from hdrd.guard.access import opened, vouch
from hdrd.guard.log_changes import lockout
from hdrd.importing.plan import Step, plan
from hdrd.importing.sources import Source, formats, read_sources
from hdrd.text import counted


def command(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="In place of the repository's own.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Add the new rules.")] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn other tools' permission settings and rule files into rules.

    Shows the result, and writes only with --write. An entry that was imported before is left alone, also if
    its rule has been revised or retired. Exits 1 if a file cannot be read.
    """
    top = log_root(root) if write else project_root(root)
    log, sources = valid_log(top), read_sources(top, files or [])
    steps = plan(top, log, sources, _objection)
    notices = _write(top, log, [step for step in steps if step.status == "new"]) if write else []
    unread = [UnreadJson(source.name, source.fault) for source in sources if source.fault]
    if as_json:
        print_json(ImportJson(write, [each.name for each in sources], list(map(_as_json, steps)), unread))
    else:
        say(*_report(sources, steps, write))
    for notice in notices:
        warn(notice)
    for each in unread:
        complain(f"{each.source}: {each.cause}")
    if unread:
        raise typer.Exit(1)


def _objection(new: Decision) -> str | None:
    fault = lockout(new) if run_by_agent() else None
    return fault and fault.replace(new.id, "it", 1)


def _write(root: str, log: Log, steps: list[Step]) -> list[str]:
    """Returns what to warn of."""
    if not steps:
        return []
    taken, written = ids_used_elsewhere(root), []
    with opened(root, read_only=run_by_agent()) as tree:
        for step in steps:
            written.append(decision := authoring.create(root, log, step.entry, taken, _objection))
            step.id = decision.id
            taken.append(decision.id)
        vouch(tree, [f"{root}/{decision.source}" for decision in written])
        outcomes = {each.id: each.last_ruling.check.evaluate(tree.files()) for each in written}
    failing = [
        f"{name} does not hold yet: {it.message}" for name, it in outcomes.items() if it.status != "PASS"
    ]
    return [*filter(None, [authoring.upgrade_notice(log, written)]), *failing]


def _report(sources: list[Source], steps: list[Step], is_written: bool) -> Iterator[str]:
    if not sources:
        usual = ", ".join(name for each in formats() for name in each.usual_files)
        yield f"Nothing to import. Looked for {usual}."
        return
    for source in (each for each in sources if not each.fault):
        own = [step for step in steps if step.source == source.name]
        is_personal = ".local." in source.name or source.name.startswith("/")
        remark = " (one person's file, while a rule binds everyone)" if is_personal else ""
        yield f"{source.name}{remark if own else ': nothing is denied or asked about'}"
        for step in own:
            yield f"  {step.restriction.entry}"
            yield f"    {_outcome(step)}"
            label = "not exact: " if step.status == "new" else ""
            yield from (f"      {label}{each}" for each in step.differences)
        yield ""
    new = [step for step in steps if step.status == "new"]
    counts = {
        "of them not exact": sum(bool(step.differences) for step in new),
        "there already": sum(step.status == "known" for step in steps),
        "not carried over": sum(step.status == "skipped" for step in steps),
    }
    others = "".join(f"; {count} {what}" for what, count in counts.items() if count)
    yield f"{'Added' if is_written else 'Would add'} {counted(len(new), 'rule')}{others}."
    if new:
        yield "`hdr try` shows what they would have stopped." if is_written else "--write adds them."


def _outcome(step: Step) -> str:
    if step.status == "known":
        return f"is there already, as {step.id}"
    if step.status == "new" and step.check:
        return f"{step.id or 'new'}: {step.check.summary()}{level_mark(step.restriction.level)}"
    return "needs no rule of its own" if step.status == "repeated" else "not carried over"


def _as_json(step: Step) -> ImportedEntryJson:
    found, check = step.restriction, step.check
    level, written = (found.level, as_in_file(check)) if check else (None, None)
    return ImportedEntryJson(step.source, found.entry, step.status, step.id, level, written, step.differences)

"""`hdr record`: list, show and maintain records."""

from pathlib import Path
from typing import Annotated

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.shapes import Json
from hdrd.cli.shapes.records import RecordJson
from hdrd.errors import HdrError
from hdrd.records.collection import load_collection
from hdrd.records.discovery import existing
from hdrd.records.markdown import plain
from hdrd.records.names import page_stem
from hdrd.records.reader import read_lines
from hdrd.records.writing import amend, decide, indexing, numbers
from hdrd.records.writing.promote import find_in_vault, promote
from hdrd.records.writing.renumber import newcomer, renumber
from hdrd.records.writing.session import open_session
from hdrd.records.writing.supersede import find_predecessor
from hdrd.records.writing.wording import require_line, require_status
from hdrd.text import counted, some

app = typer.Typer(no_args_is_help=True, add_completion=False)
Ref = Annotated[str, typer.Argument(help="A record's number, slug, file name or path.")]
DirOption = Annotated[Path | None, typer.Option("--dir", help="The folder that holds the records.")]
ReasonOption = Annotated[str, typer.Option(help="A sentence for the top of the record.", show_default=False)]


@app.command("list")
def list_records(
    status: Annotated[str | None, typer.Option(help="Only records with this status.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Only records that still stand.")] = False,
    folder: DirOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the records."""
    top = project_root(root)
    collection = load_collection(top, existing(top, folder))
    wanted = status if status in (None, "other") else require_status(status or "")
    records = [
        each for each in collection.records if wanted in (None, each.status) and (each.is_live or not live)
    ]
    for record in records:
        for problem in record.problems:
            warn(f"{record.path}:{problem.line}: {problem.value}")
    for unread in collection.unread:
        warn(str(unread))
    if as_json:
        print_json({"folders": collection.folders, "records": list(map(RecordJson.of, records))})
        return
    if not collection.records and not collection.unread:
        say("No records found. Write one with `hdr decide --title T`, or name their folder with --dir.")
    labels = {record.path: record.short_name for record in collection.records}
    width = max((len(labels[record.path]) for record in records), default=0)
    for home in dict.fromkeys(map(collection.home, records)):
        say(home if page_stem(home.rpartition("/")[2]) else f"{home or '.'}/")
        for record in (record for record in records if collection.home(record) == home):
            shown = plain(record.status_raw or "") if record.status == "other" else record.status
            successors = ", ".join(
                labels.get(link.path, link.ref) + " in part" * bool(link.clause)
                for link in record.superseded_by
            )
            label = labels[record.path]
            columns = f"{label:{width}}  {shown or '-':11.11}  {record.date or '-':10}  {record.title}"
            say(f"  {columns}{f'  (superseded by {successors})' if successors else ''}")


@app.command()
def show(ref: Ref, folder: DirOption = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Print a record, and what replaced it."""
    top = project_root(root)
    collection = load_collection(top, existing(top, folder))
    record = collection.find(ref)
    successors = [successor.path for successor in collection.successors(record)]
    if as_json:
        details: dict[str, Json] = {
            "successors": successors,
            "links": [other.path for other in collection.linked(record)],
            "fields": {each.name: each.value if each.data is None else each.data for each in record.fields},
            "sections": [{"heading": each.heading, "line": each.line} for each in record.sections],
            "body": record.body,
        }
        print_json(RecordJson.of(record).fields() | details)
        return
    text = "\n".join(read_lines(collection.root, record.path)).lstrip("\n")
    say(record.path + (f" is superseded; read {', '.join(successors)} instead." if successors else ""))
    say("", *text.rstrip().split("\n"))


@app.command("status")
def set_status(
    ref: Ref,
    status: Annotated[
        str | None, typer.Argument(help="The new status. Without it, print the status.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="REF", help="With `superseded`: the successor.")] = None,
    clause: Annotated[str, typer.Option(help="With --by: only this part.", show_default=False)] = "",
    reason: ReasonOption = "",
    folder: DirOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print or change a record's status."""
    top = project_root(root)
    wanted = require_status(status) if status else "superseded" if by else None
    if (by and wanted != "superseded") or (clause and not by):
        raise HdrError("--by goes with the status `superseded`, and --clause with --by.")
    ended = []
    if wanted:
        with open_session(top, folder) as session:
            record, part = find_predecessor(session.collection, ref, clause)
            if by:
                new = session.collection.find(by)
                amend.supersede(session, record, new, part, _optional("--reason", reason))
                if new.status == "proposed":
                    warn(f"{new.path} is a proposal, so this takes effect when it is accepted.")
            else:
                ended = amend.set_status(session, record, wanted, _optional("--reason", reason))
            session.commit()
            for old in amend.left_ended(session.collection, record) if wanted == "rejected" else ():
                step = f"`hdr record status {old.short_name} accepted` lets it stand again"
                warn(f"{old.path} is still marked as superseded by it; {step}.")
        ref = record.path
    _report(top, folder, ref, as_json)
    for old in ended if not as_json else ():
        _report(top, folder, old.path, as_json)


@app.command()
def correct(
    ref: Ref,
    reason: Annotated[str, typer.Option(help="What was wrong. It goes, dated, to the top of the record.")],
    title: Annotated[str, typer.Option(help="The right title.", show_default=False)] = "",
    replace: Annotated[str | None, typer.Option(help="Text that occurs once in the record.")] = None,
    with_text: Annotated[str | None, typer.Option("--with", help="The text to put in its place.")] = None,
    folder: DirOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Note a correction at the top of a record, leaving its reasoning as it was."""
    if bool(replace) != (with_text is not None):
        raise HdrError("--replace and --with go together.\nGive the wrong text and the right one.")
    replacement = (replace, with_text or "") if replace else None
    with open_session(top := project_root(root), folder) as session:
        record = session.collection.find(ref)
        note = require_line("--reason", reason, 1000)
        amend.correct(session, record, note, _optional("--title", title), replacement)
        session.commit()
    _report(top, folder, record.path, as_json, "corrected")


@app.command()
def invalidate(
    ref: Ref,
    invalid_since: Annotated[
        str, typer.Option(help="When it stopped being true. Default: today.", show_default=False)
    ] = "",
    reason: ReasonOption = "",
    folder: DirOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mark a record as no longer true, keeping when that began and when it was noticed."""
    with open_session(top := project_root(root), folder) as session:
        record = session.collection.find(ref)
        amend.invalidate(session, record, invalid_since, _optional("--reason", reason))
        session.commit()
    _report(top, folder, record.path, as_json, "invalidated")


@app.command("promote")
def promote_record(
    ref: Annotated[str, typer.Argument(help="A file, or a record's number or slug in the vault.")],
    vault: Annotated[str | None, typer.Option("--vault", "--from", help="The vault's folder.")] = None,
    folder: DirOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a record from a vault outside the repository into the repository's folder."""
    top = project_root(root)
    record, source = find_in_vault(top, ref, vault)
    with numbers.one_writer(top):
        path = promote(*decide.destination(top, folder), record, source)
    _report(top, folder, path, as_json, f"promoted from {record.slug}")


@app.command("renumber")
def renumber_record(
    ref: Ref,
    to: Annotated[int | None, typer.Option(min=0, max=999_999, help="Default: the next free number.")] = None,
    folder: DirOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a record a free number and mend the links. Of records that share one, the newcomer moves."""
    with open_session(project_root(root), folder) as session:
        done = renumber(session.collection, newcomer(session.collection, ref), to)
    if done.left_alone:
        warn(f"left with the old name, being protected or too large: {some(done.left_alone)}")
    if as_json:
        print_json({"path": done.path, "was": done.was, "mended": done.mended, "left_alone": done.left_alone})
    else:
        say(f"{done.was} is now {done.path}; mended {counted(len(done.mended), 'file')}")


@app.command()
def index(folder: DirOption = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Bring the index up to date, keeping its columns and what was written by hand."""
    with open_session(project_root(root), folder) as session:
        collection = session.collection
        removed = indexing.refresh_indexes(collection, session.changes)
        if collection.records and not collection.indexes:
            indexing.start_index(collection, session.changes, decide.default_folder(collection))
        changed = session.changes.commit()
    if as_json:
        print_json({"changed": changed, "removed_rows": removed})
        return
    for row in removed:
        say(f"Removed, as its file is gone: {row}")
    say(f"Updated {', '.join(changed)}" if changed else "Nothing to update.")


def _optional(option: str, text: str) -> str:
    return text and require_line(option, text, 1000)


def _report(root: str, folder: Path | None, ref: str, as_json: bool, outcome: str = "") -> None:
    record = load_collection(root, folder).find(ref)
    if as_json:
        print_json(RecordJson.of(record))
    else:
        say(f"{record.path}: {outcome or record.status_raw or record.status or 'no status'}")

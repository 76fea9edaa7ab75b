"""`hdr note`."""

from typing import Annotated

import typer

from hdrd.cli.common import JsonOption, RootOption
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.shapes.trust import OverlapJson
from hdrd.cli.trust_common import open_repository
from hdrd.errors import HdrError
from hdrd.trust import notes
from hdrd.trust.overview import Repository

_SHOWN_OVERLAPS = 3


def command(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="The observation.")] = None,
    list_all: Annotated[bool, typer.Option("--list", help="List the active notes.")] = False,
    retire: Annotated[str | None, typer.Option(metavar="NOTE", help="End the note with this id.")] = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    if sum(map(bool, (text, list_all, retire))) != 1:
        raise HdrError("Give the note's text, or --list, or --retire NOTE.")
    repository = open_repository(root)
    if text:
        _add(repository, " ".join(text), as_json)
    elif retire:
        notes.retire(repository.ledger, retire)
        if as_json:
            print_json({"retired": retire})
        else:
            say(f"Retired note {retire}.")
    else:
        _list(repository, as_json)


def _add(repository: Repository, text: str, as_json: bool) -> None:
    note, overlaps = notes.add(repository.ledger, repository.subjects, text)
    path = repository.ledger.paths[note.id] if note else None
    if as_json:
        found = list(map(OverlapJson.of, overlaps))
        print_json({"recorded": bool(note), "id": note.id if note else None, "path": path, "overlaps": found})
    elif note:
        for overlap in overlaps[:_SHOWN_OVERLAPS]:
            warn(f"this note may be a duplicate: {overlap}")
        say(f"Recorded note {note.id}: {path}")
    else:
        say(
            f"Rejected as a duplicate: {overlaps[0]}.",
            f"Say what is new, or change that {overlaps[0].kind} instead.",
        )
    raise typer.Exit(0 if note else 1)


def _list(repository: Repository, as_json: bool) -> None:
    active = notes.active_notes(repository.ledger)
    if as_json:
        print_json(
            {"notes": [{"id": note.id, "recorded": note.recorded, "text": note.text} for note in active]}
        )
    else:
        say(*[f"{note.id}  {note.recorded:%Y-%m-%d}  {note.text}" for note in active] or ["No notes."])

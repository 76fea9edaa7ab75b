"""`hdr verify`."""

import itertools

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.shapes.trust import ConcernJson, OverlapJson
from hdrd.cli.trust_common import open_repository
from hdrd.text import counted
from hdrd.trust import notes
from hdrd.trust.overview import Repository
from hdrd.trust.scan import Concern, unreadable

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.command()
def scan(root: RootOption = None, as_json: JsonOption = False) -> None:
    """List due claims, drift, expiry and failed evidence, worst first. Exits 1 if there are any."""
    repository = Repository(project_root(root))
    concerns = [*map(unreadable, repository.log.problems), *repository.concerns()]
    if as_json:
        print_json(
            {"findings": list(map(ConcernJson.of, concerns)), "warnings": repository.orphan_warnings()}
        )
        raise typer.Exit(1 if concerns else 0)
    for line in repository.orphan_warnings():
        warn(line)
    for heading, group in itertools.groupby(concerns, _heading):
        say(heading)
        for concern in group:
            say(f"  {concern.message}", f"    {concern.next_step}")
    live = counted(sum(subject.is_live for subject in repository.subjects), "live decision")
    say(f"{counted(len(concerns), 'finding')} in {live}." if concerns else f"Nothing to verify in {live}.")
    raise typer.Exit(1 if concerns else 0)


@app.command()
def reconcile(root: RootOption = None, as_json: JsonOption = False) -> None:
    """Compare every active note with the live decisions and the other notes. Exits 1 on a duplicate."""
    repository = open_repository(root)
    active = notes.active_notes(repository.ledger)
    found = list(notes.reconcile(repository.subjects, active))
    if as_json:
        print_json(
            {
                "overlaps": [
                    {"note": note.id, "text": note.text, "with": OverlapJson.of(overlap)}
                    for note, overlap in found
                ]
            }
        )
    else:
        for note, overlap in found:
            say(f'{overlap.level}: note {note.id}, "{note.text}"', f"  {overlap}")
            say(f"  If it adds nothing, run `hdr note --retire {note.id}`.")
        say(f"{counted(len(found), 'overlap')} in {counted(len(active), 'note')}.")
    raise typer.Exit(1 if any(overlap.level == "duplicate" for _, overlap in found) else 0)


def _heading(concern: Concern) -> str:
    r_eff = "unassessed" if concern.r_eff is None else f"R_eff {concern.r_eff}, {concern.state}"
    return f"{concern.id}  {concern.title} ({r_eff})" if concern.id else "Unreadable files"

"""What the trust commands share: options, loading, and the receipt for new evidence."""

import datetime
import enum
from pathlib import Path
from typing import Annotated

import typer

from hdrd.cli.common import project_root
from hdrd.cli.output import say, warn
from hdrd.cli.shapes import Json
from hdrd.cli.shapes.trust import EvidenceJson
from hdrd.errors import HdrError
from hdrd.records.dates import parse_date
from hdrd.trust.describe import r_eff_line
from hdrd.trust.entries import Evidence
from hdrd.trust.overview import Repository
from hdrd.trust.subjects import Subject


class VerdictChoice(enum.Enum):
    accepted = "accepted"
    partial = "partial"
    failed = "failed"


ID_HELP = "A rule's id, or a record's number, slug, file name or path."
IdArgument = Annotated[str, typer.Argument(metavar="ID", help=ID_HELP)]
SummaryOption = Annotated[str, typer.Option("--summary", "-m", help="What was observed, and how.")]
ExpiresOption = Annotated[
    str | None, typer.Option("--expires", metavar="DATE", help="The last day on which the evidence holds.")
]


def open_repository(root: Path | None) -> Repository:
    repository = Repository(project_root(root))
    for line in repository.warnings():
        warn(line)
    return repository


def find_subject(repository: Repository, ref: str) -> Subject:
    subject = repository.find(ref)
    if not subject.is_live:
        warn(f"{subject.id} is {subject.status}, so it no longer governs anything")
    for problem in subject.structure.problems:
        warn(f"{subject.path}: {problem}")
    return subject


def expiry_date(written: str | None) -> datetime.date | None:
    if written is None:
        return None
    if date := parse_date(written):
        return datetime.date.fromisoformat(date)
    raise HdrError(f"--expires {written}: not one date.\nWrite it as YYYY-MM-DD.")


def receipt_json(repository: Repository, subject: Subject, added: list[Evidence]) -> dict[str, Json]:
    standing = repository.standing(subject)
    new = {evidence.id for evidence in added}
    return {
        "id": subject.id,
        "r_eff": standing.r_eff,
        "state": standing.state,
        "evidence": [
            EvidenceJson.of(item, repository.ledger) for item in standing.weighed if item.evidence.id in new
        ],
    }


def say_receipt(repository: Repository, subject: Subject, what: str) -> None:
    say(f"Recorded {what} for {subject.id}. {r_eff_line(repository.standing(subject))}")

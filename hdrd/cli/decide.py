"""`hdr decide`. The writing modules load only when there is something to write."""

import sys
from typing import TYPE_CHECKING, Annotated

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.parameters import Option
from hdrd.cli.shapes.records import CandidateJson
from hdrd.errors import HdrError
from hdrd.records.search import duplicates
from hdrd.records.source import MAX_RECORD_BYTES, Source

if TYPE_CHECKING:
    from pathlib import Path

    from hdrd.records.writing.decide import Receipt


def command(
    title: Annotated[str, Option("--title", "The decision, as a statement.")],
    status: Annotated[str | None, Option("--status", "proposed (the default), accepted, rejected...")] = None,
    supersedes: Annotated[
        list[str] | None,
        Option("--supersedes", "A record that this one replaces, once accepted. Repeatable.", "REF[:CLAUSE]"),
    ] = None,
    clause: Annotated[str, Option("--clause", "Supersede only this part.")] = "",
    reason: Annotated[str, Option("--reason", "A sentence for the top of the old record.")] = "",
    check_only: Annotated[bool, Option("--check-only", "Print the nearest records as JSON.")] = False,
    ack_new: Annotated[bool, Option("--ack-new", "Write although it looks like a duplicate.")] = False,
    no_dedup: Annotated[bool, Option("--no-dedup", "Skip the duplicate check, in batches.")] = False,
    depth: Annotated[
        str | None, Option("--depth", "Require the answers of: tactical, standard, deep.")
    ] = None,
    style: Annotated[str | None, Option("--style", "list, madr, dated, fenced, table or nygard.")] = None,
    number: Annotated[int | None, Option("--number", "Take this unused number.", bounds=(0, 999_999))] = None,
    folder: Annotated["Path | None", Option("--dir", "The folder to write to.")] = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a decision record in the repository's convention. The body comes on standard input."""
    top, body = project_root(root), _read_body()
    if not title.strip():
        raise HdrError("--title: is empty.\nState the decision in one line.")
    if check_only:
        check = duplicates.check(top, folder, title, body)
        candidates = list(map(CandidateJson.of, check.candidates))
        print_json({"recommendation": check.recommendation, "candidates": candidates})
        return
    if depth is not None:
        _pass_gate(depth, body)

    from hdrd.records.writing import decide, numbers

    request = decide.make_request(title, body, status, supersedes or [], clause, reason, style)
    request.number = number
    request.fields = {"depth": depth.lower()} if depth else {}
    with numbers.one_writer(top):
        collection, target = decide.destination(top, folder)
        if not (no_dedup or ack_new or request.supersedes):
            scope = folder and f"{top}/{collection.folders[0]}"
            _refuse_duplicate(duplicates.check(top, scope, title, body))
        receipt = decide.decide(collection, target, request)
    _report(receipt, as_json)


def _read_body() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    content = sys.stdin.buffer.read(MAX_RECORD_BYTES + 1)
    if len(content) > MAX_RECORD_BYTES:
        raise HdrError(
            f"standard input: the body is over {MAX_RECORD_BYTES >> 20} MB.\nLink to the bulk of it."
        )
    body = Source(content).text
    if "\0" in body:
        raise HdrError("standard input: the body is not text.\nPass Markdown, as UTF-8.")
    return body


def _pass_gate(depth: str, body: str) -> None:
    from hdrd.trust import gate

    if depth.lower() in gate.DEPTHS and not body.strip():
        sections = gate.template_sections(depth)
        raise HdrError(
            f"--depth {depth}: the body on standard input has to fill in these sections.\n\n{sections}"
        )
    gate.require_answers(depth, body)


def _refuse_duplicate(check: duplicates.DuplicateCheck) -> None:
    if check.recommendation == "clear":
        return
    nearest = check.candidates[0]
    likeness = f'{nearest.path} ("{nearest.title}"): {nearest.reason}'
    if check.recommendation == "warn":
        warn(f"this may repeat {likeness}.")
        return
    raise HdrError(
        f"not written, as it repeats {likeness}.\n"
        f"Edit that record, replace it with --supersedes {nearest.slug}, "
        "or add --ack-new if this is another decision."
    )


def _report(receipt: "Receipt", as_json: bool) -> None:
    record = receipt.record
    if receipt.unfilled:
        warn(f"{record.path}: fill in what the other records here all have: {', '.join(receipt.unfilled)}.")
    for step in receipt.steps:
        warn(f"{record.path}: {step}.")
    if as_json:
        print_json(
            {
                "path": record.path,
                "number": record.number,
                "title": record.title,
                "status": record.status,
                "date": record.date,
                "supersedes": [old.path for old, _ in receipt.superseded],
                "changed": receipt.changed,
            }
        )
        return
    replaced = ", ".join(old.short_name + " in part" * bool(clause) for old, clause in receipt.superseded)
    effect = f"; supersedes {replaced}{' once accepted' * (record.status == 'proposed')}" if replaced else ""
    say(f"Recorded {record.path} ({record.status}{effect})")

"""Writing a new record."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct, field

from hdrd.errors import HdrError
from hdrd.files.view import is_within
from hdrd.records.collection import Collection, load_collection, shared_depth
from hdrd.records.config import load_config
from hdrd.records.dates import parse_date, today
from hdrd.records.discovery import USUAL_FOLDERS, Override, record_folders
from hdrd.records.front_matter import yaml_entry
from hdrd.records.habits import Habits
from hdrd.records.model import Record, Style
from hdrd.records.names import parse_name, slug_of
from hdrd.records.reader import date_field, parse_record
from hdrd.records.statuses import STATUS_WORD, STATUSES, normalise_status
from hdrd.records.writing.convention import (
    Model,
    Preset,
    neighbour_model,
    preset_like,
    preset_model,
    preset_named,
)
from hdrd.records.writing.draft import Draft, complete, parse_draft
from hdrd.records.writing.editor import NUMBER_FIELDS, Editor
from hdrd.records.writing.session import Session
from hdrd.records.writing.supersede import find_predecessor, mark_predecessor, mark_successor
from hdrd.records.writing.wording import require_line, require_status, spell_status, statuses_of
from hdrd.workspace.git import git_line

_SET_BY_HDR = ("title", "status", "date", "supersedes", *NUMBER_FIELDS[:3])
_OWN_NUMBER = re.compile(r"(?i)^ADR[- ]?(?:\d+|N+|X+) ?[:—–] +")


class Request(Struct, kw_only=True):
    title: str
    draft: Draft
    status: str = "proposed"
    status_remark: str = ""
    """What follows the status word: ` (pending review)`."""
    date: str | None = None
    supersedes: Sequence[str] = ()
    clause: str = ""
    reason: str = ""
    preset: Preset | None = None
    number: int | None = None
    fields: dict[str, Any] = field(default_factory=dict)


class Composed(NamedTuple):
    editor: Editor
    superseded: list[tuple[Record, str]]
    unfilled: list[str]


class Receipt(Struct):
    record: Record
    superseded: list[tuple[Record, str]]
    unfilled: list[str]
    """The sections that the folder expects and the body lacked."""
    changed: list[str]


def make_request(
    title: str,
    body: str,
    status: str | None,
    supersedes: list[str],
    clause: str,
    reason: str,
    style: str | None,
) -> Request:
    """Check a command's input. An option wins over the same field in the body."""
    draft = parse_draft(body)
    in_body = [f"{link.ref}:{link.clause}".rstrip(":") for link in draft.record.supersedes]
    if (clause or reason) and not (supersedes or in_body):
        raise HdrError(
            "--clause and --reason describe what is superseded.\nName the record with --supersedes."
        )
    word, remark = _stated_status(draft) if status is None else (require_status(status), "")
    return Request(
        title=_OWN_NUMBER.sub("", require_line("--title", title)),
        draft=draft,
        status=word,
        status_remark=remark,
        supersedes=supersedes or in_body,
        clause=clause,
        reason=reason and require_line("--reason", reason, 1000),
        preset=None if style is None else preset_named(style),
    )


def _stated_status(draft: Draft) -> tuple[str, str]:
    given = " ".join(draft.given("status").split())
    status = normalise_status(given) or "proposed"
    if status not in STATUSES:
        raise HdrError(
            f"the body gives the status {given!r}.\nUse one of {', '.join(STATUSES)}, or --status."
        )
    word = STATUS_WORD.match(given)
    remark = given[word.end() :] if word else ""
    # `Proposed | Accepted` is a template's choice, and `Proposed -> Accepted` a history.
    return status, remark if re.match(r" ?[(,;—–-]", remark) and word and word.lastgroup == status else ""


def destination(root: str, override: Override) -> tuple[Collection, str | None]:
    """The records that a new one joins, and its folder if that is chosen. A subfolder joins its parent's."""
    if override is None:
        return load_collection(root), None
    (folder,) = record_folders(root, override)
    enclosing = (home for home in record_folders(root) if home and is_within(folder, home))
    return load_collection(root, os.path.join(root, next(enclosing, folder))), folder


def default_folder(collection: Collection) -> str:
    """The folder nearest to the current one; of equally near ones, the fullest at the top."""
    if not collection.folders or load_config(collection.root).records.dir:
        return next(iter(collection.folders), USUAL_FOLDERS[0])
    here = os.path.relpath(os.getcwd(), collection.root)

    def rank(folder: str) -> tuple[int, bool, bool, int]:
        size = len(collection.below(folder))
        shared = shared_depth(here, folder)
        return shared, size > 0, folder in USUAL_FOLDERS, size

    return max(collection.folders, key=rank)


def decide(collection: Collection, folder: str | None, request: Request) -> Receipt:
    """The caller holds `numbers.one_writer`."""
    session = Session(collection)
    editor, predecessors, unfilled = compose(session, folder, request)
    changed = session.commit()
    return Receipt(editor.record, predecessors, unfilled, changed)


def compose(session: Session, folder: str | None, request: Request) -> Composed:
    """Add the new record, and the changes to those it supersedes, to a session."""
    collection = session.collection
    predecessors = _predecessors(collection, request)
    if folder is None:
        folder = collection.home(predecessors[0][0]) if predecessors else default_folder(collection)
    home = next((home for home in collection.folders if home and is_within(folder, home)), folder)
    habits = Habits(collection, home)
    category = parse_name(predecessors[0][0].slug).category if predecessors else ""
    model = _model(collection, folder, habits, request.preset, category)
    number = None
    if model.is_numbered:
        number = session.take_number(home, request.number)
    elif request.number is not None:
        raise HdrError(f"--number: the records in {folder} have no numbers.\nLeave the option out.")
    date = request.date or _date(request.draft)
    path = _free_path(collection.root, model, folder, request.title, number, date)
    editor = session.create(path, "".join(line + model.source.newline for line in model.head()).encode())
    _fill_head(collection.root, editor, model, request, number, date)
    unfilled = _fill_body(editor, request, habits)
    for old, clause in predecessors:
        mark_successor(collection, editor, old, clause)
        mark_predecessor(collection, session.edit(old), editor.record, clause, request.reason)
    return Composed(editor, predecessors, unfilled)


def _model(
    collection: Collection, folder: str, habits: Habits, preset: Preset | None, category: str
) -> Model:
    """A first record takes after the folder's template, or after the tool that set the folder up."""
    if preset:
        return preset_model(preset)
    neighbours = collection.below(folder) or habits.records
    alike = [record for record in neighbours if category and parse_name(record.slug).category == category]
    if model := neighbour_model(collection.root, alike or neighbours):
        return model
    if habits.template:
        return preset_model(preset_like(habits.template))
    return preset_model(Preset.NYGARD if os.path.exists(f"{collection.root}/.adr-dir") else Preset.LIST)


def _predecessors(collection: Collection, request: Request) -> list[tuple[Record, str]]:
    found: dict[tuple[str, str], tuple[Record, str]] = {}
    for given in request.supersedes:
        old, clause = find_predecessor(collection, given, request.clause)
        successors = [link.path for link in old.superseded_by if link.path and not link.clause]
        if successors:
            latest = [record.path for record in collection.successors(old)] or successors
            raise HdrError(
                f"{old.path} is already superseded by {successors[0]}.\nSupersede {latest[0]} instead."
            )
        if request.status == "rejected":
            raise HdrError(f"A rejected record cannot supersede {old.path}.\nLeave out --supersedes.")
        found[old.path, clause] = (old, clause)
    return [pair for (path, clause), pair in found.items() if not clause or (path, "") not in found]


def _date(draft: Draft) -> str:
    given = draft.given("date")
    date = parse_date(given) if any(map(str.isdigit, given)) else today()
    if date is None:
        raise HdrError(
            f"the body gives the date {given!r}, which is ambiguous or invalid.\nWrite YYYY-MM-DD."
        )
    return date


def _free_path(root: str, model: Model, folder: str, title: str, number: int | None, date: str) -> str:
    path, attempt = model.path(folder, title, number, date), 1
    while os.path.lexists(f"{root}/{path}"):
        attempt += 1
        first = model.path(folder, title, number, date)
        before, slug, after = first.rpartition(slug_of(first))
        path = f"{before}{slug}-{attempt}{after}"
    return path


def _fill_head(
    root: str, editor: Editor, model: Model, request: Request, number: int | None, date: str
) -> None:
    dated = date_field(model.record)
    for each in reversed(editor.record.fields):
        if each.name == "code":
            editor.replace(each, git_line(root, "rev-parse", "--verify", "--quiet", "--short", "HEAD"))
        elif each.name not in ("title", "status", *NUMBER_FIELDS) and not model.is_constant(each):
            editor.replace(each, date if dated and each.name == dated.name else "")
    editor.set_title(
        request.title, model.record.title if model.record.title_line or model.record.field("title") else None
    )
    if number is not None and model.record.number is not None:
        editor.set_number(model.record.number, number, request.title)
    editor.set("status", spell_status(request.status, statuses_of(model.peers)) + request.status_remark)
    if not date_field(editor.record):
        editor.add("date", date)


def _fill_body(editor: Editor, request: Request, habits: Habits) -> list[str]:
    """Add the draft. Returns the headings of the sections that were added for the author to fill in."""
    given = {
        each.name: each.value if each.data is None else each.data
        for each in request.draft.fields
        if each.name not in _SET_BY_HDR
    }
    structured = {}
    for name, value in (given | request.fields).items():
        if isinstance(value, str) or editor.record.style is Style.FRONT_MATTER:
            editor.set(name, value)
        else:
            structured[name] = value
    lead, sections, unfilled = complete(request.draft, habits)
    status = editor.record.section("status")
    if status and parse_record("lead.md", lead or [""]).field("status"):
        # Above a Status section, such an opening would be read as the status.
        lead, sections = [], ["## Summary", "", *lead, *[""] * bool(sections), *sections]
    if lead:
        editor.source.insert_paragraph(editor.source.last_filled(status.line - 1 if status else None), lead)
    if sections:
        editor.append(sections)
    if structured:
        entries = [line for name, value in structured.items() for line in yaml_entry(name, value)]
        editor.append(["## Metadata", "", "```yaml", *entries, "```"])
    return unfilled

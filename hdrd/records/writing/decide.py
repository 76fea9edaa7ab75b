"""Writing a new record."""

import os
import re
from typing import NamedTuple

from msgspec import Struct

from hdrd.errors import HdrError
from hdrd.files.view import is_within
from hdrd.records.collection import Collection, load_collection, shared_depth
from hdrd.records.config import load_config
from hdrd.records.dates import parse_date, today
from hdrd.records.discovery import USUAL_FOLDERS, Override, record_folders
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.formats.base import Like
from hdrd.records.habits import Habits
from hdrd.records.lint import require_clean
from hdrd.records.model import Record, Style
from hdrd.records.names import parse_name, slug_of
from hdrd.records.statuses import STATUS_WORD, STATUSES, normalise_status
from hdrd.records.writing.convention import (
    Model,
    Preset,
    neighbour_model,
    preset_like,
    preset_model,
    preset_named,
)
from hdrd.records.writing.draft import Draft, own_name, parse_draft
from hdrd.records.writing.editor import Editor
from hdrd.records.writing.filling import Request, fill_body, fill_head
from hdrd.records.writing.session import Session
from hdrd.records.writing.supersede import find_predecessor, link_records, require_unreplaced
from hdrd.records.writing.wording import require_line, require_status

_OWN_NUMBER = re.compile(r"(?i)^ADR[- ]?(?:\d+|N+|X+) ?[:—–] +")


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
    steps: list[str]
    """What lint will ask of other files."""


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
    draft = parse_draft(body, own_name(body))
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
    steps = require_clean(session.outcome(), editor.path, editor.source.lines)
    changed = session.commit()
    return Receipt(editor.record, predecessors, unfilled, changed, steps)


def compose(session: Session, folder: str | None, request: Request) -> Composed:
    """Add the new record, and the changes to those it supersedes, to a session."""
    collection = session.collection
    predecessors = _predecessors(collection, request)
    if folder is None and not collection.below(""):
        _refuse_beside_log(collection)
    if folder is None:
        folder = collection.home(predecessors[0][0]) if predecessors else default_folder(collection)
        folder = _among_neighbours(collection, folder)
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
    editor.like = Like(path, model.source.lines)
    fill_head(collection.root, editor, model, request, number, date)
    unfilled = fill_body(editor, model, request, habits)
    for old, clause in predecessors:
        link_records(collection, editor, session.edit(old), clause, request.reason)
    return Composed(editor, predecessors, unfilled)


def _among_neighbours(collection: Collection, home: str) -> str:
    """The subfolder that holds every record, as Antora's `pages` does. One for a year or a status is none."""
    holding = {record.folder for record in collection.below(home)}
    name = min(holding, default="").rpartition("/")[2]
    is_passing = parse_name(name).is_serial or STATUS_WORD.match(name)
    return holding.pop() if len(holding) == 1 and not is_passing else home


def _refuse_beside_log(collection: Collection) -> None:
    """A first record would split the decisions in two, unless its folder was set up apart from the log."""
    logs = [record.file for record in collection.records if record.is_in_log]
    logs += [each.path for each in collection.unread if each.path not in collection.folders]
    if logs and set(collection.folders) <= {os.path.dirname(log) for log in logs}:
        raise HdrError(
            f"{logs[0]}: the decisions here are kept in a form that hdr does not write.\n"
            f"Add this one by hand, or start a folder of records with --dir {USUAL_FOLDERS[0]}."
        )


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
    if unread := next((each for each in collection.unread if each.path == (folder or ".")), None):
        raise HdrError(f"{unread}.\nWrite this one by hand, or in Markdown with --style list.")
    if habits.template and format_of(habits.template.path) is not MARKDOWN:
        is_listed = habits.template.style is Style.LIST
        return preset_model(
            Preset.LIST if is_listed else Preset.NYGARD, os.path.splitext(habits.template.path)[1]
        )
    if habits.template:
        return preset_model(preset_like(habits.template))
    return preset_model(Preset.NYGARD if os.path.exists(f"{collection.root}/.adr-dir") else Preset.LIST)


def _predecessors(collection: Collection, request: Request) -> list[tuple[Record, str]]:
    found: dict[tuple[str, str], tuple[Record, str]] = {}
    for given in request.supersedes:
        old, clause = find_predecessor(collection, given, request.clause)
        require_unreplaced(collection, old)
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

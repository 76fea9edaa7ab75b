"""Filling a new record, which starts as a copy of its model's head, with what was asked for."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from hdrd.records.dates import parse_date, spelled_like
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.front_matter import yaml_entry
from hdrd.records.habits import Habits
from hdrd.records.languages import ENGLISH, language_of
from hdrd.records.model import Style
from hdrd.records.names import parse_name, slug_of
from hdrd.records.reader import date_field, parse_record, view_of
from hdrd.records.writing.convention import Model, Preset
from hdrd.records.writing.draft import Draft, complete, parse_draft
from hdrd.records.writing.editor import NUMBER_FIELDS, Editor
from hdrd.records.writing.fitting import fitted, section_level, split_at_status
from hdrd.records.writing.wording import spell_status, statuses_of
from hdrd.workspace.git import git_line

_SET_BY_HDR = ("title", "status", "date", "supersedes", *NUMBER_FIELDS[:3])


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


def fill_head(
    root: str, editor: Editor, model: Model, request: Request, number: int | None, date: str
) -> None:
    dated = date_field(model.record)
    for each in reversed(editor.record.fields):
        if each.name == "code":
            editor.replace(each, git_line(root, "rev-parse", "--verify", "--quiet", "--short", "HEAD"))
        elif dated and each.name == dated.name:
            editor.replace(each, date if each.style is Style.FRONT_MATTER else spelled_like(date, each.value))
        elif each.name not in ("title", "status", *NUMBER_FIELDS) and not model.is_constant(each):
            editor.replace(each, [] if each.style is Style.FRONT_MATTER and each.data is not None else "")
    is_titled = model.record.title_line or model.record.field("title")
    editor.set_title(request.title, model.record.title if is_titled else None)
    if number is not None and model.record.number is not None:
        editor.set_number(model.record.number, number, request.title)
        editor.renumber_anchors(model.record.number, number)
    lines = editor.source.lines
    for anchor in view_of(lines, editor.path).anchors:
        lines[anchor.line - 1] = lines[anchor.line - 1].replace(model.record.slug, slug_of(editor.path))
    _fill_status(editor, model, request, date)


def _fill_status(editor: Editor, model: Model, request: Request, date: str) -> None:
    """The date goes where the neighbours have theirs, and nowhere if they have none and none was given."""
    record = editor.record
    words = language_of(each.heading for each in model.record.sections)
    words = ENGLISH if record.style is Style.FRONT_MATTER else words
    lacks_date = not date_field(record) and not parse_name(record.slug).date
    in_status = lacks_date and any(parse_date(peer.status_raw or "") for peer in model.peers if peer.is_live)

    def worded(style: Style) -> str:
        word = spell_status(request.status, statuses_of(model.peers, style))
        return word + f" {date}" * in_status + request.status_remark

    for each in reversed(record.fields):
        if each.name == "status":
            editor.replace(each, worded(each.style))
    if not record.field("status"):
        editor.add("status", worded(record.style), "" if words is ENGLISH else words["status"])
    is_wanted = request.date or request.draft.given("date") or any(peer.date for peer in model.peers)
    if lacks_date and is_wanted and not in_status:
        editor.add("date", date, "" if words is ENGLISH else words["date"])


def fill_body(editor: Editor, model: Model, request: Request, habits: Habits) -> list[str]:
    """Add the draft. Returns the headings of the sections that were added for the author to fill in."""
    draft = request.draft
    if format_of(draft.record.path) not in (MARKDOWN, editor.format):
        draft = parse_draft(draft.text)  # It only looked like a format that is not used here.
    given = {
        each.name: each.value if each.data is None else each.data
        for each in draft.fields
        if each.name not in _SET_BY_HDR
    }
    structured = {}
    for name, value in (given | request.fields).items():
        if isinstance(value, str) or editor.record.style is Style.FRONT_MATTER:
            editor.set(name, value)
        else:
            structured[name] = value
    draft = draft._replace(sections=fitted(draft.sections, [], 2))
    lead, sections, unfilled = complete(draft, habits)
    status = editor.record.section("status")
    if status and parse_record("lead.md", lead or [""]).field("status"):
        # Above a Status section, such an opening would be read as the status.
        lead, sections = [], ["## Summary", "", *lead, *[""] * bool(sections), *sections]
    if structured:
        entries = [line for name, value in structured.items() for line in yaml_entry(name, value)]
        sections += [*[""] * bool(sections), "## Metadata", "", "```yaml", *entries, "```"]
    level = section_level(model.record) if editor.format is MARKDOWN else 2
    above, below = split_at_status(fitted(sections, model.peers, level), model.record)
    if opening := [*lead, *[""] * bool(lead and above), *above]:
        editor.insert(editor.filled_above(status.line) if status else editor.source.last_filled(), opening)
    if below:
        editor.append(below)
    return unfilled

"""Recording, on both sides, that one record replaces another."""

import re

from hdrd.errors import HdrError
from hdrd.records.collection import Collection
from hdrd.records.dates import today
from hdrd.records.front_matter import scalars
from hdrd.records.model import Field, Record, Style, Supersession
from hdrd.records.statuses import FORMER_STATUS, IN_PART, STATUS_WORD
from hdrd.records.writing.editor import Editor
from hdrd.records.writing.wording import href, link_to, require_line, spell_status, statuses_of


def find_predecessor(collection: Collection, given: str, clause: str) -> tuple[Record, str]:
    """The record and the clause that `REF` or `REF:CLAUSE` names."""
    ref, colon, own = (given, "", "") if collection.matches(given) else given.partition(":")
    clause = own if colon else clause
    if colon or clause:
        # These marks would end the clause early for a reader of the status line.
        clause = require_line(
            "the clause", re.sub(r"[;—]|\.(?=\s|$)", ",", re.sub(r"[()\[\]]", "", clause)).strip(", ")
        )
    return collection.find(ref), clause


def mark_successor(collection: Collection, new: Editor, old: Record, clause: str) -> None:
    record = new.record
    if _says(collection, record, record.supersedes, old, clause):
        return
    part = f" (in part: {clause})" if clause else ""
    status = record.field("status")
    if record.style is Style.SECTION and status and record.section("status"):
        new.source.insert_paragraph(_end_of_status(new, status), [f"Supersedes {link_to(old, record)}{part}"])
    else:
        _add_to_field(new, "supersedes", _mention(collection, old, record) + part)


def mark_predecessor(collection: Collection, old: Editor, new: Record, clause: str, reason: str = "") -> None:
    record = old.record
    if _says(collection, record, record.superseded_by, new, clause) and (
        clause or record.status == "superseded"
    ):
        return
    mention = _mention(collection, new, record)
    seen = statuses_of([*collection.below(record.folder), record])
    has_field = record.style is Style.FRONT_MATTER or record.field("superseded_by")
    if has_field:
        _add_to_field(old, "superseded_by", mention + (f" (in part: {clause})" if clause else ""))
    if not clause:
        word = spell_status("superseded", seen)
        change_status(old, word, "" if record.style is Style.FRONT_MATTER else f" by {mention}")
    elif record.style is not Style.FRONT_MATTER:
        status = record.status_raw or spell_status("accepted", seen)
        in_part = " in part" if status.lower() == "accepted" else ""
        qualifier = "" if in_part or IN_PART.search(status) else "partly "
        old.set("status", f"{status}{in_part}; {clause} {qualifier}superseded by {mention}")
    link = link_to(new, record)
    notice = (
        f"Partly superseded by {link} on {today()}: {clause}."
        if clause
        else f"Superseded by {link} on {today()}."
    )
    old.add_notice(f"{notice} {reason}".strip())
    if old.record.is_live != (record.is_live and bool(clause)):
        raise HdrError(f"{record.path}: its status is in a form that hdr cannot change.\nEdit it by hand.")


def change_status(editor: Editor, word: str, detail: str = "") -> None:
    """What the status said besides its word, such as a date or a successor, is kept."""
    record = editor.record
    fields = [field for field in record.fields if field.name == "status"]
    for field in reversed(fields):
        says_more = any(character.isalnum() for character in STATUS_WORD.sub("", field.value, count=1))
        keep = says_more and (record.status != "other" or len(field.value.split()) > 2)
        editor.replace(field, word + detail + (FORMER_STATUS + field.value if keep else ""))
    if not fields:
        editor.add("status", word + detail)


def _says(
    collection: Collection, record: Record, links: tuple[Supersession, ...], other: Record, clause: str
) -> bool:
    return any(
        link.clause == clause
        and (
            link.ref == href(other, record.folder)
            or other.path in {match.path for match in collection.matches(link.ref, record.folder)}
        )
        for link in links
    )


def _mention(collection: Collection, target: Record, origin: Record) -> str:
    """Front matter and fenced blocks render no links, so they get the shortest name that is unique."""
    if origin.style not in (Style.FRONT_MATTER, Style.FENCED):
        return link_to(target, origin)
    names = [target.label, target.slug] if origin.style is Style.FENCED else [target.slug]
    unique = (
        name
        for name in names
        if all(each.path == target.path for each in collection.matches(name, origin.folder))
    )
    return next((name for name in unique if " " not in name), href(target, origin.folder))


def _add_to_field(editor: Editor, name: str, mention: str) -> None:
    record = editor.record
    field = record.field(name)
    links = record.supersedes if name == "supersedes" else record.superseded_by
    is_filled = field and any(link.line == field.line for link in links)
    present = (
        list(scalars(field.data if field.data is not None else field.value)) if field and is_filled else []
    )
    if record.style is Style.FRONT_MATTER:
        as_list = present or name == "supersedes" or (field and field.data is not None)
        editor.set(name, [*present, mention] if as_list else mention)
    else:
        editor.set(name, ", ".join([*present, mention]))


def _end_of_status(editor: Editor, status: Field) -> int:
    following = (section.line for section in editor.record.sections if section.line > status.line)
    return editor.source.last_filled(next(following, status.end_line + 1) - 1)

"""Recording, on both sides, that one record replaces another."""

import re

from hdrd.errors import HdrError
from hdrd.records.collection import Collection
from hdrd.records.dates import today
from hdrd.records.front_matter import scalars
from hdrd.records.languages import language_of
from hdrd.records.model import Field, Record, Style, Supersession
from hdrd.records.statuses import FORMER_STATUS, IN_PART, STATUS_WORD
from hdrd.records.writing.editor import Editor
from hdrd.records.writing.wording import href, link_to, require_line, spell_status, statuses_of

_KEYED = (Style.FRONT_MATTER, Style.FENCED)
REASON_FIELD = "supersession_reason"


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


def link_records(collection: Collection, new: Editor, old: Editor, clause: str, reason: str = "") -> None:
    """A proposal only names what it would replace, and keeps the reason until it is accepted."""
    mark_successor(collection, new, old.record, clause)
    if new.record.status != "proposed":
        mark_predecessor(collection, old, new.record, clause, reason)
    elif reason:
        new.set(REASON_FIELD, reason)


def require_unreplaced(collection: Collection, old: Record) -> None:
    successors = [link.path for link in old.superseded_by if link.path and not link.clause]
    if successors:
        latest = [record.path for record in collection.successors(old)] or successors
        raise HdrError(
            f"{old.path} is already superseded by {successors[0]}.\nSupersede {latest[0]} instead."
        )


def mark_successor(collection: Collection, new: Editor, old: Record, clause: str) -> None:
    record = new.record
    if _says(collection, record, record.supersedes, old, clause):
        return
    part = f" (in part: {clause})" if clause else ""
    status, words = record.field("status"), language_of(statuses_of([record]))
    if record.style is Style.SECTION and status and record.section("status"):
        new.insert(_end_of_status(new, status), [f"{words['supersedes']} {link_to(old, record)}{part}"])
    else:
        label = "" if record.style in _KEYED else words["supersedes"]
        _add_to_field(collection, new, "supersedes", _mention(collection, old, record) + part, label)


def mark_predecessor(collection: Collection, old: Editor, new: Record, clause: str, reason: str = "") -> None:
    record = old.record
    if _says(collection, record, record.superseded_by, new, clause) and (
        clause or record.status == "superseded"
    ):
        return
    mention = _mention(collection, new, record)
    peers = [*collection.below(record.folder), record]
    seen, link = statuses_of(peers, record.style), link_to(new, record)
    words = language_of(seen)
    has_field = record.style is Style.FRONT_MATTER or record.field("superseded_by")
    if has_field:
        _add_to_field(collection, old, "superseded_by", mention + (f" (in part: {clause})" if clause else ""))
    if not clause:
        change_status(old, "superseded", peers, link if record.style is Style.FRONT_MATTER else mention)
    elif record.style is not Style.FRONT_MATTER:
        status = record.status_raw or spell_status("accepted", seen)
        in_part = " in part" if status.lower() == "accepted" else ""
        qualifier = "" if in_part or IN_PART.search(status) else "partly "
        old.set("status", f"{status}{in_part}; {clause} {qualifier}superseded by {mention}")
    notice = (
        f"Partly superseded by {link} on {today()}: {clause}."
        if clause
        else f"{words['superseded'].capitalize()} {words['by']} {link} {words['on']} {today()}."
    )
    old.add_notice(f"{notice} {reason}".strip())
    if old.record.is_live != (record.is_live and bool(clause)):
        raise HdrError(f"{record.path}: its status is in a form that hdr cannot change.\nEdit it by hand.")


def change_status(editor: Editor, status: str, peers: list[Record], successor: str = "") -> None:
    """What the status said besides its word, such as a date or a successor, is kept."""
    record = editor.record
    fields = [field for field in record.fields if field.name == "status"]

    def worded(style: Style, *, is_data: bool) -> str:
        seen = statuses_of(peers, style)
        is_named = successor and not is_data
        return spell_status(status, seen) + (f" {language_of(seen)['by']} {successor}" if is_named else "")

    for field in reversed(fields):
        says_more = any(character.isalnum() for character in STATUS_WORD.sub("", field.value, count=1))
        keep = says_more and (record.status != "other" or len(field.value.split()) > 2)
        editor.replace(
            field,
            worded(field.style, is_data=editor.is_data(field))
            + (FORMER_STATUS + field.value if keep else ""),
        )
    if not fields:
        editor.add("status", worded(record.style, is_data=record.style is Style.FRONT_MATTER))


def unmark_predecessor(old: Editor, status: str, peers: list[Record]) -> None:
    """Take back what a record says about successors that never took effect."""
    record = old.record
    stated = {link.line for link in record.superseded_by if not link.clause}
    fields = {field.line: field for field in record.fields if field.name in ("status", "superseded_by")}
    for line in sorted(stated | set(fields), reverse=True):
        if field := fields.get(line):
            word = spell_status(status, statuses_of(peers, field.style))
            old.replace(field, word if field.name == "status" else "" if field.data is None else [])
        elif line:
            old.source.replace(line, line + (not "".join(old.source.lines[line : line + 1])), [])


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


def _add_to_field(collection: Collection, editor: Editor, name: str, mention: str, label: str = "") -> None:
    record = editor.record
    field = record.field(name)
    links = record.supersedes if name == "supersedes" else record.superseded_by
    is_filled = field and any(link.line == field.line for link in links)
    present = (
        list(scalars(field.data if field.data is not None else field.value)) if field and is_filled else []
    )
    if record.style is Style.FRONT_MATTER:
        theirs = [each for peer in (*collection.below(record.folder), record) if (each := peer.field(name))]
        theirs = [each for each in theirs if each.style is record.style]
        shapes = [each.data is not None for each in theirs if each.value or each.data is not None]
        as_list = present or (any(shapes) if shapes else name == "supersedes")
        editor.set(name, [*present, mention] if as_list else mention, theirs[-1].label if theirs else "")
    else:
        editor.set(name, ", ".join([*present, mention]), label)


def _end_of_status(editor: Editor, status: Field) -> int:
    following = (section.line for section in editor.record.sections if section.line > status.line)
    line = next(following, None)
    return editor.filled_above(line) if line else status.end_line

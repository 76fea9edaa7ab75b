"""The rule about indexes."""

import posixpath
from collections.abc import Iterator

from hdrd.records.index import Index, Listing, Row
from hdrd.records.lint.context import Context, Fault, missing
from hdrd.records.lint.fixing import Relink, index_row
from hdrd.records.lint.links import successor_file
from hdrd.records.markdown import plain
from hdrd.records.model import Mention, Record
from hdrd.records.names import EXTENSIONS, parse_name, slug_of
from hdrd.records.staleness import is_dead_link, is_misplaced, other_title, stale_columns, unlisted
from hdrd.records.statuses import normalise_status

_STEP = "run `hdr record index`"


def stale(context: Context) -> Iterator[Fault]:
    for index in context.collection.indexes:
        rows = [(listing, row) for listing in index.listings for row in listing.rows]
        dead = [parse_name(slug_of(row.ref)) for _, row in rows if _is_dead(context, index, row)]
        for record in unlisted(context.collection, index):
            name = parse_name(record.slug)
            # A renamed record's row is there, and is reported for its link.
            if not any(
                each.words == name.words or (each.digits and each.number == name.number) for each in dead
            ):
                yield Fault(
                    index.path,
                    index.listings[0].block.line,
                    f"the index lacks {record.path}; {_STEP}",
                    cause=("unlisted", index.path),
                    also=record.slug,
                    mend=index_row(record),
                )
        for listing, row in rows:
            if listed := context.collection.by_path.get(row.path):
                yield from _disagreements(context, index, listing, row, listed)
            else:
                yield from _no_record(context, index, listing, row)


def _path(index: Index, row: Row) -> str:
    return posixpath.normpath(posixpath.join(index.folder, row.ref))


def _is_dead(context: Context, index: Index, row: Row) -> bool:
    is_dead = is_dead_link(context.collection, index, row) and not context.exists(_path(index, row))
    return is_dead and not (row.ref.startswith("/") and context.files.ending_with(row.ref[1:]))


def _no_record(context: Context, index: Index, listing: Listing, row: Row) -> Iterator[Fault]:
    status = listing.cell(row, "status")
    # A row with no file may hold a number that was withdrawn or is only planned.
    is_withheld = status and normalise_status(status.text) != "accepted"
    if _is_dead(context, index, row):
        renamed = successor_file(context, _path(index, row))
        target = posixpath.relpath(f"/{renamed}", f"/{index.folder}")
        # With another number, the row's label would be wrong, and the rest of it may be.
        is_same = renamed and slug_of(renamed) == slug_of(row.ref)
        yield Fault(
            index.path,
            row.line,
            f"the index links to {row.ref}, which does not exist; {_STEP}",
            cause=missing(context, _path(index, row)),
            mend=Relink(index.path, Mention(row.ref, row.line), target) if is_same else None,
        )
    elif not (row.ref.endswith(EXTENSIONS) or "://" in row.ref or is_withheld):
        message = f"the index lists {row.ref}, which is not one record"
        yield Fault(index.path, row.line, message, "warning", ("no record", index.path), row.ref)


def _disagreements(
    context: Context, index: Index, listing: Listing, row: Row, record: Record
) -> Iterator[Fault]:
    columns = list(stale_columns(context.collection, listing, row, record))
    cause = ("row", index.path, record.path)
    status = listing.cell(row, "status")
    listed = normalise_status(status.text) if status else None
    # An index that is further on than the record may be the one that is right.
    is_ahead = "status" in columns and record.is_live and listed not in (None, "proposed", record.status)
    mend = None if is_ahead or "date" in columns else index_row(record)
    step = f"mend the record, or {_STEP}" if mend is None else _STEP
    for column in columns:
        cell = listing.cell(row, column)
        actual = {"status": record.status_raw or record.status, "date": record.date}.get(
            column
        ) or record.title
        shown = plain(cell.text if cell else "")
        message = f"the index gives the {column} {shown!r}, but {record.path} says {plain(actual)!r}; {step}"
        yield Fault(index.path, row.line, message, cause=cause, also=f"its {column}", mend=mend)
    # An index may put a title in its own words. Another record's title is a slip.
    title = other_title(listing, row, record).casefold() if "title" not in columns else ""
    if title and (
        other := next((each for each in context.records if plain(each.title).casefold() == title), None)
    ):
        message = f"the index gives {record.label} the title of {other.path}, but its own is {record.title!r}"
        yield Fault(index.path, row.line, message, "warning", cause, "its title")
    if is_misplaced(index, listing, record):
        message = f"the index has {record.path} under {listing.heading!r}; {_STEP}"
        yield Fault(
            index.path,
            row.line,
            message,
            cause=cause,
            also="its place",
            mend=None if record.is_live else mend,
        )

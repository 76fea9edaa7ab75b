"""The rule about indexes."""

from collections.abc import Iterator

from hdrd.records.index import Index, Listing, Row
from hdrd.records.lint.context import Context, Fault
from hdrd.records.markdown import plain
from hdrd.records.names import EXTENSIONS
from hdrd.records.staleness import is_dead_link, is_misplaced, other_title, stale_columns, unlisted
from hdrd.records.statuses import normalise_status

_STEP = "run `hdr record index`"


def stale(context: Context) -> Iterator[Fault]:
    for index in context.collection.indexes:
        for record in unlisted(context.collection, index):
            yield Fault(index.path, index.listings[0].block.line, f"the index lacks {record.path}; {_STEP}")
        for listing in index.listings:
            for row in listing.rows:
                yield from _row_faults(context, index, listing, row)


def _row_faults(context: Context, index: Index, listing: Listing, row: Row) -> Iterator[Fault]:
    record = context.collection.by_path.get(row.path)
    if record is None:
        status = listing.cell(row, "status")
        is_withdrawn = status and normalise_status(status.text) == "rejected"
        if is_dead_link(context.collection, index, row):
            yield Fault(index.path, row.line, f"the index links to {row.ref}, which does not exist; {_STEP}")
        elif not (is_withdrawn or row.ref.endswith(EXTENSIONS) or "://" in row.ref):
            yield Fault(
                index.path, row.line, f"the index lists {row.ref}, which is not one record", "warning"
            )
        return
    columns = list(stale_columns(context.collection, listing, row, record))
    for column in columns:
        cell = listing.cell(row, column)
        actual = plain(
            {"status": record.status_raw or record.status, "date": record.date}.get(column) or record.title
        )
        shown = plain(cell.text if cell else "")
        yield Fault(
            index.path,
            row.line,
            f"the index gives the {column} {shown!r}, but {record.path} says {actual!r}; {_STEP}",
        )
    if "title" not in columns and (title := other_title(listing, row, record)):
        yield Fault(
            index.path,
            row.line,
            f"the index calls {record.label} {title!r}, but its title is {record.title!r}",
            "warning",
        )
    if is_misplaced(index, listing, record):
        yield Fault(index.path, row.line, f"the index has {record.path} under {listing.heading!r}; {_STEP}")

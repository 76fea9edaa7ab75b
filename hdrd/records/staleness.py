"""Where an index and its records disagree. A cell that says something of its own is hand-written."""

import os
import re
from collections.abc import Iterator

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.dates import parse_date
from hdrd.records.history import was_titled
from hdrd.records.index import Index, Listing, Row
from hdrd.records.markdown import plain
from hdrd.records.model import Record
from hdrd.records.reader import TITLE_PREFIX
from hdrd.records.statuses import ENDED, normalise_status

_LIVE_HEADING = re.compile(r"(?i)\W*(?:live|active|current)(?: (?:adrs|decisions|records))?\W*\d*\W*")
_ENDED_HEADING = re.compile(r"(?i)\W*(?:history|historical|inactive|archived?)\b")


def admits(listing: Listing, record: Record) -> bool:
    """Whether a record belongs under the listing's heading, which may be `Live` or `Superseded`."""
    if _LIVE_HEADING.fullmatch(listing.heading):
        return record.is_live
    return not record.is_live if is_for_ended(listing) else True


def is_for_ended(listing: Listing) -> bool:
    first_word = "".join(plain(listing.heading).split()[:1])
    return bool(_ENDED_HEADING.match(listing.heading)) or normalise_status(first_word) in ENDED


def unlisted(collection: Collection, index: Index) -> list[Record]:
    """The records that belong in `index` and stand in no index of their folders."""
    listed = {row.path for other in collection.indexes for listing in other.listings for row in listing.rows}
    nearer = [other.folder for other in collection.indexes if len(other.folder) > len(index.folder)]
    return [
        record
        for record in collection.below(index.folder)
        if record.path not in listed
        and not any(record.path.startswith(f"{folder}/") for folder in nearer)
        and any(admits(listing, record) for listing in index.listings)
    ]


def is_dead_link(collection: Collection, index: Index, row: Row) -> bool:
    if row.path or "://" in row.ref or not row.ref.lower().endswith(names.EXTENSIONS):
        return False
    return not os.path.exists(os.path.join(collection.root, index.folder, row.ref))


def stale_columns(root: str, listing: Listing, row: Row, record: Record) -> Iterator[str]:
    if (cell := listing.cell(row, "status")) and record.status not in (None, "other"):
        shown = normalise_status(cell.text)
        successors = [link for link in record.superseded_by if link.line and link.clause]
        hides_successor = successors and not re.search(r"(?i)\d|part", cell.text)
        is_empty = not cell.text
        if is_empty or shown not in (None, "other", record.status) or hides_successor:
            yield "status"
    if (
        (cell := listing.cell(row, "date"))
        and record.date
        and parse_date(cell.text) not in (None, record.date)
    ):
        yield "date"
    if (title := other_title(listing, row, record)) and was_titled(root, record.path, title):
        yield "title"


def other_title(listing: Listing, row: Row, record: Record) -> str:
    """The title in the index, if it is not the record's."""
    cell = listing.cell(row, "title")
    if cell is None:
        return ""
    shown = plain(cell.text).replace("~~", "")
    if prefix := TITLE_PREFIX.match(shown):
        shown = shown if shown == plain(record.title) else shown[prefix.end() :]
    return "" if shown.casefold() == plain(record.title).casefold() else shown

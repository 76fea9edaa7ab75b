"""Where an index and its records disagree. A cell that says something of its own is hand-written."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterator

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.dates import parse_date
from hdrd.records.history import committed_titles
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
    endings = names.endings_of(row.ref, index.path)
    path = os.path.join(collection.root, index.folder, row.ref)
    if row.path or "://" in row.ref or not endings:
        return False
    return not any(os.path.exists(path + ending) for ending in endings)


def is_misplaced(index: Index, listing: Listing, record: Record) -> bool:
    """A row under the wrong heading may stay if it shows its status and has nowhere else to go."""
    has_a_place = any(admits(other, record) for other in index.listings)
    return not admits(listing, record) and (has_a_place or "status" not in listing.columns)


def stale_columns(collection: Collection, listing: Listing, row: Row, record: Record) -> Iterator[str]:
    if (cell := listing.cell(row, "status")) and record.status not in (None, "other"):
        told = " ".join(each.text for each in (cell, listing.cell(row, "superseded_by")) if each)
        partial = [link for link in record.superseded_by if link.line and link.path and record.is_live]
        untold = any(not names_record(told, collection.label_of(link)) for link in partial)
        if not cell.text or normalise_status(cell.text) not in (None, "other", record.status) or untold:
            yield "status"
    if (
        (cell := listing.cell(row, "date"))
        and record.date
        and parse_date(cell.text) not in (None, record.date)
    ):
        yield "date"
    if title := other_title(listing, row, record):
        former = _former_titles(collection, collection.home(record)).get(record.path.rpartition("/")[2], [])
        if any(_without_number(plain(heading)) == title for heading in former):
            yield "title"


def names_record(text: str, label: str) -> bool:
    """Whether `text` gives this number or slug, however it is padded. 0024 does not name record 2."""
    return bool(re.search(rf"(?<!\d)0*{re.escape(label.lstrip('0') or label)}(?!\d)", text))


@functools.lru_cache(maxsize=4)
def _former_titles(collection: Collection, home: str) -> dict[str, list[str]]:
    by_name = defaultdict(list)
    for name, heading in committed_titles(collection.root, home):
        by_name[name].append(heading)
    return by_name


def _without_number(title: str) -> str:
    prefix = TITLE_PREFIX.match(title)
    return title[prefix.end() :] if prefix else title


def other_title(listing: Listing, row: Row, record: Record) -> str:
    """The title in the index, if it is not the record's."""
    cell = listing.cell(row, "title")
    if cell is None:
        return ""
    shown = plain(cell.text).replace("~~", "")
    is_same = plain(record.title).casefold() in (shown.casefold(), _without_number(shown).casefold())
    return "" if is_same else _without_number(shown)

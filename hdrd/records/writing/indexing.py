"""Bringing an index up to date, one row or cell at a time."""

import os
from collections.abc import Container

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.discovery import join
from hdrd.records.index import Index, Listing, Row, parse_index
from hdrd.records.model import Record
from hdrd.records.staleness import admits, is_dead_link, is_for_ended, is_misplaced, stale_columns, unlisted
from hdrd.records.writing.changes import Changes
from hdrd.records.writing.rows import RowWriter

_EMPTY_TABLE = ["| ADR | Title | Status | Date |", "|---|---|---|---|"]


def refresh_indexes(
    collection: Collection, changes: Changes, only: Container[str] | None = None
) -> list[str]:
    """Update the rows of the records in `only`, or all rows. Returns the rows whose files are gone."""
    return [row for index in collection.indexes for row in _Refresh(collection, index, only).apply(changes)]


def start_index(collection: Collection, changes: Changes, folder: str) -> None:
    path = join(folder, "README.md")
    exists = os.path.lexists(f"{collection.root}/{path}")
    source = changes.edit(path) if exists else changes.create(path, b"# Decisions\n")
    index = parse_index(path, _EMPTY_TABLE)
    rows = map(RowWriter(collection, index, index.listings[0]).new, collection.below(folder))
    source.insert_paragraph(source.last_filled(), ["## Index", "", *_EMPTY_TABLE, *rows])


class _Refresh:
    def __init__(self, collection: Collection, index: Index, only: Container[str] | None) -> None:
        self.collection = collection
        self.index = index
        self.only = only
        self.writers = {listing.block: RowWriter(collection, index, listing) for listing in index.listings}
        self.missing = [record for record in unlisted(collection, index) if self._is_wanted(record.path)]
        self.replaced: dict[int, list[str]] = {}
        self.added: dict[int, list[str]] = {}

    def apply(self, changes: Changes) -> list[str]:
        source = changes.edit(self.index.path)
        gone = []
        for listing in self.index.listings:
            for row in listing.rows:
                text = source.lines[row.line - 1]  # A correction may have changed it already.
                if row.path and self._is_wanted(row.path):
                    self._update(listing, row, self.collection.by_path[row.path], text)
                elif self.only is None and is_dead_link(self.collection, self.index, row):
                    if renamed := self._renamed(row):
                        self._update(
                            listing, row, renamed, self.writers[listing.block].relinked(row, renamed)
                        )
                    else:
                        self.replaced[row.line] = []
                        gone.append(text)
        for record in self.missing:
            self._add(record)
        for line in sorted({*self.replaced, *self.added}, reverse=True):
            if line in self.added:
                source.insert(line, self.added[line])
            if line in self.replaced:
                source.replace(line, line, self.replaced[line])
        return gone

    def _is_wanted(self, path: str) -> bool:
        return self.only is None or path in self.only

    def _update(self, listing: Listing, row: Row, record: Record, text: str) -> None:
        stale = set(stale_columns(self.collection, listing, row, record))
        if record.superseded_by and "status" in stale:
            stale.add("superseded_by")
        text = self.writers[listing.block].updated(text, record, stale)
        if not is_misplaced(self.index, listing, record):
            self.replaced[row.line] = [text]
            return
        self.replaced[row.line] = []
        others = (other for other in self.index.listings if other is not listing)
        if not any(each.path == record.path for other in others for each in other.rows):
            self._add(record, text, listing.columns)

    def _renamed(self, row: Row) -> Record | None:
        """A renamed record keeps its row, and so the cells that were written by hand."""
        name = names.parse_name(names.slug_of(row.ref))
        for record in self.missing:
            if names.parse_name(record.slug).words == name.words or (
                name.digits and record.number == name.number
            ):
                self.missing.remove(record)
                return record
        return None

    def _add(self, record: Record, moved: str = "", moved_columns: list[str] | None = None) -> None:
        def fitness(listing: Listing) -> tuple[bool, bool, int]:
            listed = [each for _, each in self.writers[listing.block].rows]
            latest = max((each.number or 0 for each in listed), default=0)
            return is_for_ended(listing), any(each.folder == record.folder for each in listed), latest

        if listing := max(
            (each for each in self.index.listings if admits(each, record)), key=fitness, default=None
        ):
            text = moved if listing.columns == moved_columns else self.writers[listing.block].new(record)
            self.added.setdefault(self._line_before(listing, record), []).extend(text.split("\n"))

    def _line_before(self, listing: Listing, record: Record) -> int:
        """Where a row goes, in a listing that runs oldest first or newest first."""
        rows = self.writers[listing.block].rows
        if not rows:
            return listing.rows[-1].line if listing.rows else listing.block.line + 1
        descending = _order(rows[0][1]) > _order(rows[-1][1])
        before = [row.line for row, other in rows if (_order(other) > _order(record)) == descending]
        line = before[-1] if before else rows[0][0].line - 1
        first = self.index.lines[rows[0][0].line - 1]
        deeper = first[: len(first) - len(first.lstrip())] + "  "
        while not listing.columns and "".join(self.index.lines[line : line + 1]).startswith(deeper):
            line += 1  # Past the lines that belong to the item above.
        return line


def _order(record: Record) -> tuple[int, str]:
    return record.number or 0, record.slug

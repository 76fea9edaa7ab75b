"""Bringing an index up to date, one row or cell at a time."""

import os
from collections.abc import Container

from hdrd.errors import HdrError
from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.discovery import join
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.formats.base import Like
from hdrd.records.index import Index, Listing, Row, pages, parse_index
from hdrd.records.model import Record
from hdrd.records.source import Source
from hdrd.records.staleness import admits, is_dead_link, is_for_ended, is_misplaced, stale_columns, unlisted
from hdrd.records.writing.changes import Changes
from hdrd.records.writing.rows import RowWriter, row_text
from hdrd.records.writing.tables import TableEditor

_EMPTY_TABLE = ["| ADR | Title | Status | Date |", "|---|---|---|---|"]


def refresh_indexes(
    collection: Collection,
    changes: Changes,
    only: Container[str] | None = None,
    retitled: Container[str] = (),
) -> list[str]:
    """Update the rows of the records in `only`, or all rows. Returns the rows whose files are gone."""
    refreshes = (_Refresh(collection, index, only, retitled) for index in collection.indexes)
    return [row for refresh in refreshes for row in refresh.apply(changes)]


def start_index(collection: Collection, changes: Changes, folder: str) -> None:
    """On the folder's front page, or on a new one in the records' format."""
    records = collection.below(folder)
    if not records:
        raise HdrError(
            f"{collection.records[0].file}: hdr keeps no index of a log of many decisions.\n"
            "`hdr record list` lists them."
        )
    extension = os.path.splitext(records[-1].path)[1]
    is_markdown = format_of(records[-1].path) is MARKDOWN
    fronts = [
        path for path in pages(collection.root, folder) if names.slug_of(path).lower() in names.FRONT_PAGES
    ]
    fronts.sort(key=lambda path: not path.endswith(extension))
    path = next(iter(fronts), join(folder, "README.md" if is_markdown else f"index{extension}"))
    form = format_of(path)
    title = "\n".join([*form.blocks(["# Decisions"], Like(path, [])), ""])
    source = changes.edit(path) if fronts else changes.create(path, title.encode())
    index = parse_index(join(folder, "README.md"), _EMPTY_TABLE)
    rows = map(RowWriter(collection, index, index.listings[0]).new, records)
    table = form.blocks(["## Index", "", *_EMPTY_TABLE, *rows], Like(path, source.lines))
    source.insert_paragraph(source.last_filled(), table)


class _Refresh:
    def __init__(
        self, collection: Collection, index: Index, only: Container[str] | None, retitled: Container[str]
    ) -> None:
        self.retitled = retitled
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
                text = row_text(source.lines, row)  # A correction may have changed it already.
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
        for listing in reversed(self.index.listings):
            if listing.is_translated:
                self._write_table(source, listing)
        for line in sorted({*self.replaced, *self.added}, reverse=True):
            if line in self.added:
                source.insert(line, self.added[line])
            if line in self.replaced:
                source.replace(line, line, self.replaced[line])
        return gone

    def _write_table(self, source: Source, listing: Listing) -> None:
        """From the last row up, so that the others keep their places."""
        table = TableEditor(self.index.path, source, listing.block.line)
        for row in reversed(listing.rows):
            for text in reversed(self.added.pop(row.line, [])):
                table.insert(row.place, text)
            above = self.added.pop(-row.line, [])
            for text in reversed(above):
                table.insert(row.place - 1, text)
            replacement = self.replaced.pop(row.line, None)
            if replacement:
                table.write(row.place + len(above), replacement[0], row_text(source.lines, row))
            elif replacement is not None:
                table.remove(row.place + len(above))

    def _is_wanted(self, path: str) -> bool:
        return self.only is None or path in self.only

    def _update(self, listing: Listing, row: Row, record: Record, text: str) -> None:
        stale = set(stale_columns(self.collection, listing, row, record))
        if record.path in self.retitled and listing.is_translated:
            stale.add("title")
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
        """Where a row goes, in a listing that runs oldest first or newest first.

        Above the first row of a table that is not Markdown, it is that row's line, negated.
        """
        rows = self.writers[listing.block].rows
        if not rows:
            return listing.rows[-1].line if listing.rows else listing.block.line + 1
        descending = _order(rows[0][1]) > _order(rows[-1][1])
        before = [row.line for row, other in rows if (_order(other) > _order(record)) == descending]
        if listing.is_translated:
            return before[-1] if before else -rows[0][0].line
        line = before[-1] if before else rows[0][0].line - 1
        first = self.index.lines[rows[0][0].line - 1]
        deeper = first[: len(first) - len(first.lstrip())] + "  "
        while not listing.columns and "".join(self.index.lines[line : line + 1]).startswith(deeper):
            line += 1  # Past the lines that belong to the item above.
        return line


def _order(record: Record) -> tuple[int, str]:
    return record.number or 0, record.slug

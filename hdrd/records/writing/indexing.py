"""Bringing an index up to date, one row or cell at a time."""

import os
import re
from collections.abc import Container
from urllib.parse import unquote

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.discovery import join
from hdrd.records.index import Index, Listing, Row
from hdrd.records.markdown import cells, plain
from hdrd.records.model import Record
from hdrd.records.staleness import admits, is_dead_link, is_for_ended, stale_columns, unlisted
from hdrd.records.writing.changes import Changes
from hdrd.records.writing.wording import href, spell_status

_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.)*)\]\([^()]*\)")


def refresh_indexes(
    collection: Collection, changes: Changes, only: Container[str] | None = None
) -> list[str]:
    """Update the rows of the records in `only`, or all rows. Returns the rows whose files are gone."""
    return [row for index in collection.indexes for row in _Refresh(collection, index, only).apply(changes)]


def start_index(collection: Collection, changes: Changes, folder: str) -> None:
    path = join(folder, "README.md")
    exists = os.path.lexists(f"{collection.root}/{path}")
    source = changes.edit(path) if exists else changes.create(path, b"# Decisions\n")
    columns = ["id", "title", "status", "date"]
    rows = [
        _table_row([_cell(collection, column, record, folder) for column in columns])
        for record in collection.below(folder)
    ]
    table = ["## Index", "", "| ADR | Title | Status | Date |", "|---|---|---|---|", *rows]
    source.insert_paragraph(source.last_filled(), table)


class _Refresh:
    def __init__(self, collection: Collection, index: Index, only: Container[str] | None) -> None:
        self.collection = collection
        self.index = index
        self.only = only
        self.replaced: dict[int, list[str]] = {}
        self.added: dict[int, list[str]] = {}
        self.missing = [record for record in unlisted(collection, index) if self._is_wanted(record.path)]

    def apply(self, changes: Changes) -> list[str]:
        gone = []
        for listing in self.index.listings:
            for row in listing.rows:
                if row.path and self._is_wanted(row.path):
                    self._update(listing, row, self.collection.by_path[row.path])
                elif (
                    self.only is None
                    and is_dead_link(self.collection, self.index, row)
                    and not self._relink(listing, row)
                ):
                    self.replaced[row.line] = []
                    gone.append(self.index.lines[row.line - 1])
        for record in self.missing:
            self._add(record)
        source = changes.edit(self.index.path)
        for line in sorted({*self.replaced, *self.added}, reverse=True):
            if line in self.added:
                source.insert(line, self.added[line])
            if line in self.replaced:
                source.replace(line, line, self.replaced[line])
        return gone

    def _is_wanted(self, path: str) -> bool:
        return self.only is None or path in self.only

    def _update(self, listing: Listing, row: Row, record: Record, text: str = "") -> None:
        text = text or self.index.lines[row.line - 1]
        stale = set(stale_columns(self.collection.root, listing, row, record))
        if self.only is not None and record.superseded_by:
            stale.update(["superseded_by"] if record.is_live or "status" in stale else [])
            stale.update(["status"] if record.is_live else [])
        for column, cell in reversed(list(zip(listing.columns, cells(text), strict=False))):
            if column in stale:
                value = _cell(self.collection, column, record, self.index.folder, listing)
                if column == "title" and _LINK.search(cell.text):
                    value = f"[{value}]({href(record, self.index.folder)})"
                padded = f" {value} ".ljust(cell.end - cell.start if self._is_aligned(listing) else 0)
                text = text[: cell.start] + padded + text[cell.end :]
        elsewhere = [other for other in self.index.listings if admits(other, record)]
        if admits(listing, record) or (not elsewhere and "status" in listing.columns):
            self.replaced[row.line] = [text]
            return
        self.replaced[row.line] = []
        if not any(each.path == record.path for other in elsewhere for each in other.rows):
            self._add(record, text, listing.columns)

    def _relink(self, listing: Listing, row: Row) -> bool:
        """A renamed record keeps its row, and so the cells that were written by hand."""
        name = names.parse_name(names.slug_of(row.ref))
        for record in self.missing:
            if names.parse_name(record.slug).words == name.words or (
                name.digits and record.number == name.number
            ):
                self.missing.remove(record)
                text = self.index.lines[row.line - 1].replace(names.slug_of(row.ref), record.slug)
                text = _LINK.sub(
                    lambda link: (
                        f"[{link[1]}]({href(record, self.index.folder)})"
                        if record.slug in link[0]
                        else link[0]
                    ),
                    text,
                )
                self._update(listing, row, record, text)
                return True
        return False

    def _add(self, record: Record, moved: str = "", moved_columns: list[str] | None = None) -> None:
        def fitness(listing: Listing) -> tuple[bool, bool, int]:
            listed = [self.collection.by_path[row.path] for row in listing.rows if row.path]
            latest = max((each.number or 0 for each in listed), default=0)
            return is_for_ended(listing), any(each.folder == record.folder for each in listed), latest

        listing = max(
            (each for each in self.index.listings if admits(each, record)), key=fitness, default=None
        )
        if listing is None:
            return
        rows = [(row, self.collection.by_path[row.path]) for row in listing.rows if row.path]
        descending = len(rows) > 1 and _order(rows[0][1]) > _order(rows[-1][1])
        before = [row for row, other in rows if (_order(other) > _order(record)) == descending]
        after = before[-1].line if before else rows[0][0].line - 1 if rows else listing.block.end_line
        while (
            not listing.columns
            and self.index.lines[after : after + 1] > [" "]
            and self.index.lines[after][:2] == "  "
        ):
            after += 1  # Past the lines that belong to the item above.
        samples = sorted(rows, key=lambda pair: pair[1].title in self.index.lines[pair[0].line - 1])
        text = moved if listing.columns == moved_columns else self._new_row(listing, record, *samples[-1:])
        self.added.setdefault(after, []).append(text)

    def _new_row(self, listing: Listing, record: Record, sample: tuple[Row, Record] | None = None) -> str:
        """A row in the form of a neighbour's."""
        folder = self.index.folder
        if sample and not listing.columns:
            line = self.index.lines[sample[0].line - 1]
            link = _LINK.search(line)
            has_title = sample[1].title in line
            end = max(
                link.end() if link else len(line),
                line.find(sample[1].title) + len(sample[1].title) if has_title else 0,
            )
            item = _imitate(line[:end], *sample, record, folder)
            return item if has_title else f"{line[: line.index('[')]}[{record.title}]({href(record, folder)})"
        values = []
        for at, column in enumerate(listing.columns):
            like = sample[0].cells[at].text if sample and at < len(sample[0].cells) else ""
            value = _cell(self.collection, column, record, folder, listing)
            if sample and (
                column == "id"
                or (column == "title" and sample[1].title in like)
                or (column != "title" and sample[1].slug in like)
            ):
                value = _escape(_imitate(like, *sample, record, folder))
            elif column == "title" and (_LINK.search(like) or "id" not in listing.columns):
                value = f"[{value}]({href(record, folder)})"
            values.append(value)
        if sample and self._is_aligned(listing):
            widths = [cell.end - cell.start - 2 for cell in sample[0].cells]
            values = [
                value.ljust(width) for value, width in zip(values, widths + [0] * len(values), strict=False)
            ]
        return _table_row(values)

    def _is_aligned(self, listing: Listing) -> bool:
        return (
            len({len(line) for line in self.index.lines[listing.block.line - 1 : listing.block.line + 2]})
            == 1
        )


def _order(record: Record) -> tuple[int, str]:
    return record.number or 0, record.slug


def _imitate(text: str, row: Row, sample: Record, record: Record, folder: str) -> str:
    """`text`, which is about `sample`, reworded to be about `record`."""
    swaps = {sample.title: record.title, sample.slug: record.slug}
    if "/" in row.ref.removeprefix("./") or sample.folder != record.folder or unquote(row.ref) != row.ref:
        swaps[row.ref] = href(record, folder)
    swaps[str(sample.number)] = record.label if record.number is None else str(record.number)
    swaps[sample.label] = record.label
    pattern = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return re.sub(rf"(?<!\d)(?:{pattern})(?!\d)", lambda found: swaps[found[0]], text)


def _cell(
    collection: Collection, column: str, record: Record, folder: str, listing: Listing | None = None
) -> str:
    if column == "id":
        return f"[{record.label}]({href(record, folder)})"
    if column == "status":
        return _escape(_status(collection, record, listing))
    if column in ("supersedes", "superseded_by"):
        return ", ".join(_name(collection, link.path, link.ref) for link in getattr(record, column))
    if column == "guard_tests":
        return ", ".join(f"`{test.value}`" for test in record.guard_tests) or "none"
    field = record.field(column)
    return _escape(
        {"title": record.title, "date": record.date or ""}.get(column, field.value if field else "")
    )


def _status(collection: Collection, record: Record, listing: Listing | None) -> str:
    if record.status in (None, "other"):
        return plain(record.status_raw or "")
    shown = [
        cell.text
        for row in (listing.rows if listing else ())
        if listing and (cell := listing.cell(row, "status"))
    ]
    word = spell_status(record.status or "", shown or [record.status_raw or ""])
    links = [(link.clause, _name(collection, link.path, link.ref)) for link in record.superseded_by]
    if listing and "superseded_by" in listing.columns:
        return f"{word} in part" if links and record.is_live else word
    if record.is_live and links:
        parts = (f"{clause} superseded by {name}" for clause, name in links)
        return "; ".join([f"{word} in part", *parts])
    whole = [name for clause, name in links if not clause]
    return f"{word} by {', '.join(whole)}" if whole and record.status == "superseded" else word


def _name(collection: Collection, path: str, ref: str) -> str:
    return collection.by_path[path].label if path else ref


def _escape(text: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", " ".join(text.split()))


def _table_row(values: list[str]) -> str:
    return f"| {' | '.join(values)} |"

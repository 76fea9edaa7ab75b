"""Reading the index: the table or list, on a folder's front page, that names its records."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from hdrd.records import names
from hdrd.records.discovery import join
from hdrd.records.labels import fold
from hdrd.records.markdown import Block, Cell, Page, plain
from hdrd.records.reader import parse_page, view_of
from hdrd.records.source import Source

_COLUMNS = {
    "id": ("", "adr", "id", "no", "nr", "num", "number", "adr_id", "adr_no", "record", "file", "link"),
    "title": ("title", "decision", "name", "topic", "subject"),
    "guard_tests": ("guard_tests", "guard", "guards"),
}
_ITEM = re.compile(r"\s*(?:[-*+]|\d+\.) +[^\[\]]{0,20}\[")


class Row(Struct):
    line: int
    cells: list[Cell]
    """Empty for an item of a list."""
    ref: str
    """The record that it names, as written."""
    path: str = ""
    """That record's path, once a collection has resolved `ref`."""
    place: int = 0
    """Which row it is, from 1, of a table that is not Markdown. Such a row may take several lines."""
    end_line: int = 0
    """The line of such a row's last cell."""


class Listing(Struct):
    """One table or list."""

    block: Block
    columns: list[str]
    """`id`, `title`, or a field's name. Empty for a list."""
    rows: list[Row]
    heading: str

    @property
    def is_translated(self) -> bool:
        return bool(self.rows and self.rows[0].place)

    def cell(self, row: Row, column: str) -> Cell | None:
        return dict(zip(self.columns, row.cells, strict=False)).get(column)


class Index(Struct):
    path: str
    lines: list[str]
    listings: list[Listing]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


def front_pages(root: str, folder: str) -> Iterator[tuple[str, list[str]]]:
    """The path and lines of each page that may hold the index or describe the convention."""
    for path in pages(root, folder):
        if not names.is_template(names.slug_of(path)):
            try:
                yield path, Source.read(f"{root}/{path}").lines
            except OSError:
                continue


def pages(root: str, folder: str) -> list[str]:
    """The pages of a folder that are no records: front pages and templates."""
    try:
        listed = sorted(os.listdir(f"{root}/{folder}"))
    except OSError:
        return []
    return [join(folder, name) for name in listed if (stem := names.page_stem(name)) and names.is_page(stem)]


def parse_index(path: str, lines: list[str]) -> Index:
    page = parse_page(lines, path)
    targets: dict[int, str] = {}
    for link in (*page.links, *page.wikilinks):
        if names.is_serial(names.slug_of(link.value.rstrip("/"))) or link.value.endswith(names.EXTENSIONS):
            targets.setdefault(link.line, link.value)
    tables = [listing for table in page.tables if (listing := _table(page, table, page.rows(table), targets))]
    if tables:
        return Index(path, lines, tables)
    lists, tables = list(_lists(page, targets)), list(_translated_tables(page, path, lines, targets))
    # Beside a full toctree, a table of a few records is not the index.
    is_full = 2 * sum(len(each.rows) for each in tables) >= sum(len(each.rows) for each in lists)
    return Index(path, lines, tables if tables and is_full else lists)


def _translated_tables(page: Page, path: str, lines: list[str], targets: dict[int, str]) -> Iterator[Listing]:
    view = view_of(lines, path)
    for block, rows in view.tables:
        by_line = {row[0][0]: [cell for _, cell in row] for row in rows}
        is_regular = (
            block not in view.irregular and len(by_line) == len(rows) and rows[0][0][0] not in targets
        )
        if is_regular and (listing := _table(page, block, by_line, targets)) and listing.rows:
            places = {line: place for place, line in enumerate(by_line)}
            for row in listing.rows:
                row.place = places[row.line]
                row.end_line = rows[row.place][-1][0]
            yield listing


def _table(
    page: Page, table: Block, by_line: dict[int, list[Cell]], targets: dict[int, str]
) -> Listing | None:
    (_, header), *body = by_line.items()
    folded = [fold(plain(cell.text)) for cell in header]
    columns = [next((key for key, known in _COLUMNS.items() if name in known), name) for name in folded]
    if len({"id", "title", "status"}.intersection(columns)) < 2 and not any(
        line in targets for line, _ in body
    ):
        return None
    rows = []
    for line, row in body:
        naming = " ".join(
            cell.text for column, cell in zip(columns, row, strict=False) if column in ("id", "title")
        )
        naming = naming or (row[0].text if row else "")
        linked = line in targets and (
            targets[line] in naming or "]" in naming or row[-1].text.startswith("[")
        )
        first = plain(row[columns.index("id")].text) if "id" in columns[: len(row)] else ""
        if ref := targets[line] if linked else first if names.is_serial(first) else "":
            rows.append(Row(line, row, ref))
    return Listing(table, columns, rows, _heading_above(page, table.line))


def _lists(page: Page, targets: dict[int, str]) -> Iterator[Listing]:
    by_heading: dict[str, list[Row]] = {}
    for line, target in sorted(targets.items()):
        if _ITEM.match(page.lines[line - 1]) and "://" not in target:
            by_heading.setdefault(_heading_above(page, line), []).append(Row(line, [], target))
    for heading, rows in by_heading.items():
        yield Listing(Block(rows[0].line, rows[-1].line), [], rows, heading)


def _heading_above(page: Page, line: int) -> str:
    return next((heading.text for heading in reversed(page.headings) if heading.line < line), "")

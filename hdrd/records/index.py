"""Reading the index: the table or list, on a folder's front page, that names its records."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from hdrd.records import names
from hdrd.records.discovery import join
from hdrd.records.labels import fold
from hdrd.records.markdown import Block, Cell, Page, plain
from hdrd.records.reader import parse_page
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


class Listing(Struct):
    """One table or list."""

    block: Block
    columns: list[str]
    """`id`, `title`, or a field's name. Empty for a list."""
    rows: list[Row]
    heading: str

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
    tables = [listing for table in page.tables if (listing := _table(page, table, targets))]
    return Index(path, lines, tables or list(_lists(page, targets)))


def _table(page: Page, table: Block, targets: dict[int, str]) -> Listing | None:
    (_, header), *body = page.rows(table).items()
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

"""Editing a table that is not Markdown, in which a row may take several lines."""

import re

from hdrd.errors import HdrError
from hdrd.records.formats import format_of
from hdrd.records.formats.base import AS_IS, Like, Rows, index_at, width_of
from hdrd.records.markdown import Block, cells
from hdrd.records.reader import view_of
from hdrd.records.source import Source

_SEPARATOR = re.compile(r"\s*(?:\+[-=+]+|[-=]{2}[-= ]*|\|={3,}|//.*)?\s*")
_BARE_BAR = re.compile(r"\S{0,8}\|\s*")
"""In AsciiDoc, a cell's text may start on the line below its bar."""


class TableEditor:
    """Rows are given as Markdown, and count from the header, which is row 0."""

    def __init__(self, path: str, source: Source, line: int) -> None:
        """The table starts on `line`."""
        self._path, self._source, self._line = path, source, line
        self._format = format_of(path)
        self._like = Like(path, list(source.lines))

    def write(self, at: int, row: str, present: str = "") -> None:
        """The cells that read the same in `present` stay as they are written."""
        was = [cell.text for cell in cells(present)] if present else []
        for column, cell in reversed(list(enumerate(cells(row)))):
            if was[column : column + 1] != [cell.text]:
                self._set(at, column, cell.text)

    def insert(self, after: int, row: str) -> None:
        """The new row is laid out like the one next to it."""
        block, rows = self._read()
        lines, neighbour = self._source.lines, self._span(block, rows, max(after, 1))
        gap = self._gap(block, rows)
        copy = lines[neighbour.line - 1 : neighbour.end_line]
        if after:
            self._source.insert(neighbour.end_line, [*gap, *copy])
        else:
            self._source.insert(neighbour.line - 1, [*copy, *gap])
        self.write(after + 1, row)

    def remove(self, at: int) -> None:
        block, rows = self._read()
        first, last = self._span(block, rows, at)
        if at + 1 < len(rows):
            last = self._span(block, rows, at + 1).line - 1
        elif at > 1:
            first = self._span(block, rows, at - 1).end_line + 1
        elif self._is_drawn(block):
            last = max(last, block.end_line * self._source.lines[last].lstrip().startswith("+"))
        self._source.replace(
            first, last, [line for line in self._source.lines[first - 1 : last] if line.startswith("//")]
        )

    def _read(self) -> tuple[Block, Rows]:
        tables = view_of(self._source.lines, self._path).tables
        if table := next((table for table in tables if table[0].line == self._line), None):
            return table
        raise HdrError(
            f"{self._path}:{self._line}: hdr cannot edit this table, so nothing was changed.\n"
            "Mend it, or make it a list-table."
        )

    def _is_drawn(self, block: Block) -> bool:
        """Whether columns are told apart by where they stand, and not by a mark."""
        return self._source.lines[block.line - 1].lstrip().startswith(("+-", "=="))

    def _span(self, block: Block, rows: Rows, at: int) -> Block:
        """A row's lines, without the rule or the blank lines below it."""
        lines = self._source.lines

        def start(row: int) -> int:
            line = rows[row][0][0]
            return line - bool(_BARE_BAR.fullmatch(lines[line - 2]) and not rows[row][0][1].start)

        last = start(at + 1) - 1 if at + 1 < len(rows) else block.end_line
        while last > rows[at][-1][0] and _SEPARATOR.fullmatch(lines[last - 1]):
            last -= 1
        return Block(start(at), last)

    def _gap(self, block: Block, rows: Rows) -> list[str]:
        """What stands between two rows."""
        lines, last = self._source.lines, self._span(block, rows, len(rows) - 1)
        if lines[block.line - 1].lstrip().startswith("+-"):
            return [lines[block.end_line - 1]]
        between = lines[self._span(block, rows, len(rows) - 2).end_line : last.line - 1]
        if len(rows) > 2:
            return [line for line in between if not line.startswith("//")]
        # What sets the header off need not part the rows.
        return [""] * (last.end_line > last.line and between[-1:] == [""])

    def _set(self, at: int, column: int, markdown: str) -> None:
        block, rows = self._read()
        if column >= len(rows[at]):
            return
        is_spelled = markdown.startswith(AS_IS)
        text = markdown.removeprefix(AS_IS) if is_spelled else self._format.inline(markdown, self._like)
        line, cell = rows[at][column]
        end = self._span(block, rows, at).end_line
        if self._is_drawn(block):
            self._set_drawn(block, Block(line, end), column, text)
            return
        lines = self._source.lines
        own = lines[line - 1]
        old = own[cell.start : cell.end]
        lead = old[: len(old) - len(old.lstrip())] if old.strip() else " "
        text = f"{lead}{text} ".ljust(len(old) if old.endswith("  ") else 0)
        if column + 1 < len(rows[at]):
            end = max(line, rows[at][column + 1][0] - 1)
            end -= end > line and bool(_BARE_BAR.fullmatch(lines[end - 1]))
        written = (own[: cell.start] + text + own[cell.end :]).rstrip()
        self._source.replace(line, end, [written] * bool(written))

    def _set_drawn(self, block: Block, row: Block, column: int, text: str) -> None:
        """The column grows in every row if the text needs more room."""
        lines = self._source.lines
        border = lines[block.line - 1]
        spans = [each.span() for each in re.finditer("[-=]+", border)]
        start, end = spans[column]
        is_boxed = "+" in border
        text = f" {text} " if is_boxed else text or ".." * (not column)
        # A simple table's last column may run past its border.
        is_open = not is_boxed and column + 1 == len(spans)
        growth = 0 if is_open else max(width_of(text) - (end - start), 0)
        self._format.realign(self._source, block, 0, end, growth)
        for line in range(row.end_line, row.line - 1, -1):
            own = lines[line - 1] + " " * (end + growth)
            value = text if line == row.line else ""
            value += " " * (end + growth - start - width_of(value))
            rest = "" if is_open else own[index_at(own, end + growth) :]
            lines[line - 1] = (own[: index_at(own, start)] + value + rest).rstrip()
            if line > row.line and not lines[line - 1].strip("| "):
                self._source.replace(line, line, [])

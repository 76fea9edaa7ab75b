"""What a format provides. Lines count from 1."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hdrd.records.markdown import Block, Cell, Page
from hdrd.records.model import Mention
from hdrd.records.source import Source

AS_IS = "\0"
"""Opens a line that is in the target format already."""
FENCE = "````"
_TIGHT_SECTION = re.compile(r"#{2,3}(?:Status|Context|Decision|Consequences):?\s*")
_ITEM = re.compile(r"(\s*)([-*+]|\d+[.)]) +(.*)")
_INLINE = re.compile(
    r"(?P<ticks>`+)(?P<code>.+?)(?P=ticks)"
    r"|(?P<image>!?)\[(?P<text>(?:[^\[\]\\]|\\.)*)\]\(<?(?P<target>[^()\s>]+)[^()]*\)"
    r"|(?<![\w*])(?P<mark>\*\*|__|\*|_)(?P<stressed>[^\s*_](?:.{0,300}?[^\s])??)(?P=mark)(?![\w*])"
)

Rows = list[list[tuple[int, Cell]]]
"""A table's cells, each with its line. Their text is Markdown, and their columns are the file's."""


@dataclass
class View:
    """A file as Markdown, with as many lines as the file has."""

    lines: list[str]
    units: list[Block] = field(default_factory=list)
    """Lines that nothing may come between, such as a title and its underline."""
    tables: list[tuple[Block, Rows]] = field(default_factory=list)
    """The tables that are no Markdown tables in `lines`."""
    irregular: list[Block] = field(default_factory=list)
    """Those of `tables` whose cells are merged or conditional, so that rows cannot be told for sure."""
    settings: list[int] = field(default_factory=list)
    """Lines that only steer how the page is shown."""
    anchors: list[Mention] = field(default_factory=list)
    """The names that other pages can link to."""
    problems: list[Mention] = field(default_factory=list)

    def unit(self, line: int) -> Block:
        return next((unit for unit in self.units if unit.line <= line <= unit.end_line), Block(line, line))


class Like(NamedTuple):
    """The file that is written, and the lines of one whose habits it follows."""

    path: str
    lines: list[str]


class Format:
    """Markdown, which needs no translation."""

    labelled_link = re.compile(r"\[(?P<text>(?:[^\[\]\\]|\\.)*)\](?=\((?P<target>[^()]*)\))")

    def view(self, lines: list[str], path: str) -> View:
        """A heading is read as it was meant if its space is missing or is a no-break space."""
        marked = [at for at, line in enumerate(lines) if line.startswith("#")]
        is_tight = any(_TIGHT_SECTION.fullmatch(lines[at]) for at in marked)
        shown = list(lines)
        for at in marked:
            shown[at] = re.sub("^(#+)\u00a0", r"\1 ", lines[at])
            shown[at] = re.sub(r"^(#+)(?=[A-Z\d])", r"\1 ", shown[at]) if is_tight else shown[at]
        return View(shown)

    def is_used_in(self, text: str) -> bool:
        """Whether a body that comes without a file name is in this format."""
        return False

    def is_data(self, line: str) -> bool:
        """Whether the line sets a value for templates and scripts, and is not shown itself."""
        return False

    def inline(self, markdown: str, like: Like) -> str:
        return markdown

    def blocks(self, markdown: list[str], like: Like) -> list[str]:
        return markdown

    def realign(self, source: Source, unit: Block, line: int, column: int, growth: int) -> None:
        """Mend a unit after the text that ended at `column` of `line` grew by `growth` characters.

        With `line` 0, every line makes that much room there.
        """


class Translated(Format):
    """Takes Markdown apart. A subclass spells each part."""

    def code_span(self, text: str) -> str:
        raise NotImplementedError

    def link(self, text: str, target: str, like: Like) -> str:
        raise NotImplementedError

    def stress(self, text: str, *, is_strong: bool) -> str:
        raise NotImplementedError

    def heading(self, level: int, text: str, like: Like) -> list[str]:
        raise NotImplementedError

    def code(self, language: str, lines: list[str]) -> list[str]:
        raise NotImplementedError

    def comment(self, lines: list[str]) -> list[str]:
        raise NotImplementedError

    def note(self, lines: list[str]) -> list[str]:
        raise NotImplementedError

    def image(self, text: str, target: str) -> list[str]:
        raise NotImplementedError

    def table(self, rows: list[list[str]]) -> list[str]:
        raise NotImplementedError

    def items(self, items: list[tuple[list[str], list[str]]]) -> list[str]:
        """Each item comes as the markers that lead to it, outermost first, and its lines."""
        raise NotImplementedError

    def inline(self, markdown: str, like: Like) -> str:
        def spelled(found: re.Match[str]) -> str:
            if found["code"]:
                return self.code_span(found["code"].strip())
            if found["target"]:
                return self.link(re.sub(r"\\(?=\W)|`", "", found["text"]), found["target"], like)
            return self.stress(self.inline(found["stressed"], like), is_strong=len(found["mark"]) == 2)

        return _INLINE.sub(spelled, markdown)

    def blocks(self, markdown: list[str], like: Like) -> list[str]:
        written: list[str] = []
        for block, stands_apart in self._blocks(markdown, like):
            if stands_apart:
                written += [""] * bool(written and written[-1]) + block + [""]
            elif block != [""] or (written and written[-1]):
                written += block
        return written[: -1 if written and not written[-1] else None]

    def _blocks(self, lines: list[str], like: Like) -> Iterator[tuple[list[str], bool]]:
        page = Page(lines)
        headings = {heading.line: heading for heading in page.headings}
        fences, tables = dict(page.fences), dict(page.tables)

        def run(first: int, goes_on: Callable[[int], object]) -> int:
            return next((at for at in range(first, len(lines)) if not goes_on(at)), len(lines))

        def is_listed(at: int) -> bool:
            return bool(lines[at].strip()) and not any(at + 1 in each for each in (headings, fences, tables))

        line = 1
        while line <= len(lines):
            text, last = lines[line - 1], line
            if text.startswith(AS_IS) or not text.strip():
                yield [text.removeprefix(AS_IS).rstrip()], False
            elif heading := headings.get(line):
                last = heading.end_line
                yield self.heading(heading.level, self.inline(heading.text, like), like), True
            elif line in fences:
                last, indent = fences[line], len(text) - len(text.lstrip())
                is_closed = last > line and lines[last - 1].strip().startswith(("```", "~~~"))
                code = [each.removeprefix(" " * indent) for each in lines[line : last - is_closed]]
                yield self.code("".join(text.strip("`~ \t").split()[:1]), code), True
            elif line in tables:
                last = tables[line]
                rows = page.rows(Block(line, last)).values()
                yield self.table([[self.inline(cell.text, like) for cell in row] for row in rows]), True
            elif text.startswith("<!--"):
                last = run(line, lambda at: "-->" not in lines[at - 1])
                said, _, rest = "\n".join(lines[line - 1 : last]).removeprefix("<!--").partition("-->")
                yield self.comment(said.strip().split("\n")), True
                yield [self.inline(rest.strip(), like)], False
            elif line in page.verbatim:
                last = run(line, lambda at: at + 1 in page.verbatim and at + 1 not in fences)
                yield self.code("", [each.expandtabs(4)[4:] for each in lines[line - 1 : last]]), True
            elif text.startswith(">"):
                last = run(line, lambda at: lines[at].startswith(">"))
                quoted = [self.inline(each.lstrip("> "), like) for each in lines[line - 1 : last]]
                yield self.note(quoted), True
            elif _ITEM.match(text):
                last = run(line, is_listed)
                yield self.items(self._items(lines[line - 1 : last], like)), True
            elif (found := _INLINE.fullmatch(text.strip())) and found["image"]:
                yield self.image(found["text"], found["target"]), True
            elif re.fullmatch(r"[-*_ ]{3,}", text):
                yield [""], False
            else:
                yield [self.inline(text.strip(), like)], False
            line = last + 1

    def _items(self, lines: list[str], like: Like) -> list[tuple[list[str], list[str]]]:
        items: list[tuple[list[str], list[str]]] = []
        enclosing: list[tuple[int, str]] = []
        for text in lines:
            if item := _ITEM.match(text):
                enclosing = [*(each for each in enclosing if each[0] < len(item[1])), (len(item[1]), item[2])]
                items.append(([marker for _, marker in enclosing], []))
            items[-1][1].append(self.inline(item[3] if item else text.strip(), like))
        return items


def label_link(text: str, label: str) -> str:
    """A link to an anchor, which only the site's generator can follow for sure."""
    return f"[{text or label}](ref://{'-'.join(label.split())})"


def as_comment(text: str) -> str:
    return f"<!-- {text.strip().replace('-->', '')} -->" if text.strip() else ""


def cell_at(lines: list[str], line: int, start: int, end: int) -> tuple[int, Cell]:
    return line, Cell(lines[line - 1][start:end].strip(), start, end)


def width_of(text: str) -> int:
    """In a drawn table, `日` and `✅` take two columns, and a combining accent takes none."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(bool(unicodedata.combining(each)) for each in text)


def index_at(text: str, column: int) -> int:
    """Where in `text` a column of a drawn table starts."""
    if text.isascii():
        return column
    widths = itertools.accumulate(map(width_of, text))
    return next((at for at, width in enumerate(widths) if width > column), len(text))


def show_table(view: View, block: Block, rows: Rows, inline: Callable[[str], str]) -> None:
    rows = [[(line, cell._replace(text=inline(cell.text))) for line, cell in row] for row in rows if row]
    view.lines[block.line - 1 : block.end_line] = [""] * (block.end_line - block.line + 1)
    for row in rows:
        view.lines[row[0][0] - 1] = f"| {' | '.join(cell.text for _, cell in row)} |"
    view.units.append(block)
    if rows:
        view.tables.append((block, rows))

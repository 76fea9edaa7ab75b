"""The structure of a Markdown page, by line, from a CommonMark parser."""

import bisect
import itertools
import re
from typing import Any, NamedTuple

import pyromark
from msgspec.structs import replace

from hdrd.records.model import Mention

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_WIKILINKS
_PIPE = re.compile(r"\\.|\[\[[^\[\]]*\]\]|(\|)")


class Heading(NamedTuple):
    level: int
    text: str
    line: int
    end_line: int


class Block(NamedTuple):
    line: int
    end_line: int


class Cell(NamedTuple):
    text: str
    start: int
    end: int
    """`start` and `end` span everything between the two bars."""


class Page:
    def __init__(self, lines: list[str], skip: int = 0) -> None:
        """Parse `lines`, the first `skip` of which are front matter."""
        self.lines = lines
        self.skip = skip
        self.headings: list[Heading] = []
        self.fences: list[Block] = []
        self.tables: list[Block] = []
        self.links: list[Mention] = []
        self.wikilinks: list[Mention] = []
        self.code_spans: list[Mention] = []
        self.openers: set[int] = set()
        """The lines on which a paragraph or a list item starts."""
        self.verbatim: set[int] = set()
        """The lines of code blocks and comments."""
        sizes = (len(line.encode()) + 1 for line in lines[skip:])
        self._offsets = list(itertools.accumulate(sizes))
        events: Any = pyromark.events_with_range("\n".join(lines[skip:]), options=_OPTIONS)
        in_link = False
        for event, span in events:
            if type(event) is not dict:
                continue
            if in_link and (text := event.get("Text") or event.get("Code")):
                self.links[-1] = replace(self.links[-1], label=self.links[-1].label + text)
            in_link = in_link and event.get("End") != "Link"
            if code := event.get("Code"):
                self.code_spans.append(Mention(code, self._line_at(span["start"])))
            elif tag := event.get("Start"):
                kind, detail = next(iter(tag.items())) if type(tag) is dict else (tag, None)
                known = len(self.links)
                self._add(kind, detail, self._line_at(span["start"]), self._line_at(span["end"] - 1))
                in_link = in_link or (kind == "Link" and len(self.links) > known)

    def _line_at(self, offset: int) -> int:
        return self.skip + bisect.bisect_right(self._offsets, offset) + 1

    def _add(self, kind: str, detail: Any, line: int, end_line: int) -> None:
        first = self.lines[line - 1].lstrip()
        if kind in ("Paragraph", "Item"):
            self.openers.add(line)
        elif kind == "Heading" and not first.startswith((">", "- ", "* ")):
            self._add_heading(int(detail["level"][1]), line, end_line)
        elif kind == "Table":
            self.tables.append(Block(line, end_line))
        elif kind in ("Link", "Image") and detail["link_type"] not in ("Email", "Autolink"):
            is_wiki = isinstance(detail["link_type"], dict)
            (self.wikilinks if is_wiki else self.links).append(Mention(detail["dest_url"], line))
        elif kind == "CodeBlock" or (kind == "HtmlBlock" and first.startswith("<!--")):
            self.verbatim.update(range(line, end_line + 1))
            if first.startswith(("```", "~~~")):
                self.fences.append(Block(line, end_line))

    def _add_heading(self, level: int, line: int, end_line: int) -> None:
        text = " ".join(part.strip() for part in self.lines[line - 1 : max(line, end_line - 1)])
        if (
            end_line > line
            and level == 2
            and re.match(r"[*_]*[\w ]{1,20}[*_]*:[*_]* \S", text)
            and self.headings
        ):
            self.openers.add(line)  # Fields with a rule right below them were not meant as a heading.
            return
        text = re.sub(r"<!--.*?-->|^#+|\s#+$|\{#[\w-]+\}$", "", text[:1000]).strip()
        self.headings.append(Heading(level, text, line, end_line))

    def prose(self, first: int = 1, last: int | None = None) -> list[tuple[int, str]]:
        """The numbered lines outside front matter, code blocks and comments."""
        first = max(first, self.skip + 1)
        numbered = enumerate(self.lines[first - 1 : last], first)
        return [(number, text) for number, text in numbered if number not in self.verbatim]

    def rows(self, table: Block) -> dict[int, list[Cell]]:
        """The cells by line, starting with the header."""
        numbers = (table.line, *range(table.line + 2, table.end_line + 1))
        return {number: cells(self.lines[number - 1]) for number in numbers}


def cells(row: str) -> list[Cell]:
    bars = [-1, *(found.start() for found in _PIPE.finditer(row) if found[1]), len(row)]
    found = [Cell(row[left + 1 : right].strip(), left + 1, right) for left, right in itertools.pairwise(bars)]
    return found[not found[0].text : len(found) - (not found[-1].text)]


def plain(text: str) -> str:
    """A short piece of Markdown without link targets, emphasis and comments."""
    text = re.sub(r"<!--.*?-->", "", text[:2000])
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
    return " ".join(re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)|\\(?=\W)", "", text).split())

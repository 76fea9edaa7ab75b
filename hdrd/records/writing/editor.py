"""Editing one record in place, in the form that its fields already have."""

import json
import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.formats.base import Like, View
from hdrd.records.front_matter import front_matter_span, scalars, yaml_entry, yaml_text
from hdrd.records.markdown import cells
from hdrd.records.model import Field, Record, Style
from hdrd.records.names import spelled
from hdrd.records.reader import date_field, parse_page, parse_record, view_of
from hdrd.records.source import Source

NUMBER_FIELDS = (
    "number",
    "id",
    "adr",
    "adr_id",
    "adr_number",
    "nav_order",
    "sidebar_position",
    "sidebar_order",
    "weight",
)


class Editor:
    """Takes Markdown, and writes it in the record's format."""

    def __init__(self, path: str, source: Source) -> None:
        self.path = path
        self.source = source
        self.format = format_of(path)
        self.like = Like(path, list(source.lines))

    @property
    def record(self) -> Record:
        """The record as it reads now."""
        return parse_record(self.path, self.source.lines)

    def set(self, name: str, value: Any, label: str = "") -> None:
        """Change a field wherever the record gives it, or add it."""
        present = [field for field in self.record.fields if field.name == name]
        for field in reversed(present):
            self.replace(field, value)
        if not present:
            self.add(name, value, label)

    def replace(self, field: Field, value: Any) -> None:
        lines, field = self.source.lines, self._located(field)
        unit = self._view.unit(field.line)
        before, after = lines[field.line - 1][: field.column], lines[field.end_line - 1][field.end_column :]
        old = lines[field.line - 1][field.column : field.end_column]
        text = self._spell(field.style, value)
        if field.style is Style.TABLE:
            is_tight = self.format is not MARKDOWN and not old.startswith(" ")
            text = f"{' ' * (not is_tight)}{text} ".ljust(len(old) if old.endswith("  ") or not text else 0)
            text = text if after else text.rstrip() if self.format is not MARKDOWN else text
        elif field.style is Style.FRONT_MATTER and text == value and old[:1] in ("'", '"'):
            text = f"{old[0]}{text}{old[0]}"
        elif field.style is Style.PLAIN:
            text = f"{field.label.capitalize()}: {text}"
        if before.endswith((":", ":**", ":*")) and text:
            before += " "
        if field.style is Style.FENCED and not old and (status := self.record.field("status")):
            before = before.ljust(status.column)
        if not old and after.startswith("#"):
            after = f" {after}"
        line = f"{before}{text}{after}"
        is_bare = not text or field.style is Style.FRONT_MATTER  # In Markdown, closing spaces break the line.
        self.source.replace(field.line, field.end_line, [line.rstrip() if is_bare else line])
        if field.style is Style.TABLE:
            self.format.realign(self.source, unit, field.line, field.end_column, len(text) - len(old))

    def add(self, name: str, value: Any, label: str = "") -> None:
        """Add a field after the others, in the form of the status or the date."""
        record = self.record
        like = record.field("status") or date_field(record)
        words = label or name.replace("_", " ").capitalize()
        if record.style is Style.FRONT_MATTER and (span := front_matter_span(self.source.lines)):
            name = label or name
            entry = (
                [f"{name} = {self._spell(record.style, value)}"] if self._is_toml else yaml_entry(name, value)
            )
            self.source.insert(span[1] - 1, entry)
        elif like is None or not self._can_follow(like):
            dated = date_field(record)
            is_paragraph = dated and dated.style is Style.LINES
            after = self._end_of_group(record, dated, gap=1) if dated and is_paragraph else self._top()
            text = f"{words}: {self._spell(Style.LINES, value)}"
            self.source.insert_paragraph(self._view.unit(after).end_line, [text])
        else:
            self._add_like(record, like, name, words, self._spell(like.style, value))

    def _can_follow(self, like: Field) -> bool:
        """Whether another field can be made by changing the label on this one's line."""
        line = self.source.lines[like.line - 1]
        if like.style in (Style.SECTION, Style.PLAIN) or not like.label:
            return False
        if like.style in (Style.LIST, Style.LINES):
            return like.label in line and bool(re.search("[:：]", line))
        return self.format is MARKDOWN

    def _is_packed(self, field: Field) -> bool:
        """Whether the field shares its paragraph with another."""
        lines = {other.line for other in self.record.fields}
        return field.line - 1 in lines or field.end_line + 1 in lines

    def is_data(self, field: Field) -> bool:
        """Whether programs read the field, so that it takes a bare word and no link."""
        return field.style is Style.FRONT_MATTER or self.format.is_data(self.source.lines[field.line - 1])

    def _add_like(self, record: Record, like: Field, name: str, words: str, text: str) -> None:
        line = self.source.lines[like.line - 1]
        label = words.lower() if like.label.islower() else words
        end = self._end_of_group(record, like, gap=like.style is Style.LINES and not self._is_packed(like))
        if self.format is not MARKDOWN:
            label = label.replace(" ", "-") if line.startswith(":") else label
            like = replace(like, column=_value_start(line, like), end_column=len(line))
        if like.style is Style.FENCED:
            self.source.insert(end, [f"{name}: ".ljust(like.column) + text])
        elif sum(field.line == like.line for field in record.fields) > 1:
            self.source.insert_paragraph(end, [f"{words}: {text}"])
        elif like.style is Style.TABLE:
            row = cells(line)
            opening = line[: like.column].replace(like.label, label.ljust(len(like.label)), 1)
            closing = "|" * (len(row) - 2) + line[row[-1].end :]
            self.source.insert(end, [f"{opening} {text} {closing}"])
        else:
            opening = line[: like.column].replace(like.label, label, 1).rstrip()
            opening += "**" * (opening.count("**") % 2)
            line_break = line[like.end_column :] if like.style is Style.LINES else ""
            self._add_line(end, f"{opening} {text}", line_break)

    def set_title(self, title: str, old: str | None = None) -> None:
        record = self.record
        old = old or record.title
        self._edit_heading(record.title_line, lambda text: _retitled(text, old, title))
        if field := record.field("title"):
            self.replace(field, _retitled(field.value, old, title))

    def set_number(self, old: int, new: int, title: str) -> None:
        """Change the number in the heading and in the fields that repeat it, but not within `title`."""
        record = self.record

        def changed(text: str) -> str:
            return re.sub(rf"(?<!\d)0*{old}(?!\d)", lambda found: spelled(new, found[0]), text, count=1)

        def in_prefix(text: str) -> str:
            prefix, found, rest = text.rpartition(title)
            return changed(prefix) + found + rest

        self._edit_heading(record.title_line, in_prefix)
        for field in reversed(record.fields):
            edit = in_prefix if field.name == "title" else changed if field.name in NUMBER_FIELDS else str
            if edit(field.value) != field.value:
                self.replace(field, edit(field.value))

    def renumber_anchors(self, old: int, new: int) -> None:
        """Change the number in an anchor such as `adr-7` above the title."""
        lines, title_line = self.source.lines, self.record.title_line
        for anchor in self._view.anchors:
            found = re.fullmatch(rf"(\D*)(0*{old})", anchor.value)
            if found and anchor.line < title_line:
                lines[anchor.line - 1] = lines[anchor.line - 1].replace(
                    found[0], found[1] + spelled(new, found[2])
                )

    def add_notice(self, text: str) -> None:
        """Put one quoted line at the top, right below the title."""
        self.insert(self._top(), [f"> {text}"])

    def append(self, lines: list[str]) -> None:
        self.insert(self.source.last_filled(), lines)

    def insert(self, after: int, lines: list[str]) -> None:
        self.source.insert_paragraph(self._view.unit(after).end_line, self.format.blocks(lines, self.like))

    def filled_above(self, line: int) -> int:
        """The last line with text above the heading on `line` and its anchor."""
        view = self._view
        above = self.source.last_filled(view.unit(line).line - 1)
        is_anchor = any(anchor.line == above for anchor in view.anchors)
        return self.source.last_filled(above - 1) if is_anchor else above

    @property
    def _view(self) -> View:
        return view_of(self.source.lines, self.path)

    def _edit_heading(self, line: int, edit: Callable[[str], str]) -> None:
        if not line:
            return
        view, own = self._view, self.source.lines[line - 1]
        shown = view.lines[line - 1].lstrip("# ")
        if edit(shown) != shown:
            marks = own[: len(own) - len(own.lstrip("#= "))]
            self.source.lines[line - 1] = marks + self.format.inline(edit(shown), self.like)
            self.format.realign(self.source, view.unit(line), line, 0, 0)

    def _located(self, field: Field) -> Field:
        """The field with the columns that it has in the file, and not in the file's Markdown view."""
        if self.format is MARKDOWN or field.style in (Style.TABLE, Style.FRONT_MATTER):
            return field
        shown, lines = self._view.lines, self.source.lines
        if field.end_line > field.line and not shown[field.line - 1][field.column :].strip():
            field = replace(field, line=field.line + 1, label="", column=0)
        first, last = lines[field.line - 1], lines[field.end_line - 1].rstrip()
        value = shown[field.line - 1][field.column : field.end_column]
        if field.line == field.end_line and value.strip() and (at := first.rfind(value.strip())) >= 0:
            return replace(field, column=at, end_column=at + len(value.strip()))
        column = _value_start(first, field)
        others = [
            each for each in self.record.fields if each.line == field.end_line and each.column > field.column
        ]
        following = others and re.compile(rf"[\s|·•*_]*{re.escape(others[0].label)}").search(last, column)
        end = following.start() if following else len(last.removesuffix(" +"))
        return replace(field, column=column, end_column=max(end, column * (field.line == field.end_line)))

    @property
    def _is_toml(self) -> bool:
        return self.source.lines[0].strip() == "+++"

    def _spell(self, style: Style, value: Any) -> str:
        if style is Style.FRONT_MATTER:
            return json.dumps(value, ensure_ascii=False) if self._is_toml else yaml_text(value)
        text = " ".join(", ".join(scalars(value)).split())
        text = text if style is Style.FENCED else self.format.inline(text, self.like)
        return re.sub(r"(?<!\\)\|", r"\\|", text) if style is Style.TABLE else text

    def _top(self) -> int:
        page, title_line = parse_page(self.source.lines, self.path), self.record.title_line
        end = next((heading.end_line for heading in page.headings if heading.line == title_line), page.skip)
        return self._view.unit(end).end_line

    def _end_of_group(self, record: Record, first: Field, gap: int = 0) -> int:
        """The last line of the fields that follow `first` with at most `gap` lines between them."""
        gap += first.style is Style.TABLE  # The line under a table's header.
        end = first.end_line
        for field in record.fields:
            if field.style is first.style and end < field.line <= end + gap + 1:
                end = field.end_line
        is_header = first.style is Style.TABLE and "--" in "".join(self.source.lines[end : end + 1])
        return end + is_header

    def _add_line(self, after: int, line: str, line_break: str) -> None:
        """Lines that end in a hard break keep it; without one, a field is a paragraph of its own."""
        is_item = line.lstrip().startswith(("- ", "* ", "+ ", ":"))
        is_packed = (
            after > 1 and self.source.lines[after - 2].strip() and self.source.lines[after - 2][0] != "#"
        )
        if is_item or is_packed:
            self.source.insert(after, [line + (line_break if not line_break.strip() else "")])
        else:
            self.source.insert_paragraph(after, [line])


def _value_start(line: str, field: Field) -> int:
    """The column after the field's label, or else after the indent and bullet."""
    label = re.escape(field.label).replace(r"\-", "[-_]")
    found = re.search(rf"{label}[*_]*(?:\s?:+[*_]*|(?=\s))\s*", line) if label else None
    return found.end() if found else len(line) - len(re.sub(r"^\s*(?:[-*+] )?", "", line))


def _retitled(text: str, old: str, new: str) -> str:
    """`text` with its number or prefix kept."""
    before, found, after = text.rpartition(old)
    return f"{before}{new}{after}" if found else new

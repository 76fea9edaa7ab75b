"""Editing one record in place, in the form that its fields already have."""

import json
import re
from typing import Any

from hdrd.records.front_matter import front_matter_span, scalars, yaml_entry, yaml_text
from hdrd.records.markdown import cells
from hdrd.records.model import Field, Record, Style
from hdrd.records.names import spelled
from hdrd.records.reader import date_field, parse_page, parse_record
from hdrd.records.source import Source

NUMBER_FIELDS = ("number", "id", "adr", "adr_id", "adr_number", "nav_order", "sidebar_position", "weight")


class Editor:
    def __init__(self, path: str, source: Source) -> None:
        self.path = path
        self.source = source

    @property
    def record(self) -> Record:
        """The record as it reads now."""
        return parse_record(self.path, self.source.lines)

    def set(self, name: str, value: Any) -> None:
        """Change a field wherever the record gives it, or add it."""
        present = [field for field in self.record.fields if field.name == name]
        for field in reversed(present):
            self.replace(field, value)
        if not present:
            self.add(name, value)

    def replace(self, field: Field, value: Any) -> None:
        lines = self.source.lines
        before, after = lines[field.line - 1][: field.column], lines[field.end_line - 1][field.end_column :]
        old = lines[field.line - 1][field.column : field.end_column]
        text = self._spell(field.style, value)
        if field.style is Style.TABLE:
            text = f" {text} ".ljust(len(old) if old.endswith("  ") else 0)
        elif field.style is Style.FRONT_MATTER and text == value and old[:1] in ("'", '"'):
            text = f"{old[0]}{text}{old[0]}"
        elif field.style is Style.PLAIN:
            text = f"{field.label.capitalize()}: {text}"
        if before.endswith((":", ":**")) and text:
            before += " "
        if field.style is Style.FENCED and not old and (status := self.record.field("status")):
            before = before.ljust(status.column)
        if not old and after.startswith("#"):
            after = f" {after}"
        line = f"{before}{text}{after}"
        is_bare = not text or field.style is Style.FRONT_MATTER  # In Markdown, closing spaces break the line.
        self.source.replace(field.line, field.end_line, [line.rstrip() if is_bare else line])

    def add(self, name: str, value: Any) -> None:
        """Add a field after the others, in the form of the status or the date."""
        record = self.record
        like = record.field("status") or date_field(record)
        words = name.replace("_", " ").capitalize()
        if record.style is Style.FRONT_MATTER and (span := front_matter_span(self.source.lines)):
            entry = (
                [f"{name} = {self._spell(record.style, value)}"] if self._is_toml else yaml_entry(name, value)
            )
            self.source.insert(span[1] - 1, entry)
        elif like is None or like.style in (Style.SECTION, Style.PLAIN):
            dated = date_field(record)
            is_paragraph = dated and dated.style is Style.LINES
            after = self._end_of_group(record, dated, gap=1) if dated and is_paragraph else self._top()
            self.source.insert_paragraph(after, [f"{words}: {self._spell(Style.LINES, value)}"])
        else:
            self._add_like(record, like, name, words, self._spell(like.style, value))

    def _add_like(self, record: Record, like: Field, name: str, words: str, text: str) -> None:
        line = self.source.lines[like.line - 1]
        label = words.lower() if like.label.islower() else words
        end = self._end_of_group(record, like)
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
        if record.title_line:
            line = self.source.lines[record.title_line - 1]
            marks = line[: len(line) - len(line.lstrip("# "))]
            self.source.lines[record.title_line - 1] = marks + _retitled(line[len(marks) :], old, title)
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

        if record.title_line:
            self.source.lines[record.title_line - 1] = in_prefix(self.source.lines[record.title_line - 1])
        for field in reversed(record.fields):
            edit = in_prefix if field.name == "title" else changed if field.name in NUMBER_FIELDS else str
            if edit(field.value) != field.value:
                self.replace(field, edit(field.value))

    def add_notice(self, text: str) -> None:
        """Put one quoted line at the top, right below the title."""
        self.source.insert_paragraph(self._top(), [f"> {text}"])

    def append(self, lines: list[str]) -> None:
        self.source.insert_paragraph(self.source.last_filled(), lines)

    @property
    def _is_toml(self) -> bool:
        return self.source.lines[0].strip() == "+++"

    def _spell(self, style: Style, value: Any) -> str:
        if style is Style.FRONT_MATTER:
            return json.dumps(value, ensure_ascii=False) if self._is_toml else yaml_text(value)
        text = " ".join(", ".join(scalars(value)).split())
        return re.sub(r"(?<!\\)\|", r"\\|", text) if style is Style.TABLE else text

    def _top(self) -> int:
        page, title_line = parse_page(self.source.lines), self.record.title_line
        return next((heading.end_line for heading in page.headings if heading.line == title_line), page.skip)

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
        is_item = line.lstrip().startswith(("- ", "* ", "+ "))
        is_packed = (
            after > 1 and self.source.lines[after - 2].strip() and self.source.lines[after - 2][0] != "#"
        )
        if is_item or is_packed:
            self.source.insert(after, [line + (line_break if not line_break.strip() else "")])
        else:
            self.source.insert_paragraph(after, [line])


def _retitled(text: str, old: str, new: str) -> str:
    """`text` with its number or prefix kept."""
    before, found, after = text.rpartition(old)
    return f"{before}{new}{after}" if found else new

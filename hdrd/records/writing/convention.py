"""The name and the head of a new record, modelled on a neighbour."""

import enum
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from hdrd.errors import HdrError
from hdrd.records import names
from hdrd.records.discovery import join
from hdrd.records.fields import DATE_FIELDS
from hdrd.records.formats import format_of
from hdrd.records.formats.base import Format, Like
from hdrd.records.front_matter import front_matter_span
from hdrd.records.labels import CORE_SECTIONS
from hdrd.records.model import Field, Record, Style
from hdrd.records.reader import date_field, parse_page, parse_record, view_of
from hdrd.records.source import Source
from hdrd.records.writing.editor import NUMBER_FIELDS

_RECENT = 9
_MAX_NAME_BYTES = 100
_FOR_A_SITE = {"parent", "grand_parent", "layout", "type", "kind", "template", "category"}
_ONE_RECORDS_OWN = {
    *DATE_FIELDS,
    *(
        "supersedes",
        "superseded_by",
        "invalidated_at",
        "invalid_since",
        "depth",
        "enforced_by",
        "guard_tests",
    ),
    *("affected_paths", "promoted_from", "vault_supersedes", "vault_superseded_by"),
}


class Preset(enum.StrEnum):
    LIST = "list"
    MADR = "madr"
    DATED = "dated"
    FENCED = "fenced"
    TABLE = "table"
    NYGARD = "nygard"


_OTHER_NAMES = {"bold-list": Preset.LIST, "front-matter": Preset.MADR, "adr-tools": Preset.NYGARD}
_EXAMPLES = {
    Preset.LIST: "# ADR-0001: Topic\n\n- **Status:** Accepted\n- **Date:** 2000-01-01\n",
    Preset.MADR: "---\nstatus: accepted\ndate: 2000-01-01\n---\n\n# Topic\n",
    Preset.DATED: "---\ntitle: Topic\nstatus: accepted\ndate: 2000-01-01\n---\n\n# Topic\n",
    Preset.FENCED: "# 0001 — Topic\n\n```\nnumber:   0001\nstatus:   accepted\ndate:     2000-01-01\n"
    "issues:\ncode:\n```\n",
    Preset.TABLE: "# ADR-0001: Topic\n\n| Field | Value |\n|---|---|\n"
    "| Status | Accepted |\n| Date | 2000-01-01 |\n",
    Preset.NYGARD: "# 1. Topic\n\nDate: 2000-01-01\n\n## Status\n\nAccepted\n",
}


class Model(NamedTuple):
    """The record that a new one takes after."""

    record: Record
    source: Source
    peers: list[Record]
    """The recent records in the same style."""

    @property
    def is_numbered(self) -> bool:
        return self.record.number is not None

    def path(self, folder: str, title: str, number: int | None, date: str) -> str:
        name = names.parse_name(self.record.slug)
        underscored = "_" in name.words and "-" not in name.words
        words = _slug_words(title).replace("-", "_" if underscored else "-")
        slug = words
        if name.date:
            slug = (
                f"{name.prefix}{date.replace('-', name.date[4].strip('0123456789'))}{name.separator}{words}"
            )
        elif name.digits and number is not None:
            width = min(len(names.parse_name(peer.slug).digits or name.digits) for peer in self.peers)
            slug = f"{name.prefix}{number:0{width}}{name.separator}{words if name.words else ''}"
        elif names.is_page(slug) or names.is_serial(slug):
            slug = f"on-{slug}-choice"  # It must not read as a front page or as a number.
        after_slug = self.record.path.rpartition(self.record.slug)[2]
        return join(folder, slug + after_slug)

    def head(self) -> list[str]:
        """The model's title and usual fields, without its prose. The caller fills in the values."""
        record, lines = self.record, self.source.lines
        page, view = parse_page(lines, record.path), view_of(lines, record.path)
        kept = [field for field in record.fields if self._is_usual(field)]
        wanted = {line for field in kept for line in range(field.line, field.end_line + 1)}
        anchors = {anchor.line for anchor in view.anchors}
        for heading, following in zip(page.headings, [*page.headings[1:], None], strict=False):
            below = range(heading.line, following.line if following else len(lines) + 1)
            if heading.line == record.title_line or any(field.line in below for field in kept):
                wanted.update(range(heading.line, heading.end_line + 1))
                first, last = view.unit(heading.line)
                wanted.update(
                    at for at in range(first, last + 1) if not view.lines[at - 1] and at not in anchors
                )
        for block, _ in view.tables:
            if any(block.line <= field.line <= block.end_line for field in kept):
                wanted.update(range(block.line, block.end_line + 1))
        head_end = record.sections[0].line if record.sections else len(lines)
        wanted.update(line for line in view.settings if line < head_end)
        wanted.update(
            each.line
            for each in view.anchors
            if each.line < record.title_line and self.is_named_by(each.value)
        )
        for block in (*page.fences, *page.tables):
            if any(block.line <= field.line <= block.end_line for field in kept):
                wanted.update((block.line, block.line + 1 if block in page.tables else block.end_line))
        if page.skip:
            wanted.update(front_matter_span(lines) or ())
        head: list[str] = []
        previous = 0
        for line in sorted(wanted):
            if previous and not all(text.strip() for text in lines[previous : line - 1]):
                head.append("")
            head.append(lines[line - 1])
            previous = line
        is_titled = any(peer.title_line for peer in self.peers) or not names.parse_name(record.slug).words
        if record.title_line or record.field("title") or not is_titled:
            return head
        title = format_of(record.path).blocks(["# Topic"], Like(record.path, lines))
        return [*head, *[""] * bool(head), *title]

    def is_named_by(self, anchor: str) -> bool:
        """Whether an anchor gives the model's file name or just its number, and so can be adapted."""
        return self.record.slug in anchor or bool(re.fullmatch(rf"\D{{0,30}}0*{self.record.number}", anchor))

    def is_constant(self, field: Field) -> bool:
        """Front matter such as `layout: adr`, which every record repeats for a site generator."""
        values = {other.value if (other := peer.field(field.name)) else None for peer in self.peers}
        return field.style is Style.FRONT_MATTER and field.name in _FOR_A_SITE and values == {field.value}

    def _is_usual(self, field: Field) -> bool:
        if field.name in NUMBER_FIELDS:
            return bool(re.search(rf"(?<!\d)0*{self.record.number}$", field.value))
        dated = date_field(self.record)
        if field.name in ("title", "status", "code", dated and dated.name):
            # A record may give it both in its front matter and in its text.
            in_text = (
                each
                for each in self.record.fields
                if each.name == field.name and each.style is not Style.FRONT_MATTER
            )
            first = self.record.field(field.name)
            is_repeated = first and first.value == field.value and self._is_in_head(field)
            return field.style is not Style.PLAIN and bool(
                is_repeated or field in (first, next(in_text, None))
            )
        is_everywhere = all(peer.field(field.name) for peer in self.peers)
        if field.style is Style.FRONT_MATTER and field.name in ("supersedes", "superseded_by"):
            return is_everywhere and len(self.peers) > 1
        if field.style is Style.FRONT_MATTER and field.name == "tags" and field.data is not None:
            return is_everywhere and len(self.peers) > 1
        return self.is_constant(field) or (
            self._is_in_block(field) and is_everywhere and field.name not in _ONE_RECORDS_OWN
        )

    def _is_in_head(self, field: Field) -> bool:
        return all(field.line < section.line for section in self.record.sections)

    def _is_in_block(self, field: Field) -> bool:
        """Whether the field shares a fenced block, a table or a list with the status."""
        status = self.record.field("status") or date_field(self.record)
        if status is None or field.style is not status.style:
            return False
        first, last = sorted((field.line, status.line))
        is_apart = any(first < section.line < last for section in self.record.sections)
        if (
            field.style in (Style.LIST, Style.LINES)
            and len(self.peers) > 1
            and field.name not in CORE_SECTIONS
        ):
            # A labelled paragraph further down is prose.
            return not is_apart and all(map(str.strip, self.source.lines[first - 1 : last]))
        return field.style in (Style.FENCED, Style.TABLE) and not is_apart


def preset_named(name: str) -> Preset:
    try:
        return _OTHER_NAMES.get(name.lower()) or Preset(name.lower())
    except ValueError:
        raise HdrError(f"--style {name}: no such style.\nUse one of {', '.join(Preset)}.") from None


def preset_like(record: Record) -> Preset:
    """The preset nearest to a record or a template."""
    if record.style is Style.FRONT_MATTER:
        return Preset.DATED if names.parse_name(record.slug).date else Preset.MADR
    nearest = {Style.FENCED: Preset.FENCED, Style.TABLE: Preset.TABLE, Style.SECTION: Preset.NYGARD}
    return nearest.get(record.style, Preset.LIST)


def preset_model(preset: Preset, extension: str = ".md") -> Model:
    name = ("2000-01-01-topic" if preset is Preset.DATED else "0001-topic") + extension
    lines = format_of(name).blocks(_EXAMPLES[preset].splitlines(), Like(name, []))
    source = Source("\n".join([*lines, ""]).encode())
    record = parse_record(name, source.lines)
    return Model(record, source, [record])


def neighbour_model(root: str, neighbours: list[Record]) -> Model | None:
    """The latest record of the kind that most recent records are."""

    def kind(record: Record) -> tuple[Style, bool, bool, Format]:
        name = names.parse_name(record.slug)
        return record.style, bool(name.digits), bool(name.date), format_of(record.path)

    readable = [record for record in neighbours if record.title_line or record.fields or record.sections]
    recent = sorted(readable, key=lambda record: (record.number or 0, record.date or ""))[-_RECENT:]
    if not recent:
        return None
    usual = Counter(map(kind, reversed(recent))).most_common(1)[0][0]
    peers = [record for record in recent if kind(record) == usual]
    return Model(peers[-1], Source.read(f"{root}/{peers[-1].path}"), peers)


def _slug_words(title: str) -> str:
    """Latin letters lose their accents; other scripts stay as they are."""
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|['’]", "", unicodedata.normalize("NFKD", title.casefold()))
    letters = (
        each if unicodedata.category(each)[0] in "LMN" else " " for each in unicodedata.normalize("NFC", bare)
    )
    slug = "-".join("".join(letters).split()) or "untitled"
    if len(slug.encode()) > _MAX_NAME_BYTES:
        slug = slug.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").rsplit("-", 1)[0]
    return f"{slug}-choice" if names.is_template(f"1-{slug}") else slug

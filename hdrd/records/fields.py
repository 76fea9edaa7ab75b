"""A record's fields, in each of the places where conventions keep them."""

import contextlib
import re
from collections.abc import Iterator

from hdrd.records.front_matter import InvalidYaml, yaml_fields
from hdrd.records.labels import fold
from hdrd.records.markdown import Block, Cell, Page, plain
from hdrd.records.model import Field, Section, Style

DATE_FIELDS = ("date", "decision_date", "date_decided", "decided", "decided_on", "date_accepted")
DATE_FIELDS += ("accepted_on", "created", "created_at", "date_created", "creation_date", "date_proposed")
DATE_FIELDS += ("last_updated", "updated")
_TELLING = {"status", "number", "deciders", "supersedes", "superseded_by", "enforced_by", *DATE_FIELDS}
_ANYWHERE = {"enforced_by", "guard_tests", "affected_paths"}
"""Fields that count outside the head of a record too."""
_SECTION_FIELDS = {"status", "date", "supersedes", "superseded_by", "enforced_by", "guard_tests"}
_BULLET = r"[ \t>]{0,8}(?P<bullet>[-*+][ \t]+)?"
_LABEL = r"(?:[^\w\s*`\[#|<(\"'-]{1,3} ?)?(?P<label>[^\W\d_](?:[\w ()/-]{0,38}?[^\W_]\)?)?)"
_LABELLED = re.compile(
    rf"{_BULLET}(?P<mark>\*\*|__|\*|_|){_LABEL}\s?(?:[:：](?P=mark)|(?P=mark)\s?[:：])(?!//)\s*"
)
_NEXT_ON_LINE = re.compile(rf"\s*(?:[|·•]|<br ?/?>|\s)\s*(?=(?:\*\*{_LABEL}(?::\*\*|\*\*:)|Date:|Status:))")
_TRAILER = re.compile(r"(?:<!--.*-->|<br ?/?>|\\)$")
_KEY = re.compile(r"\s?([^\W\d][\w -]{0,40}?)\s*[:=][ \t]*")
_MAX_LINE = 4000


def keyed_fields(lines: list[str], first: int, last: int, style: Style) -> list[Field]:
    """`key: value` lines taken literally, since `issues: #81` would be a comment to YAML."""
    keyed = [(line, key) for line in range(first, last + 1) if (key := _KEY.match(lines[line - 1]))]
    fields = []
    for (line, key), stop in zip(keyed, [*(line for line, _ in keyed[1:]), last + 1], strict=False):
        end = line
        while end + 1 < stop and lines[end].startswith((" ", "\t", "- ")):
            end += 1
        text = " ".join([lines[line - 1][key.end() :], *lines[line:end]])
        value = re.sub(r"""^(["'])(.*)\1$""", r"\2", " ".join(text.split()))
        end_column = max(len(lines[end - 1].rstrip()), key.end() if end == line else 0)
        data = None
        if value.startswith(("[", "{", "- ")):
            with contextlib.suppress(InvalidYaml):
                data = yaml_fields(lines, line, end, style)[0].data
        fields.append(Field(fold(key[1]), key[1], value, style, line, end, key.end(), end_column, data))
    return fields


def page_fields(page: Page, sections: list[Section], head_end: int) -> list[Field]:
    """The fields in the Markdown itself. The head, up to line `head_end`, comes before the first section."""
    regions = [Block(1, head_end)]
    regions += [
        Block(section.line, section.end_line)
        for section in sections
        if section.name in ("metadata", "meta", "status", "details", "document_control", "status_and_date")
    ]

    def in_head(line: int) -> bool:
        return any(region.line <= line <= region.end_line for region in regions)

    fields = []
    for fence in page.fences:
        if in_head(fence.line):
            fields += _telling(keyed_fields(page.lines, fence.line + 1, fence.end_line - 1, Style.FENCED))
    for table in page.tables:
        if in_head(table.line):
            fields += _table_fields(page.rows(table))
    labelled = list(_labelled_fields(page))
    fields += [field for field in labelled if in_head(field.line) or field.name in _ANYWHERE]
    fields += _section_fields(page, sections, {field.line for field in fields if field.name in _TELLING})
    if not any(field.name == "status" for field in fields):
        fields += _closing_fields(labelled, sections)
    return sorted(fields, key=lambda field: (field.line, field.column))


def _telling(fields: list[Field]) -> list[Field]:
    return fields if any(field.name in _TELLING for field in fields) else []


def _table_fields(rows: dict[int, list[Cell]]) -> list[Field]:
    """A table has its labels down the first column, or across the header above one row of values."""

    def field(label: Cell, value: Cell, line: int) -> Field:
        name = plain(label.text).rstrip(":")
        return Field(fold(name), name, value.text, Style.TABLE, line, line, value.start, value.end)

    down = _telling([field(row[0], row[1], line) for line, row in rows.items() if len(row) > 1])
    header, *body = rows.values()
    if not body or len(down) > 1 + (len(header) > 2):
        return down
    across = [field(label, value, max(rows)) for label, value in zip(header, body[-1], strict=False)]
    return max(down, _telling(across), key=lambda fields: sum(field.name in _TELLING for field in fields))


def _labelled_fields(page: Page) -> Iterator[Field]:
    previous = 0
    for line, text in page.prose():
        if (":" not in text and "：" not in text) or len(text) > _MAX_LINE:
            continue
        found = _LABELLED.match(text)
        if not found or len(found["label"].split()) > 4:
            continue
        if not (
            line in page.openers or line == previous + 1 or found["mark"] or fold(found["label"]) in _TELLING
        ):
            continue
        style = Style.LIST if found["bullet"] else Style.LINES
        while found:
            label, start = found["label"], found.end()
            following = _NEXT_ON_LINE.search(text, start)
            end_line = previous = line if following else _last_line(page, line, text[start:])
            value = _TRAILER.sub("", text[start : following.start() if following else None].rstrip()).rstrip()
            end_column = start + len(value) if end_line == line else len(page.lines[end_line - 1].rstrip())
            more = [re.sub(r"^[\s>]*(?:[-*+] )?", "", rest) for rest in page.lines[line:end_line]]
            separator = " " if value else ", "
            value = separator.join(filter(None, [value, *more]))
            yield Field(fold(label), label, value, style, line, end_line, start, end_column)
            found = _LABELLED.match(text, following.end()) if following else None


def _last_line(page: Page, line: int, value: str) -> int:
    """A value goes on over wrapped lines and a nested list."""
    indent = len(page.lines[line - 1]) - len(page.lines[line - 1].lstrip())
    is_item = page.lines[line - 1].lstrip().startswith(("- ", "* ", "+ "))
    for at, text in enumerate(page.lines[line : line + 200], line):
        nested = len(text) - len(text.lstrip()) > indent
        label = _LABELLED.match(text)
        if not text.strip(" >") or (label and (not nested or fold(label["label"]) in _TELLING)):
            return at
        if not nested and re.match(r"[#|<=]|```|---|___|\*\*\*", text):
            return at
        if not nested and at + 1 in page.openers and (is_item or value.strip()):
            return at
    return min(len(page.lines), line + 200)


def _section_fields(page: Page, sections: list[Section], taken: set[int]) -> Iterator[Field]:
    """`## Status` with the value below it, and `## Status: Accepted`."""
    for section in sections:
        text = page.lines[section.line - 1].rstrip()
        inline = _LABELLED.match(text, len(text) - len(text.lstrip("# ")))
        if inline and (name := fold(inline["label"])) in _SECTION_FIELDS and inline.end() < len(text):
            place = (section.line, section.line, inline.end(), len(text))
            yield Field(name, inline["label"], text[inline.end() :], Style.SECTION, *place)
        elif section.name in _SECTION_FIELDS:
            filled = [
                (line, text)
                for line, text in page.prose(section.line + 1, section.end_line)
                if text.strip(" \t-=") and line not in taken
            ]
            if not filled or any(
                section.line < line < filled[0][0] for line in taken if section.name != "status"
            ):
                continue
            kept = filled[:1] if section.name in ("status", "date") else filled
            (line, text), (end_line, last) = kept[0], kept[-1]
            column = len(text) - len(re.sub(r"^[\s>]*(?:[-*+] )?", "", text))
            value = "\n".join(text for _, text in kept)[column:].strip()
            yield Field(
                section.name,
                section.heading,
                value,
                Style.SECTION,
                line,
                end_line,
                column,
                len(last.rstrip()),
            )


def _closing_fields(labelled: list[Field], sections: list[Section]) -> list[Field]:
    """Some records give their status once, further down. Several statuses belong to options or tasks."""
    late = [field for field in labelled if field.name == "status"]
    if len(late) != 1 or not sections or late[0].line < sections[0].line:
        return []
    return [field for field in labelled if field.name in _TELLING and abs(field.line - late[0].line) <= 4]

"""A record's fields, in each of the places where conventions keep them."""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import unquote

from hdrd.records.dates import is_only_date, parse_date
from hdrd.records.formats.base import Rows
from hdrd.records.front_matter import InvalidYaml, yaml_fields
from hdrd.records.labels import fold
from hdrd.records.markdown import Block, Cell, Page, plain
from hdrd.records.model import Field, Section, Style
from hdrd.records.statuses import ENDED, FORMER_STATUS, STATUS_WORD, bare_step, without_struck

DATE_FIELDS = (
    *("date", "decision_date", "date_decided", "decided", "decided_on", "date_accepted", "accepted_on"),
    *("created", "created_at", "date_created", "creation_date", "date_proposed", "last_updated", "updated"),
)
_HEAD_SECTION = re.compile(r"meta(?:data)?|status(?:_and_date)?|details|document_(?:control|info\w*)")
_BADGE = re.compile(r"(?i)!\[[^\[\]]*\]\(https://img\.shields\.io/badge/(status|date)-((?:--|[^-)])+)[^)]*\)")
_TELLING = {"status", "number", "deciders", "supersedes", "superseded_by", "enforced_by", *DATE_FIELDS}
_HEADER_FIELDS = {*_TELLING, "title", "id", "adr"}
_ANYWHERE = {"enforced_by", "guard_tests", "affected_paths"}
"""Fields that count outside the head of a record too."""
_SECTION_FIELDS = {"status", "supersedes", "superseded_by", "enforced_by", "guard_tests", *DATE_FIELDS[:-2]}
_BULLET = r"[ \t>]{0,8}(?P<bullet>[-*+][ \t]+)?"
_LABEL = r"(?:[^\w\s*`\[#|<(\"'-]{1,3} ?)?(?P<label>[^\W\d_](?:[\w ()/-]{0,38}?[^\W_]\)?)?)"
_LABELLED = re.compile(
    rf"{_BULLET}(?P<mark>\*\*|__|\*|_|){_LABEL}\s?"
    r"(?:[:：](?P=mark)|(?P=mark)\s?[:：]|(?P<unclosed>[:：]))(?!//)\s*"
)
_NEXT_ON_LINE = re.compile(
    rf"(?<!\s)(?:\s[|·•]\s(?={_LABEL}: )"
    r"|\s*(?:[|·•]|<br ?/?>|\s)\s*(?=\*\*[\w ]{1,30}(?::\*\*|\*\*:)|Date:|Status:))"
)
_TRAILER = re.compile(r"(?:<!--.*-->|<br ?/?>|\\)$")
_KEY = re.compile(r"\s?([^\W\d][\w -]{0,40}?)\s*[:=][ \t]*")
_WITHOUT_COLON = [
    re.compile(rf"{_BULLET}[*_]*{rest}")
    for rest in (
        r"(?P<label>)(?P<value>\w.*?)[*_]*",
        r"(?P<label>[^\W\d_]+ [^\W\d_]+)[*_]*\s+(?:[-–—] )?(?P<value>\d.*?|[A-Z]\w+ \d.*?)[*_.]*",
        r"(?P<label>[^\W\d_]+)[*_]*\s+(?:[-–—] )?(?P<value>\S.*?)(?:(?<=\d)[*_.]*)?",
    )
]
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
        if value.startswith(("[", "{", "- ")) and not re.match(r"\[[^\[\]]*\]\(", value):
            with contextlib.suppress(InvalidYaml):
                data = yaml_fields(lines, line, end, style)[0].data
        fields.append(Field(fold(key[1]), key[1], value, style, line, end, key.end(), end_column, data))
    return fields


def page_fields(
    page: Page, sections: list[Section], head_end: int, tables: list[tuple[Block, Rows]]
) -> list[Field]:
    """The fields in the Markdown itself. The head, up to line `head_end`, comes before the first section."""
    regions = [Block(1, head_end)]
    regions += [Block(each.line, each.end_line) for each in sections if _HEAD_SECTION.fullmatch(each.name)]

    def in_head(line: int) -> bool:
        return any(region.line <= line <= region.end_line for region in regions)

    fields = []
    for fence in page.fences:
        if in_head(fence.line):
            keyed = keyed_fields(page.lines, fence.line + 1, fence.end_line - 1, Style.FENCED)
            fields += keyed if fence.line > head_end else _telling(keyed)
    own = [
        (table, [[(line, cell) for cell in row] for line, row in page.rows(table).items()])
        for table in page.tables
    ]
    for table, rows in (*own, *tables):
        if in_head(table.line):
            fields += _table_fields(rows)
    labelled = list(_labelled_fields(page))
    fields += [field for field in labelled if in_head(field.line) or field.name in _ANYWHERE]
    # `Superseded by:` above a list of successors is the status, and no field.
    telling = (
        each for each in fields if each.name in _TELLING and (each.value or each.name != "superseded_by")
    )
    fields += _section_fields(page, sections, {field.line for field in telling})
    fields += _fields_without_colon(page, head_end, fields)
    if not any(field.name == "status" for field in fields):
        fields += _closing_fields(labelled, sections) or _badges(page, head_end)
    return sorted(fields, key=lambda field: (field.line, field.column))


def _telling(fields: list[Field]) -> list[Field]:
    return fields if any(field.name in _TELLING for field in fields) else []


def _table_fields(rows: Rows) -> list[Field]:
    """A table has its labels down the first column, or across the header above one row of values."""

    def field(label: tuple[int, Cell], placed: tuple[int, Cell]) -> Field:
        name, (line, value) = plain(label[1].text).rstrip(": "), placed
        return Field(fold(name), name, value.text, Style.TABLE, line, line, value.start, value.end)

    down = _telling([field(row[0], row[1]) for row in rows if len(row) > 1])
    header, *body = rows
    if body and len(header) > 1 and all(fold(plain(cell.text)) in _TELLING for _, cell in header):
        return [field(label, value) for label, value in zip(header, body[-1], strict=False)]
    is_down = not body or len(down) > 1 + (len(header) > 2)
    # `| Field | Value |` only heads the table; `| Status | Accepted |` in its place is a field.
    down = [each for each in down if (header and each.line > header[-1][0]) or each.name in _HEADER_FIELDS]
    if is_down:
        return down
    across = [field(label, value) for label, value in zip(header, body[-1], strict=False)]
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
            value = value.removesuffix(found["mark"]) if found["unclosed"] else value
            end_column = start + len(value) if end_line == line else len(page.lines[end_line - 1].rstrip())
            more = [re.sub(r"^[\s>]*(?:[-*+] )?", "", rest) for rest in page.lines[line:end_line]]
            separator = " " if value else ", "
            value = separator.join(filter(None, [value, *more]))
            yield Field(fold(label), label, value, style, line, end_line, start, end_column)
            found = _LABELLED.match(text, following.end()) if following else None


def _fields_without_colon(page: Page, head_end: int, known: list[Field]) -> list[Field]:
    """`Date 2024-05-01`, `**Status** Accepted`, and a date that has a line to itself and no label."""
    lacks = {"status": not any(field.name == "status" for field in known)}
    lacks["date"] = not any(field.name in DATE_FIELDS for field in known)
    taken = {line for field in known for line in range(field.line, field.end_line + 1)}
    fields = []
    for line, text in page.prose(1, min(head_end, page.skip + 1000)):
        if line in taken or len(text) > 80:
            continue
        for pattern in _WITHOUT_COLON:
            if not (found := pattern.fullmatch(text.rstrip())):
                continue
            label, value = found["label"], found["value"]
            name = fold(label) or "date"
            kind = "date" if name in DATE_FIELDS and is_only_date(value) else None
            kind = "status" if name == "status" and STATUS_WORD.match(value.lstrip("*_")) else kind
            if kind and lacks[kind] and (label or not found["bullet"]):
                lacks[kind] = False
                style = Style.LIST if found["bullet"] else Style.LINES
                fields.append(Field(name, label, value, style, line, line, *found.span("value")))
                break
    return fields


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
            if section.name in DATE_FIELDS[1:] and not parse_date(filled[0][1]):
                continue  # `## Decided` may head the decision itself.
            kept = filled[:1] if section.name in DATE_FIELDS else filled
            kept = [_current_status(filled)] if section.name == "status" else kept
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


def _current_status(lines: list[tuple[int, str]]) -> tuple[int, str]:
    """A Status section also holds links to other records, a dated history, or boxes to tick."""

    def says(text: str) -> bool:
        return bool(STATUS_WORD.match(re.sub(r"^[\W\d_]*(?:x\] )?", "", without_struck(text))))

    stating = [line for line in lines if says(line[1])]
    dated = [(date, line) for line in stating if (date := parse_date(line[1]))]
    if len(dated) > 1 and len(dated) == len(stating):
        return max(dated)[1]
    # `Accepted` was left standing when `Deprecated on 2024-05-01` was added below it.
    if len(dated) == 1 and dated[0][1] == stating[-1]:
        steps = [bare_step(text.lstrip("-*+> ").partition(FORMER_STATUS)[0]) for _, text in stating]
        if all(steps) and (steps[-1] in ENDED or FORMER_STATUS in stating[-1][1]):
            return stating[-1]
    is_link = re.match(r"[\w ]{1,20} \[|.*(?:~~|\[ \])", lines[0][1])
    return stating[0] if stating and is_link else lines[0]


def _badges(page: Page, head_end: int) -> list[Field]:
    return [
        Field(
            fold(badge[1]),
            badge[1],
            unquote(badge[2]).replace("--", "-"),
            Style.PLAIN,
            line,
            line,
            *badge.span(),
        )
        for line, text in page.prose(1, head_end)
        for badge in _BADGE.finditer(text[:_MAX_LINE])
    ]


def _closing_fields(labelled: list[Field], sections: list[Section]) -> list[Field]:
    """Some records give their status once, further down. Several statuses belong to options or tasks."""
    late = [field for field in labelled if field.name == "status"]
    around = [section for section in sections if late and section.line < late[0].line <= section.end_line]
    if len(late) != 1 or len(around) != 1 or around[0].name == "options":
        return []
    return [field for field in labelled if field.name in _TELLING and abs(field.line - late[0].line) <= 4]

"""Reading one record. A messy file is read as far as it can be, and never dropped."""

import dataclasses
import re
from urllib.parse import unquote

from hdrd.errors import reason
from hdrd.records import mentions
from hdrd.records.dates import parse_date
from hdrd.records.fields import DATE_FIELDS, keyed_fields, page_fields
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.formats.base import View
from hdrd.records.front_matter import InvalidYaml, front_matter_span, yaml_fields
from hdrd.records.labels import CORE_SECTIONS, fold
from hdrd.records.logs import entries
from hdrd.records.markdown import Heading, Page, plain
from hdrd.records.model import Field, Mention, Record, Section, Style
from hdrd.records.names import file_of, parse_name, slug_of
from hdrd.records.source import Source
from hdrd.records.statuses import ENDED, STATUS_WORD, before_ending, normalise_status
from hdrd.records.supersession import read_supersession

TITLE_PREFIX = re.compile(
    r"(?i)\[?(?P<word>(?:[a-z]+-)?(?:adr(?:-[a-z]+){1,2}(?=-0)|m?adr|[a-z]?dr|ad|dec|rfc|d(?=-?\d+[.:)] ))"
    r"|(?:architectur\w+ )?decision(?: record)?|)"
    r"[-_ :#]{0,3}(?P<digits>[0-9]{1,9})(?P<mark>\]?\s*[:：|—–]\s*|\]?\s*[-.)]\s+|\]\s*|\s+|-(?=\D))(?=\S)"
)
_DATE_BESIDE = re.compile(r"^[\[(]?\d{4}-\d\d-\d\d[\])]?[\s:|·—–-]*|[\s·—–-]*[\[(]?\d{4}-\d\d-\d\d[\])]?$")
_PROJECT_AND_ID = re.compile(
    r"(?:[^:]{1,50}?(?: [-–—|] |: ))?"
    r"(?P<id>\[?(?:[A-Z][A-Za-z]*[-_ ])??[A-Z]{1,8}(?:[-_][A-Za-z]+){0,2}(?:[-_]|(?<=DR) |(?=0))"
    r"(?P<digits>[0-9]{1,9})\]?(?: ?[:|—–] ?| - |\. ))(?=\S)"
)
_UNNUMBERED_PREFIX = re.compile(r"(?i)(?:ADR|architectur\w+ decision record(?: \(ADR\))?) ?[:—–-] +(?=\S)")


def read_record(root: str, path: str) -> Record:
    """Never raises: a file that cannot be read is a record with only a name and a problem."""
    try:
        lines, problem = read_lines(root, path), "is empty"
    except OSError as error:
        lines, problem = [""], f"cannot be read: {reason(error)}"
    record = parse_record(path, lines)
    if not any(map(str.strip, lines)):
        record.problems = (Mention(problem, 1),)
    return record


def read_lines(root: str, path: str) -> list[str]:
    """A record's lines. Above an entry of a log they are blank, so that each keeps its number."""
    file = file_of(path)
    lines = Source.read(f"{root}/{file}").lines
    if file == path:
        return lines
    first, last = entries(file, tuple(lines)).get(slug_of(path), (1, 0))
    return [*[""] * (first - 1), *lines[first - 1 : last], ""]


def view_of(lines: list[str], path: str) -> View:
    """Front matter is the same in every format, so the format does not see it."""
    span, form = front_matter_span(lines), format_of(path)
    if span is None or form is MARKDOWN:
        return form.view(lines, path)
    view = form.view([*[""] * span[1], *lines[span[1] :]], path)
    return dataclasses.replace(view, lines=[*lines[: span[1]], *view.lines[span[1] :]])


def parse_page(lines: list[str], path: str = "") -> Page:
    """The page as Markdown, line for line. `path` tells the format that `lines` are in."""
    return _page(view_of(lines, path))


def _page(view: View) -> Page:
    span = front_matter_span(view.lines)
    return Page(view.lines, span[1] if span else 0)


def parse_record(path: str, lines: list[str]) -> Record:
    slug = slug_of(path)
    view = view_of(lines, path)
    page = _page(view)
    fields, problems = _front_matter(lines)
    heading = _title_heading(page)
    sections = _sections(page, heading)
    head_end = sections[0].line - 1 if sections else len(lines)
    fields += page_fields(page, sections, head_end, view.tables)
    record = Record(
        path=path,
        number=parse_name(slug).number,
        slug=slug,
        title="",
        title_line=heading.line if heading else 0,
        fields=tuple(fields),
        sections=tuple(sections),
        body=_body(page, heading, fields, head_end),
        links=tuple(Mention(unquote(link.value), link.line, label=link.label) for link in page.links),
        wikilinks=_wikilinks(page),
        enforced_by=tuple(
            rule for field in fields if field.name == "enforced_by" for rule in mentions.rule_ids(field)
        ),
        guard_tests=tuple(
            test for field in fields if field.name == "guard_tests" for test in mentions.guard_tests(field)
        ),
        code_references=tuple(mentions.code_references(page)),
        code_spans=tuple(span for span in page.code_spans if "." in span.value and " " not in span.value),
        problems=(*problems, *view.problems),
    )
    _set_title(record, heading)
    _set_status(record, page)
    record.date = _date(record)
    record.style = _style(record)
    return record


def _front_matter(lines: list[str]) -> tuple[list[Field], list[Mention]]:
    span = front_matter_span(lines)
    if span is None:
        return [], []
    first, last = span[0] + 1, span[1] - 1
    problems = []
    if lines[span[0] - 1].strip() == "---":
        try:
            return yaml_fields(lines, first, last, Style.FRONT_MATTER), []
        except InvalidYaml as error:
            if lenient := _key_by_key(lines, first, last):
                return lenient, []
            problems.append(Mention(f"the front matter is not valid YAML: {error}", error.line))
    return keyed_fields(lines, first, last, Style.FRONT_MATTER), problems


def _key_by_key(lines: list[str], first: int, last: int) -> list[Field]:
    """Site generators take `title: ADR002: Format` as text, though YAML does not. Empty if more is wrong."""
    fields = []
    keyed = keyed_fields(lines, first, last, Style.FRONT_MATTER)
    for field in keyed:
        try:
            fields += yaml_fields(lines, field.line, field.end_line, Style.FRONT_MATTER)
        except InvalidYaml:
            opening = lines[field.line - 1][field.column : field.column + 1]
            if field.end_line > field.line or opening in "[{\"'&*":
                return []
            fields.append(field)
    covered = {line for field in keyed for line in range(field.line, field.end_line + 1)}
    stray = (lines[line - 1].strip() for line in range(first, last + 1) if line not in covered)
    return [] if any(text and not text.startswith("#") for text in stray) else fields


def _title_heading(page: Page) -> Heading | None:
    """The first top-level heading, or a first heading of any level that is no usual section."""
    usual = (*CORE_SECTIONS, "status", "date", "summary", "title", "metadata", "table_of_contents")
    unusual = [heading for heading in page.headings[:3] if fold(heading.text) not in usual and heading.text]
    top = next((heading for heading in unusual if heading.level == 1), None)
    if top and all(other.level > 1 for other in page.headings if other.line < top.line):
        return top
    return unusual[0] if unusual and unusual[0] is page.headings[0] else None


def _sections(page: Page, title: Heading | None) -> list[Section]:
    headings = [heading for heading in page.headings if heading is not title]
    ends = [len(page.lines)] * len(headings)
    still_open: list[int] = []
    for at, heading in enumerate(headings):
        while still_open and headings[still_open[-1]].level >= heading.level:
            ends[still_open.pop()] = heading.line - 1
        still_open.append(at)
    return [
        Section(
            heading.text,
            fold(heading.text),
            heading.level,
            heading.line,
            end,
            "\n".join(page.lines[heading.end_line : end]).strip(),
        )
        for heading, end in zip(headings, ends, strict=True)
    ]


def _body(page: Page, title: Heading | None, fields: list[Field], head_end: int) -> str:
    blocks = [(title.line, title.end_line)] if title else []
    # A labelled paragraph may be the whole decision, so only short fields are left out.
    leading = [field for field in fields if field.line <= head_end and field.name not in CORE_SECTIONS]
    blocks += [(field.line, field.end_line) for field in leading if len(field.value) < 200]
    lines = {field.line for field in leading}
    for block in (*page.fences, *page.tables):
        if block.line <= head_end and not lines.isdisjoint(range(block.line, block.end_line + 1)):
            blocks.append(block)
    dropped = {line for first, last in blocks for line in range(first, last + 1)}
    kept = (text for line, text in enumerate(page.lines, 1) if line > page.skip and line not in dropped)
    return "\n".join(kept).strip()


def _wikilinks(page: Page) -> tuple[Mention, ...]:
    in_front_matter = [
        Mention(target, line)
        for line, text in enumerate(page.lines[: page.skip], 1)
        for target in re.findall(r"\[\[([^\[\]|,]+)(?:\|[^\[\]]*)?\]\]", text)
    ]
    links = (*in_front_matter, *page.wikilinks)
    return tuple(Mention(link.value.partition("#")[0].strip(" \\"), link.line) for link in links)


def _set_title(record: Record, heading: Heading | None) -> None:
    name = parse_name(record.slug)
    field, section = record.field("title"), record.section("title")
    stated = field.value if field else section.text.partition("\n")[0] if section else ""
    written = heading.text if heading and (heading.level == 1 or not stated) else stated
    if stated and re.fullmatch(r"(?i)(?:adr|architectur\w+ decision record|decision record)[\W\d]*", written):
        written = stated
    title = re.sub(r"^(\*\*|__)(.+)\1$", r"\2", " ".join(written.split()))
    if record.is_in_log:
        title = _DATE_BESIDE.sub("", title) or title
    own = _PROJECT_AND_ID.match(title)
    if own and int(own["digits"]) == name.number and not TITLE_PREFIX.match(title):
        record.title_prefix, title = own["id"], title[own.end() :]
    elif prefix := TITLE_PREFIX.match(title):
        number = int(prefix["digits"])
        # "3. Title" in file 4 is a slip, but "2024: Plans" and "404: Pages" are titles.
        is_near = abs(number - (name.number or 0)) < 100 or prefix["digits"].startswith("0")
        marked = is_near and prefix["mark"].strip() not in ("", "-") and not name.date
        if (
            prefix["word"]
            or marked
            or (number == name.number and (prefix["mark"].strip() or prefix["digits"][0] == "0"))
        ):
            record.title_prefix, title = prefix[0], title[prefix.end() :]
            if not name.is_serial or (record.is_in_log and name.date):
                record.number = number
    elif prefix := _UNNUMBERED_PREFIX.match(title):
        title = title[prefix.end() :]
    numbered = record.field("number", "adr", "id") if record.number is None and not name.date else None
    if numbered and (digits := re.fullmatch(r"(?i)(?:adr[- ]?)?([0-9]{1,6})", numbered.value)):
        record.number = int(digits[1])
    title = re.sub(r"(?i)^\[(?:super[sc]eded|deprecated|rejected)\] +", "", title)
    record.title = title or re.sub("[-_]+", " ", name.words).strip().capitalize() or record.slug


def _set_status(record: Record, page: Page) -> None:
    section = record.section("status")
    status_lines = range(section.line + 1, section.end_line + 1) if section else range(0)
    supersedes, superseded_by = read_supersession(page, list(record.fields), status_lines)
    record.supersedes, record.superseded_by = tuple(supersedes), tuple(superseded_by)
    stated = [field for field in record.fields if field.name == "status" and field.value]
    if not stated:
        if any(not link.clause for link in superseded_by):
            record.status = "superseded"
        return
    field = stated[0]
    record.status_raw = " ".join(field.value.split())
    record.status = normalise_status(field.value)
    own = [link for link in superseded_by if link.line == field.line or link.line in status_lines]
    if any(not link.clause for link in own) and record.status not in ("deprecated", "rejected"):
        record.status = "superseded"
    elif own and record.status in ("superseded", "other") and not STATUS_WORD.match(plain(field.value)):
        record.status = "accepted"  # "Hook clause superseded by 0018": the rest stands.


def date_field(record: Record) -> Field | None:
    return next((field for name in DATE_FIELDS if (field := record.field(name)) and field.value), None)


def _date(record: Record) -> str | None:
    field = date_field(record)
    written = parse_date(plain(field.value)) if field else None
    in_status = record.status_raw if not field else None
    if in_status and record.status in ENDED:
        in_status = before_ending(in_status)  # Any other date there is the day it ended.
    named = parse_date(parse_name(record.slug).date)
    if field and not field.label and named not in (None, written):
        return None  # Nothing says which of the two is the decision's.
    in_heading = parse_date(record.slug) if record.is_in_log else None
    return written or named or in_heading or parse_date(plain(in_status or ""))


def _style(record: Record) -> Style:
    dated = date_field(record)
    telling = record.field("status") or (dated if dated and dated.label else None)
    if telling:
        return telling.style
    return (
        Style.FRONT_MATTER
        if any(field.style is Style.FRONT_MATTER for field in record.fields)
        else Style.PLAIN
    )

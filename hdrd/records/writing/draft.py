"""The body that an author hands in, taken apart so that it fits the folder's convention."""

import re
from typing import NamedTuple

from hdrd.errors import HdrError
from hdrd.records.dates import parse_date
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.formats.base import AS_IS
from hdrd.records.habits import Habits, parts_of
from hdrd.records.labels import CORE_SECTIONS, fold
from hdrd.records.markdown import Page
from hdrd.records.model import Field, Record, Style
from hdrd.records.reader import parse_page, parse_record, view_of
from hdrd.records.source import Source
from hdrd.records.statuses import normalise_status

_HEAD_FIELDS = {
    "status",
    "date",
    "number",
    "title",
    "supersedes",
    "superseded_by",
    "deciders",
    "code",
    "issues",
}
_DEFAULT_SECTIONS = {
    "context": ("Context", "The forces: what problem, what constraints, what was true at the time."),
    "decision": ("Decision", "What we chose, stated as a present-tense rule."),
    "options": ("Alternatives considered", "Each real option that lost, and why."),
    "consequences": ("Consequences", "What this makes easy, what it costs, and what has to follow."),
}


class Draft(NamedTuple):
    record: Record
    fields: list[Field]
    """What it gave as metadata, which moves to the new record's head."""
    lead: list[str]
    """The prose before its first section."""
    sections: list[str]
    text: str

    def given(self, name: str) -> str:
        return next((field.value for field in self.fields if field.name == name), "")


def own_name(text: str) -> str:
    """A file name for a body, whose extension tells the format that the body looks to be in."""
    if re.search(r"(?m)^#+ \S", text) and not re.search(r"(?m)^=+ \S|^\.\. ", text):
        return "draft.md"
    return next(
        (name for name in ("draft.adoc", "draft.rst") if format_of(name).is_used_in(text)), "draft.md"
    )


def parse_draft(text: str, name: str = "draft.md") -> Draft:
    """In another format than Markdown, only the headings are taken for Markdown. Other lines stay as is."""
    lines = Source(text.encode()).lines
    record = parse_record(name, lines)
    if record.problems:
        problem = record.problems[0]
        raise HdrError(f"the body, line {problem.line}: {problem.value}.\nQuote the value, or mend the line.")
    page, view = parse_page(lines, name), view_of(lines, name)
    fields = _metadata(record, page)
    dropped = {
        *range(1, page.skip + 1),
        *(line for each in fields for line in range(each.line, each.end_line + 1)),
    }
    if format_of(name) is not MARKDOWN:
        lines = [line and AS_IS + line for line in lines]
        for heading in page.headings:
            lines[heading.line - 1] = page.lines[heading.line - 1]
            first, last = view.unit(heading.line)
            rules = (at for at in range(first, last + 1) if at != heading.line and not page.lines[at - 1])
            dropped.update(rules)
    for block in (*page.fences, *page.tables, *(table for table, _ in view.tables)):
        if any(block.line <= field.line <= block.end_line for field in fields):
            dropped.update(range(block.line, block.end_line + 1))
    for heading in page.headings:
        is_title = heading.line == record.title_line and heading.level == 1
        section = next((each for each in record.sections if each.line == heading.line), None)
        if is_title or (
            section and section.name in _HEAD_FIELDS and any(each.name == section.name for each in fields)
        ):
            dropped.update(range(heading.line, heading.end_line + 1))
    start = next((heading.line for heading in page.headings if heading.line not in dropped), len(lines) + 1)
    kept = [(line, text) for line, text in enumerate(lines, 1) if line not in dropped]
    lead = _trimmed([text for line, text in kept if line < start])
    return Draft(record, fields, lead, _trimmed([text for line, text in kept if line >= start]), text)


def _metadata(record: Record, page: Page) -> list[Field]:
    """The fields that can move to the head with nothing lost. Data and examples stay in the body."""
    first_section = record.sections[0].line if record.sections else len(page.lines) + 1
    in_blocks = (Style.FRONT_MATTER, Style.FENCED, Style.TABLE)
    fields = [
        field
        for field in record.fields
        if (field.style in in_blocks and field.line < first_section)
        or (
            field.name in _HEAD_FIELDS
            and field.label
            and field.style is not Style.PLAIN
            and not _is_prose(field)
        )
    ]
    covered = {line for field in record.fields for line in range(field.line, field.end_line + 1)}
    for block in (*page.fences, *page.tables):
        is_table = block in page.tables
        inside = (
            range(block.line + 2, block.end_line + 1) if is_table else range(block.line + 1, block.end_line)
        )
        if any(page.lines[line - 1].strip() for line in inside if line not in covered):
            fields = [field for field in fields if not block.line <= field.line <= block.end_line]
    return fields


def _is_prose(field: Field) -> bool:
    """`Status: the cache is down again` opens a paragraph."""
    is_unread = {"status": normalise_status(field.value) == "other", "date": parse_date(field.value) is None}
    return field.style is Style.LINES and is_unread.get(field.name, False) and len(field.value.split()) > 3


def complete(draft: Draft, habits: Habits) -> tuple[list[str], list[str], list[str]]:
    """The lead, the sections, and the headings of those added because the folder expects them."""
    own = _outline(habits)
    outline = _DEFAULT_SECTIONS | own
    if not draft.lead and not draft.sections:
        # A neighbour that is only a sentence or two is no template.
        blank = [*own, *habits.lacked_by(draft.record, is_new=True)] if len(own) > 2 else outline
        prompts = (_prompt(*outline[name]) for name in dict.fromkeys(blank) if name in outline)
        return [], _trimmed([line for prompt in prompts for line in prompt]), []
    lead, sections, present = draft.lead, draft.sections, parts_of(draft.record)
    if not sections and "decision" not in present:
        lead, sections, present = [], [f"## {outline['decision'][0]}", "", *lead], present | {"decision"}
    lacking = [
        name
        for name in habits.lacked_by(draft.record, is_new=True)
        if name in CORE_SECTIONS and name not in present
    ]
    order = list(own if set(lacking) <= set(own) else outline)
    for name in lacking:
        sections = _with_section(sections, _prompt(*outline[name]), order[order.index(name) + 1 :])
    return lead, sections, [outline[name][0] for name in lacking]


def _with_section(sections: list[str], added: list[str], later: list[str]) -> list[str]:
    """`added` goes before the first of the `later` sections, or else at the end."""
    headings = parse_page(sections).headings
    starts = (each.line - 1 for each in headings if each.level <= 2 and fold(each.text) in later)
    at = next(starts, len(sections))
    return _trimmed([*_trimmed(sections[:at]), "", *added, *sections[at:]])


def _outline(habits: Habits) -> dict[str, tuple[str, str]]:
    """Each section's heading and prompt, from the folder's template or from a neighbour."""
    outline = {}
    for section in habits.usual_sections():
        if section.name not in _HEAD_FIELDS:
            own = section.text if habits.template else ""
            prompt = re.sub(r"(?s)<!--.*?-->|-->", "", own).strip()
            outline[section.name] = (
                section.heading,
                prompt or _DEFAULT_SECTIONS.get(section.name, ("", ""))[1],
            )
    return outline


def _prompt(heading: str, prompt: str) -> list[str]:
    return [f"## {heading}", "", *([*f"<!-- {prompt} -->".split("\n"), ""] if prompt else [])]


def _trimmed(lines: list[str]) -> list[str]:
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []

"""Giving a body the language, heading levels and order of sections that its neighbours have."""

import re

from hdrd.records.labels import CORE_SECTIONS, fold
from hdrd.records.languages import ENGLISH, language_of
from hdrd.records.model import Record
from hdrd.records.reader import parse_page


def fitted(sections: list[str], peers: list[Record], level: int) -> list[str]:
    """`sections` with the outermost at `level`, and the usual ones headed as `peers` head them."""
    theirs = {each.name: each.heading for peer in peers for each in reversed(peer.sections)}
    words = language_of(theirs.values())
    headings = parse_page(sections).headings
    shift = level - min((heading.level for heading in headings), default=level)
    first = {fold(heading.text): heading for heading in reversed(headings)}
    lines = list(sections)
    for heading in reversed(headings):
        name, text = fold(heading.text), heading.text
        if name in CORE_SECTIONS and heading is first[name] and language_of([text]) is ENGLISH:
            usual = [section.heading for peer in peers if (section := peer.section(name))]
            if words is not ENGLISH:
                text = theirs.get(name, words[name])
            elif len(usual) > 1 and len(set(usual)) == 1 and not re.match(r"\W*\d", usual[0]):
                text = usual[0]
        if shift or text != heading.text:
            lines[heading.line - 1 : heading.end_line] = [f"{'#' * min(heading.level + shift, 6)} {text}"]
    return lines


def section_level(record: Record) -> int:
    usual = record.section("status", *CORE_SECTIONS)
    return usual.level if usual else 2


def split_at_status(sections: list[str], model: Record) -> tuple[list[str], list[str]]:
    """The sections that go above the Status section, as they do in `model`, and the rest."""
    status = model.section("status")
    earlier = {each.name for each in model.sections if status and each.end_line < status.line}
    headings = parse_page(sections).headings
    if not headings or fold(headings[0].text) not in earlier:
        return [], sections
    later = (each for each in headings if each.level <= headings[0].level and fold(each.text) not in earlier)
    at = next((heading.line - 1 for heading in later), len(sections))
    return re.sub(r"\n+\Z", "", "\n".join(sections[:at])).split("\n"), sections[at:]

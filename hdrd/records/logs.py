"""A log: one file with a heading for each decision. An entry's path is `FILE#slug`."""

import functools
import re
from typing import NamedTuple

from hdrd.records.formats import format_of
from hdrd.records.labels import CORE_SECTIONS, fold
from hdrd.records.markdown import Heading, Page, plain

_NUMBERED = re.compile(
    r"(?i)\W{0,3}(?:(?:[a-z]+-)?(?:[a-z]{1,4}|decision|entscheidung|décision)[-_ #]{0,2})?(?P<digits>\d{1,5})"
    r"(?!\d|\.\d|-\d\d\b)(?:\W*$|[.:)\]]| *[-–—:|·]|(?<=0\d\d) )"
)
_DATED = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")
_LABEL = re.compile(r"[\W\d_]{0,8}([^\W\d_][\w ]{1,30}?)[*_]*(?:\s?[:|]|\.\*\*|$)")
_PARTS = {*CORE_SECTIONS, "status", "date", "rationale", "why", "reason"}


class Entry(NamedTuple):
    line: int
    end_line: int


@functools.lru_cache(maxsize=2)
def entries(path: str, lines: tuple[str, ...]) -> dict[str, Entry]:
    """The decisions in a file by slug, or none if it is no log."""
    view = format_of(path).view(list(lines), path)
    page = Page(view.lines)
    found: list[tuple[Heading, int]] = []
    for level in range(1, 5):
        above = [heading for heading in page.headings if heading.level <= level]
        ends = [view.unit(heading.line).line - 1 for heading in above[1:]] + [len(lines)]
        spans = [pair for pair in zip(above, ends, strict=False) if pair[0].level == level]
        named = [pair for pair in spans if _is_named(pair[0])]
        # In `ADR.md`, "1. Copy the template" is a step of a guide.
        are_steps = "decision" not in path.rpartition("/")[2].lower() and all(
            re.match(r"[1-9]\d?\W ", heading.text) for heading, _ in named
        )
        is_named = bool(named) and not are_steps
        chosen = [pair for pair in (named or spans) if _is_entry(page, *pair, is_named=is_named)]
        is_log = len(chosen) > 1 or (chosen and level > 1 and named)
        if (
            is_log
            and len(chosen) > len(found)
            and (not found or not _is_named(found[0][0]) or _is_month(found))
        ):
            found = chosen
    slugs: dict[str, Entry] = {}
    for heading, end in found:
        slug = "-".join(re.findall(r"[^\W_]+", plain(heading.text).lower()))[:80].strip("-")
        slugs[f"{slug}-{heading.line}" if slug in slugs else slug] = Entry(view.unit(heading.line).line, end)
    return slugs


def _is_named(heading: Heading) -> bool:
    return bool(_NUMBERED.match(plain(heading.text)) or _DATED.search(heading.text))


def _is_month(found: list[tuple[Heading, int]]) -> bool:
    """Headings that give only a date or a year group the decisions below them."""
    return not any(re.search(r"[^\W\d]", heading.text) for heading, _ in found)


def _is_entry(page: Page, heading: Heading, end: int, *, is_named: bool) -> bool:
    title = fold(heading.text)
    if title in _PARTS or re.search(
        r"(?i)^template|(?:^|[-_ ])(?:x{3}|n{3}|yyyy)|^(?:adr|entry)_template", title
    ):
        return False
    labels = (_LABEL.match(text) for _, text in page.prose(heading.end_line + 1, end))
    return is_named or any(fold(label[1]) in _PARTS for label in labels if label)

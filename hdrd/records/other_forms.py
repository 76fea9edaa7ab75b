"""Decisions that are not one file each in a format that is read: logs, and what can only be named."""

import os
import re
from typing import NamedTuple

from hdrd.errors import reason
from hdrd.records import names
from hdrd.records.source import Source
from hdrd.text import some

_LOGGED = (
    r"(?im)^(?![^\n]*\.(?:md|rst|adoc)\b) *(?:[-*|]|\d+\.|\*\*)[^\n\[<]{0,60}"
    r"(?:\d{4}-\d\d-\d\d|\d\d[-/.]\d\d[-/.]\d{4}|\b(?:adr|d|dec)-?\d+\b)"
)
"""A row or an item with a date or an id, which links to no record."""
_DOCUMENTS = (
    *(".txt", ".org", ".html", ".pdf", ".doc", ".docx", ".odt", ".tex", ".typ", ".textile", ".wiki"),
    *(".mediawiki", ".qmd", ".rmd", ".asc", ".ad", ".rest", ".mdown", ".mkd"),
)
_DATA = {".yaml", ".yml", ".json", ".toml", ".xml", ".ipynb", ""}
_READ = "Markdown, reStructuredText and AsciiDoc"


class Unread(NamedTuple):
    """A file or folder that looks like records and is not read."""

    path: str
    cause: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


def logs_in(
    root: str, folder: str, stems: dict[str, str], members: list[str] | None
) -> tuple[list[str], list[Unread]]:
    """The entries of the folder's logs, and the logs that have decisions but no heading for each.

    `members` are the folder's records, if it is a folder of records.
    """
    paths, unread = list[str](), list[Unread]()
    for name, stem in sorted(stems.items()):
        is_front_page = members == [] and stem.lower() in names.FRONT_PAGES
        if not (names.is_log(stem) or is_front_page):
            continue
        from hdrd.records.logs import entries  # A repository without records loads no parser.

        path = os.path.join(folder, name)
        try:
            source = Source.read(f"{root}/{path}")
        except OSError as error:
            unread += [Unread(path, f"cannot be read: {reason(error)}")] * (not is_front_page)
            continue
        text = source.text
        if any(names.slug_of(member) in text for member in members or ()):
            continue  # An index of the records beside it.
        slugs = list(entries(path, tuple(source.lines)))
        if is_front_page:  # Its numbered headings may be the steps of a guide.
            slugs = [slug for slug in slugs if re.match(r"adr-?\d|\d{3}", slug)]
        paths += [f"{path}#{slug}" for slug in slugs]
        if not slugs and len(re.findall(_LOGGED, text)) > 1:
            unread.append(Unread(path, "lists decisions, but is not read: give each a heading of its own"))
    return paths, unread


def in_other_formats(folder: str, stems: dict[str, str], others: list[str], *, is_home: bool) -> list[Unread]:
    """Documents named like records. One that shares a record's number is that record's attachment."""
    if not any(is_home or name.lower().endswith(_DOCUMENTS) for name in others):
        return []
    taken = {names.parse_name(stem)[1:3] for stem in stems.values() if names.is_serial(stem)}
    found = []
    for name in sorted(others):
        stem, ending = os.path.splitext(name)
        if ending.lower() in _DOCUMENTS or (is_home and not taken and ending.lower() in _DATA):
            parsed = names.parse_name(stem)
            is_named = parsed.is_serial and (is_home or "adr" in parsed.prefix.lower())
            is_log = names.is_log(stem) and stem not in stems.values() and ending != ".html"
            if is_log or (is_named and parsed[1:3] not in taken and not names.is_page(stem)):
                found.append(name)
    cause = f"{some(found)} {'looks' if len(found) == 1 else 'look'} like records, but only {_READ} are read"
    return [Unread(folder or ".", cause)] if found else []

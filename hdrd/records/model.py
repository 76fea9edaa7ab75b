"""A written decision record, whatever convention its file follows. Lines count from 1."""

import enum
import re
from typing import Any

from msgspec import Struct

from hdrd.records.names import file_of, parse_name
from hdrd.records.statuses import ENDED

_DIGITS = re.compile("[0-9]+")


class Style(enum.StrEnum):
    """Where a record keeps its fields."""

    FRONT_MATTER = "front-matter"
    LIST = "list"
    FENCED = "fenced"
    TABLE = "table"
    LINES = "lines"
    SECTION = "section"
    PLAIN = "plain"


class Field(Struct, frozen=True):
    name: str
    """The label in lower snake case, with synonyms and translations folded: `superseded_by`."""
    label: str
    value: str
    """As text; the items of a list are joined with commas."""
    style: Style
    line: int
    end_line: int
    column: int
    """Where the value starts on `line`."""
    end_column: int
    """Where it ends on `end_line`."""
    data: Any = None
    """A YAML list or mapping, with every scalar as a string; None for plain text."""


class Section(Struct, frozen=True):
    heading: str
    name: str
    """The heading folded like a field's name: `context`, `decision`, `options`, `consequences`..."""
    level: int
    line: int
    end_line: int
    text: str
    """The Markdown under the heading, subsections included."""


class Mention(Struct, frozen=True):
    """Something that a record names: a link's target, a rule, a test."""

    value: str
    line: int
    source: str = ""
    """The index page, if it stands there and not in the record."""
    label: str = ""
    """A link's text."""


def split_test(written: str) -> tuple[str, str]:
    """A guard test's path or glob, and what follows `::` or `#` to select tests within it."""
    path, _, selector = written.replace("#", "::").partition("::")
    return path.lstrip("/"), selector


class CodeReference(Struct, frozen=True):
    path: str
    """As written, which may be only the end of the path."""
    first: int
    last: int
    line: int


class Supersession(Struct, frozen=True):
    ref: str
    """The other record, as written."""
    clause: str = ""
    """The part that is replaced; empty for the whole record."""
    line: int = 0
    """0 if only the other record says so."""
    path: str = ""
    """The other record's path, once a collection has resolved `ref`."""


class Record(Struct, kw_only=True):
    path: str
    """Relative to the root. An entry of a log has `#` and its slug after the file's path."""
    number: int | None
    slug: str
    """The file name without its extension."""
    title: str
    title_line: int = 0
    title_prefix: str = ""
    """The number that its heading gives before the title, as in `ADR-7: `."""
    status: str | None = None
    """proposed, accepted, superseded, rejected, deprecated, invalidated or other; None if it states none."""
    status_raw: str | None = None
    date: str | None = None
    """YYYY-MM-DD."""
    style: Style = Style.PLAIN
    fields: tuple[Field, ...] = ()
    sections: tuple[Section, ...] = ()
    body: str = ""
    """The Markdown without front matter, title and leading fields."""
    supersedes: tuple[Supersession, ...] = ()
    superseded_by: tuple[Supersession, ...] = ()
    links: tuple[Mention, ...] = ()
    wikilinks: tuple[Mention, ...] = ()
    enforced_by: tuple[Mention, ...] = ()
    guard_tests: tuple[Mention, ...] = ()
    """Paths or globs, perhaps followed by `::test_name`."""
    code_references: tuple[CodeReference, ...] = ()
    code_spans: tuple[Mention, ...] = ()
    """Inline code that may be a file's name."""
    problems: tuple[Mention, ...] = ()
    """What could not be read."""

    @property
    def is_live(self) -> bool:
        return self.status not in ENDED and all(link.clause for link in self.superseded_by)

    @property
    def file(self) -> str:
        return file_of(self.path)

    @property
    def is_in_log(self) -> bool:
        return self.file != self.path

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def label(self) -> str:
        """The short name that people use: the number as the file name spells it, else the slug."""
        if self.number is None:
            return self.slug
        spellings = (digits for digits in _DIGITS.findall(self.slug) if int(digits) == self.number)
        return next(spellings, str(self.number))

    @property
    def short_name(self) -> str:
        """The label with the category, as in `SEC-001`, since each category may count from 1."""
        return parse_name(self.slug).category + self.label

    def field(self, *names: str) -> Field | None:
        return next((field for field in self.fields if field.name in names), None)

    def section(self, *names: str) -> Section | None:
        """The outermost section with one of these names."""
        named = (section for section in self.sections if section.name in names)
        return min(named, key=lambda section: section.level, default=None)

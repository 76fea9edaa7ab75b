"""What a folder of records expects of each one: by its own documentation, or by habit."""

import functools
import re
from collections import Counter

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.fields import DATE_FIELDS
from hdrd.records.index import front_pages, pages
from hdrd.records.labels import CORE_SECTIONS, fold
from hdrd.records.model import Record, Section
from hdrd.records.reader import parse_page, parse_record, read_record

_NEARLY_ALL = 0.9
_MOST = 2 / 3


class Habits:
    def __init__(self, collection: Collection, home: str) -> None:
        self._root = collection.root
        self.home = home
        self.records = [record for record in collection.records if collection.home(record) == home]
        self._counts = Counter(part for record in self.records for part in parts_of(record))

    @functools.cached_property
    def documentation(self) -> str:
        return "\n".join("\n".join(lines) for _, lines in front_pages(self._root, self.home))

    @functools.cached_property
    def documented_template(self) -> Record | None:
        """A template that the front page spells out, and so prescribes."""
        for path, lines in front_pages(self._root, self.home):
            for fence in parse_page(lines).fences:
                example = parse_record(path, lines[fence.line : fence.end_line - 1])
                if example.section("decision"):
                    return example
        return None

    @functools.cached_property
    def template(self) -> Record | None:
        files = (path for path in pages(self._root, self.home) if names.is_template(names.slug_of(path)))
        return self.documented_template or next((read_record(self._root, path) for path in files), None)

    def expected_of(self, record: Record | None) -> list[str]:
        """The fields and sections that `record`, or a new record, should have."""
        own = parts_of(record) if record else set()
        others = len(self.records) - bool(record)
        # One later record does not make a habit that the first has to follow.
        is_outvoted = others > 1 or (others == 1 and record is not self.records[0])
        prescribed = parts_of(self.documented_template) if self.documented_template else set()
        return [
            part
            for part in ("status", "date", "number", "code", *CORE_SECTIONS)
            if part in prescribed
            or (
                is_outvoted
                and self._counts[part] - (part in own)
                >= others * (_NEARLY_ALL if part in CORE_SECTIONS else _MOST)
            )
        ]

    def usual_sections(self) -> list[Section]:
        """The sections that a new record starts with, in order."""
        if self.template and self.template.sections:
            top = min(section.level for section in self.template.sections)
            return [section for section in self.template.sections if section.level == top]
        fullest = max(
            reversed(self.records), key=lambda each: len(parts_of(each) & {*CORE_SECTIONS}), default=None
        )
        found = [section for name in CORE_SECTIONS if fullest and (section := fullest.section(name))]
        return sorted(found, key=lambda section: section.line)

    @functools.cached_property
    def numbers_by_subfolder(self) -> bool:
        """Whether subfolders count from the start again, as MADR's categories may."""
        starts = {record.folder for record in self.records if record.number in (0, 1)}
        return len(starts) > 1


def parts_of(record: Record) -> set[str]:
    """The fields and core sections that a record has. Headings and bold labels both count."""
    parts = {"date" if field.name in DATE_FIELDS else field.name for field in record.fields if field.value}
    parts.update(field.name for field in record.fields if field.name == "code")
    parts.update(name for name, value in (("status", record.status), ("date", record.date)) if value)
    labels = re.findall(r"(?m)^(?:[-*] )?\*\*([^*\n]{1,40})\*\*", record.body)
    for name in (*(section.name for section in record.sections), *map(fold, labels)):
        words = name.split("_")
        parts.update(core for core in CORE_SECTIONS if core in words and name != "decision_drivers")
        parts.update(["options"] if "alternatives" in words else [])
    return parts

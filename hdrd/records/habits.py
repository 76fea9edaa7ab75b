"""What a folder of records expects of each one: by its own documentation, or by habit."""

import functools
import re
from collections import Counter

from msgspec.structs import replace

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.fields import DATE_FIELDS
from hdrd.records.index import front_pages, pages
from hdrd.records.labels import CORE_SECTIONS, fold
from hdrd.records.model import Record, Section, Style
from hdrd.records.reader import parse_page, parse_record, read_record

_SHARE_FOR_A_HABIT = dict.fromkeys(("status", "date", "number", "code"), 2 / 3) | dict.fromkeys(
    CORE_SECTIONS, 0.9
)
_A_FEW = 3
_ONLY_ACCEPTED_MERGE = re.compile(
    r"(?i)\bon\s+`?(?:main|master)\b[^.]{0,40}proposed[^.]{0,20}\b(?:bug|error)"
    r"|\breaches\s*`?(?:main|master)`?\s*only\s+by\s+being\s+accepted"
)


class Habits:
    def __init__(self, collection: Collection, home: str) -> None:
        self._root = collection.root
        self.home = home
        self.records = [record for record in collection.records if collection.home(record) == home]
        self._counts = Counter(part for record in self.records for part in parts_of(record))

    @functools.cached_property
    def forbids_proposals_on_main(self) -> bool:
        texts = ("\n".join(lines) for _, lines in front_pages(self._root, self.home))
        return any(map(_ONLY_ACCEPTED_MERGE.search, texts))

    @functools.cached_property
    def prescribed(self) -> set[str]:
        """The parts of the documented template that it does not call optional."""
        template = self.documented_template
        if template is None:
            return set()
        optional = {each.name for each in template.fields if "optional" in each.value.lower()}
        sections = tuple(
            each for each in template.sections if "optional" not in (each.heading + each.text[:30]).lower()
        )
        return parts_of(replace(template, sections=sections)) - optional

    @functools.cached_property
    def documented_template(self) -> Record | None:
        """A template that the front page spells out, and so prescribes."""
        for path, lines in front_pages(self._root, self.home):
            page = parse_page(lines, path)
            for fence in page.fences:
                example = parse_record(path, page.lines[fence.line : fence.end_line - 1])
                if example.section("decision"):
                    return example
        return None

    @functools.cached_property
    def template(self) -> Record | None:
        files = (path for path in pages(self._root, self.home) if names.is_template(names.slug_of(path)))
        return self.documented_template or next((read_record(self._root, path) for path in files), None)

    def lacked_by(self, record: Record, *, is_new: bool = False) -> list[str]:
        """The fields and sections that `record` should have and has not."""
        own = parts_of(record) | ({"status"} if record.status else set())  # "Superseded by" is status enough.
        others = len(self.records) - (not is_new)
        return [
            part
            for part, share in _SHARE_FOR_A_HABIT.items()
            if part not in own
            and (
                part in self.prescribed
                or (self._counts[part] >= max(1, others * share) and (is_new or self._binds(part, record)))
            )
        ]

    def _binds(self, part: str, record: Record) -> bool:
        """A few later records make no habit for an earlier one, except of the fields that its style has."""
        if part in CORE_SECTIONS and self._counts[part] < 2 and record.style is not Style.FENCED:
            return False  # One record's outline is no habit.
        has_a_block = record.style not in (Style.FRONT_MATTER, Style.PLAIN)
        if self._counts[part] > _A_FEW or (has_a_block and part in ("status", "date")):
            return True
        return any(part in parts_of(earlier) for earlier in self.records[: self.records.index(record)])

    def usual_sections(self) -> list[Section]:
        """The sections that a new record starts with, in order."""
        if self.template and self.template.sections:
            top = min(section.level for section in self.template.sections)
            return [section for section in self.template.sections if section.level == top]
        fullest = max(
            reversed(self.records), key=lambda each: len(parts_of(each) & {*CORE_SECTIONS}), default=None
        )
        found = [section for name in CORE_SECTIONS if fullest and (section := fullest.section(name))]
        if fullest and len(self.records) > 1:
            # Such as `Rationale`, or any section in a language that hdr does not know.
            shared = set.intersection(
                *({each.name for each in record.sections} for record in self.records[-9:])
            )
            top = min((section.level for section in fullest.sections), default=0)
            found += [each for each in fullest.sections if each.level == top and each.name in shared]
        return sorted({section.line: section for section in found}.values(), key=lambda section: section.line)

    @functools.cached_property
    def numbers_by_subfolder(self) -> bool:
        """Whether subfolders count from the start again, as MADR's categories may."""
        starts = {record.folder for record in self.records if record.number in (0, 1)}
        return len(starts) > 1


def parts_of(record: Record) -> set[str]:
    """The fields and core sections that a record has. Headings and bold labels both count."""
    parts = {"date" if field.name in DATE_FIELDS else field.name for field in record.fields if field.value}
    parts.update(field.name for field in record.fields if field.name == "code")
    parts.update(name for name, value in (("status", record.status_raw), ("date", record.date)) if value)
    labels = re.findall(r"(?m)^(?:[-*] )?\*\*([^*\n]{1,40})\*\*", record.body)
    for name in (*(section.name for section in record.sections), *map(fold, labels)):
        words = name.split("_")
        parts.update(core for core in CORE_SECTIONS if core in words and name != "decision_drivers")
        parts.update(["options"] if "alternatives" in words else [])
    return parts

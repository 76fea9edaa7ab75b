"""Giving a record another number, and mending what refers to it."""

import glob
import math
import os
import re
from collections.abc import Callable

from msgspec import Struct

from hdrd.checks.base import FileCheck
from hdrd.decisions.log import load_log
from hdrd.errors import HdrError
from hdrd.files.globs import compile_glob
from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.formats import format_of
from hdrd.records.history import arrivals, main_commits
from hdrd.records.model import Record, split_test
from hdrd.records.source import MAX_RECORD_BYTES
from hdrd.records.writing import numbers
from hdrd.records.writing.changes import Changes
from hdrd.records.writing.editor import Editor
from hdrd.records.writing.rows import row_text
from hdrd.workspace.git import blob_ids, git_paths


class Renumbered(Struct):
    path: str
    was: str
    mended: list[str]
    left_alone: list[str]
    """Files that still give the old name."""


def newcomer(collection: Collection, ref: str) -> Record:
    """The record that `ref` names. Of several with one number, the last to arrive."""
    found = collection.matches(ref)
    homes = {collection.home(record) for record in found}
    if len(found) < 2 or len(homes) > 1:
        return collection.find(ref)
    root, paths = collection.root, [record.path for record in found]
    on_main = [blob_ids(root, commit, paths) for commit in main_commits(root).values()]
    order = arrivals(root, paths)

    def arrival(record: Record) -> tuple[int, float, str]:
        added = order.get(record.path, math.inf)
        return -sum(record.path in blobs for blobs in on_main), added, record.date or ""

    *_, earlier, last = sorted(found, key=arrival)
    return last if arrival(last) != arrival(earlier) else collection.find(ref)


def renumber(collection: Collection, record: Record, wanted: int | None) -> Renumbered:
    name = names.parse_name(record.slug)
    if record.number is None or not name.digits:
        raise HdrError(f"{record.path} has no number in its name, so there is none to change.")
    home = collection.home(record)
    number = numbers.choose_number(numbers.used_numbers(collection, home), wanted)
    slug = name.prefix + names.spelled(number, name.digits) + record.slug[len(name.prefix + name.digits) :]
    changes = Changes(collection.root)
    mender = _Mender(collection, record, number, slug)
    for path, line in mender.lines_with_bare_number():
        lines = changes.edit(path).lines
        lines[line - 1] = mender.with_number(lines[line - 1])
    is_held = _holder(collection.root)
    to_mend, left = _files_naming(collection, record, is_held)
    for path in to_mend:
        source = changes.edit(path)
        source.lines[:] = [
            mender.with_slug(path, line) if record.slug in line else line for line in source.lines
        ]
    for path in _own_guard_tests(collection, record):
        if is_held(path):
            left.append(path)
        else:
            source = changes.edit(path)
            source.lines[:] = map(mender.with_adr_number, source.lines)
    editor = Editor(record.path, changes.edit(record.path))
    editor.set_number(record.number, number, record.title)
    if len(collection.matches(str(record.number), record.folder)) > 1:
        editor.renumber_anchors(
            record.number, number
        )  # Otherwise links to the anchor can only mean this record.
    before, _, after = record.path.rpartition(record.slug)
    tail = "" if after.startswith("/") else after  # A record with a folder of its own takes it along.
    changes.move(before + record.slug + tail, before + slug + tail)
    changed = changes.commit()
    numbers.remember(collection.root, home, number)
    return Renumbered(
        before + slug + after,
        record.path,
        [path for path in changed if path != record.path],
        sorted(set(left)),
    )


class _Mender:
    def __init__(self, collection: Collection, record: Record, number: int, slug: str) -> None:
        self.collection = collection
        self.record = record
        self.number = number
        self.slug = slug
        # A name that is only a number could be any number, unless it ends like a file's.
        ending = r"(?![\w-])" if names.parse_name(record.slug).words else r"(?=\.(?:md|rst|adoc)|/)"
        self._named = re.compile(rf"(?<![\w./-])(?P<folder>(?:[\w.-]*/)*){re.escape(record.slug)}{ending}")

    def lines_with_bare_number(self) -> set[tuple[str, int]]:
        """Supersession notes and index rows that give only the number, and are known to mean this record."""
        places = {
            (other.path, link.line)
            for other in self.collection.records
            for link in (*other.supersedes, *other.superseded_by)
            if link.line and link.path == self.record.path and self.record.slug not in link.ref
        }
        related = {link.path for link in (*self.record.supersedes, *self.record.superseded_by)}
        for other in map(self.collection.by_path.get, related):
            if other and (status := other.field("status")):
                places.add((other.path, status.line))
        for index in self.collection.indexes:
            for row in (row for listing in index.listings for row in listing.rows):
                text = row_text(index.lines, row)
                is_own = row.path == self.record.path or (not row.path and self.record.title in text)
                if is_own or (row.path and row.path in related):
                    last = max(row.line, row.end_line)
                    places.update((index.path, line) for line in range(row.line, last + 1))
        return places

    def with_number(self, text: str) -> str:
        """Links, dates, issue numbers and names of files keep their digits."""
        digits = re.escape(self.record.label) if self.record.label.startswith("0") else "(?!)"
        introduced = (
            rf"(?:(?<=ADR[- ])|(?<=by )|(?<=des )|(?<=des: )|(?<=by: )|(?<=^\| ))0*{self.record.number}"
        )
        pattern = rf"(?i)\[[^\[\]]*\]\([^()]*\)|(?<![\w#./])(?P<digits>{digits}|{introduced})(?![\w-]|\.\d)"
        return re.sub(pattern, lambda found: self._spelled(found) if found["digits"] else found[0], text)

    def with_adr_number(self, text: str) -> str:
        """`ADR-0007` in a comment, but not `adr_0007_test`, which other code may call."""
        category = re.escape(names.parse_name(self.record.slug).category)
        pattern = rf"(?i)(?:(?<=\bADR[- ]{category})|(?<=\bADR{category}))0*{self.record.number}(?![\w-])"
        return re.sub(pattern, self._spelled, text)

    def with_slug(self, path: str, line: str) -> str:
        folder = os.path.dirname(path)

        def means_record(found: re.Match[str]) -> bool:
            matches = self.collection.matches(found["folder"] + self.record.slug, folder)
            return matches == [self.record] and not found["folder"].startswith("//")

        def relabel(link: re.Match[str]) -> str:
            if (
                not any(map(means_record, self._named.finditer(link["target"])))
                or self.record.slug in link["text"]
            ):
                return link[0]
            text = re.sub(
                rf"^(\D{{0,12}})(0*{self.record.number})(?!\d)",
                lambda found: found[1] + names.spelled(self.number, found[2]),
                link["text"],
            )
            return line[link.start() : link.start("text")] + text + line[link.end("text") : link.end()]

        relabelled = format_of(path).labelled_link.sub(relabel, line)
        return self._named.sub(
            lambda found: found["folder"] + self.slug if means_record(found) else found[0], relabelled
        )

    def _spelled(self, found: re.Match[str]) -> str:
        return names.spelled(self.number, found[0])


def _own_guard_tests(collection: Collection, record: Record) -> list[str]:
    """In these files the old number can only mean this record."""

    def files(owner: Record) -> set[str]:
        patterns = (split_test(test.value)[0] for test in owner.guard_tests)
        return {
            path for each in patterns for path in glob.glob(each, root_dir=collection.root, recursive=True)
        }

    rivals = (other for other in collection.records if other.number == record.number and other is not record)
    own = files(record).difference(*map(files, rivals))
    return sorted(
        path for path in own if ".." not in path.split("/") and _is_plain_file(collection.root, path)
    )


def _files_naming(
    collection: Collection, record: Record, is_held: Callable[[str], bool]
) -> tuple[list[str], list[str]]:
    """The files to mend, and those that name the record but have to stay unchanged."""
    root = collection.root
    found = git_paths(root, "grep", "-lIzF", "--untracked", "-e", record.slug)
    found = found or git_paths(root, "grep", "-lIzF", "--no-index", "--exclude-standard", "-e", record.slug)
    own = [each.path for each in collection.records if each.title_line or each.body]
    own += [index.path for index in collection.indexes]
    # Evidence finds its record under the new name by itself.
    others = sorted(path for path in set(found).difference(own) if not path.startswith(".hdr/evidence/"))
    left = list(filter(is_held, others))
    return [path for path in (*own, *others) if path not in left and _is_plain_file(root, path)], left


def _holder(root: str) -> Callable[[str], bool]:
    """The test for a file that is hdr's own, that a rule may freeze, or that is too large to edit."""
    checks = (
        rule.check
        for rule in load_log(root).rules
        if isinstance(rule.check, FileCheck) and rule.check.traits.freezes_files
    )
    held = [
        compile_glob(path) for path in (".hdr", *(path for check in checks for path in check.named_paths))
    ]
    return lambda path: (
        any(each.matches(path) for each in held) or os.lstat(f"{root}/{path}").st_size > MAX_RECORD_BYTES
    )


def _is_plain_file(root: str, path: str) -> bool:
    return os.path.isfile(f"{root}/{path}") and not os.path.islink(f"{root}/{path}")

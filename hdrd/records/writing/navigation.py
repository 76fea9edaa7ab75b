"""Adding a new record to a site's navigation, if that names most of its neighbours one by one."""

import glob
import posixpath
import re
from collections.abc import Iterator

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.formats import format_of
from hdrd.records.formats.base import Like
from hdrd.records.front_matter import yaml_text
from hdrd.records.index import pages
from hdrd.records.model import Record
from hdrd.records.source import Source
from hdrd.records.writing.changes import Changes

_FILES = ("index.rst", "index.md", "SUMMARY.md", "_sidebar.md", "mkdocs.yml", "mkdocs.yaml", "nav.adoc")
_TARGET = r"(?P<target>[\w./:@-]+)"
_TOCTREE = [re.compile(rf"\s*{_TARGET}"), re.compile(rf"\s*(?P<label>\w[^<>`]*?) <{_TARGET}>")]
_INCLUDE = [re.compile(rf"include::{_TARGET}\[.*\]")]
_MENU = [
    re.compile(rf"\s*[*.-]+ +xref:{_TARGET}\[(?P<label>.*)\]"),
    re.compile(rf"\s*[*+-] +\[(?P<label>.*)\]\({_TARGET}\)"),
    re.compile(rf"\s*- +(?:(?P<label>.+): +)?['\"]?{_TARGET}['\"]?"),
]


def add_to_navigation(collection: Collection, changes: Changes, record: Record) -> None:
    """`collection` has the record, and its indexes are up to date in `changes`."""
    neighbours = {
        each.slug: each for each in collection.records if each.folder == record.folder and each is not record
    }
    for path, forms in _places(collection, record).items():
        try:
            lines = Source.read(f"{collection.root}/{path}").lines
        except OSError:
            continue
        if 2 * len({each.slug for _, _, each in _entries(lines, forms, neighbours)}) <= len(neighbours):
            continue
        source = changes.edit(path)
        entries = list(_entries(source.lines, forms, {**neighbours, record.slug: record}))
        if all(each is not record for _, _, each in entries):
            line, entry, latest = max(entries, key=lambda each: (each[2].number or 0, each[2].slug))
            text = _like_entry(path, entry, latest, record)
            is_newest_first = line == entries[0][0] and len(entries) > 1
            gap = [""] * (entry.re in _INCLUDE)
            source.insert(line - is_newest_first, [text, *gap] if is_newest_first else [*gap, text])


def _places(collection: Collection, record: Record) -> dict[str, list[re.Pattern[str]]]:
    """The files that may hold navigation, and the forms that an entry has there."""
    folder, root = record.folder, collection.root
    places = dict.fromkeys(pages(root, folder), _TOCTREE + _INCLUDE)
    places[f"{folder}.rst"] = _TOCTREE
    while folder and not folder.startswith(".."):
        folder = posixpath.dirname(folder)
        for name in _FILES:
            places[posixpath.join(folder, name)] = _TOCTREE if name.startswith("index") else _MENU
    if antora := re.match(r"(.*?\bmodules/)([^/]+)/pages(?:/|$)", record.folder):
        partials = glob.glob(f"{glob.escape(antora[1] + antora[2])}/partials/*nav*.adoc", root_dir=root)
        places |= dict.fromkeys([f"{antora[1]}ROOT/nav.adoc", *sorted(partials)], _MENU)
    return places


def _entries(
    lines: list[str], forms: list[re.Pattern[str]], records: dict[str, Record]
) -> Iterator[tuple[int, re.Match[str], Record]]:
    for line, text in enumerate(lines, 1):
        entry = next(filter(None, (form.fullmatch(text[:1000].rstrip()) for form in forms)), None)
        target = entry["target"].rpartition(":")[2] if entry else ""
        if entry and (record := records.get(names.slug_of(target))):
            # Another folder may have a page of the same name.
            tail = re.sub(r"^[./]+", "", target)
            if f"/{tail}" in f"/{record.path}":
                yield line, entry, record


def _like_entry(path: str, entry: re.Match[str], sample: Record, record: Record) -> str:
    text = entry[0]
    parts = {"target": record.slug.join(entry["target"].rsplit(sample.slug, 1))}
    if label := entry.groupdict().get("label"):
        label, number = label.strip("'\""), rf"(?<!\d)0*{sample.number}(?!\d)"
        opening = re.match(rf"\D{{0,12}}{number}(?:[\s:.)–—-]+|$)", label)
        prefix = (
            re.sub(number, lambda found: names.spelled(record.number or 0, found[0]), opening[0])
            if opening
            else ""
        )
        title = format_of(path).inline(record.title, Like(path, []))
        label = prefix + title * (not opening or opening[0] != label)
        parts["label"] = yaml_text(label) if path.endswith((".yml", ".yaml")) else label
    for name in sorted(parts, key=entry.start, reverse=True):
        text = text[: entry.start(name)] + parts[name] + text[entry.end(name) :]
    return text

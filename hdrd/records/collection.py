"""A repository's records taken together, with the references between them resolved."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from urllib.parse import unquote

from msgspec.structs import replace

from hdrd.errors import HdrError
from hdrd.records import names
from hdrd.records.dates import parse_date, shows_day_first
from hdrd.records.discovery import Override, discover
from hdrd.records.index import Index, front_pages, parse_index
from hdrd.records.mentions import named_tests
from hdrd.records.model import Mention, Record, Supersession
from hdrd.records.other_forms import Unread
from hdrd.records.reader import date_field, read_record
from hdrd.records.supersession import SOME_PART
from hdrd.text import some

_NUMBER = re.compile(r"(?i)(?!hdr)(?:[a-z]+[-_ ]?)?#?([0-9]{1,9})")

_ANTORA_NAVIGATION = re.compile(r"\bmodules/[^/]+/nav\.adoc$")


class Collection:
    def __init__(
        self,
        root: str,
        folders: list[str],
        records: Iterable[Record],
        unread: Iterable[Unread] = (),
        index_paths: Container[str] = (),
    ) -> None:
        """`records` are as the reader returns them. They are copied, so a caller can cache them."""
        self.root = root
        self.folders = folders
        self.unread = list(unread)
        self._as_read = {record.path: record for record in records}
        copies = map(replace, self._as_read.values())
        self.records = sorted(copies, key=lambda record: (self.home(record), record.number or 0, record.slug))
        self.by_path = {record.path: record for record in self.records}
        self._by_number: dict[int | None, list[Record]] = defaultdict(list)
        self._by_name: dict[str, list[Record]] = defaultdict(list)
        for record in self.records:
            self._by_number[record.number].append(record)
            name = names.parse_name(record.slug)
            # `ADR-SEC-001` says more than its number does.
            qualified = name.prefix + name.digits if len(re.findall("(?i)[a-z]+", name.prefix)) > 1 else ""
            keys = (
                record.slug,
                name.words,
                record.title,
                qualified,
                name.category and name.category + name.digits,
            )
            for key in {each.lower() for each in keys if each}:
                self._by_name[key].append(record)
        self._settle_dates()
        self._resolve_supersession()
        self.indexes = list(self._read_indexes(index_paths))
        self._adopt_indexed_tests()

    def with_records(self, changed: Iterable[Record]) -> "Collection":
        """The collection as it will be once these new or edited records are written."""
        records = [*self._as_read.values(), *changed]
        return Collection(self.root, self.folders, records, self.unread, {each.path for each in self.indexes})

    def home(self, record: Record) -> str:
        """The one of `folders` that holds the record, or the log that it is an entry of."""
        if record.is_in_log:
            return record.file
        holding = (folder for folder in self.folders if not folder or record.path.startswith(f"{folder}/"))
        return max(holding, key=len, default=record.folder)

    def below(self, folder: str) -> list[Record]:
        files = (record for record in self.records if not record.is_in_log)
        return [record for record in files if not folder or record.path.startswith(f"{folder}/")]

    def matches(self, ref: str, near: str | None = None) -> list[Record]:
        """The records that a number, slug, file name or path can mean, to a reader in the folder `near`."""
        ref = unquote(ref.strip()).removeprefix(f"{self.root}/").replace("\\", "/")
        ref = ref.removeprefix("ref://")
        if entry := self.by_path.get(ref):
            return [entry]
        ref = ref if ref.startswith("#") else re.sub(r"(?:/|\.html)?(?:#.*)?$", "", ref, count=1)
        for base in (near or "", ""):
            if exact := self.by_path.get(posixpath.normpath(posixpath.join(base, ref))):
                return [exact]
        found = self._by_name.get(names.slug_of(ref).lower(), []) if ref else []
        if not found and (number := _NUMBER.fullmatch(ref)):
            found = self._by_number.get(int(number[1]), [])
        if len(found) > 1 and "/" in ref:
            found = [record for record in found if f"/{ref}" in f"/{record.path}"] or found
        if len(found) > 1 and near is not None:
            shared = [shared_depth(near, record.folder) for record in found]
            found = [record for record, depth in zip(found, shared, strict=True) if depth == max(shared)]
        return [record for record in found if not record.is_in_log] or found

    def find(self, ref: str) -> Record:
        """The one record that `ref` names; raises HdrError if there is none or several."""
        found = self.matches(ref)
        if not found:
            raise HdrError(f"{ref}: no such record.\n`hdr record list` shows the numbers and names.")
        if len(found) > 1:
            paths = some([record.path for record in found])
            raise HdrError(f"{ref} names {len(found)} records: {paths}.\nGive the file name or the path.")
        return found[0]

    def successors(self, record: Record) -> list[Record]:
        """The live records at the end of the chains that replace all of `record`."""
        return [successor for successor in self.chain(record) if successor.is_live]

    def chain(self, record: Record) -> list[Record]:
        """Every other record that replaces all of `record`, directly or not."""
        seen, queue = {record.path}, [record]
        for current in queue:
            for link in current.superseded_by:
                if link.path and not link.clause and link.path not in seen:
                    seen.add(link.path)
                    queue.append(self.by_path[link.path])
        return queue[1:]

    def label_of(self, link: Supersession) -> str:
        return self.by_path[link.path].label if link.path else link.ref

    def linked(self, record: Record) -> list[Record]:
        """The records that `record` links to, with Markdown links or wikilinks."""
        refs = [link.value for link in (*record.links, *record.wikilinks) if is_local(link.value)]
        targets = (self._resolve(ref, record) for ref in refs if not ref.startswith("#"))
        return [self.by_path[path] for path in dict.fromkeys(targets) if path and path != record.path]

    def _resolve(self, ref: str, origin: Record) -> str:
        found = self.matches(ref, origin.folder)
        found = [record for record in found if record is not origin] or found
        if len(found) > 1:
            # Of records that share a number, the one that points back is meant.
            found = [
                other
                for other in found
                for link in (*other.supersedes, *other.superseded_by)
                if any(match is origin for match in self.matches(link.ref, other.folder))
            ][:1]
        return found[0].path if found else ""

    def _settle_dates(self) -> None:
        """01/02/2024 is read in the order that the other records' dates prove, if they agree on one."""
        written = [
            (record, field.value) for record in self.records if (field := date_field(record)) and field.label
        ]
        orders = {shows_day_first(text) for _, text in written} - {None}
        if len(orders) == 1:
            for record, text in written:
                record.date = record.date or parse_date(text, *orders)

    def _resolve_supersession(self) -> None:
        for record in self.records:
            record.supersedes = self._resolved(record, record.supersedes)
            record.superseded_by = self._resolved(record, record.superseded_by)
        for record in self.records:
            for link in record.superseded_by:
                if new := self.by_path.get(link.path):
                    new.supersedes = _with_mirror(new.supersedes, record, link.clause)
        for record in self.records:
            # A proposal replaces nothing until the old record says so too.
            for link in record.supersedes if record.status not in ("proposed", "rejected") else ():
                old = self.by_path.get(link.path)
                if old and all(back.path != record.path for back in old.superseded_by):
                    old.superseded_by += (Supersession(record.label, link.clause, 0, record.path),)

    def _resolved(self, record: Record, links: tuple[Supersession, ...]) -> tuple[Supersession, ...]:
        """One entry for each other record and clause, however often the record repeats it."""
        unique: dict[tuple[str, str], Supersession] = {}
        for link in links:
            path = self._resolve(link.ref, record)
            unique.setdefault((path or link.ref, link.clause), replace(link, path=path))
        named = {other for other, clause in unique if clause not in ("", SOME_PART)}
        return tuple(
            link for (other, clause), link in unique.items() if clause != SOME_PART or other not in named
        )

    def _read_indexes(self, known: Container[str]) -> Iterator[Index]:
        """`known` pages were indexes before a record was added."""
        holding = {
            record.folder for record in self.below("") if record.slug in record.path.rpartition("/")[2]
        }
        for folder in sorted(holding.union(self.folders)):
            for path, lines in front_pages(self.root, folder):
                if _ANTORA_NAVIGATION.search(path):
                    continue  # Its links do not start from its own folder.
                index = parse_index(path, lines)
                for row in (row for listing in index.listings for row in listing.rows):
                    found = self.matches(row.ref, folder)
                    if len(found) > 1:
                        found = [record for record in found if record.title in lines[row.line - 1]]
                    row.path = found[0].path if len(found) == 1 else ""
                index.listings = [
                    listing
                    for listing in index.listings
                    if any(row.path for row in listing.rows) or {"id", "title"} <= set(listing.columns)
                ]
                listed = {row.path for listing in index.listings for row in listing.rows}
                # A few links on a front page are recommended reading, not an index.
                is_full = path in known or len(listed) * 2 > len(self.below(folder))
                if is_full or any(listing.columns for listing in index.listings):
                    yield index

    def _adopt_indexed_tests(self) -> None:
        for index in self.indexes:
            for listing in index.listings:
                for row in listing.rows:
                    if row.path and (cell := listing.cell(row, "guard_tests")):
                        record = self.by_path[row.path]
                        own = {test.value for test in record.guard_tests}
                        tests = (test for test in named_tests(cell.text) if test not in own)
                        record.guard_tests += tuple(Mention(test, row.line, index.path) for test in tests)


def is_local(target: str) -> bool:
    return "://" not in target.removeprefix("ref://")


def shared_depth(first: str, second: str) -> int:
    """How many leading folders two relative paths have in common."""
    common = posixpath.commonpath([f"/{first}", f"/{second}"]).rstrip("/")
    return common.count("/")


def _with_mirror(links: tuple[Supersession, ...], old: Record, clause: str) -> tuple[Supersession, ...]:
    """A successor's links, given what the old record says. The old record knows best which part went."""
    if all(link.path != old.path for link in links):
        return (*links, Supersession(old.label, clause, 0, old.path))
    return tuple(
        replace(link, clause=link.clause or clause) if link.path == old.path else link for link in links
    )


def load_collection(root: str, override: Override = None) -> Collection:
    folders, paths, unread = discover(root, override)
    return Collection(root, folders, (read_record(root, path) for path in paths), unread)

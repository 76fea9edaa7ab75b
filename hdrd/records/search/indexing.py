"""Writing changed files into the cache, and the links between all of them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from hdrd.records.collection import Collection
from hdrd.records.model import Record
from hdrd.records.search.documents import Document, Outline, read_document
from hdrd.records.search.model import OPPOSITE, Entry, Relation
from hdrd.records.search.similarity import Profile
from hdrd.records.search.terms import storable
from hdrd.records.statuses import ENDED

Edge = tuple[str, Relation, str, str]
"""The source's path, the relation, the target's path and the clause."""


def update(
    database: sqlite3.Connection, root: str, folders: list[str], changed: list[str], removed: Iterable[str]
) -> None:
    frequencies = Counter[str]()
    for path in (*map(storable, changed), *removed):
        frequencies.subtract(_remove(database, path))
    for path in changed:
        document, problem = read_document(root, path)
        if problem:
            database.execute("INSERT INTO problems VALUES (?, ?)", (storable(path), storable(problem)))
        if document:
            frequencies.update(_insert(database, document))
    database.executemany(
        "INSERT INTO frequencies VALUES (?, ?)"
        " ON CONFLICT (term) DO UPDATE SET records = records + excluded.records",
        sorted(frequencies.items()),
    )
    _link(database, root, folders)


def _remove(database: sqlite3.Connection, path: str) -> list[str]:
    """Returns the terms that now have one record fewer."""
    database.execute("DELETE FROM problems WHERE path = ?", (path,))
    query = "SELECT id, profile FROM entries LEFT JOIN profiles USING (id) WHERE path = ?"
    entry_id, profile = database.execute(query, (path,)).fetchone() or (None, None)
    if entry_id is not None:
        for table in ("entries", "outlines", "profiles", "texts"):
            database.execute(f"DELETE FROM {table} WHERE rowid = ?", (entry_id,))
    return list(msgspec.msgpack.decode(profile, type=Profile).weights) if profile else []


def _insert(database: sqlite3.Connection, document: Document) -> list[str]:
    """Returns the terms that now have one record more."""
    entry, outline, profile, texts = document
    keys = (profile.title_key, profile.body_key) if profile else (None, None)
    row = (entry.path, entry.kind, entry.live, msgspec.json.encode(entry), *keys)
    entry_id = database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
    database.execute("INSERT INTO outlines VALUES (?, ?)", (entry_id, msgspec.json.encode(outline)))
    database.execute("INSERT INTO texts (rowid, name, title, body) VALUES (?, ?, ?, ?)", (entry_id, *texts))
    if profile is None:
        return []
    database.execute("INSERT INTO profiles VALUES (?, ?)", (entry_id, msgspec.msgpack.encode(profile)))
    return list(profile.weights)


def _link(database: sqlite3.Connection, root: str, folders: list[str]) -> None:
    """One file can change what any other's references mean, and whether it is live."""
    ids, entries, outlines = dict[str, int](), dict[str, Entry](), dict[str, Outline]()
    query = "SELECT id, path, entry, outline FROM entries JOIN outlines USING (id)"
    for entry_id, path, entry, outline in database.execute(query):
        ids[path] = entry_id
        entries[path] = msgspec.json.decode(entry, type=Entry)
        outlines[path] = msgspec.json.decode(outline, type=Outline)
    collection = Collection(root, folders, (each.record for each in outlines.values() if each.record))
    rules = {entry.label: path for path, entry in entries.items() if entry.kind == "rule"}
    between_rules: list[Edge] = [
        (rules[old], "superseded_by", path, "")
        for path, outline in outlines.items()
        for old in outline.supersedes_rules
        if old in rules
    ]
    database.execute("DELETE FROM edges")
    for source, relation, target, clause in (*between_rules, *_edges(collection, rules)):
        forth = (ids[source], relation, ids[target], clause)
        back = (ids[target], OPPOSITE[relation], ids[source], clause)
        database.executemany("INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?)", (forth, back))

    replaced = {old for old, *_ in between_rules}
    for path, entry in entries.items():
        record = collection.by_path.get(path)
        current = _record_now(entry, record) if record else _rule_now(entry, path in replaced)
        if current != entry:
            row = (current.live, msgspec.json.encode(current), ids[path])
            database.execute("UPDATE entries SET live = ?, entry = ? WHERE id = ?", row)


def _edges(collection: Collection, rules: dict[str, str]) -> Iterator[Edge]:
    for record in collection.records:
        for link in record.superseded_by:
            if link.path:
                yield record.path, "superseded_by", link.path, link.clause
        for rule in record.enforced_by:
            if rule.value in rules:
                yield record.path, "enforced_by", rules[rule.value], ""
        for other in collection.linked(record):
            if not _replaces(record, other) and not _replaces(other, record):
                yield record.path, "links_to", other.path, ""


def _replaces(new: Record, old: Record) -> bool:
    return any(link.path == new.path for link in old.superseded_by)


def _record_now(entry: Entry, record: Record) -> Entry:
    status = record.status if record.is_live or record.status in ENDED else "superseded"
    return replace(entry, status=status, live=record.is_live, date=record.date)


def _rule_now(entry: Entry, is_replaced: bool) -> Entry:
    if entry.status == "retired":
        return entry
    return replace(entry, status="superseded" if is_replaced else "active", live=not is_replaced)

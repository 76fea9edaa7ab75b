"""One command's changes to records, with the indexes kept in step."""

import contextlib
from collections.abc import Iterator

from hdrd.records.collection import Collection, load_collection
from hdrd.records.discovery import Override
from hdrd.records.model import Record
from hdrd.records.writing.changes import Changes
from hdrd.records.writing.editor import Editor
from hdrd.records.writing.indexing import refresh_indexes
from hdrd.records.writing.navigation import add_to_navigation
from hdrd.records.writing.numbers import choose_number, one_writer, remember, used_numbers


class Session:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.changes = Changes(collection.root)
        self.retitled: set[str] = set()
        """The records whose rows showed the title that they had until now."""
        self._editors: dict[str, Editor] = {}
        self._taken: list[tuple[str, int]] = []

    def take_number(self, home: str, wanted: int | None) -> int:
        """A number that the folder never used. It counts as used once the session is committed."""
        number = choose_number(used_numbers(self.collection, home), wanted)
        self._taken.append((home, number))
        return number

    def edit(self, record: Record) -> Editor:
        return self._editors.setdefault(record.path, Editor(record.path, self.changes.edit(record.path)))

    def create(self, path: str, content: bytes) -> Editor:
        return self._editors.setdefault(path, Editor(path, self.changes.create(path, content)))

    def outcome(self) -> Collection:
        """The records as they will be."""
        return self.collection.with_records(editor.record for editor in self._editors.values())

    def commit(self) -> list[str]:
        after = self.outcome()
        refresh_indexes(after, self.changes, self._editors, self.retitled)
        for path in self._editors:
            if path not in self.collection.by_path:
                add_to_navigation(after, self.changes, after.by_path[path])
        changed = self.changes.commit()
        for home, number in self._taken:
            remember(self.collection.root, home, number)
        return changed


@contextlib.contextmanager
def open_session(root: str, override: Override) -> Iterator[Session]:
    with one_writer(root):
        yield Session(load_collection(root, override))

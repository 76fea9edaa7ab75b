"""Protected content by digest, so that `hdr restore` can put back even uncommitted files."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Collection, Iterable

from hdrd.store.database import Database, StoreError
from hdrd.store.migrations import Step

MAX_KEPT_BYTES = 512 << 20
_MAX_UNSAVED_BYTES = 64 << 20
_BATCH_BYTES = 4 << 20
STEPS: list[Step] = [
    ["CREATE TABLE IF NOT EXISTS kept (digest TEXT NOT NULL UNIQUE, content BLOB NOT NULL)"],
]
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


class Kept:
    def __init__(self, path: str, *, read_only: bool) -> None:
        self.database = Database(path, STEPS, read_only=read_only)
        self._unsaved: dict[str, bytes] = {}
        self._unsaved_bytes = 0
        self._has_refused = False
        self._was_opened = False

    @property
    def is_saved(self) -> bool:
        return not self._unsaved or self.database.read_only

    def add(self, digest: str, content: bytes) -> None:
        if digest in self._unsaved:
            return
        if self._unsaved_bytes >= _MAX_UNSAVED_BYTES:
            self._refuse(f"{_MAX_UNSAVED_BYTES >> 20} MB of copies wait to be written to")
            return
        self._hold(digest, content)
        if self._unsaved_bytes > _BATCH_BYTES:
            self.save()

    def get(self, digest: str) -> bytes | None:
        """None also if the database cannot be read, so that git is asked next. `troubles` then says so."""
        if digest in self._unsaved:
            return self._unsaved[digest]
        with contextlib.suppress(StoreError):
            for (content,) in self.database.rows("SELECT content FROM kept WHERE digest = ?", (digest,)):
                if isinstance(content, bytes) and hashlib.sha256(content).hexdigest() == digest:
                    return content
                self.database.troubles.append(f"{self.database.path}: a file's copy is damaged, and unused.")
                self.database.write(("DELETE FROM kept WHERE digest = ?", [(digest,)]))
        return None

    def notice_replacement(self, wanted: Callable[[], Iterable[str]]) -> None:
        """If the file was removed, copy from the open connection what is `wanted`, most needed first."""

        def rescue() -> None:
            for digest in wanted():
                if self._unsaved_bytes < _MAX_UNSAVED_BYTES and (content := self.get(digest)) is not None:
                    self._hold(digest, content)

        self.database.notice_replacement(rescue)
        if not self._was_opened:
            self._was_opened = True
            # It may also have been removed while no process had it open.
            self.database.was_replaced |= not os.path.exists(self.database.path) and any(wanted())
            with contextlib.suppress(StoreError):
                self.database.rows("SELECT 1 FROM kept LIMIT 1")

    def save(self) -> None:
        if self.is_saved:
            return
        with contextlib.suppress(StoreError):
            with self.database.transaction() as connection:
                if self.is_full:
                    self._refuse(f"the limit of {MAX_KEPT_BYTES >> 20} MB is reached in")
                else:
                    connection.executemany("INSERT OR IGNORE INTO kept VALUES (?, ?)", self._unsaved.items())
                    self._has_refused = False
            self._unsaved, self._unsaved_bytes = {}, 0

    @property
    def is_full(self) -> bool:
        """Raises StoreError."""
        return any(used > MAX_KEPT_BYTES for (used,) in self.database.rows(_USED_BYTES))

    def prune(self, wanted: Collection[str]) -> None:
        with contextlib.suppress(StoreError):
            unwanted = [row for row in self.database.rows("SELECT digest FROM kept") if row[0] not in wanted]
            if unwanted:
                self.database.write(("DELETE FROM kept WHERE digest = ?", unwanted))
        self.database.tidy()

    def _hold(self, digest: str, content: bytes) -> None:
        if digest not in self._unsaved:
            self._unsaved[digest] = content
            self._unsaved_bytes += len(content)

    def _refuse(self, cause: str) -> None:
        if not (self._has_refused or self.database.read_only):
            self.database.troubles.append(
                f"hdr keeps no copy of further files, because {cause} {self.database.path}. They are still "
                "checked, but `hdr restore` can take them only from git: commit what matters."
            )
        self._has_refused = True

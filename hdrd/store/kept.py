"""Protected content by digest, so that `hdr restore` can put back even uncommitted files."""

import hashlib
from collections.abc import Collection

from hdrd.store.database import Database

MAX_KEPT_BYTES = 512 << 20
_MAX_UNSAVED_BYTES = 64 << 20
_BATCH_BYTES = 4 << 20
_SCHEMA = "CREATE TABLE IF NOT EXISTS kept (digest TEXT NOT NULL UNIQUE, content BLOB NOT NULL)"
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


class Kept:
    def __init__(self, path: str, *, read_only: bool) -> None:
        self.database = Database(path, _SCHEMA, read_only=read_only)
        self._unsaved: dict[str, bytes] = {}
        self._unsaved_bytes = 0

    def add(self, digest: str, content: bytes) -> None:
        if digest not in self._unsaved and self._unsaved_bytes < _MAX_UNSAVED_BYTES:
            self._unsaved[digest] = content
            self._unsaved_bytes += len(content)
            if self._unsaved_bytes > _BATCH_BYTES:
                self.save()

    def get(self, digest: str) -> bytes | None:
        if digest in self._unsaved:
            return self._unsaved[digest]
        for (content,) in self.database.rows("SELECT content FROM kept WHERE digest = ?", (digest,)):
            if isinstance(content, bytes) and hashlib.sha256(content).hexdigest() == digest:
                return content
        return None

    def save(self) -> None:
        if not self._unsaved or self.database.read_only:
            return
        is_full = any(used > MAX_KEPT_BYTES for (used,) in self.database.rows(_USED_BYTES))
        if is_full or self.database.write(
            ("INSERT OR IGNORE INTO kept VALUES (?, ?)", self._unsaved.items())
        ):
            self._unsaved, self._unsaved_bytes = {}, 0

    def prune(self, wanted: Collection[str]) -> None:
        unwanted = [row for row in self.database.rows("SELECT digest FROM kept") if row[0] not in wanted]
        if unwanted:
            self.database.write(("DELETE FROM kept WHERE digest = ?", unwanted))
        self.database.tidy()

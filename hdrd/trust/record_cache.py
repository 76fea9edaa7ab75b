"""A repository's records as subjects, each parsed again only when its file has changed."""

import contextlib
import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hdrd import __version__
from hdrd.errors import reason
from hdrd.files import atomic
from hdrd.files.folders import state_folder
from hdrd.files.view import read_regular
from hdrd.records.caches import mark_used
from hdrd.records.discovery import Found
from hdrd.records.model import Record
from hdrd.records.names import file_of
from hdrd.trust.subjects import Structure, Subject, record_subject
from hdrd.workspace.stamps import UNTRUSTED, trusted_stamp

if TYPE_CHECKING:
    from hdrd.records.collection import Collection

_FORMAT = 2
_MISSING = -1
_WORTH_SAVING = 25
"""Parsing fewer records than this costs less than saving them would."""
_SAVE_SECONDS = 2
"""A long parse saves this often, so that the next process can go on where this one was ended."""


def stamp_of(path: str) -> int:
    try:
        return trusted_stamp(os.stat(path))
    except (OSError, ValueError):
        return _MISSING


class _Outline(Struct, array_like=True):
    stamp: int
    record: Record
    """With its body and sections removed, to save memory."""
    structure: Structure


class RecordCache:
    def __init__(self, root: str) -> None:
        self._root = root
        self._outlines: dict[str, _Outline] = {}
        name = hashlib.sha256(os.fsencode(f"{__version__} {_FORMAT} {root}")).hexdigest()[:24]
        self._saved = f"{state_folder()}/outlines/{name}.msgpack"

    def unparsed(self, paths: list[str]) -> dict[str, int]:
        """The files that are new or have changed since they were parsed, each with its stamp."""
        self._outlines = self._outlines or self._load()
        stamps = ((path, stamp_of(f"{self._root}/{file_of(path)}")) for path in paths)
        return {
            path: stamp
            for path, stamp in stamps
            if stamp == UNTRUSTED or path not in self._outlines or self._outlines[path].stamp != stamp
        }

    def read(
        self, found: Found, before_parsing: Callable[[str], None] = lambda path: None
    ) -> "tuple[Collection, list[Subject]]":
        """`before_parsing` gets each file's path, and may raise to stop. What was parsed is kept."""
        # Imported here, as in `_outline`, so that a repository without records loads no parser.
        from hdrd.records.collection import Collection

        self._refresh(found.paths, before_parsing)
        collection = Collection(self._root, found.folders, (each.record for each in self._outlines.values()))
        labels = Counter(record.label.lstrip("0") for record in collection.records)
        subjects = []
        for record in collection.records:
            name = record.label if labels[record.label.lstrip("0")] == 1 else record.path
            subjects.append(record_subject(self._root, record, self._outlines[record.path].structure, name))
        return collection, subjects

    def _refresh(self, paths: list[str], before_parsing: Callable[[str], None]) -> None:
        unparsed = self.unparsed(paths)
        saved_at = time.monotonic()
        for path, stamp in unparsed.items():
            before_parsing(path)
            self._outlines[path] = _outline(self._root, path, stamp)
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                self._save()
                saved_at = time.monotonic()
        self._outlines = {path: self._outlines[path] for path in paths}
        if len(unparsed) >= _WORTH_SAVING:
            self._save()

    def _save(self) -> None:
        with contextlib.suppress(OSError, UnicodeError):
            atomic.write(self._saved, msgspec.msgpack.encode(self._outlines), 0o600)

    def _load(self) -> dict[str, _Outline]:
        mark_used(self._saved)
        try:
            return msgspec.msgpack.decode(read_regular(self._saved), type=dict[str, _Outline])
        except (OSError, ValueError, msgspec.MsgspecError):
            return {}


def _outline(root: str, path: str, stamp: int) -> _Outline:
    from hdrd.records.reader import parse_record, read_lines
    from hdrd.trust.structure import read_structure

    try:
        lines = read_lines(root, path)
    except OSError as error:
        return _Outline(stamp, parse_record(path, [""]), Structure(problems=(reason(error),)))
    record = parse_record(path, lines)
    bare = replace(record, fields=(), sections=(), body="", links=(), wikilinks=(), problems=())
    return _Outline(stamp, bare, read_structure(record, lines))

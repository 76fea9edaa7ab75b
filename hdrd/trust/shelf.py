"""A repository's records as subjects, each parsed again only when its file has changed."""

import contextlib
import hashlib
import math
import os
import time
from collections import Counter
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
from hdrd.records.source import Source
from hdrd.trust.snapshots import OutOfTime
from hdrd.trust.subjects import Structure, Subject, record_subject
from hdrd.workspace.stamps import UNTRUSTED, trusted_stamp

if TYPE_CHECKING:
    from hdrd.records.collection import Collection

_MISSING = -1
_WORTH_SAVING = 25
"""Parsing fewer records than this costs less than saving them would."""


def stamp_of(path: str) -> int:
    try:
        return trusted_stamp(os.stat(path))
    except (OSError, ValueError):
        return _MISSING


class _Outline(Struct, array_like=True):
    stamp: int
    record: Record
    """Without its text."""
    structure: Structure


class Shelf:
    def __init__(self, root: str) -> None:
        self._root = root
        self._outlines: dict[str, _Outline] = {}
        name = hashlib.sha256(os.fsencode(f"{__version__} {root}")).hexdigest()[:24]
        self._saved = f"{state_folder()}/outlines/{name}.msgpack"

    def read(self, found: Found, deadline: float = math.inf) -> "tuple[Collection, list[Subject]]":
        """Raises OutOfTime past the monotonic `deadline`; the next call goes on from there."""
        # Imported here, as in `_outline`, so that a repository without records loads no parser.
        from hdrd.records.collection import Collection

        self._refresh(found.paths, deadline)
        collection = Collection(self._root, found.folders, (each.record for each in self._outlines.values()))
        labels = Counter(record.label.lstrip("0") for record in collection.records)
        subjects = []
        for record in collection.records:
            name = record.label if labels[record.label.lstrip("0")] == 1 else record.path
            subjects.append(record_subject(self._root, record, self._outlines[record.path].structure, name))
        return collection, subjects

    def _refresh(self, paths: list[str], deadline: float) -> None:
        known = self._outlines or self._load()
        self._outlines = {}
        parsed = 0
        for path in paths:
            stamp, outline = stamp_of(f"{self._root}/{path}"), known.get(path)
            if outline is None or stamp == UNTRUSTED or outline.stamp != stamp:
                if time.monotonic() > deadline:
                    continue
                outline = _outline(self._root, path, stamp)
                parsed += 1
            self._outlines[path] = outline
        if parsed >= _WORTH_SAVING:
            with contextlib.suppress(OSError, UnicodeError):
                atomic.write(self._saved, msgspec.msgpack.encode(self._outlines), 0o600)
        if len(self._outlines) < len(paths):
            raise OutOfTime

    def _load(self) -> dict[str, _Outline]:
        mark_used(self._saved)
        try:
            return msgspec.msgpack.decode(read_regular(self._saved), type=dict[str, _Outline])
        except (OSError, ValueError, msgspec.MsgspecError):
            return {}


def _outline(root: str, path: str, stamp: int) -> _Outline:
    from hdrd.records.reader import parse_record
    from hdrd.trust.structure import read_structure

    try:
        lines = Source.read(f"{root}/{path}").lines
    except OSError as error:
        return _Outline(stamp, parse_record(path, [""]), Structure(problems=(reason(error),)))
    record = parse_record(path, lines)
    bare = replace(record, fields=(), sections=(), body="", links=(), wikilinks=(), problems=())
    return _Outline(stamp, bare, read_structure(record, lines))

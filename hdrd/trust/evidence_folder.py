"""The evidence folder: one file per entry, only ever added to."""

import datetime
import os
import time
from typing import Any, TypeVar

import msgspec

from hdrd.decisions.model import Problem
from hdrd.errors import reason
from hdrd.files import atomic, strict_json
from hdrd.files.view import read_regular
from hdrd.text import printable
from hdrd.trust.entries import (
    EVIDENCE_FOLDER,
    FORMAT_VERSION,
    BaselineEntry,
    Evidence,
    EvidenceEntry,
    Snapshot,
)

_Kind = TypeVar("_Kind", bound=EvidenceEntry)
_NO_ENTRIES = (".md", ".swp", "~")


class EvidenceFolder:
    def __init__(self, root: str) -> None:
        self.root = root
        self.entries: list[EvidenceEntry] = []
        """Oldest first."""
        self.problems: list[Problem] = []
        """The files that could not be read, and so count for nothing."""
        self.paths: dict[str, str] = {}
        """Each entry's file, by id."""
        self._files: dict[str, dict[str, str]] = {}
        self._load()

    def files_of(self, snapshot: Snapshot) -> dict[str, str] | None:
        """The hash of each file in the snapshot, or None if the entry that listed them was deleted."""
        return self._files.get(snapshot.digest)

    def add(self, kind: type[_Kind], **fields: Any) -> _Kind:
        now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
        order = max(time.time_ns() // 1000, self.entries[-1].order + 1 if self.entries else 0)
        if "snapshot" in fields and self.files_of(fields["snapshot"]) is not None:
            fields["snapshot"] = Snapshot(fields["snapshot"].digest)
        # A command line that is not UTF-8 arrives with lone surrogates, which JSON cannot hold.
        fields = {
            name: printable(value) if isinstance(value, str) else value for name, value in fields.items()
        }
        entry = kind(
            format_version=FORMAT_VERSION, id=os.urandom(6).hex(), recorded=now, order=order, **fields
        )
        path = f"{EVIDENCE_FOLDER}/{now:%Y%m%dT%H%M%SZ}-{kind.__struct_config__.tag}-{entry.id}.json"
        atomic.create(f"{self.root}/{path}", msgspec.json.format(msgspec.json.encode(entry)) + b"\n")
        self._keep(entry, path)
        return entry

    def _load(self) -> None:
        def note_problem(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                self.problems.append(Problem(os.path.relpath(error.filename, self.root), "", reason(error)))

        for folder, _, names in os.walk(f"{self.root}/{EVIDENCE_FOLDER}", onerror=note_problem):
            for name in sorted(names):
                if not name.startswith(".") and not name.endswith(_NO_ENTRIES):
                    self._load_file(f"{folder[len(self.root) + 1 :]}/{name}")
        self.entries.sort(key=lambda entry: (entry.order, entry.id))

    def _load_file(self, path: str) -> None:
        try:
            entry = _parse(read_regular(f"{self.root}/{path}"))
            if entry.id in self.paths:
                raise ValueError(f"{entry.id} is also the id of {self.paths[entry.id]}")
        except OSError as error:
            self.problems.append(Problem(path, "", reason(error)))
        except (ValueError, msgspec.ValidationError) as error:
            self.problems.append(Problem(path, "", str(error)))
        else:
            self._keep(entry, path)

    def _keep(self, entry: EvidenceEntry, path: str) -> None:
        self.entries.append(entry)
        self.paths[entry.id] = path
        if isinstance(entry, BaselineEntry | Evidence) and entry.snapshot.files is not None:
            self._files[entry.snapshot.digest] = entry.snapshot.files


def _parse(content: bytes) -> EvidenceEntry:
    value = strict_json.loads(strict_json.decode_text(content))
    version = value.get("format_version") if isinstance(value, dict) else None
    if version is None:
        raise ValueError("it has no format_version, so hdr did not write it")
    if version != FORMAT_VERSION:
        raise ValueError(f"format_version is {version!r}, and this hdr reads {FORMAT_VERSION}; upgrade hdr")
    entry: EvidenceEntry = msgspec.convert(value, EvidenceEntry)
    return entry

"""Reads a repository's records into a catalog. This is the slow part of advice."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from hdrd.advice import record_watcher
from hdrd.advice.pattern_index import PatternIndex
from hdrd.advice.wording import briefing, due_line
from hdrd.decisions.log import load_log
from hdrd.errors import HdrError
from hdrd.records.discovery import Found, discover
from hdrd.text import one_line
from hdrd.trust import entries, evidence_folder, overview, record_cache, snapshots
from hdrd.trust.subjects import rule_subjects

if TYPE_CHECKING:
    from hdrd.trust.subjects import Subject

DRIFT_SECONDS = 0.5
"""How long files are hashed to find what is due."""
QUICK_RECORDS = 100
QUICK_BYTES = 1 << 20
"""Parsing more than this is slow. Work is counted, not timed, so a busy machine gives the same advice."""


class Catalog:
    """The records as they were at one reading."""

    def __init__(self, records: Iterable[Subject] = (), problem: str = "") -> None:
        self.records = list(records)
        self.problem = problem
        """Why no record could be found, such as a mistake in the settings."""
        self._live = {record.path: record for record in self.records if record.is_live}
        self._index = PatternIndex(
            (each, path) for path, record in self._live.items() for each in record.governed
        )
        self._texts: dict[str, str] = {}
        self._behind: dict[str, list[str]] = {}
        for path, record in self._live.items():
            for rule_id in set(record.enforced_by):
                self._behind.setdefault(rule_id, []).append(path)

    def governing(self, relative_paths: Iterable[str]) -> list[tuple[str, str]]:
        owners = dict.fromkeys(owner for path in relative_paths for owner in self._index.owners(path))
        return [(owner, self._text(owner)) for owner in owners]

    def records_behind(self, rule_id: str) -> list[str]:
        return self._behind.get(rule_id, [])

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = briefing(self._live[path])
        return self._texts[path]


class CatalogReader:
    """Not thread-safe."""

    def __init__(self, root: str, *, watches: bool) -> None:
        self._root = root
        self._cache: record_cache.RecordCache | None = None
        self._watcher = record_watcher.RecordWatcher(root) if watches else None

    def saw_change(self) -> bool:
        return self._watcher is not None and self._watcher.saw_change()

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def read(self, when_slow: Callable[[], None], before_parsing: Callable[[str], None]) -> Catalog:
        """Gives all records or none, since one that is unread may supersede one that is read."""
        if self._watcher:
            self._watcher.survey()
        try:
            found, problem = discover(self._root), ""
        except HdrError as error:
            found, problem = Found([], []), str(error)
        if self._watcher:
            self._watcher.follow(found)
        if not found.paths:
            return Catalog((), problem)
        self._cache = self._cache or record_cache.RecordCache(self._root)
        unparsed = self._cache.unparsed(found.paths)
        if len(unparsed) > QUICK_RECORDS or sum(map(self._size, unparsed)) > QUICK_BYTES:
            when_slow()
        return Catalog(self._cache.read(found, before_parsing)[1])

    def _size(self, path: str) -> int:
        with contextlib.suppress(OSError):
            return os.path.getsize(f"{self._root}/{path}")
        return 0


def due_lines(root: str, catalog: Catalog) -> list[str]:
    """A line for each thing that needs verifying, worst first."""
    folder = evidence_folder.EvidenceFolder(root)
    about = (it.subject for it in folder.entries if isinstance(it, entries.BaselineEntry | entries.Evidence))
    is_about_rules = any(isinstance(name, entries.RuleName) for name in about)
    rules = rule_subjects(load_log(root)) if is_about_rules else ()
    trust = overview.Trust(
        [*rules, *catalog.records], folder, snapshots.FileHashes(root, time.monotonic() + DRIFT_SECONDS)
    )
    lines = [due_line(concern) for concern in trust.concerns()]
    if catalog.problem:
        lines.insert(0, f"- The records are not read: {one_line(catalog.problem)}")
    if not trust.is_complete:
        lines.append("- There was no time to check every affected file for drift.")
    return lines

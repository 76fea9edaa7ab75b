"""Searching the files that git vouches for, for matches that are older than their rule.

It is done between events. Only a verdict on code that may have been moved waits for it.
"""

import zlib
from collections.abc import Collection

from hdrd.checks.text import searchable
from hdrd.files.scope import Scope
from hdrd.guard.baseline import Baseline
from hdrd.guard.rulebook import Rulebook, file_check
from hdrd.workspace.tracker import Tracker


class VouchedSearch:
    def __init__(self, tracker: Tracker, baseline: Baseline, book: Rulebook) -> None:
        self._tracker = tracker
        self._baseline = baseline
        self._book = book
        self._scopes: set[Scope] = set()
        self._key = -1
        """Stands for what is searched for. Before `plan` it is no part's, not even an unsearched one's 0."""
        self.folders_left: list[str] = []

    def plan(self, book: Rulebook) -> None:
        """Call it when the rules change, or git vouches for more files."""
        searches = {
            (scope, pattern, tuple(sorted(self._tracker.scopes.starts(scope))))
            for scope, rules in (book.by_scope.items() if book.patterns else ())
            for rule in rules
            if (pattern := file_check(rule).searched_pattern)
        }
        self._book, self._scopes = book, {scope for scope, _, _ in searches}
        self._key = zlib.crc32(ascii(sorted(searches)).encode()) + 1
        folders = self._tracker.clean.folders if searches else ()
        self.folders_left = [folder for folder in folders if not self.has_cleared(folder)]

    def has_cleared(self, folder: str) -> bool:
        """Whether the folder's clean files were searched. Those with a match are then no longer clean."""
        return all(part.searched_for == self._key for part in self._tracker.clean.parts(folder))

    def add(self, folders: Collection[str]) -> None:
        self.folders_left += folders if self._scopes else ()

    def step(self) -> None:
        """Search one part of a folder that is left. If this raises, drop the tree."""
        folder, clean = self.folders_left[-1], self._tracker.clean
        for number, part in enumerate(clean.parts(folder)):
            if part.searched_for != self._key:
                names = self._tracker.scopes.covered(folder, part.listed(), self._scopes)
                found = [
                    path
                    for path, content in clean.contents(folder, number, names)
                    if content is None or self._book.has_occurrences(searchable(content))
                ]
                self._baseline.recall(found)
                clean.note_searched(folder, number, self._key)
                return
        self.folders_left.pop()

"""Finding the files whose baseline holds a line that a rule bans, which code may be moved from."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from hdrd.checks.text import searchable
from hdrd.guard.baseline import Baseline
from hdrd.guard.rulebook import Rulebook
from hdrd.guard.vouched_search import VouchedSearch
from hdrd.store.database import StoreError
from hdrd.store.ledger import Ledger

_MAX_UNINDEXED_QUESTIONS = 20
Pair = tuple[bytes, bytes]
"""Two lines without their indentation."""


class SharedWork(NamedTuple):
    """What is worked out about moved code once for all the files of a large change."""

    paths_by_line: dict[bytes, set[str]]
    holders: dict[str, dict[tuple[bytes, Pair], set[str]]]
    tallies: dict[tuple[str, str], list[int]]


class OldMatches:
    def __init__(
        self, ledger: Ledger, baseline: Baseline, search: VouchedSearch, is_searched: Callable[[str], bool]
    ) -> None:
        """`is_searched` says whether a rule searches the file at a path."""
        self._ledger = ledger
        self._baseline = baseline
        self._search = search
        self._is_searched = is_searched
        self._knows_stored = False
        self.paths: set[str] = set()
        """Those in which a searched pattern was seen. Whoever reads a file adds to it."""
        self.shared_work: SharedWork | None = None

    def files_with(self, book: Rulebook, pairs: Collection[Pair]) -> set[str]:
        """Every path whose baseline holds a searched pattern and both lines of a pair, and perhaps more."""
        if not self.shared_work:
            return {
                path for path, text in self._texts(book) if any(a in text and b in text for a, b in pairs)
            }
        if not (index := self.shared_work.paths_by_line):
            index[b""] = set()
            for path, text in self._texts(book):
                for line in text.split(b"\n"):
                    index.setdefault(line.strip(), set()).add(path)
        return set[str]().union(*(index[a] & index[b] for a, b in pairs if a in index and b in index))

    @contextlib.contextmanager
    def expecting(self, questions: int) -> Iterator[None]:
        """Many questions share one reading of the files, as they are at the first."""
        self.shared_work = SharedWork({}, {}, {}) if questions > _MAX_UNINDEXED_QUESTIONS else None
        try:
            yield
        finally:
            self.shared_work = None

    def _texts(self, book: Rulebook) -> Iterator[tuple[str, bytes]]:
        while self._search.folders_left:
            self._search.step()
        if not self._knows_stored:
            self._knows_stored = True
            self.paths.update(
                [it for it in self._kept_and_searched() if book.has_occurrences(self._text(it))]
            )
        for path in list(self.paths):
            if book.has_occurrences(text := self._text(path)):
                yield path, text

    def _text(self, path: str) -> bytes:
        return searchable(self._baseline.kept_version(path) or b"")

    def _kept_and_searched(self) -> Iterator[str]:
        """Files with matches are among the few that are kept, so the others need not be read."""
        with contextlib.suppress(StoreError):
            kept = {digest for (digest,) in self._ledger.kept.database.rows("SELECT digest FROM kept")}
            for path, accepted in self._ledger.accepted.items():
                if accepted.state in kept and self._is_searched(path):
                    yield path

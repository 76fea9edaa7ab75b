"""Finding the files whose baseline holds a line that a rule bans, which code may be moved from."""

import contextlib
from collections.abc import Collection, Iterator

from hdrd.checks.text import searchable
from hdrd.guard.vouched_files import search_some
from hdrd.guard.work_tree import SharedWork, WorkTree
from hdrd.store.database import StoreError

_MAX_UNINDEXED_QUESTIONS = 20
Pair = tuple[bytes, bytes]
"""Two lines without their indentation."""


def files_with(tree: WorkTree, pairs: Collection[Pair]) -> set[str]:
    """Every path whose baseline holds a searched pattern and both lines of a pair, and perhaps a few more."""
    if not tree.shared_work:
        return {path for path, text in _texts(tree) if any(a in text and b in text for a, b in pairs)}
    if not (index := tree.shared_work.paths_by_line):
        index[b""] = set()
        for path, text in _texts(tree):
            for line in text.split(b"\n"):
                index.setdefault(line.strip(), set()).add(path)
    return set[str]().union(*(index[a] & index[b] for a, b in pairs if a in index and b in index))


@contextlib.contextmanager
def expecting(tree: WorkTree, questions: int) -> Iterator[None]:
    """Many questions share one reading of the files, as they are at the first."""
    tree.shared_work = SharedWork({}, {}, {}) if questions > _MAX_UNINDEXED_QUESTIONS else None
    try:
        yield
    finally:
        tree.shared_work = None


def _texts(tree: WorkTree) -> Iterator[tuple[str, bytes]]:
    while tree.unsearched:
        search_some(tree)
    if not tree.knows_stored_matches:
        tree.knows_stored_matches = True
        stored = [path for path in _kept_and_searched(tree) if tree.book.has_occurrences(_text(tree, path))]
        tree.with_matches.update(stored)
    for path in list(tree.with_matches):
        if tree.book.has_occurrences(text := _text(tree, path)):
            yield path, text


def _text(tree: WorkTree, path: str) -> bytes:
    return searchable(tree.baseline.kept_version(path) or b"")


def _kept_and_searched(tree: WorkTree) -> Iterator[str]:
    """Files with matches are among the few that are kept, so the others need not be read."""
    with contextlib.suppress(StoreError):
        kept = {digest for (digest,) in tree.ledger.kept.database.rows("SELECT digest FROM kept")}
        for path, accepted in tree.ledger.accepted.items():
            if accepted.state in kept and tree.book.searching(tree.rules_at(path)):
                yield path

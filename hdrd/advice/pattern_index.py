"""Finds the records whose patterns match a path, without trying every pattern."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from hdrd.trust.path_patterns import Pattern

_CLUE = 3
"""A pattern's clue is the last characters of its fragment. A path without them cannot match."""


class PatternIndex:
    """Each pattern has an owner: the path of the record that names it."""

    def __init__(self, owned: Iterable[tuple[Pattern, str]]) -> None:
        self._by_base: dict[str, dict[str, list[tuple[int, Pattern, str]]]] = defaultdict(dict)
        """By base folder and then by clue, since many patterns have the root as their base."""
        for order, (pattern, owner) in enumerate(owned):
            clue = pattern.fragment[-_CLUE:] if len(pattern.fragment) >= _CLUE else ""
            self._by_base[pattern.base].setdefault(clue, []).append((order, pattern, owner))

    def owners(self, path: str) -> list[str]:
        """The owners of the patterns that match, the one with the deepest base folder first."""
        found = []
        base = path
        while True:
            if near := self._by_base.get(base):
                entries = sorted(entry for clue in _clues_in(path, near) for entry in near[clue])
                found += [owner for _, pattern, owner in entries if pattern.matches(path)]
            if not base:
                return found
            base = base.rpartition("/")[0]


def _clues_in(path: str, clues: Collection[str]) -> set[str]:
    if len(clues) <= len(path):
        return {clue for clue in clues if clue in path}
    # The last slice is the empty clue.
    return {clue for at in range(len(path) + 1) if (clue := path[at : at + _CLUE]) in clues}

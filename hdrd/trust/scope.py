"""Globs in a form that is cheap to keep and to rule out."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from hdrd.files.globs import Glob, compile_glob

_NOT_LITERAL = re.compile(r"[\[{].*[\]}]|[*?/]")
_CLUE = 3


class Pattern(NamedTuple):
    """A glob that is compiled only once a path comes close to matching it."""

    text: str
    base: str
    """Every match is this path or lies below it."""
    fragment: str
    """Every match holds this text."""

    @classmethod
    def of(cls, text: str) -> Self:
        """Raises ValueError if the text is no glob."""
        glob = Glob(text)
        return cls(glob.text, glob.base, max(_NOT_LITERAL.split(glob.text[len(glob.base) :]), key=len))

    @classmethod
    def literal(cls, path: str) -> Self:
        base = "/".join(part for part in path.split("/") if part not in ("", "."))
        return cls(base, base, "") if base else cls.of("**")

    @classmethod
    def ending(cls, tail: str) -> Self:
        """Any path that ends in `tail`, which holds no wildcard."""
        return cls(f"**/{tail}", "", tail)

    def matches(self, path: str) -> bool:
        # The brackets in a path such as app/[id]/page.tsx may be meant as they stand.
        if path == self.text or path.startswith(self.text + "/"):
            return True
        return self.text != self.base and self.fragment in path and compile_glob(self.text).matches(path)


class PatternIndex:
    """Which owners' patterns match a path, without trying each pattern."""

    def __init__(self, owned: Iterable[tuple[Pattern, str]]) -> None:
        self._by_base: dict[str, dict[str, list[tuple[int, Pattern, str]]]] = defaultdict(dict)
        """Then by the end of the fragment, as many patterns can start at the root."""
        for order, (pattern, owner) in enumerate(owned):
            clue = pattern.fragment[-_CLUE:] if len(pattern.fragment) >= _CLUE else ""
            self._by_base[pattern.base].setdefault(clue, []).append((order, pattern, owner))

    def owners(self, path: str) -> list[str]:
        """Those with the narrowest pattern first."""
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

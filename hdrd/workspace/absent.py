"""Telling that many paths are still absent, with one look at each name by which one could appear."""

import functools
import os
from collections.abc import Collection

exists = functools.partial(os.access, mode=os.F_OK, follow_symlinks=False)
"""Like `os.path.lexists`, which is slow to say no."""


class AbsentPaths:
    def __init__(self) -> None:
        self.missing: set[str] = set()
        """For each absent path, the first name on the way to it that does not exist."""
        self.others: list[str] = []
        self.paths: Collection[str] = ()

    def maybe_present(self, paths: Collection[str]) -> list[str]:
        """All but those of `paths` that surely do not exist."""
        if paths != self.paths or any(map(exists, self.missing)):
            self.paths, self.missing, self.others = set(paths), set(), []
            for path in paths:
                self._look(path)
        return self.others

    def _look(self, path: str) -> None:
        missing, above = "", path
        while above and not exists(above):
            missing, above = above, above.rpartition("/")[0]
        if missing:
            self.missing.add(missing)
        else:
            self.others.append(path)

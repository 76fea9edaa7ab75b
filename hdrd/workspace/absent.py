"""Telling that many paths are still absent, with one look at each folder in which one could appear."""

import os
from collections.abc import Collection

from hdrd.workspace.stamps import UNTRUSTED, trusted_stamp_at


class AbsentPaths:
    def __init__(self) -> None:
        self._paths: Collection[str] = ()
        self._folders: dict[str, int] = {}
        self._others: list[str] = []

    def maybe_present(self, paths: Collection[str]) -> list[str]:
        """All but those of `paths` that surely do not exist."""
        if paths != self._paths or not self._is_unchanged():
            self._paths, self._folders, self._others = set(paths), {}, []
            for path in paths:
                self._look(path)
        return self._others

    def _is_unchanged(self) -> bool:
        for folder, stamp in self._folders.items():
            if stamp == UNTRUSTED or trusted_stamp_at(folder) != stamp:
                return False
        return True

    def _look(self, path: str) -> None:
        missing = folder = path
        while folder and not os.access(folder, os.F_OK, follow_symlinks=False):
            missing, folder = folder, folder.rpartition("/")[0]
        if folder != path:
            self._folders.setdefault(folder or "/", trusted_stamp_at(folder or "/"))
        # It may have appeared before the folder's stamp was taken.
        if os.access(missing, os.F_OK, follow_symlinks=False):
            self._others.append(path)

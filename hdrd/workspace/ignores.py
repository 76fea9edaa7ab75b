"""What git ignores, answered without starting git for each path.

Git is asked once for its settings and for the tracked files that a pattern matches. If that raises
GitError, nothing is remembered and the next question asks again.
"""

import contextlib
import functools
import os
import re
from typing import TYPE_CHECKING

from hdrd.files.view import read_regular, relative_to
from hdrd.workspace.git import git, git_paths
from hdrd.workspace.roots import git_top
from hdrd.workspace.stamps import stamp_at

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Ignores:
    """Reads each ignore file once: make a new one when `is_stale`."""

    def __init__(self, root: str) -> None:
        self._top = git_top(root) or root
        self._specs: dict[str, GitIgnoreSpec | None] = {}
        self._stamps: dict[str, int | None] = {}
        self._matched_folders = {self._top: False}
        self._skipped_folders: dict[str, bool] = {}

    def is_stale(self) -> bool:
        return any(stamp_at(path) != stamp for path, stamp in self._stamps.items())

    def skips_folder(self, folder: str) -> bool:
        """Whether the folder is ignored and holds no tracked file, or is another repository."""
        if (skipped := self._skipped_folders.get(folder)) is None:
            ignored = self._folder_matches(folder) and folder not in self._tracked_anyway
            skipped = self._skipped_folders[folder] = ignored or os.path.lexists(f"{folder}/.git")
        return skipped

    def disputed_folders(self, older: "Ignores") -> set[str]:
        """The folders that `older` was asked about, and on which the two disagree."""
        asked = older._skipped_folders.items()
        return {folder for folder, was_skipped in asked if self.skips_folder(folder) != was_skipped}

    def skips_file(self, path: str) -> bool:
        matches = self._folder_matches(os.path.dirname(path)) or self._matches(path, "")
        return matches and path not in self._tracked_anyway

    def _folder_matches(self, folder: str) -> bool:
        if (known := self._matched_folders.get(folder)) is None:
            known = self._folder_matches(os.path.dirname(folder)) or self._matches(folder, "/")
            self._matched_folders[folder] = known
        return known

    def _matches(self, path: str, suffix: str) -> bool:
        sources, folder = [], path
        while len(folder) > len(self._top):
            folder = os.path.dirname(folder)
            sources.append((folder, f"{folder}/.gitignore"))
        for base, source in [*sources, *((self._top, source) for source in self._shared_sources)]:
            spec = self._spec(source)
            if spec and (found := spec.check_file(relative_to(path, base) + suffix).include) is not None:
                return found
        return False

    def _spec(self, source: str) -> "GitIgnoreSpec | None":
        if source not in self._specs:
            self._stamps[source] = stamp_at(source)
            self._specs[source] = None
            with contextlib.suppress(OSError):
                self._specs[source] = _compile(os.fsdecode(read_regular(source)).removeprefix("\ufeff"))
        return self._specs[source]

    @functools.cached_property
    def _shared_sources(self) -> list[str]:
        local = git(self._top, "rev-parse", "--git-path", "info/exclude")
        personal = git(self._top, "config", "--path", "core.excludesFile")
        default = f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/git/ignore"
        names = [local, personal or os.fsencode(default)]
        return [os.path.join(self._top, os.fsdecode(name).strip()) for name in names if name]

    @functools.cached_property
    def _tracked_anyway(self) -> set[str]:
        """Tracked files that an ignore pattern matches, and the folders above them."""
        found = set()
        for name in git_paths(self._top, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"):
            while name:
                found.add(f"{self._top}/{name}")
                name = os.path.dirname(name)
        return found


def _compile(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = []
    for line in text.splitlines():
        # Git passes over a malformed pattern.
        with contextlib.suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line], backend="simple")
            lines.append(line)
    return GitIgnoreSpec.from_lines(lines, backend="simple")

"""What git ignores, answered without starting git for each path.

Git is asked once for its settings and for the tracked files that a pattern matches. If that raises
GitError, nothing is remembered and the next question asks again.
"""

import contextlib
import functools
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from hdrd.files.view import read_regular, relative_to
from hdrd.workspace.git import git, git_paths
from hdrd.workspace.roots import git_top
from hdrd.workspace.stamps import stamp_at

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class _Source(NamedTuple):
    folder: str
    spec: "GitIgnoreSpec"
    may_match: Callable[[str], object]
    """One search for all the patterns, which clears nearly every name."""


class Ignores:
    """Reads each ignore file once: make a new one when `is_stale`."""

    def __init__(self, root: str) -> None:
        self._top = git_top(root) or root
        self._sources: dict[str, tuple[_Source, ...]] = {}
        self._stamps: dict[str, int | None] = {}
        self._matched_folders = {self._top: False}
        self._skipped_folders: dict[str, bool] = {}

    def is_stale(self) -> bool:
        return any(stamp_at(path) != stamp for path, stamp in self._stamps.items())

    def skips_folder(self, folder: str) -> bool:
        """Whether the folder is ignored and holds no tracked file, or is another repository."""
        if (skipped := self._skipped_folders.get(folder)) is None:
            ignored = self._folder_matches(folder) and folder not in self._tracked_anyway
            skipped = self._skipped_folders[folder] = ignored or os.access(
                f"{folder}/.git", os.F_OK, follow_symlinks=False
            )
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
            known = self._folder_matches(folder.rpartition("/")[0] or "/") or self._matches(folder, "/")
            self._matched_folders[folder] = known
        return known

    def _matches(self, path: str, suffix: str) -> bool:
        for source in self._sources_in(path.rpartition("/")[0]):
            name = relative_to(path, source.folder) + suffix
            if source.may_match(name) and (found := source.spec.check_file(name).include) is not None:
                return found
        return False

    def _sources_in(self, folder: str) -> tuple[_Source, ...]:
        """The ignore files that apply to a folder's entries, the strongest first."""
        if (found := self._sources.get(folder)) is None:
            if folder and len(folder) >= len(self._top):
                found = self._read(folder, f"{folder}/.gitignore") + self._sources_in(
                    folder.rpartition("/")[0]
                )
            else:
                found = tuple(each for path in self._shared_sources for each in self._read(self._top, path))
            self._sources[folder] = found
        return found

    def _read(self, folder: str, path: str) -> tuple[_Source, ...]:
        self._stamps[path] = stamp_at(path)
        try:
            return (_Source(folder, *_compile(os.fsdecode(read_regular(path)).removeprefix("\ufeff"))),)
        except OSError:
            return ()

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


@functools.lru_cache(maxsize=1024)
def _compile(text: str) -> tuple["GitIgnoreSpec", Callable[[str], object]]:
    from pathspec import GitIgnoreSpec

    lines = []
    for line in text.splitlines():
        # Git passes over a malformed pattern.
        with contextlib.suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line], backend="simple")
            lines.append(line)
    spec = GitIgnoreSpec.from_lines(lines, backend="simple")
    regexes = (getattr(pattern, "regex", None) for pattern in spec.patterns)
    # A group's name may stand only once.
    either = "|".join(re.sub(r"(?<!\\)\(\?P<\w+>", "(?:", regex.pattern) for regex in regexes if regex)
    return spec, re.compile(either or "(?!)").search

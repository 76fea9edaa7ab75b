"""What git tracks and ignores, read through the view."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from hdrd.effects.files import SimulatedFiles, child_of, decode, parent_of
from hdrd.effects.shell.regexes import Unsupported
from hdrd.files.view import Kind

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_INDEX_ENTRIES = 200_000
_ENTRY_HEAD = 62
_Rules = list[tuple[str, "GitIgnoreSpec"]]
"""Ignore files, each with the folder it applies from; later ones win."""


class GitCheckout:
    """Raises Unsupported wherever git's state cannot be read."""

    def __init__(self, files: SimulatedFiles, folder: str) -> None:
        self._files = files
        while (kind := files.kind(child_of(folder, ".git"))) is None:
            if folder == "/":
                raise Unsupported
            folder = parent_of(folder)
        self.root = folder
        self._git = child_of(folder, ".git")
        if kind is Kind.FILE:
            named = decode(self._read(self._git)).removeprefix("gitdir:").strip()
            self._git = files.real(named if named.startswith("/") else child_of(folder, named))

    def _read(self, path: str) -> bytes:
        with contextlib.suppress(OSError):
            content = self._files.content(self._files.real(path))
            if not isinstance(content, bytes):
                raise Unsupported
            return content
        return b""

    def tracked(self) -> list[str]:
        """Relative to the root. Reads index versions 2 and 3 with SHA-1 names, git's default."""
        index = self._read(child_of(self._git, "index"))
        if not index:
            return []
        count = int.from_bytes(index[8:12])
        if index[:8] not in (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3") or count > MAX_INDEX_ENTRIES:
            raise Unsupported
        self._files.charge(count * 256)
        paths = []
        position = 12
        for _ in range(count):
            flags = int.from_bytes(index[position + _ENTRY_HEAD - 2 : position + _ENTRY_HEAD])
            start = position + _ENTRY_HEAD + (2 if flags & 0x4000 else 0)
            end = index.find(b"\0", start)
            if end <= start or min(end - start, 0xFFF) != flags & 0xFFF:
                raise Unsupported
            paths.append(decode(index[start:end]))
            position += (end - position + 8) & ~7
        if index[position : position + 4] in (b"link", b"sdir"):
            raise Unsupported
        return list(dict.fromkeys(paths))

    def untracked(self, home: str) -> Iterator[tuple[str, bool, bool]]:
        """Each untracked entry: its path, whether it is ignored, whether its folder holds tracked files."""
        tracked = set(self.tracked())
        folders = {""}
        for path in tracked:
            while (path := path.rpartition("/")[0]) not in folders:
                folders.add(path)
        pending = [("", self._outer_rules(home))]
        for prefix, rules in pending:
            folder = child_of(self.root, prefix).rstrip("/")
            rules = rules + self._rules(prefix, f"{folder}/.gitignore")
            for name in self._files.listing(folder):
                path = prefix + name
                is_folder = self._files.kind(f"{folder}/{name}") is Kind.FOLDER
                is_repository = is_folder and self._files.kind(f"{folder}/{name}/.git") is not None
                if name == ".git" or path in tracked or is_repository:
                    continue
                ignored = _is_ignored(rules, path + "/" * is_folder)
                if is_folder and (path in folders or not ignored):
                    pending.append((path + "/", rules))
                if path not in folders:
                    yield path + "/" * is_folder, ignored, prefix.rstrip("/") in folders

    def ignores(self, home: str) -> Callable[[str], bool]:
        """A test for real paths in the tree, tracked or not. A folder's ends in a slash."""
        outer = self._outer_rules(home)

        @functools.cache
        def rules_in(folder: str) -> _Rules:
            prefix = child_of(folder, "").removeprefix(child_of(self.root, ""))
            above = outer if folder == self.root else rules_in(parent_of(folder))
            return above + self._rules(prefix, child_of(folder, ".gitignore"))

        return lambda path: _is_ignored(
            rules_in(parent_of(path.rstrip("/"))), path.removeprefix(child_of(self.root, ""))
        )

    def _outer_rules(self, home: str) -> _Rules:
        settings = self._read(f"{home}/.gitconfig") + self._read(f"{self._git}/config")
        if b"excludesfile" in settings.lower():
            raise Unsupported
        return self._rules("", f"{home}/.config/git/ignore") + self._rules("", f"{self._git}/info/exclude")

    def _rules(self, prefix: str, path: str) -> _Rules:
        if not (content := self._read(path)):
            return []
        from pathspec import GitIgnoreSpec

        try:
            return [(prefix, GitIgnoreSpec.from_lines(decode(content).splitlines()))]
        except ValueError:
            raise Unsupported from None


def _is_ignored(rules: _Rules, path: str) -> bool:
    verdicts = (spec.check_file(path[len(prefix) :]).include for prefix, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)

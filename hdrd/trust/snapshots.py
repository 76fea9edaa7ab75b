"""Hashes of the files that a decision affects, and how two sets of them differ."""

import bisect
import functools
import hashlib
import math
import os
import stat
import time
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from hdrd.files.view import is_within, open_regular
from hdrd.text import printable, some
from hdrd.trust.entries import EVIDENCE_FOLDER, Snapshot
from hdrd.trust.path_patterns import Pattern
from hdrd.workspace.git import git_paths

_CHUNK_BYTES = 1 << 20
_GENERATED = {".git", "__pycache__", "node_modules", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
# Left out of snapshots, or else recording evidence would count as a change to the affected files.
_OWN_OUTPUT = (f"{EVIDENCE_FOLDER}/", ".hdr/runs/", ".hdr/cache/")


class Drift(Struct, frozen=True):
    changed: list[str] = []
    added: list[str] = []
    removed: list[str] = []

    @property
    def paths(self) -> list[str]:
        return self.changed + self.added + self.removed

    def __str__(self) -> str:
        kinds = msgspec.structs.asdict(self).items()
        return (
            "; ".join(f"{some(paths)} {kind}" for kind, paths in kinds if paths) or "affected files changed"
        )


def drift_between(then: dict[str, str], now: dict[str, str]) -> Drift:
    return Drift(
        changed=sorted(path for path in then.keys() & now.keys() if then[path] != now[path]),
        added=sorted(now.keys() - then.keys()),
        removed=sorted(then.keys() - now.keys()),
    )


class OutOfTime(Exception):
    """The deadline passed before every file was read."""


class FileHashes:
    """The work tree as one command sees it: listed once, and each file hashed once."""

    def __init__(self, root: str, deadline: float = math.inf) -> None:
        """`deadline` is a time on the monotonic clock."""
        self.root = root
        self._deadline = deadline
        self._hashes: dict[str, str | None] = {}
        self._snapshots: dict[tuple[tuple[Pattern, ...], str], Snapshot] = {}
        self._matches: dict[Pattern, list[str]] = {}

    def snapshot(self, patterns: tuple[Pattern, ...], without: str = "") -> Snapshot:
        if (patterns, without) not in self._snapshots:
            paths = (path for path in self.matching(patterns) if path != without)
            files = {printable(path): digest for path in paths if (digest := self._hash(path))}
            whole = hashlib.sha256(msgspec.json.encode(files)).hexdigest()
            self._snapshots[patterns, without] = Snapshot(whole, files)
        return self._snapshots[patterns, without]

    def matching(self, patterns: Iterable[Pattern]) -> list[str]:
        found = set()
        for pattern in patterns:
            if pattern not in self._matches:
                self._check_time()
                fragment = pattern.fragment
                near = [path for path in self._below(pattern.base) if fragment in path]
                self._matches[pattern] = list(filter(pattern.matches, near))
            found.update(self._matches[pattern])
        return sorted(path for path in found if not path.startswith(_OWN_OUTPUT))

    @functools.cached_property
    def listed(self) -> list[str]:
        """What git tracks or would track: build output is not drift."""
        excluded = ("--exclude-standard", *(f"--exclude={name}" for name in _GENERATED))
        known = git_paths(self.root, "ls-files", "-z", "--cached", "--others", *excluded)
        return sorted(set(known or self._walk("")))

    def _below(self, base: str) -> list[str]:
        if not base:
            return self.listed
        if not os.path.isdir(f"{self.root}/{base}"):
            return [base]
        # "0" is the character after "/".
        first, last = (bisect.bisect_left(self.listed, base + end) for end in "/0")
        # A folder that git does not list, but a decision names, is ignored, a submodule or a symlink.
        return self.listed[first:last] or list(self._walk(base))

    def _walk(self, base: str) -> Iterator[str]:
        top = os.path.join(self.root, base)
        if not is_within(os.path.realpath(top), self.root):
            return
        for folder, inner, names in os.walk(top):
            self._check_time()
            inner[:] = set(inner) - _GENERATED
            yield from (os.path.relpath(f"{folder}/{name}", self.root) for name in set(names) - _GENERATED)

    def _hash(self, path: str) -> str | None:
        if path not in self._hashes:
            try:
                self._hashes[path] = self._read_hash(f"{self.root}/{path}")
            except (FileNotFoundError, NotADirectoryError, ValueError):
                self._hashes[path] = None
            except OSError:
                self._hashes[path] = "unreadable"
        return self._hashes[path]

    def _read_hash(self, path: str) -> str | None:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            if not (os.path.isfile(path) and is_within(os.path.realpath(path), self.root)):
                return hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()
        elif not stat.S_ISREG(mode):
            return None
        digest = hashlib.sha256()
        for chunk in _with_unix_line_ends(path):
            self._check_time()
            digest.update(chunk)
        return digest.hexdigest()

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime


def _with_unix_line_ends(path: str) -> Iterator[bytes]:
    """Ignores line endings, which differ between checkouts. As in git, an early NUL means binary."""
    with open_regular(path) as file:
        chunk = file.read(_CHUNK_BYTES)
        is_text = b"\0" not in chunk[:8000]
        while chunk:
            following = file.read(_CHUNK_BYTES)
            if following and chunk.endswith(b"\r"):
                chunk, following = chunk[:-1], b"\r" + following
            yield chunk.replace(b"\r\n", b"\n") if is_text else chunk
            chunk = following

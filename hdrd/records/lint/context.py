"""What the lint rules share. Whatever costs a call to git is fetched on first use."""

import functools
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

from hdrd.decisions.log import Log, load_log
from hdrd.errors import HdrError
from hdrd.files.globs import compile_glob
from hdrd.files.view import read_regular
from hdrd.records.collection import Collection
from hdrd.records.habits import Habits
from hdrd.records.history import main_commits
from hdrd.records.model import Record
from hdrd.records.source import Source
from hdrd.records.writing.session import Session
from hdrd.workspace.git import commit_id, git, git_paths
from hdrd.workspace.versions import Versions

Severity = Literal["error", "warning"]
Affected = Callable[[str, Record], Iterable[str]]
"""Reads a record's affected paths, given the root. Trust knows their spellings, and is a layer above."""
Mend = Callable[[Session], object]
ALREADY_SAID = "-"
"""The `also` of a fault that the first message of its cause covers."""


class Fault(NamedTuple):
    path: str
    line: int
    message: str
    severity: Severity = "error"
    cause: Hashable = None
    """Faults with the same cause make one finding, whichever rules found them."""
    also: str = ""
    """How that finding lists this fault after the first. By default, by its place."""
    identity: str = ""
    """What recognises the fault at the base, if its message may have changed since."""
    mend: Mend | None = None


class Tree:
    """A set of paths, to look up the way records name them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.paths):
            self._by_name[path.rpartition("/")[2]].append(path)

    @functools.cached_property
    def _folders(self) -> set[str]:
        parts = [folder.split("/") for folder in set(map(posixpath.dirname, self.paths))]
        return {"/".join(each[:depth]) or "." for each in parts for depth in range(len(each) + 1)}

    def has(self, path: str) -> bool:
        return path in self.paths or path in self._folders

    def ending_with(self, tail: str) -> list[str]:
        return [
            path for path in self._by_name.get(tail.rpartition("/")[2], []) if f"/{path}".endswith(f"/{tail}")
        ]

    def named(self, written: str, record: Record) -> list[str]:
        """The file at `written`, seen from a folder above the record; else those whose paths end that way."""
        for base in bases(record):
            if (path := posixpath.normpath(posixpath.join(base, written))) in self.paths:
                return [path]
        ending = self.ending_with(written)
        for base in reversed(bases(record)):
            if near := [path for path in ending if path.startswith(base)]:
                return near
        return []

    def matching(self, pattern: str, record: Record) -> list[str]:
        """Like `named`, for a file, a folder or a glob."""
        if exact := self.named(pattern, record):
            return exact
        for base in (*bases(record), *["**/"] * ("/" not in pattern)):
            try:
                glob = compile_glob(base + pattern)
            except ValueError:
                return []
            if found := sorted(
                path for path in self.paths if path.startswith(glob.base) and glob.matches(path)
            ):
                return found
        return []


def bases(record: Record) -> list[str]:
    """The root and each folder down to the record's: in a monorepo, paths start at the package."""
    parts = record.path.split("/")[:-1]
    return ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts) + 1)]


class Context:
    def __init__(
        self, collection: Collection, base: str | None, enabled: list[str], affected: Affected
    ) -> None:
        self.collection = collection
        self.affected = affected
        self.root = collection.root
        self.records = collection.records
        self.live = [record for record in self.records if record.is_live]
        self.enabled = enabled
        """Rules to apply even where their convention is not in use."""
        self.habits = [Habits(collection, home) for home in collection.folders]
        self.base = None if base is None else self._merge_base(base)

    def _merge_base(self, ref: str) -> str:
        commit = commit_id(self.root, ref)
        if commit is None:
            raise HdrError(
                f"--base {ref}: git knows no such commit here.\nFetch it; in CI, check out the full history."
            )
        return (git(self.root, "merge-base", commit, "HEAD") or commit.encode()).decode().strip()

    def exists(self, path: str) -> bool:
        """True also of what a sparse checkout leaves out, and of anything in an absent submodule."""
        if os.path.exists(f"{self.root}/{path}") or self.files.has(path):
            return True
        above = (path[: found.start()] for found in re.finditer("/", path))
        return any(self._is_absent_submodule(each) for each in above if each in self.files.paths)

    def _is_absent_submodule(self, path: str) -> bool:
        return os.path.isdir(f"{self.root}/{path}") and not os.listdir(f"{self.root}/{path}")

    def lines(self, path: str) -> list[str]:
        """The lines of a record's file or of a front page."""
        try:
            return Source.read(f"{self.collection.root}/{path}").lines
        except OSError:
            return []

    def read(self, path: str) -> bytes | None:
        try:
            return read_regular(f"{self.root}/{path}")
        except OSError:
            return None

    @functools.cached_property
    def files(self) -> Tree:
        """The files that exist now, without those that git ignores."""
        listed = git_paths(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed:
            return Tree(set(listed).difference(git_paths(self.root, "ls-files", "-z", "--deleted")))
        found = []
        for folder, children, names in os.walk(self.root):
            children[:] = [child for child in children if child not in (".git", "node_modules", ".venv")]
            found += [os.path.relpath(f"{folder}/{name}", self.root) for name in names]
        return Tree(found)

    @functools.cached_property
    def changed(self) -> set[str]:
        """What differs from the base or, without one, from the last commit."""
        differing = ("diff", "-z", "--name-only", "--no-renames", "--relative", self.base or "HEAD", "--")
        untracked = ("ls-files", "-z", "--others", "--exclude-standard")
        changed = Versions(self.root).really_changed(self.base or "HEAD", git_paths(self.root, *differing))
        return changed.union(git_paths(self.root, *untracked))

    @functools.cached_property
    def main(self) -> dict[str, str]:
        return main_commits(self.root)

    @functools.cached_property
    def log(self) -> Log:
        return load_log(self.collection.root)


class Unwritten(Context):
    """For checking one record that is not on disk yet."""

    def __init__(self, collection: Collection, enabled: list[str], path: str, lines: list[str]) -> None:
        super().__init__(collection, None, enabled, lambda *_: ())
        self._path, self._lines = path, lines
        self.records = [collection.by_path[path]]
        self.live = [record for record in self.records if record.is_live]

    def exists(self, path: str) -> bool:
        return f"{self._path}/".startswith(f"{path}/") or super().exists(path)

    def lines(self, path: str) -> list[str]:
        return self._lines if path == self._path else []


def missing(context: Context, path: str) -> Hashable:
    """The cause of a reference to a path that is not there: the topmost missing folder, or else the file."""
    above = [path[: found.start()] for found in re.finditer("(?<=.)/", path)]
    return "missing", next((each for each in above if not context.exists(each)), path)

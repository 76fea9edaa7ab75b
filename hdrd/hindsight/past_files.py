"""The files as one past call found them, as far as there is evidence.

A file is there if the transcript shows it, or if git had it at the time. Its content is known only from the
transcript. Today's disk gives nothing but folders, links and devices, and git's settings.
"""

import errno
import functools
import hashlib
import re
from collections.abc import Mapping

from hdrd.effects.files import encode
from hdrd.files.view import DISK, Kind, UnknownContent
from hdrd.hindsight.timeline import CommittedFiles

_SOME_COMMIT = "1" * 40
_DETACHED = re.compile("HEAD|[0-9a-f]{40,64}")


class PastTree:
    """What all calls in one work tree share."""

    def __init__(
        self, root: str, top: str, committed: CommittedFiles, settings: str, main_branch: str
    ) -> None:
        self.root = root
        self.git_folder = f"{top}/.git"
        self.committed = committed
        self.settings = settings
        """The repository's git settings file, for its remotes and aliases."""
        self.main_branch = main_branch
        self.kind_today = functools.lru_cache(4096)(DISK.kind)


class PastFiles:
    def __init__(self, tree: PastTree, time: float | None, cwd: str, seen: Mapping[str, bool]) -> None:
        self._tree = tree
        self._inside = f"{tree.root}/"
        self._time = time
        self._cwd = f"{cwd}/"
        self._seen = seen
        self.shown: dict[str, bytes | bool] = {}
        """By this call's own record: a file's content, or else whether it was there."""
        self.branch = ""
        self.other_branches: list[str] = []
        self.unknown: dict[str, None] = {}
        """The paths in the repository that were taken to be absent, for lack of evidence."""
        self.lacked_branch = False
        self._kinds: dict[str, Kind | None] = {}

    @property
    def is_on_main_branch(self) -> bool:
        return self.branch == self._tree.main_branch

    def is_committed(self, path: str) -> bool:
        return self._tree.committed.has(path.removeprefix(self._inside), self._time)

    def kind(self, path: str) -> Kind | None:
        if path in self.shown:
            return None if self.shown[path] is False else Kind.FILE
        if path not in self._kinds:
            self._kinds[path] = self._kind(path)
        return self._kinds[path]

    def suppose_file(self, path: str) -> None:
        self.shown[path] = True
        self._kinds.clear()

    def _kind(self, path: str) -> Kind | None:
        tree = self._tree
        if self._cwd.startswith(below := f"{path}/") or self._inside.startswith(below):
            return Kind.FOLDER
        if path.startswith(tree.git_folder) and below.startswith(f"{tree.git_folder}/"):
            return Kind.FOLDER if path == tree.git_folder else Kind.FILE if self._git_file(path) else None
        if not path.startswith(self._inside):
            return tree.kind_today(path)
        name = path[len(self._inside) :]
        if path in self._seen or tree.committed.has(name, self._time):
            return Kind.FILE
        if name in tree.committed.folders or tree.kind_today(path) is Kind.FOLDER:
            return Kind.FOLDER
        if any(each.startswith(below) for each in self.shown):
            return Kind.FOLDER
        self.unknown[path] = None
        return None

    def read(self, path: str) -> bytes:
        if isinstance(content := self.shown.get(path), bytes):
            return content
        if path.startswith(f"{self._tree.git_folder}/"):
            if content := self._git_file(path):
                return content
        elif not path.startswith(self._inside) or self.kind(path) is Kind.FILE:
            raise UnknownContent(path)
        raise OSError(errno.ENOENT, "Not known to have been a file", path)

    def digest(self, path: str) -> str:
        return hashlib.sha256(self.read(path)).hexdigest()

    def target(self, path: str) -> str:
        return DISK.target(path)

    def names(self, path: str) -> list[str]:
        if not f"{path}/".startswith(self._inside):
            return []
        committed, folder = self._tree.committed, path[len(self._inside) :]
        start = f"{folder}/" if folder else ""
        return [
            entry
            for entry in committed.folders.get(folder, ())
            if start + entry in committed.folders or committed.has(start + entry, self._time)
        ]

    def _git_file(self, path: str) -> bytes:
        match path[len(self._tree.git_folder) + 1 :]:
            case "HEAD":
                self.lacked_branch |= not self.branch
                is_branch = self.branch and not _DETACHED.fullmatch(self.branch)
                return encode(f"ref: refs/heads/{self.branch}" if is_branch else _SOME_COMMIT)
            case "packed-refs":
                names = filter(None, {self.branch, self._tree.main_branch, *self.other_branches})
                places = ("heads", "remotes/origin")
                return encode(
                    "".join(f"{_SOME_COMMIT} refs/{at}/{name}\n" for name in names for at in places)
                )
            case "config":
                return encode(self._tree.settings)
        return b""

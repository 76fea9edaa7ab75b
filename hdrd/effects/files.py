"""The files as a call changes them, step by step. Every path here is real: see `view.resolve`."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from hdrd.files.view import (
    Change,
    Folder,
    Kind,
    Link,
    Overlay,
    Overwritten,
    Removed,
    Touched,
    UnknownContent,
    View,
    Written,
    is_within,
    resolve,
)

MAX_PATH = 4096
MAX_CHANGES = 10_000
MAX_LISTED_ENTRIES = 20_000
MAX_TRACKED_BYTES = 128 << 20
MAX_READ_BYTES = 16 << 20
FILE_NAME = re.compile(r"[\w.+@-]+")


class OutOfBounds(Exception):
    """Following the call any further would cost more than a hook may spend."""


class Unknown(Struct, frozen=True):
    """Bytes that cannot be known beforehand."""

    like: frozenset[str] = frozenset()
    """Names of files that these bytes may well equal, as a formatter's output equals its input."""


Data = bytes | Unknown
UNKNOWN = Unknown()


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def joined(pieces: Iterable[Data]) -> Data:
    present = list(filter(None, pieces))
    known = [piece for piece in present if isinstance(piece, bytes)]
    if len(known) == len(present):
        return b"".join(known)
    return present[0] if len(present) == 1 else UNKNOWN


def name_of(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def child_of(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def failure(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


class SimulatedFiles(Overlay):
    """Operations raise OSError where the real ones would fail."""

    incomplete = False
    """A bound was hit, so some changes are missing."""
    guessed = False
    """A folder was listed whose entries were in doubt, so some changes may be missing."""
    stale = False
    """An unknown program has run: what is missing in the view may exist by now."""
    clock = 0
    """Ticks when a command starts and when it ends."""
    _bytes_left = MAX_TRACKED_BYTES
    _read_left = MAX_READ_BYTES
    _entries_left = MAX_LISTED_ENTRIES

    def __init__(self, base: View, real_folders: dict[str, str] | None = None) -> None:
        """`real_folders` are folders that the caller has just resolved."""
        Overlay.__init__(self, base)
        self.handed_over: list[str] = []
        """The arguments of unknown programs; a file named there may hold anything by now."""
        self.changed_at: dict[str, int] = {}
        self.hard_links: dict[str, str] = {}
        self._unknown: dict[str, Unknown] = {}
        self._folders = real_folders.copy() if real_folders else {}

    def real(self, path: str, *, follow: bool = True) -> str:
        """`resolve`, remembering folders, since a call's paths mostly share them."""
        if len(path) > MAX_PATH or "\0" in path:
            raise failure(errno.EINVAL, path)
        folder, _, name = path.rpartition("/")
        if name == "..":
            return resolve(self, path)
        if follow and path in self._folders:
            return self._folders[path]
        if (real_folder := self._folders.get(folder)) is None:
            real_folder = self._folders[folder] = self._real_folder(folder)
        if name in ("", "."):
            return real_folder
        real = child_of(real_folder, name)
        return resolve(self, real) if follow and self.kind(real) is Kind.LINK else real

    def real_folders(self) -> dict[str, str]:
        """The folders resolved so far, if the call has changed none on their way."""
        is_intact = not self.changes or {Written, Overwritten}.issuperset(map(type, self.changes.values()))
        return self._folders if is_intact else {}

    def _real_folder(self, folder: str) -> str:
        above = folder
        while above := above.rpartition("/")[0]:
            if start := self._folders.get(above):
                return resolve(self, folder[len(above) + 1 :].lstrip("/"), start=start.rstrip("/"))
        return resolve(self, folder)

    def put(self, path: str, change: Change) -> None:
        if len(self.changes) > MAX_CHANGES:
            raise OutOfBounds
        if not isinstance(change, Written | Overwritten) or self.kind(path) is Kind.LINK:
            self._forget_below(path, change)
        self.changes[path] = change
        self.changed_at[path] = self.clock

    def _forget_below(self, path: str, change: Change) -> None:
        kind = self.kind(path)
        if kind is Kind.LINK or isinstance(change, Link):
            self._folders.clear()
        elif kind is Kind.FOLDER:
            self._folders.clear()
            self.charge(len(self.changes) * 64)
            below = child_of(path, "")
            for inner in [inner for inner in self.changes if inner.startswith(below)]:
                del self.changes[inner]

    def reset(self, changes: dict[str, Change]) -> None:
        if changes != self.changes:
            self.changes = changes
            self._folders.clear()

    def charge(self, size: int) -> None:
        """Account for work in proportion to `size` bytes."""
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise OutOfBounds

    def is_doubtful(self, path: str) -> bool:
        """Whether the view may be wrong about the path being there."""
        return isinstance(self.change_at(path), Touched) or (self.stale and self.kind(path) is None)

    def content(self, path: str) -> Data:
        change = self.change_at(path)
        if isinstance(change, Overwritten):
            return self._unknown.get(path, UNKNOWN)
        name = name_of(path)
        self.charge(sum(len(text) // 8 + 64 for text in self.handed_over))
        if mentions := [text for text in self.handed_over if name in text]:
            self.charge(sum(map(len, mentions)) * 4)
            return Unknown(frozenset([name, *FILE_NAME.findall(" ".join(mentions))]))
        if self._read_left < 0:
            return Unknown(frozenset([name]))
        try:
            content = self.read(path)
        except UnknownContent:
            return Unknown(frozenset([name]))
        except OSError:
            if self.kind(path) in (Kind.FILE, Kind.OTHER) or self.is_doubtful(path):
                return Unknown(frozenset([name]))
            raise
        self._read_left -= len(content)
        return content

    def write(self, path: str, data: Data) -> None:
        kind = self.kind(path)
        if kind is Kind.OTHER:
            return
        if kind is Kind.FOLDER:
            raise failure(errno.EISDIR, path)
        if kind is None:
            self.require_parent(path)
        change: Change
        if isinstance(data, bytes):
            self.charge(len(data))
            change = Written(data)
        elif name_of(path) in data.like and self.base.kind(path) is Kind.FILE:
            change = Touched()
        else:
            self._unknown[path] = data
            change = Overwritten()
        self.put(path, change)
        if twin := self.hard_links.get(path):
            self.put(twin, change)

    def append(self, path: str, data: Data) -> None:
        if self.kind(path) is None and not isinstance(self.change_at(path), Touched):
            self.write(path, data)
        elif isinstance(data, Unknown) and path not in self.changes:
            self.write(path, UNKNOWN)
        elif data != b"":
            self.write(path, joined([self.content(path), data]))

    def require_parent(self, path: str) -> None:
        parent = parent_of(path)
        if self.kind(parent) is not Kind.FOLDER:
            if not self.is_doubtful(parent):
                raise failure(errno.ENOENT, path)
            if not isinstance(self.change_at(parent), Touched):
                self.make_folders(parent)

    def make_folders(self, path: str) -> None:
        missing = []
        while (kind := self.kind(path)) is None and path != "/":
            missing.append(path)
            path = parent_of(path)
        if kind not in (Kind.FOLDER, None):
            raise failure(errno.ENOTDIR, path)
        for folder in reversed(missing):
            self.put(folder, Folder())

    def remove(self, path: str) -> None:
        if twin := self.hard_links.pop(path, None):
            self.hard_links.pop(twin, None)
        self.put(path, Removed())

    def touch(self, path: str) -> None:
        if self.kind(path) is not Kind.OTHER:
            self.put(path, Touched())

    def doubt_changes(self, top: str = "/", *, only_new: bool = False) -> None:
        """Something may have undone what the call has changed so far, in or around `top`."""
        self.charge(len(self.changes) * 64)
        related = (path for path in self.changes if is_within(path, top) or is_within(top, path))
        doubted = [path for path in related if not (only_new and self.base.kind(path))]
        self.reset(self.changes | dict.fromkeys(doubted, Touched()))

    def listing(self, folder: str) -> list[str]:
        """Sorted names; none once the call has listed too much."""
        if self._entries_left >= 0:
            self.charge(len(self.changes) * 64)
            names = self.names(folder)
            self._entries_left -= len(names) + 1
            if self._entries_left >= 0:
                self.guessed |= any(
                    isinstance(change, Touched) and (is_within(folder, path) or parent_of(path) == folder)
                    for path, change in self.changes.items()
                )
                return names
        self.incomplete = True
        return []

    def walk(
        self, folder: str, skips: Callable[[str], bool] | None = None
    ) -> Iterator[tuple[str, Kind | None]]:
        """Everything below a folder, relative to it, parents first. Symlinks are not followed."""
        pending = [""]
        for prefix in pending:
            for name in self.listing(child_of(folder, prefix).rstrip("/") or "/"):
                kind = self.kind(child_of(folder, prefix + name))
                yield prefix + name, kind
                if kind is Kind.FOLDER and not (skips and skips(name)):
                    pending.append(f"{prefix}{name}/")

    def outcome(self) -> dict[str, Change]:
        """The changes, less the removal of what the call itself made."""
        return {
            path: change
            for path, change in self.changes.items()
            if not isinstance(change, Removed) or self.base.kind(path) is not None
        }

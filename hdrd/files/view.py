"""Views of the files: the disk as it is, and the disk as a change would leave it.

Paths are absolute and normalised. A view does not follow a path's last component, and expects the
others to be real folders: pass a path through `resolve` first.
"""

import enum
import errno
import hashlib
import io
import os
import stat
from typing import Protocol

from msgspec import Struct

MAX_READ_BYTES = 64 << 20
_MAX_LINKS = 40


class Kind(enum.Enum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    OTHER = "other"


_KINDS = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}


class UnknownContent(Exception):
    """The file will be there, but its bytes cannot be known beforehand."""


class View(Protocol):
    def kind(self, path: str) -> Kind | None: ...

    def read(self, path: str) -> bytes:
        """Raises OSError or UnknownContent."""

    def digest(self, path: str) -> str:
        """SHA-256 in hex. Raises OSError or UnknownContent."""

    def target(self, path: str) -> str:
        """What a symlink holds."""

    def names(self, path: str) -> list[str]:
        """A folder's entries; none if it cannot be listed."""


def open_regular(path: str) -> io.FileIO:
    """Open a file for reading without ever waiting on a FIFO or a device."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return io.FileIO(descriptor)


def read_regular(path: str, limit: int = MAX_READ_BYTES) -> bytes:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than the limit of {limit >> 20} MB", path)
        return file.readall()


class Disk:
    def kind(self, path: str) -> Kind | None:
        try:
            return _KINDS.get(stat.S_IFMT(os.lstat(path).st_mode), Kind.OTHER)
        except (OSError, ValueError):
            return None

    def read(self, path: str) -> bytes:
        return read_regular(path)

    def digest(self, path: str) -> str:
        with open_regular(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def target(self, path: str) -> str:
        return os.readlink(path)

    def names(self, path: str) -> list[str]:
        try:
            return os.listdir(path)
        except (OSError, ValueError):
            return []


DISK = Disk()


class Remembering:
    """A view for many look-ups in one moment. Most paths share their folders, so each is asked about once."""

    def __init__(self, base: View) -> None:
        self._base = base
        self._kinds: dict[str, Kind | None] = {}

    def kind(self, path: str) -> Kind | None:
        if path not in self._kinds:
            self._kinds[path] = self._base.kind(path)
        return self._kinds[path]

    def read(self, path: str) -> bytes:
        return self._base.read(path)

    def digest(self, path: str) -> str:
        return self._base.digest(path)

    def target(self, path: str) -> str:
        return self._base.target(path)

    def names(self, path: str) -> list[str]:
        return self._base.names(path)


class Removed(Struct, frozen=True):
    """Gone, with everything below it."""


class Folder(Struct, frozen=True):
    """A new folder: it holds only what other changes put there."""


class Link(Struct, frozen=True):
    target: str


class Written(Struct, frozen=True):
    content: bytes


class Overwritten(Struct, frozen=True):
    """A file whose new bytes are unknown, but as good as sure to differ from the old ones."""


class Touched(Struct, frozen=True):
    """A path that may or may not change, with everything below it. Never a reason to deny."""


Change = Removed | Folder | Link | Written | Overwritten | Touched
_KIND_AFTER = {
    Removed: None,
    Folder: Kind.FOLDER,
    Link: Kind.LINK,
    Written: Kind.FILE,
    Overwritten: Kind.FILE,
}


class Overlay:
    """A view with changes laid over it."""

    def __init__(self, base: View, changes: dict[str, Change] | None = None) -> None:
        self.base = base
        self.changes = {} if changes is None else changes

    def put(self, path: str, change: Change) -> None:
        if not isinstance(change, Touched) and self.kind(path) is Kind.FOLDER:
            below = path + "/"
            for inner in [inner for inner in self.changes if inner.startswith(below)]:
                del self.changes[inner]
        self.changes[path] = change

    def change_at(self, path: str) -> Change | None:
        """The change that decides `path`: its own, or what follows from one to a folder above it."""
        changes = self.changes
        if not changes:
            return None
        if (own := changes.get(path)) is not None:
            return own
        while path := path.rpartition("/")[0]:
            if (above := changes.get(path)) is not None:
                return above if isinstance(above, Touched) else Removed()
        return None

    def kind(self, path: str) -> Kind | None:
        change = self.change_at(path) if self.changes else None
        if change is None or isinstance(change, Touched):
            return self.base.kind(path)
        return _KIND_AFTER[type(change)]

    def read(self, path: str) -> bytes:
        match self.change_at(path):
            case None:
                return self.base.read(path)
            case Written(content):
                return content
            case Overwritten() | Touched():
                raise UnknownContent(path)
            case Removed():
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        raise OSError(errno.EINVAL, "Not a regular file", path)

    def digest(self, path: str) -> str:
        if self.change_at(path) is None:
            return self.base.digest(path)
        return hashlib.sha256(self.read(path)).hexdigest()

    def target(self, path: str) -> str:
        change = self.changes.get(path)
        return change.target if isinstance(change, Link) else self.base.target(path)

    def names(self, path: str) -> list[str]:
        change = self.change_at(path)
        names = set(self.base.names(path)) if change is None or isinstance(change, Touched) else set()
        for changed, how in self.changes.items():
            folder, _, name = changed.rpartition("/")
            if (folder or "/") != path or isinstance(how, Touched):
                continue
            if isinstance(how, Removed):
                names.discard(name)
            else:
                names.add(name)
        return sorted(names)


def resolve(
    view: View, path: str, *, follow: bool = True, links: list[str] | None = None, start: str = ""
) -> str:
    """An absolute path with its symlinks and `..` resolved; the last component's only if `follow`.

    A relative path starts at the real folder `start`. The symlinks passed on the way are appended to
    `links`. Raises OSError on a loop.
    """
    real = "" if path.startswith("/") else start
    pending = path.split("/")[::-1]
    followed = 0
    while pending:
        name = pending.pop()
        if name in ("", "."):
            continue
        if name == "..":
            real = real.rpartition("/")[0]
            continue
        step = f"{real}/{name}"
        if (pending or follow) and view.kind(step) is Kind.LINK:
            followed += 1
            if followed > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            if links is not None:
                links.append(step)
            target = view.target(step)
            pending += target.split("/")[::-1]
            if target.startswith("/"):
                real = ""
        else:
            real = step
    return real or "/"


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative_to(path: str, folder: str) -> str:
    """`path` from `folder`, or as it is if it lies outside."""
    return "." if path == folder else path.removeprefix(folder + "/")

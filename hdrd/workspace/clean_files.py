"""The files that git vouches for: each was as in HEAD when it came under a rule, and has not changed since.

Such a file is not read and has no row of its own. Its `stat` and its blob's id are packed with those of its
neighbours, in about 50 bytes. When it changes, or its content is asked for, it is taken out of here and
tracked like any other.
"""

import hashlib
import os
import struct
import zlib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from hdrd.workspace.folder_reading import changed, stamps_in
from hdrd.workspace.stamps import stamp

IN_GIT = "git:"
"""The start of a state that is known only as a blob's id and a size."""
STATUS = struct.Struct("<qIH")
"""A stamp, a size and a mode. With the id of a blob after it, it is a file's entry."""
_PART_FILES = 200


class CleanFile(NamedTuple):
    stamp: int
    size: int
    mode: int
    blob: bytes

    @property
    def state(self) -> str:
        return f"{IN_GIT}{self.blob.hex()}:{self.size}"


class Part(Struct, frozen=True, array_like=True, gc=False):
    """Some files of one folder. It is stored, so fields may only be added, with defaults."""

    names: str
    """Each name has a slash on both sides."""
    entries: bytes
    searched_for: int = 0
    """Stands for the patterns that none of the files holds."""

    def __post_init__(self) -> None:
        count = len(self)
        if len(self.entries) - STATUS.size * count not in (20 * count, 32 * count):
            raise ValueError("names and entries do not agree")

    def __len__(self) -> int:
        return self.names.count("/") - 1

    def listed(self) -> list[str]:
        return self.names.split("/")[1:-1]

    def file(self, name: str) -> CleanFile:
        entry = self.entries[self.place_of(name)]
        return CleanFile._make((*STATUS.unpack_from(entry), entry[STATUS.size :]))

    def without(self, name: str) -> "Part":
        place = self.place_of(name)
        entries = self.entries[: place.start] + self.entries[place.stop :]
        return Part(self.names.replace(f"/{name}/", "/"), entries, self.searched_for)

    @property
    def _width(self) -> int:
        return len(self.entries) // len(self) if self.entries else STATUS.size

    def place_of(self, name: str) -> slice:
        start = self._width * self.names.count("/", 0, self.names.index(f"/{name}/"))
        return slice(start, start + self._width)


Parts = tuple[Part, ...]
"""A name's hash chooses its part, so that one file costs the same in a folder of any size."""


class Rows(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[str]: ...

    def find(self, folder: str, /) -> Parts | None: ...

    def put(self, folder: str, parts: Parts | None, /) -> None: ...


class CleanFiles:
    def __init__(self, rows: Rows) -> None:
        self.folders = rows

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        parts = self.folders.find(folder)
        return bool(parts and f"/{name}/" in parts[_part_of(name, len(parts))].names)

    def count(self) -> int:
        """The folders are listed first, since the daemon counts while an event may change them."""
        return sum(len(part) for folder in list(self.folders) for part in self.parts(folder))

    def parts(self, folder: str) -> Parts:
        return self.folders.find(folder) or ()

    def names(self, folder: str) -> list[str]:
        return [name for part in self.parts(folder) for name in part.listed()]

    def find(self, path: str) -> CleanFile | None:
        folder, _, name = path.rpartition("/")
        parts = self.folders.find(folder)
        return parts[_part_of(name, len(parts))].file(name) if parts and path in self else None

    def entries(self, folder: str) -> dict[str, bytes]:
        return {
            name: part.entries[part.place_of(name)] for part in self.parts(folder) for name in part.listed()
        }

    def add(self, folder: str, entries: Mapping[str, bytes]) -> None:
        self._put(folder, {**self.entries(folder), **entries})

    def keep_only(self, folder: str, names: Collection[str]) -> None:
        if len(names) < sum(map(len, self.parts(folder))):
            self._put(folder, {name: entry for name, entry in self.entries(folder).items() if name in names})

    def remove(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        parts = self.parts(folder)
        number = _part_of(name, len(parts))
        self._put_part(folder, number, parts[number].without(name))

    def note_searched(self, folder: str, number: int, searched_for: int) -> None:
        for part in self.parts(folder)[number : number + 1]:
            self._put_part(folder, number, replace(part, searched_for=searched_for))

    def differing(self, folder: str) -> list[str]:
        """The paths whose `stat` changed."""
        parts = self.parts(folder)
        return [f"{folder}/{name}" for part in parts for name in changed(folder, part.listed(), part.entries)]

    def contents(
        self, folder: str, number: int, names: Collection[str]
    ) -> Iterator[tuple[str, bytes | None]]:
        """Read those of a part's files that are among `names`. One that has changed has no content."""
        part = self.parts(folder)[number]
        for name, known in zip(part.listed(), stamps_in(part.entries, len(part)), strict=True):
            if name in names:
                yield (path := f"{folder}/{name}"), _read_unchanged(path, known)

    def _put(self, folder: str, entries: Mapping[str, bytes]) -> None:
        groups: list[list[str]] = [[] for _ in range(0, len(entries), _PART_FILES)]
        for name in entries:
            groups[_part_of(name, len(groups))].append(name)
        parts = (
            Part("/".join(("", *names, "")), b"".join(map(entries.__getitem__, names))) for names in groups
        )
        self.folders.put(folder, tuple(parts) or None)

    def _put_part(self, folder: str, number: int, part: Part) -> None:
        old = self.parts(folder)
        parts = (*old[:number], part, *old[number + 1 :])
        self.folders.put(folder, parts if any(parts) else None)


def blob_and_size(state: str) -> tuple[str, int]:
    _, blob, size = state.split(":")
    return blob, int(size)


def is_content_of(state: str, content: bytes) -> bool:
    """Whether a state that starts with IN_GIT stands for these bytes. Git may have converted line ends."""
    blob, size = blob_and_size(state)
    return len(content) == size and (is_blob(blob, content) or is_blob(blob, content.replace(b"\r\n", b"\n")))


def is_blob(blob: str, content: bytes) -> bool:
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest() == blob


def _part_of(name: str, parts: int) -> int:
    return zlib.crc32(name.encode(errors="surrogatepass")) % parts if parts > 1 else 0


def _read_unchanged(path: str, known: int) -> bytes | None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY | os.O_NOFOLLOW)
    except OSError:
        return None
    try:
        if stamp(status := os.fstat(descriptor)) != known:
            return None
        content = os.read(descriptor, status.st_size)
        return content if len(content) == status.st_size and stamp(os.fstat(descriptor)) == known else None
    except OSError:
        return None
    finally:
        os.close(descriptor)

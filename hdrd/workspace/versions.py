"""The versions of files in commits and on disk, fetched from git in batches and remembered.

The answers hold for one look at a work tree. Names are relative to the root.
"""

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator

from hdrd.files.view import DISK, Kind
from hdrd.workspace import lfs
from hdrd.workspace.git import batches, blob_contents, blob_ids, filters_of, git, git_line
from hdrd.workspace.merging import Unsmudged, Version

_NO_FILE, _UNKNOWN = "", "?"
_INDEX_ENTRY = re.compile(
    rb"\d+ (\w+) 0\t([^\0]*)\0\s*ctime: (\d+):(\d+)\s*mtime: (\d+):(\d+)\s[^\0]*?size: (\d+)"
)


class Versions:
    def __init__(self, root: str) -> None:
        self._root = root
        self._batch: Collection[str] = ()
        self._ids: dict[str, dict[str, str]] = {}
        self._contents: dict[tuple[str, str], Version] = {}
        self._filters: dict[str, str] = {}
        self._on_disk: dict[str, str] = {}

    def each(self, names: Iterable[str]) -> Iterator[str]:
        """Go through `names`. A question about one is answered for its whole batch at once."""
        for batch in batches(names):
            self._batch, self._contents = set(batch), {}
            yield from batch
        self._batch, self._contents = (), {}

    def ids(self, revision: str, names: Collection[str]) -> dict[str, str]:
        """The blob of each of `names` that the revision has."""
        known = self._ids.setdefault(revision, {})
        if any(name not in known for name in names):
            missing = [name for name in self._with_batch(names) if name not in known]
            known |= dict.fromkeys(missing, _NO_FILE) | blob_ids(self._root, revision, missing)
        return {name: known[name] for name in names if known[name]}

    def content(self, revision: str, name: str) -> Version:
        """The file as a checkout of the revision would write it, or else `Unsmudged`."""
        if not (blob := self.ids(revision, [name]).get(name)):
            return None
        if (name, blob) not in self._contents:
            ids = self.ids(revision, self._with_batch([name]))
            ids = {other: found for other, found in ids.items() if (other, found) not in self._contents}
            contents = blob_contents(self._root, ids)
            self._contents |= {(other, found): contents.get(other) for other, found in ids.items()}
        stored = self._contents[name, blob]
        if not (stored and self.filtered([name])):
            return stored
        if self._ids_on_disk([name])[name] == blob:
            with contextlib.suppress(OSError):
                return DISK.read(f"{self._root}/{name}")
        return lfs.downloaded(self._root, stored) or Unsmudged(stored)

    def matching(self, revision: str, names: Collection[str]) -> set[str]:
        """Those of `names` that are on disk as they are in `revision`, or absent from both."""
        ids, on_disk = self.ids(revision, names), self._ids_on_disk(names)
        return {name for name in names if ids.get(name, _NO_FILE) == on_disk[name]}

    def really_changed(self, revision: str, names: Collection[str]) -> set[str]:
        """Correct a list from `git diff`: without its filter, git can take an untouched file for changed."""
        return set(names) - self.matching(revision, self.filtered(names))

    def is_checkout_of(self, name: str, content: bytes) -> bool:
        """Whether git would store the same for the file on disk as for `content`."""
        on_disk = self._ids_on_disk([name])[name]
        if on_disk == self._id_of(content):
            return True
        # Only git knows whether it converts this file's line ends.
        return on_disk == self._id_of(content.replace(b"\r\n", b"\n")) and on_disk == git_line(
            self._root, "hash-object", "--stdin", f"--path={name}", stdin=content
        )

    def filtered(self, names: Collection[str]) -> set[str]:
        """Those of `names` that git passes through a clean or smudge filter."""
        if any(name not in self._filters for name in names):
            missing = [name for name in self._with_batch(names) if name not in self._filters]
            self._filters |= dict.fromkeys(missing, "") | filters_of(self._root, missing)
        return {name for name in names if self._filters[name]}

    def _with_batch(self, names: Collection[str]) -> Collection[str]:
        return {*names, *self._batch} if any(name in self._batch for name in names) else names

    def _ids_on_disk(self, names: Collection[str]) -> dict[str, str]:
        """The blob that `git add` would make of each file."""
        if all(name in self._on_disk for name in names):
            return self._on_disk
        found, files = {}, []
        for name in (name for name in self._with_batch(names) if name not in self._on_disk):
            kind = DISK.kind(path := f"{self._root}/{name}")
            found[name] = _NO_FILE if kind in (None, Kind.FOLDER) else _UNKNOWN
            if kind is Kind.LINK:
                found[name] = self._id_of(os.fsencode(DISK.target(path)))
            elif kind is Kind.FILE and os.access(path, os.R_OK):
                files.append(name)
        cleaned = self._ids_after_filter(self.filtered(files))
        self._on_disk |= found | cleaned | self._hashed([name for name in files if name not in cleaned])
        return self._on_disk

    def _hashed(self, names: list[str]) -> dict[str, str]:
        # Quoted, a name can hold a line break.
        paths = (os.fsencode(f"{self._root}/{name}") for name in names)
        listing = b"".join(b'"%s"\n' % re.sub(rb'["\\\n\r]', _octal, path) for path in paths)
        ids = git_line(self._root, "hash-object", "--stdin-paths", stdin=listing).split() if names else []
        if len(ids) == len(names) or len(names) == 1:
            return dict(zip(names, ids, strict=False))
        # A file went away meanwhile.
        return self._hashed(names[: len(names) // 2]) | self._hashed(names[len(names) // 2 :])

    def _ids_after_filter(self, names: set[str]) -> dict[str, str]:
        """Without running the filter: the index knows the blob of a file that is as git last saw it."""
        found = {}
        for batch in batches(names):
            listing = git(self._root, "--literal-pathspecs", "ls-files", "-z", "-s", "--debug", "--", *batch)
            for blob, name, *numbers in _INDEX_ENTRY.findall(listing or b""):
                if _has_status(f"{self._root}/{os.fsdecode(name)}", *map(int, numbers)):
                    found[os.fsdecode(name)] = blob.decode()
        for name in names - found.keys():
            if self._filters[name] == "lfs" and (pointer := lfs.pointer_to(f"{self._root}/{name}")):
                found[name] = self._id_of(pointer)
        return found

    def _id_of(self, content: bytes) -> str:
        return hashlib.new(self._hash_name, b"blob %d\0%s" % (len(content), content)).hexdigest()

    @functools.cached_property
    def _hash_name(self) -> str:
        return "sha256" if git_line(self._root, "rev-parse", "--show-object-format") == "sha256" else "sha1"


def _octal(match: re.Match[bytes]) -> bytes:
    return b"\\%03o" % match[0][0]


def _has_status(path: str, changed: int, changed_ns: int, written: int, written_ns: int, size: int) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    times = (divmod(status.st_ctime_ns, 10**9), divmod(status.st_mtime_ns, 10**9))
    return times == ((changed, changed_ns), (written, written_ns)) and status.st_size % 2**32 == size

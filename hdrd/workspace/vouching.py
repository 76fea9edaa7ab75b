"""Asking git which files are as HEAD has them, and for their content once they have changed.

Listings are taken apart one folder at a time. Python would never give back the memory of an object for
each file, because the few objects that outlive them lie scattered in between.
"""

import contextlib
import io
import os
import re
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from hdrd.workspace import heap
from hdrd.workspace.clean_files import STATUS, CleanFiles, blob_and_size, is_blob, is_content_of
from hdrd.workspace.folder_reading import opened_folder
from hdrd.workspace.git import commit_id, git
from hdrd.workspace.stamps import trusted_stamp
from hdrd.workspace.tracker import MAX_CONTENT_BYTES, Unread

_CONVERSIONS = (b"filter", b"ident", b"working-tree-encoding")
_BATCH_BYTES = 16 << 20
_ONE_FOLDER = re.compile(rb"[^\t]*\t([^\0]*/|)[^\0/]*\0(?:[^\t]*\t\1[^\0/]*\0)*")
_ATTRIBUTE = re.compile(rb"([^\0]*)\0([^\0]*)\0([^\0]*)\0")
_NO_STATUS = bytes(STATUS.size)
_NOT_LOOKED_AT = re.compile(rb"\0[^H] ([^\0]*)")


def vouch(root: str, unread: Unread, clean: CleanFiles, spared: Collection[str]) -> Unread:
    """Move to `clean` the files that git can give back exactly, and return the others and the `spared`.

    Raises GitError.
    """
    if not (head := commit_id(root)):
        return unread
    heap.keep_lean()
    with ThreadPoolExecutor(2) as pool:
        listing = pool.submit(_Listing, root, head)
        special = pool.submit(_not_as_stored, root, unread)
        statuses = io.BytesIO()
        statuses.writelines(_statuses(folder, names.split("/")) for folder, names in unread.items())
        # Asked after the stamps are taken: git sees a write before them, and the stamp one after.
        options = ("-z", "--name-only", "--no-renames", "--relative", "--ignore-submodules")
        changed = git(root, "diff-index", *options, head, "--")
    if changed is None:
        return unread
    unfit: dict[str, set[str]] = {}
    inside = (*os.fsdecode(changed).split("\0"), *special.result())
    for folder, _, name in (path.rpartition("/") for path in (*spared, *(f"{root}/{it}" for it in inside))):
        unfit.setdefault(folder, set()).add(name)
    others = {}
    statuses.seek(0)
    for folder in list(unread):
        blobs, names = listing.result().take_blobs(folder), unread.pop(folder).split("/")
        for name in unfit.get(folder, ()):
            blobs.pop(name, None)
        entries = {
            name: status + blobs[name]
            for name in names
            if (status := statuses.read(STATUS.size)) != _NO_STATUS and name in blobs
        }
        if entries:
            clean.add(folder, entries)
        if len(entries) < len(names):
            others[folder] = "/".join(name for name in names if name not in entries)
    return others


def left_behind(root: str, clean: CleanFiles, old: str, new: str) -> list[str]:
    """The clean files that HEAD no longer holds after a step between two commits, so git may prune them."""
    options = ("-r", "-z", "--name-only", "--no-renames", "--relative")
    if old and new and (names := git(root, "diff-tree", *options, old, new, "--")) is not None:
        return [path for name in os.fsdecode(names).split("\0") if (path := f"{root}/{name}") in clean]
    listing, found = _Listing(root, new), list[str]()
    for folder in clean.folders:
        blobs = listing.take_blobs(folder)
        entries = clean.entries(folder).items()
        found += [f"{folder}/{name}" for name, entry in entries if entry[STATUS.size :] != blobs.get(name)]
    return found


def contents(root: str, states: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """The content of each path, from a state that starts with IN_GIT. What git has lost is left out."""
    batch, room = dict[str, str](), _BATCH_BYTES
    for path, state in states.items():
        batch[path], room = state, room - blob_and_size(state)[1]
        if room < 0:
            yield from _fetched(root, batch)
            batch, room = {}, _BATCH_BYTES
    if batch:
        yield from _fetched(root, batch)


def _fetched(root: str, states: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    questions = "".join(f"{blob_and_size(state)[0]}\n" for state in states.values())
    output, at = git(root, "--no-replace-objects", "cat-file", "--batch", stdin=questions.encode()), 0
    if not output:
        return
    for path, state in states.items():
        header = output[at : output.index(b"\n", at)]
        at += len(header) + 1
        if header.endswith(b" missing"):
            continue
        stored, (blob, size) = output[at : at + int(header.split()[2])], blob_and_size(state)
        at += len(stored) + 1
        if len(stored) != size and is_content_of(state, converted := stored.replace(b"\n", b"\r\n")):
            yield path, converted
        elif is_blob(blob, stored):
            yield path, stored


class _Listing:
    """The files of a commit. Without a commit there are none."""

    def __init__(self, root: str, commit: str) -> None:
        self._root = root
        self._tab = len(f"100644 blob {commit}")
        self._output = (commit and git(root, "ls-tree", "-r", "-z", commit)) or b""
        self._spans: dict[bytes, list[tuple[int, int]]] = {}
        for run in _ONE_FOLDER.finditer(self._output):
            self._spans.setdefault(run[1], []).append(run.span())

    def take_blobs(self, folder: str) -> dict[str, bytes]:
        """The id of each regular file in the folder. Ask only once."""
        prefix, tab = _prefix(self._root, folder), self._tab
        runs = b"".join(self._output[start:end] for start, end in self._spans.pop(os.fsencode(prefix), ()))
        return {
            entry[tab + 1 + len(prefix) :]: bytes.fromhex(entry[12:tab])
            for entry in os.fsdecode(runs).split("\0")
            if entry.startswith("100")
        }


def _prefix(root: str, folder: str) -> str:
    return f"{folder}/"[len(root) + 1 :]


def _not_as_stored(root: str, unread: Unread) -> list[str]:
    """The files that git does not look at, and those that it converts in more than their line ends."""
    found = _NOT_LOOKED_AT.findall(b"\0" + (git(root, "ls-files", "-z", "-v") or b""))
    paths = (f"/{names}".replace("/", f"\0{_prefix(root, folder)}") for folder, names in unread.items())
    attributes = git(
        root, "check-attr", "-z", "--all", "--stdin", stdin=b"".join(map(os.fsencode, paths))[1:]
    )
    for name, key, value in (each.groups() for each in _ATTRIBUTE.finditer(attributes or b"")):
        if key in _CONVERSIONS and value != b"unset":
            found.append(name)
    return list(map(os.fsdecode, found))


def _statuses(folder: str, names: Collection[str]) -> bytes:
    """Each file's stamp, size and mode. It is blank if the stamp might not tell of a change."""
    found, now = [], time.time_ns()
    with contextlib.suppress(OSError), opened_folder(folder) as descriptor:
        for name in names:
            status = os.lstat(name, dir_fd=descriptor)
            mode, size = status.st_mode, status.st_size
            if stat.S_ISREG(mode) and size <= MAX_CONTENT_BYTES and (taken := trusted_stamp(status, now)):
                found.append(STATUS.pack(taken, size, stat.S_IMODE(mode)))
            else:
                found.append(_NO_STATUS)
    return b"".join(found) + _NO_STATUS * (len(names) - len(found))

"""Asking git which files are as HEAD has them, and for their content once they have changed."""

import contextlib
import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from hdrd.files.view import relative_to
from hdrd.workspace.clean_files import CleanFile, CleanFiles, blob_and_size, is_content_of, opened_folder
from hdrd.workspace.git import commit_id, git, git_line, git_paths
from hdrd.workspace.stamps import trusted_stamp
from hdrd.workspace.tracker import MAX_CONTENT_BYTES, Unread

_CONVERSIONS = ("filter", "ident", "working-tree-encoding")
_BATCH_BYTES = 16 << 20


def vouch(root: str, unread: Unread, clean: CleanFiles, spared: Collection[str]) -> Unread:
    """Add to `clean` the files that git can give back exactly, and return the others and the `spared`.

    Raises GitError.
    """
    if not (head := commit_id(root)):
        return unread
    prefixes = {folder: f"{folder}/"[len(root) + 1 :] for folder in unread}
    with ThreadPoolExecutor(2) as pool:
        listing = pool.submit(_blobs, root, head)
        special = pool.submit(_not_as_stored, root, prefixes, unread)
        statuses = {folder: _statuses(folder, names) for folder, names in unread.items()}
        # Asked after the stamps are taken: git sees a write before them, and the stamp one after.
        options = ("-z", "--name-only", "--no-renames", "--relative", "--ignore-submodules")
        changed = git(root, "diff-index", *options, head, "--")
        blobs = listing.result()
    if changed is None:
        return unread
    for name in (
        *os.fsdecode(changed).split("\0"),
        *special.result(),
        *(relative_to(path, root) for path in spared),
    ):
        blobs.pop(name, None)
    others = {}
    for folder, names in unread.items():
        prefix = prefixes[folder]
        files = {
            name: CleanFile(*status, bytes.fromhex(blob))
            for name, status in statuses.pop(folder).items()
            if (blob := blobs.get(prefix + name))
        }
        if files:
            clean.add(folder, files)
        if len(files) < len(names):
            others[folder] = [name for name in names if name not in files]
    return others


def left_behind(root: str, clean: CleanFiles, old: str, new: str) -> list[str]:
    """The clean files that HEAD no longer holds after a step between two commits, so git may prune them."""
    options = ("-r", "-z", "--name-only", "--no-renames", "--relative")
    if old and new and (names := git(root, "diff-tree", *options, old, new, "--")) is not None:
        return [path for name in os.fsdecode(names).split("\0") if (path := f"{root}/{name}") in clean]
    blobs = _blobs(root, new) if new else {}
    paths = (f"{folder}/{name}" for folder in clean.folders for name in clean.names(folder))
    return [
        path
        for path in paths
        if (file := clean.find(path)) and file.blob.hex() != blobs.get(path[len(root) + 1 :])
    ]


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
    output, at = git(root, "cat-file", "--batch", stdin=questions.encode()), 0
    if not output:
        return
    for path, state in states.items():
        header = output[at : output.index(b"\n", at)]
        at += len(header) + 1
        if header.split()[1] == b"blob":
            stored = output[at : at + int(header.split()[2])]
            at += len(stored) + 1
            is_converted = len(stored) != blob_and_size(state)[1]
            converted = stored.replace(b"\n", b"\r\n") if is_converted else stored
            yield path, converted if is_converted and is_content_of(state, converted) else stored


def _blobs(root: str, commit: str) -> dict[str, str]:
    """The id of each regular file."""
    entries = git_line(root, "ls-tree", "-r", "-z", commit).split("\0")
    tab = len("100644 blob ") + len(commit)
    return {entry[tab + 1 :]: entry[12:tab] for entry in entries if entry.startswith("100")}


def _not_as_stored(root: str, prefixes: Mapping[str, str], unread: Unread) -> list[str]:
    """The files that git does not look at, and those that it converts in more than their line ends."""
    found = [entry[2:] for entry in git_paths(root, "ls-files", "-z", "-v") if not entry.startswith("H")]
    names = "".join(
        prefixes[folder] + f"\0{prefixes[folder]}".join(unread[folder]) + "\0" for folder in unread
    )
    fields = git_line(root, "check-attr", "-z", "--all", "--stdin", stdin=os.fsencode(names)).split("\0")
    attributes = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    return found + [name for name, key, value in attributes if key in _CONVERSIONS and value != "unset"]


def _statuses(folder: str, names: Collection[str]) -> dict[str, tuple[int, int, int]]:
    """The stamp, size and mode of those files whose stamp will tell of a change."""
    found, now = {}, time.time_ns()
    with contextlib.suppress(OSError), opened_folder(folder) as descriptor:
        for name in names:
            status = os.lstat(name, dir_fd=descriptor)
            mode, size = status.st_mode, status.st_size
            if stat.S_ISREG(mode) and size <= MAX_CONTENT_BYTES and (taken := trusted_stamp(status, now)):
                found[name] = taken, size, stat.S_IMODE(mode)
    return found

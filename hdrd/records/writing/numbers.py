"""Taking a number that no record has ever had."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator

from hdrd.errors import HdrError
from hdrd.files.view import read_regular
from hdrd.records.collection import Collection
from hdrd.records.history import past_of
from hdrd.records.names import EXTENSIONS, parse_name, slug_of
from hdrd.workspace.git import git, git_line
from hdrd.workspace.roots import git_top

_LOCK_SECONDS = 120
_GIVEN_OUT = "hdr-record-numbers"
"""In git's folder: the numbers of records that may be deleted before any commit."""


@contextlib.contextmanager
def one_writer(root: str) -> Iterator[None]:
    """Hold off every other writer in any work tree. Locking a folder needs no right to write to it."""
    descriptor = os.open(_git_folder(root) or root, os.O_RDONLY)
    deadline = time.monotonic() + _LOCK_SECONDS
    try:
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise HdrError(
                    f"{root}: another hdr command is still writing records.\nWait for it, or end it."
                )
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def used_numbers(collection: Collection, home: str) -> set[int]:
    """The numbers in any work tree, index, branch, stash or reflog entry."""
    root = collection.root
    paths = [
        row.ref
        for index in collection.indexes
        if index.folder == home
        for each in index.listings
        for row in each.rows
    ]
    for tree in _work_trees(root):
        for folder, _, files in os.walk(f"{tree}/{home}"):
            paths += [
                os.path.relpath(f"{folder}/{name}", tree) for name in files if name.endswith(EXTENSIONS)
            ]
            if not home:
                break
    if git_top(root) and not home.startswith("../"):
        others = [folder for folder in collection.folders if folder != home]
        past = past_of(root, home, others, reflog=True)
        if past is None and _git_folder(root):
            raise HdrError(
                f"{root}: git cannot list the records' history.\nSee what `git log --all` reports."
            )
        paths += [path for path in (past.added if past else ()) if path.endswith(EXTENSIONS)]
    numbers = {parse_name(_slug(path)).number for path in paths}
    numbers.update(record.number for record in collection.below(home))
    return {number for number in numbers if number is not None} | _given_out(root, home)


def choose_number(used: set[int], wanted: int | None) -> int:
    free = max(used, default=0) + 1
    if wanted in used:
        raise HdrError(
            f"{wanted} is, or once was, a record's number, and is never used again.\n{free} is free."
        )
    return free if wanted is None else wanted


def remember(root: str, home: str, number: int) -> None:
    if folder := _git_folder(root):
        with contextlib.suppress(OSError), open(f"{folder}/{_GIVEN_OUT}", "ab") as file:
            file.write(os.fsencode(f"{number} {_from_top(root, home)}\n"))


def _given_out(root: str, home: str) -> set[int]:
    folder = _git_folder(root)
    try:
        lines = os.fsdecode(read_regular(f"{folder}/{_GIVEN_OUT}")).splitlines() if folder else []
    except OSError:
        return set()
    place = _from_top(root, home)
    entries = (line.partition(" ") for line in lines)
    return {int(number) for number, _, where in entries if where == place and number.isdecimal()}


def _slug(path: str) -> str:
    return slug_of(path.removesuffix(".adoc").removesuffix(".rst"))


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some network file systems cannot lock; `hdr lint` still finds a collision.
    return True


def _git_folder(root: str) -> str | None:
    found = git(root, "rev-parse", "--git-common-dir")
    return os.path.join(root, os.fsdecode(found).rstrip("\n")) if found else None


def _from_top(root: str, folder: str) -> str:
    return os.path.relpath(f"{root}/{folder}", git_top(root) or root)


def _work_trees(root: str) -> set[str]:
    """The place of `root` in each work tree."""
    lines = git_line(root, "worktree", "list", "--porcelain").split("\n")
    tops = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    return {root, *(os.path.normpath(f"{top}/{_from_top(root, '')}") for top in tops)}

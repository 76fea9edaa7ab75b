"""Which repository a path belongs to."""

import os

from hdrd.files.view import read_regular


def enclosing(path: str) -> list[str]:
    """`path` and the folders above it, nearest first, up to the top of its git work tree."""
    return way_up(path)[0]


def way_up(path: str) -> tuple[list[str], bool]:
    """The `enclosing` folders, and whether the last is the top of a git work tree."""
    folders = []
    while path:
        folders.append(path)
        if os.access(f"{path}/.git", os.F_OK):
            return folders, True
        path = path.rpartition("/")[0]
    return folders, False


def has_hdr(folder: str) -> bool:
    return os.access(f"{folder}/.hdr/.", os.F_OK)


def find_root(start: str) -> str | None:
    """The nearest folder with `.hdr`."""
    return next(filter(has_hdr, enclosing(os.path.realpath(start))), None)


def git_top(start: str) -> str | None:
    folders, is_repository = way_up(os.path.realpath(start))
    return folders[-1] if is_repository else None


def git_folder_of(top: str) -> str:
    """Where git keeps the HEAD of the work tree at `top`. In a linked work tree, `.git` is a file."""
    return _follow(top, ".git", "gitdir: ") or f"{top}/.git"


def common_folder_of(git_folder: str) -> str:
    """Where git keeps what all work trees of a repository share."""
    return _follow(git_folder, "commondir", "") or git_folder


def _follow(folder: str, name: str, prefix: str) -> str | None:
    try:
        target = os.fsdecode(read_regular(f"{folder}/{name}"))
    except OSError:
        return None
    return os.path.join(folder, target.strip().removeprefix(prefix))

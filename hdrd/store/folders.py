"""Where each work tree's state lives: a folder of its own, so that no tree waits for another."""

import contextlib
import functools
import hashlib
import os

from hdrd.files.folders import state_folder
from hdrd.files.view import DISK

ROOT_FILE = "root"


def tree_folder(root: str, state: str = "") -> str:
    return f"{state or state_folder()}/trees/{_name(root)}"


def is_known(root: str, state: str = "") -> bool:
    return os.access(f"{tree_folder(root, state)}/{ROOT_FILE}", os.F_OK)


def known_roots() -> list[str]:
    trees = f"{state_folder()}/trees"
    roots = []
    for name in DISK.names(trees):
        with contextlib.suppress(OSError):
            roots.append(os.fsdecode(DISK.read(f"{trees}/{name}/{ROOT_FILE}")))
    return sorted(filter(is_known, roots))


@functools.lru_cache(maxsize=4096)
def _name(root: str) -> str:
    return hashlib.sha256(root.encode(errors="backslashreplace")).hexdigest()[:24]

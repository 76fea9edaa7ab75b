"""Git LFS pointers, read and made without running its filter, which can use the network."""

import os
import re

from hdrd.files.view import DISK, open_regular
from hdrd.workspace.roots import common_folder_of, git_folder_of, git_top

_HEADER = b"version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(re.escape(_HEADER) + rb"oid sha256:([0-9a-f]{64})\nsize \d+\n")


def pointer_to(path: str) -> bytes | None:
    """What LFS would store in git for the file. None if it is empty, unreadable or a pointer already."""
    try:
        with open_regular(path) as file:
            if file.read(len(_HEADER)) in (_HEADER, b""):
                return None
        return _HEADER + f"oid sha256:{DISK.digest(path)}\nsize {os.path.getsize(path)}\n".encode()
    except OSError:
        return None


def downloaded(folder: str, pointer: bytes) -> bytes | None:
    """The content that a pointer stands for, if the repository around `folder` has it already."""
    found, top = _POINTER.fullmatch(pointer), git_top(folder)
    if not (found and top):
        return None
    name = found[1].decode()
    try:
        return DISK.read(f"{common_folder_of(git_folder_of(top))}/lfs/objects/{name[:2]}/{name[2:4]}/{name}")
    except OSError:
        return None

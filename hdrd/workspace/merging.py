"""Three-way merges of one file, as git would make them."""

import tempfile
from pathlib import Path

from hdrd.workspace.git import git

Version = bytes | None
"""A file's content, or none where it does not exist."""


class Conflict(Exception):
    pass


def merge(base: Version, ours: Version, theirs: Version) -> Version:
    """Raises Conflict."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if base is None or ours is None or theirs is None:
        raise Conflict
    try:
        with tempfile.TemporaryDirectory(prefix="hdr-merge-") as folder:
            for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
                Path(folder, name).write_bytes(content)
            merged = git(folder, "merge-file", "--stdout", "ours", "base", "theirs")
    except OSError:
        merged = None
    if merged is None:
        raise Conflict
    return merged


def has_conflict_markers(content: bytes) -> bool:
    start = content.find(b"<<<<<<< ")
    return (
        start >= 0
        and (start == 0 or content[start - 1 : start] == b"\n")
        and b"\n>>>>>>> " in content[start:]
    )

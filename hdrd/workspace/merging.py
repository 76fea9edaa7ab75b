"""Three-way merges of one file, as git would make them."""

import pathlib
import tempfile

from hdrd.errors import reason
from hdrd.workspace.git_process import GitError, failure, run

Version = bytes | None
"""A file's content, or none where it does not exist."""


class Unsmudged(bytes):
    """A file as git stores it, where only a smudge filter could tell what a checkout holds.

    It can be compared, but must never be written to the work tree.
    """


class Conflict(Exception):
    """Both sides changed the same lines, or one changed a file that is binary or that the other removed."""


def merge(base: Version, ours: Version, theirs: Version) -> Version:
    """`ours` with the changes from `base` to `theirs`. Raises Conflict, or GitError if git fails."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if base is None or ours is None or theirs is None:
        raise Conflict
    if any(isinstance(version, Unsmudged) for version in (base, ours, theirs)):
        raise Conflict
    try:
        with tempfile.TemporaryDirectory(prefix="hdr-merge-") as folder:
            for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
                pathlib.Path(folder, name).write_bytes(content)
            done = run(folder, ["merge-file", "--stdout", "ours", "base", "theirs"])
    except OSError as error:
        raise GitError(f"cannot merge in a temporary folder: {reason(error)}\nCheck TMPDIR.") from None
    if done.returncode == 0:
        return done.stdout
    # The exit code counts the conflicts.
    if (0 < done.returncode < 128 and done.stdout) or b"Cannot merge binary" in done.stderr:
        raise Conflict
    raise failure(folder, done)


def has_conflict_markers(content: bytes) -> bool:
    start = content.find(b"<<<<<<< ")
    return (
        start >= 0
        and (start == 0 or content[start - 1 : start] == b"\n")
        and b"\n>>>>>>> " in content[start:]
    )

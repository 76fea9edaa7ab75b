"""Reading the files in which git keeps its refs and logs, without starting git."""

import os
import re

from hdrd.errors import reason
from hdrd.files.view import open_regular
from hdrd.workspace.git import GitError, commit_id

UNBORN = "0" * 40
"""The commit of a branch that has none yet, as git's logs spell it."""
_ID = re.compile(rb"[0-9a-f]{40,64}")


def branch_of(head: str) -> str:
    """The full name of the branch in a HEAD file's text. Empty if HEAD is detached."""
    return os.fsdecode(head.encode("latin-1")[4:].strip()) if head.startswith("ref:") else ""


def head_commit(root: str, common: str, head: str) -> str:
    """The commit that a HEAD file's text leads to. Raises GitError if the way there is broken."""
    branch, found = branch_of(head), head.encode("latin-1")
    if branch and os.path.isfile(f"{common}/{branch}"):
        found = whole_lines(f"{common}/{branch}")
    elif branch:
        before, name, _ = whole_lines(f"{common}/packed-refs").partition(b" %b\n" % os.fsencode(branch))
        if not (name or os.path.isfile(f"{common}/logs/{branch}")):
            return UNBORN
        found = before.rpartition(b"\n")[2] if name else b""
    return found.strip().decode() if _ID.fullmatch(found.strip()) else commit_id(root) or UNBORN


def written_at(path: str) -> int:
    """In nanoseconds, and 0 for a missing file."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def whole_lines(path: str) -> bytes:
    """Without a last line that git is still writing. A file that cannot be read is not an empty one."""
    try:
        with open_regular(path) as file:
            content = file.readall()
    except OSError as error:
        if not os.path.isfile(path):
            return b""
        raise GitError(f"cannot read {path}: {reason(error)}\nMake it readable for your user.") from None
    return content[: content.rfind(b"\n") + 1]

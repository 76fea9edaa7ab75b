"""Running git for answers, never for changes."""

import os
import subprocess
from collections.abc import Sequence

_TIMEOUT_SECONDS = 60
# Inherited from a git hook, these would point every call at that hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def git(folder: str | os.PathLike[str], *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Git's output, or None if git is missing or fails."""
    env = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    try:
        done = subprocess.run(
            ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments],
            input=stdin,
            capture_output=True,
            env=env | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"},
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def git_line(folder: str | os.PathLike[str], *arguments: str, stdin: bytes = b"") -> str:
    """Git's output as text without its last newline; empty if git fails."""
    return os.fsdecode(git(folder, *arguments, stdin=stdin) or b"").removesuffix("\n")


def git_paths(folder: str | os.PathLike[str], *arguments: str) -> list[str]:
    """The fields that a command run with `-z` prints."""
    return [os.fsdecode(name) for name in (git(folder, *arguments) or b"").split(b"\0") if name]


def commit_id(folder: str | os.PathLike[str], ref: str = "HEAD") -> str | None:
    found = git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.decode().strip() if found else None


def blob_ids(folder: str, revision: str, paths: Sequence[str]) -> dict[str, str]:
    """The object id of each of `paths` (relative to `folder`) that is a file in `revision`."""
    askable = [path for path in paths if "\n" not in path]
    questions = b"".join(os.fsencode(f"{revision}:./{path}\n") for path in askable)
    answers = git(folder, "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=questions) or b""
    return {
        path: answer[:-5].decode()
        for path, answer in zip(askable, answers.split(b"\n"), strict=False)
        if answer.endswith(b" blob")
    }


def blob(folder: str, revision: str, path: str) -> bytes | None:
    """A file's content in `revision`, as a checkout would write it."""
    return git(folder, "cat-file", "--filters", f"{revision}:./{path}")

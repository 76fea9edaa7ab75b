"""Running git to ask it something, and telling its "no" from its failure.

A "no" is ordinary: the folder has no repository, or a commit, object or setting does not exist. Anything
else raises GitError, so that a broken git never reads as a missing file. Git runs no program that the
repository configures (filters, hooks, monitors, signature checks) and uses no network.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence

from hdrd.errors import HdrError, reason
from hdrd.workspace.roots import git_folder_of, git_top

Folder = str | os.PathLike[str]

# Well below the time for which the client waits, so that a refusal can name a hanging git as its cause.
_TIMEOUT_SECONDS = 15
_PROBE_SECONDS = 2
# Inherited from a git hook, these would point every call at that hook's repository, or change what a
# path means.
_DROPPED = re.compile("GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|CONFIG|[A-Z]+_PATHSPECS)")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "LC_ALL": "C",
    "HDR_EMPTY": "",
}
_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false")
_RUNS_FILTERS = {"diff", "diff-files", "diff-index", "hash-object", "status", "--filters", "--modified"}
_NO_PROGRAMS = {
    # Git would look for changes inside a submodule with that repository's own filters.
    "diff": ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"),
    "log": ("--no-ext-diff", "--no-textconv"),
}
_ANSWERS_NO_WITH_1 = {"config", "grep", "merge-base", "rev-parse", "symbolic-ref"}
_ABSENT = re.compile(
    r"^fatal: .*(bad (default )?revision|bad object|unknown revision|not a valid (object|commit) name"
    r"|invalid object name|invalid revision range|not a tree object|does not have any commits"
    r"|from promisor remote|unable to read (tree )?\(?[0-9a-f]{40}|bad file$|unable to parse commit"
    r"|log for .* (only has|is empty)|could not open .* for reading)",
    re.IGNORECASE | re.MULTILINE,
)
_DAMAGED = re.compile(
    r"^(error|fatal): (.* is corrupt|inflate|object file .* is empty|unable to (open|mmap|unpack)|packfile )",
    re.MULTILINE,
)
_hanging: set[str] = set()
"""Folders in which the last call timed out."""


class GitError(HdrError):
    """Git could not answer. The message has git's own cause and a next step."""


def git(folder: Folder, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Git's output, or None if its answer is "no". Raises GitError."""
    folder = os.fspath(folder)
    if any("\0" in argument for argument in arguments):
        return None
    at = next(index for index, argument in enumerate(arguments) if not argument.startswith("-"))
    command, rest = arguments[at], arguments[at + 1 :]
    options = rest[: rest.index("--")] if "--" in rest else rest
    lists_modified = command == "ls-files" and any(re.match("-[a-z]*m", option) for option in options)
    runs_filters = lists_modified or not _RUNS_FILTERS.isdisjoint((command, *options))
    try:
        words = [*(_without_filters(folder) if runs_filters else ()), *arguments[: at + 1]]
        done = run(folder, [*words, *_NO_PROGRAMS.get(command, ()), *rest], stdin)
        complaint = done.stderr.decode(errors="replace")
        is_damaged = _DAMAGED.search(complaint)
        # `cat-file --batch` calls an object that it cannot read "missing", and succeeds.
        if done.returncode == 0 and not (is_damaged and command == "cat-file"):
            return done.stdout
        # Some commands hide why they cannot open the repository.
        _probe(folder)
        is_no = command in _ANSWERS_NO_WITH_1 and (done.returncode == 1 or not complaint)
        if not is_damaged and done.returncode > 0 and (is_no or _ABSENT.search(complaint)):
            if any(word.startswith("HEAD") for word in options):
                _require_sound_head(folder)
            return None
        raise failure(folder, done)
    except GitError:
        if _has_repository(folder):
            raise
        return None


def git_trouble(root: Folder) -> str | None:
    """Why git cannot answer for this folder, with a next step. None if it can, or there is no repository."""
    try:
        git(root, "rev-parse", "--verify", "--quiet", "HEAD^{tree}")
        git(root, "ls-files", "-z", "--unmerged")
    except GitError as error:
        return str(error)
    return None


def filter_drivers(folder: Folder) -> set[str]:
    """The names of the configured clean and smudge filters, such as `lfs`."""
    keys = os.fsdecode(git(folder, "config", "-z", "--list", "--name-only") or b"").split("\0")
    found = (re.fullmatch(r"filter\.(.*)\.(?:clean|smudge|process)", key) for key in keys)
    return {match[1] for match in found if match}


def staged_tree(folder: str) -> str:
    """The id of the tree that a commit would get now. `git commit -a` names its own index to a hook."""
    index = os.environ.get("GIT_INDEX_FILE")
    variables = {"GIT_INDEX_FILE": os.path.join(git_top(folder) or folder, index)} if index else {}
    done = _start(folder, ["write-tree"], b"", _TIMEOUT_SECONDS, variables)
    if done.returncode != 0:
        raise failure(folder, done)
    return done.stdout.decode().strip()


def run(folder: str, arguments: Sequence[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Git's result, whatever its exit code. Raises GitError if it does not start or does not end."""
    if folder in _hanging:
        # A git that still hangs should not cost every event the whole timeout.
        _start(folder, ["rev-parse", "--git-dir"], b"", _PROBE_SECONDS)
        _hanging.discard(folder)
    return _start(folder, arguments, stdin, _TIMEOUT_SECONDS)


def failure(folder: str, done: subprocess.CompletedProcess[bytes]) -> GitError:
    complaint = done.stderr.decode(errors="replace")
    lines = [line.strip() for line in complaint.splitlines() if line.strip()]
    causes = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines
    cause = "; ".join(causes[:3])[:500] or f"it ended with status {done.returncode} and no message"
    if "dubious ownership" in complaint or "unsafe repository" in complaint:
        top = shlex.quote(git_top(folder) or folder)
        step = (
            f"If you trust the repository, run `git config --global --add safe.directory {top}`."
            " hdr's daemon does not see a setting that only a session's environment holds."
        )
    elif _DAMAGED.search(complaint):
        step = "Run `git fsck` there, and repair what it finds."
    else:
        step = "Make `git status` work there. If it works in your shell, run `hdr daemon restart` from it."
    return _error(folder, cause, step)


def _start(
    folder: str,
    arguments: Sequence[str],
    stdin: bytes,
    seconds: float,
    variables: dict[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    env = {name: value for name, value in os.environ.items() if not _DROPPED.fullmatch(name)}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        return subprocess.run(
            ["git", "-C", folder, *settings, *arguments],
            input=stdin,
            capture_output=True,
            env=env | _ENVIRONMENT | (variables or {}),
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        _hanging.add(folder)
        step = "Find out why `git status` hangs there."
        raise _error(folder, f"no answer within {seconds:g} seconds", step) from None
    except OSError as error:
        cause = "it is not on hdr's PATH" if isinstance(error, FileNotFoundError) else reason(error)
        step = "Install git, or run `hdr daemon restart` from a shell in which git works."
        raise _error(folder, cause, step) from None


def _probe(folder: str) -> None:
    if (done := run(folder, ["rev-parse", "--git-dir"])).returncode != 0:
        raise failure(folder, done)


def _require_sound_head(folder: str) -> None:
    """Git gives the same "no" for a branch without commits and for one that is damaged, as by a power cut."""
    if run(folder, ["rev-parse", "--verify", "--quiet", "HEAD^{tree}"]).returncode == 0:
        return
    named = run(folder, ["symbolic-ref", "--quiet", "HEAD"])
    if named.returncode not in (0, 1):
        cause = "the file of the current branch is damaged"
    elif run(folder, ["rev-parse", "--verify", "--quiet", "HEAD"]).returncode == 0:
        cause = "HEAD's commit is missing or damaged"
    elif run(folder, ["reflog", "exists", os.fsdecode(named.stdout).strip()]).returncode == 0:
        cause = "the current branch has a reflog, but its own file is gone"
    else:
        return
    raise _error(
        folder, cause, "Run `git fsck` there. The last line of .git/logs/HEAD names the lost commit."
    )


def _error(folder: str, cause: str, step: str) -> GitError:
    return GitError(f"git fails in {folder}: {cause}\n{step}")


def _without_filters(folder: str) -> list[str]:
    words = []
    for name in filter_drivers(folder):
        for key in (f"filter.{name}.{part}" for part in ("clean", "smudge", "process", "required")):
            # `-c` would split such a name at its own "=".
            words += [f"--config-env={key}=HDR_EMPTY"] if "=" in name else ["-c", f"{key}="]
    return words


def _has_repository(folder: str) -> bool:
    """An empty `.git`, or one that points to a repository that is gone, is none."""
    top = git_top(folder) if os.path.isdir(folder) else None
    try:
        return top is not None and bool({"HEAD", "objects"}.intersection(os.listdir(git_folder_of(top))))
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True

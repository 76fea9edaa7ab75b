"""Questions about a repository's commits and files, each asked for many names at once.

Names are relative to the folder that is asked. An empty answer means "no"; a failure raises GitError.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from hdrd.workspace import lfs
from hdrd.workspace.git_process import Folder, filter_drivers
from hdrd.workspace.git_process import GitError as GitError
from hdrd.workspace.git_process import git as git
from hdrd.workspace.git_process import git_trouble as git_trouble
from hdrd.workspace.roots import git_top

INDEX = ""
"""The revision that stands for what is staged."""
_BATCH = 250
_T = TypeVar("_T")


def git_line(folder: Folder, *arguments: str, stdin: bytes = b"") -> str:
    """Git's output as text without its last newline."""
    return os.fsdecode(git(folder, *arguments, stdin=stdin) or b"").removesuffix("\n")


def git_paths(folder: Folder, *arguments: str) -> list[str]:
    """The fields that a command run with `-z` prints."""
    return [os.fsdecode(name) for name in (git(folder, *arguments) or b"").split(b"\0") if name]


def batches(items: Iterable[_T]) -> Iterator[list[_T]]:
    """Groups small enough for one command line, and for holding their files in memory."""
    listed = list(items)
    return (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))


def commit_id(folder: Folder, ref: str = "HEAD") -> str | None:
    found = git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.decode().strip() if found else None


def blob_ids(folder: str, revision: str, paths: Collection[str]) -> dict[str, str]:
    """The object id of each of `paths` that is a file or a symlink in `revision`."""
    inside = {path for path in paths if path and not path.startswith("/") and ".." not in path.split("/")}
    command = ("ls-files", "-z", "--stage") if revision == INDEX else ("ls-tree", "-z", revision)
    found = {}
    for batch in batches(inside):
        for entry in git_paths(folder, "--literal-pathspecs", *command, "--", *batch):
            info, _, name = entry.partition("\t")
            mode, second, third = info.split()
            if name in inside and mode.startswith(("10", "12")) and (revision != INDEX or third == "0"):
                found[name] = second if revision == INDEX else third
    return found


def blob(folder: str, revision: str, path: str) -> bytes | None:
    """A file's content in `revision`, as a checkout would write it.

    None also where only a smudge filter could produce that content.
    """
    content = blob_contents(folder, blob_ids(folder, revision, [path])).get(path)
    return lfs.downloaded(folder, content) if content and filters_of(folder, [path]) else content


def blob_contents(folder: str, ids: Mapping[str, str]) -> dict[str, bytes]:
    """Each name's blob, with the line ends that a checkout gives it. No smudge filter is applied.

    A blob that a partial clone has not fetched is left out.
    """
    top = git_top(folder) or folder
    # Git looks a name's attributes up from the top, and a batch has no way to quote one.
    full = {name: os.path.relpath(f"{os.path.realpath(folder)}/{name}", top) for name in ids}
    plain = [name for name in ids if full[name].isprintable() and full[name] == full[name].strip()]
    questions = b"".join(os.fsencode(f"{ids[name]} {full[name]}\n") for name in plain)
    # The size that git prints is the one before conversion, so a random line separates the answers.
    separator = os.urandom(16).hex()
    output = git(top, "cat-file", f"--batch={separator}", "--filters", stdin=questions) if plain else None
    answers = (b"\n" + (output or b"")).removesuffix(b"\n").split(f"\n{separator}\n".encode())[1:]
    found = dict(zip(plain, answers, strict=True)) if len(answers) == len(plain) else {}
    for name in ids.keys() - found.keys():
        if (content := git(top, "cat-file", "--filters", f"--path={full[name]}", ids[name])) is not None:
            found[name] = content
    return found


def filters_of(folder: str, paths: Collection[str]) -> dict[str, str]:
    """The clean and smudge filter of each of `paths` that has one."""
    drivers = filter_drivers(folder) if paths else ()
    if not drivers:
        return {}
    listing = b"".join(os.fsencode(path) + b"\0" for path in paths)
    fields = git_line(folder, "check-attr", "-z", "--stdin", "filter", stdin=listing).split("\0")
    return {name: value for name, value in zip(fields[::3], fields[2::3], strict=False) if value in drivers}


def changed_between(
    folder: str, pairs: Iterable[tuple[str, str]], among: Collection[str] | None = None
) -> dict[tuple[str, str], set[str]]:
    """For each pair of full commit ids, the names that differ. None do if a commit is gone."""
    found: dict[tuple[str, str], set[str]] = {}
    only = list(among) if among is not None and len(among) <= _BATCH else []
    for batch in batches(dict.fromkeys(pairs)):
        answers = _diff_trees(folder, batch, only)
        if len(answers) != len(batch):
            answers = [set[str]().union(*_diff_trees(folder, [pair], only)) for pair in batch]
        for pair, names in zip(batch, answers, strict=True):
            found[pair] = names if among is None else names.intersection(among)
    return found


def _diff_trees(folder: str, pairs: Sequence[tuple[str, str]], only: Sequence[str]) -> list[set[str]]:
    options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--relative")
    questions = "".join(f"{new} {old}\n" for old, new in pairs).encode()
    output = git_line(folder, "--literal-pathspecs", "diff-tree", *options, "--", *only, stdin=questions)
    answers: list[set[str]] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            answers[-1].add(next(fields))
        else:
            answers.append(set())
    return answers

"""What git knows about record files. Paths are relative to the root."""

import os
from typing import NamedTuple

from hdrd.records.config import load_config
from hdrd.records.discovery import USUAL_FOLDERS
from hdrd.workspace.git import commit_id, git, git_line


class Past(NamedTuple):
    added: dict[str, int]
    """Every path that any branch ever had, with the time of the commit that first added it."""
    renamed: dict[str, str]
    """The next name of each path that was renamed."""


def past_of(root: str, folder: str, others: list[str], *, reflog: bool = False) -> Past | None:
    """The files of `folder`, and of the usual folders it may have moved from. None without git."""
    former = [usual for usual in USUAL_FOLDERS if not any(f"{o}/".startswith(f"{usual}/") for o in others)]
    output = git(
        root,
        *("--literal-pathspecs", "log", "--all", *(["--reflog"] if reflog else []), "--full-history", "-m"),
        *("--no-show-signature", "--root", "--relative", "-M", "--name-status", "--diff-filter=AR", "-z"),
        *("--format=@%at", "--", folder or ".", *former),
    )
    if output is None:
        return None
    past = Past({}, {})
    fields = iter(os.fsdecode(output).split("\0"))
    time = 0
    for field in fields:
        kind = field.strip()
        if kind.startswith("@"):
            time = int(kind[1:])
        elif kind:
            path = next(fields)
            if kind.startswith("R"):
                former_name, path = path, next(fields)
                past.renamed[former_name] = path
            past.added[path] = min(time, past.added.get(path, time))
    return past


def arrivals(root: str, paths: list[str]) -> dict[str, int]:
    """The order in which this branch got the files. One that came with a merge arrived at that merge."""
    options = ("--first-parent", "-m", "--root", "--reverse", "--relative", "--no-renames", "--diff-filter=A")
    output = git(
        root,
        "--literal-pathspecs",
        "log",
        *options,
        "--name-only",
        "-z",
        "--format=tformat:/",
        "HEAD",
        "--",
        *paths,
    )
    listed = [name.strip("\n") for name in os.fsdecode(output or b"").split("\0")]
    return {name: listed[:at].count("/") for at, name in enumerate(listed) if name in paths}


def main_commits(root: str) -> dict[str, str]:
    """The tips of the main branch, here and on `origin`, by name."""
    default = git_line(root, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    chosen = load_config(root).records.main_branch or default.removeprefix("origin/")
    for name in [chosen] if chosen else ["main", "master", "trunk"]:
        tips = {name: f"refs/heads/{name}", f"origin/{name}": f"refs/remotes/origin/{name}"}
        if found := {tip: commit for tip, ref in tips.items() if (commit := commit_id(root, ref))}:
            return found
    return {}


def committed_titles(root: str, folder: str) -> set[tuple[str, str]]:
    """Each heading or title line that a file of `folder` ever had, with the file's name."""
    options = ("-p", "-U0", "--no-color", "--no-ext-diff", "--no-renames", "--format=")
    patches = git(root, "--literal-pathspecs", "log", *options, "--", folder or ".")
    titles, name = set(), ""
    for line in (patches or b"").decode(errors="replace").replace("\ufeff", "").split("\n"):
        if line.startswith("+++ "):
            name = line.rstrip().rpartition("/")[2]
        elif line.startswith(("+# ", "+title:")):
            titles.add((name, line.partition(" ")[2].strip("\"' \r")))
    return titles

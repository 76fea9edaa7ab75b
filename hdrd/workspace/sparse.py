"""Sparse checkouts, in which git leaves some committed files out of the work tree."""

import os
from collections.abc import Collection

from hdrd.workspace.git import GitError, batches, git_line, git_paths
from hdrd.workspace.roots import enclosing, git_folder_of, git_top, has_hdr


def was_ever_sparse(git_folder: str) -> bool:
    """Git keeps the patterns when a sparse checkout is switched off."""
    return bool(git_folder) and os.access(f"{git_folder}/info/sparse-checkout", os.F_OK)


def left_out(root: str, names: Collection[str]) -> set[str]:
    """Those of `names` that git keeps out of the work tree."""
    if not names or git_line(root, "config", "--type=bool", "core.sparseCheckout") != "true":
        return set()
    listing = ("--literal-pathspecs", "ls-files", "-z", "-t", "--")
    entries = (entry for batch in batches(names) for entry in git_paths(root, *listing, *batch))
    return {entry[2:] for entry in entries if entry.startswith("S ")}.intersection(names)


def missing_rules(start: str) -> str | None:
    """What to say if a sparse checkout leaves out the rules of the folder `start`."""
    top = git_top(start)
    if top is None or not was_ever_sparse(git_folder_of(top)):
        return None
    for folder in enclosing(os.path.realpath(start)):
        name = os.path.relpath(f"{folder}/.hdr", top)
        try:
            if not has_hdr(folder) and git_paths(top, "--literal-pathspecs", "ls-tree", "-z", "HEAD", name):
                return (
                    f"{top}: the rules are missing, because this sparse checkout leaves out {name}.\n"
                    f"Run `git sparse-checkout add {name}` there."
                )
        except GitError as error:
            return str(error)
    return None

"""Putting files back to their baseline, and keeping what that displaces."""

import os
import shutil
import time

from msgspec import Struct

from hdrd.blame.rows import Accepted
from hdrd.errors import reason
from hdrd.files import atomic
from hdrd.files.view import DISK, Kind, is_within
from hdrd.guard.runs import runs_folder
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.tracker import LINK


class Restored(Struct):
    path: str
    displaced: str | None = None
    """Where what stood there is kept."""
    was_removed: bool = False
    error: str | None = None


def restorable(tree: WorkTree, *, rewrites: bool, in_doubt: bool) -> dict[str, Accepted | None]:
    """What each path would go back to; none means that it should not exist."""
    states = tree.states
    paths = [path for path, found in states.violations.items() if in_doubt or not found.is_in_doubt]
    paths += [path for path in states.broken if path in tree.baseline and path not in states.violations]
    originals = {path: rewrite.original for path, rewrite in states.rewrites.items() if rewrites}
    return {path: tree.baseline.find(path) for path in paths} | originals


def restore(tree: WorkTree, targets: dict[str, Accepted | None]) -> list[Restored]:
    folder = f"displaced/{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    results = []
    for path, accepted in sorted(targets.items()):
        result = Restored(tree.name(path), was_removed=accepted is None)
        try:
            _put_back(tree, path, accepted, folder, result)
        except OSError as error:
            result.error = reason(error)
        results.append(result)
    return results


def _put_back(tree: WorkTree, path: str, accepted: Accepted | None, folder: str, result: Restored) -> None:
    is_link = accepted is not None and accepted.state.startswith(LINK)
    content = _content(tree, path, accepted) if accepted and not is_link else None
    if accepted and not is_link and content is None:
        result.error = "hdr has no copy (a folder, or past the size limit); take it from git or a backup"
        return
    for obstacle in _obstacles(tree, path):
        kept = f"{runs_folder(tree.root)}/{folder}/{tree.name(obstacle).lstrip('/')}"
        os.makedirs(os.path.dirname(kept), exist_ok=True)
        if obstacle == path and content is not None and DISK.kind(path) is Kind.FILE:
            # Copied, not moved: the harness must never find its settings missing.
            shutil.copy2(path, kept)
        else:
            shutil.move(obstacle, kept)
        result.displaced = tree.name(kept)
    if accepted and content is not None:
        atomic.write(path, content, accepted.mode)
    elif accepted:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.symlink(accepted.state.removeprefix(LINK), path)


def _obstacles(tree: WorkTree, path: str) -> list[str]:
    """What stands at the path, or a file or symlink that took the place of a folder above it."""
    step = tree.root
    for name in tree.name(path).split("/")[:-1] if is_within(path, tree.root) else ():
        step = f"{step}/{name}"
        if DISK.kind(step) not in (Kind.FOLDER, None) and step not in tree.tracker.followed:
            return [step]
    return [path] if DISK.kind(path) else []


def _content(tree: WorkTree, path: str, accepted: Accepted) -> bytes | None:
    return (
        tree.baseline.version(path) if accepted == tree.baseline.find(path) else tree.ledger.content(accepted)
    )

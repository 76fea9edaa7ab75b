"""Putting files back to their baseline, and keeping what that displaces."""

import contextlib
import functools
import os
import shutil
import stat
from collections.abc import Callable, Iterator

from msgspec import Struct

from hdrd.blame.rows import Accepted
from hdrd.errors import reason
from hdrd.files import atomic
from hdrd.files.view import DISK, Kind, is_within
from hdrd.guard.runs import displaced_folder
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.tracker import LINK
from hdrd.workspace.versions import Versions

_ENTER = stat.S_IRUSR | stat.S_IXUSR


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
    # A violation on top of a person's rewrite goes back to the rewrite, which is not the agent's to undo.
    originals = {path: found for path, found in originals.items() if path not in states.violations}
    return {path: tree.baseline.find(path) for path in paths} | originals


def restore(tree: WorkTree, targets: dict[str, Accepted | None]) -> list[Restored]:
    # Made only when something is displaced. A personal rule's file is never put into a repository.
    folder = functools.cache(lambda is_personal: displaced_folder(tree.root, in_state=is_personal))
    results = []
    in_git, paths = Versions(tree.root), {tree.name(path): path for path in sorted(targets)}
    for path in map(paths.__getitem__, in_git.each(paths)):
        accepted = targets[path]
        result = Restored(tree.name(path), was_removed=accepted is None)
        try:
            with _folders_opened(tree, path):
                _put_back(tree, in_git, path, accepted, folder, result)
        except OSError as error:
            result.error = reason(error)
        results.append(result)
    return results


def _put_back(
    tree: WorkTree,
    in_git: Versions,
    path: str,
    accepted: Accepted | None,
    folder: Callable[[bool], str],
    result: Restored,
) -> None:
    is_link = accepted is not None and accepted.state.startswith(LINK)
    content = _content(tree, in_git, path, accepted) if accepted and not is_link else None
    if accepted and not is_link and content is None:
        if not _mend_permissions(path, accepted):
            causes = "a folder, past the size limit, or hdr's state has failed"
            result.error = f"hdr has no copy ({causes}); take it from git or a backup"
        return
    for obstacle in _obstacles(tree, path):
        kept = f"{folder(tree.tracker.scopes.personal.holds(path))}/{tree.name(obstacle).lstrip('/')}"
        os.makedirs(os.path.dirname(kept), exist_ok=True)
        if DISK.kind(obstacle) is Kind.FOLDER:
            # Moving a folder rewrites its `..` entry.
            _allow(obstacle, stat.S_IRWXU)
        if obstacle == path and content is not None and DISK.kind(path) is Kind.FILE:
            _keep_file(path, kept)
        else:
            shutil.move(obstacle, kept)
        result.displaced = tree.name(kept)
    if accepted and content is not None:
        atomic.write(path, content, accepted.mode | stat.S_IRUSR)
    elif accepted:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.symlink(accepted.state.removeprefix(LINK), path)


def _keep_file(path: str, kept: str) -> None:
    """Copied if possible, not moved: the harness must never find its settings missing."""
    _allow(path, stat.S_IRUSR)
    try:
        shutil.copy2(path, kept)
    except PermissionError:
        shutil.move(path, kept)


def _mend_permissions(path: str, accepted: Accepted) -> bool:
    """Whether the path is back at its baseline once it can be read, so that no copy is needed."""
    if DISK.kind(path) is not Kind.FILE:
        return False
    _allow(path, stat.S_IRUSR)
    if is_back := DISK.digest(path) == accepted.state:
        os.chmod(path, accepted.mode | stat.S_IRUSR)
    return is_back


@contextlib.contextmanager
def _folders_opened(tree: WorkTree, path: str) -> Iterator[None]:
    """Give the owner access to the folders above the path.

    An unreadable one stays open, or the file would still look missing. A read-only one is closed again.
    """
    with contextlib.ExitStack() as stack:
        step = tree.root
        for name in tree.name(path).split("/")[:-1] if is_within(path, tree.root) else ():
            step = f"{step}/{name}"
            if DISK.kind(step) is not Kind.FOLDER:
                break
            if (mode := _allow(step, stat.S_IRWXU)) is not None and mode & _ENTER == _ENTER:
                stack.callback(os.chmod, step, mode)
        yield


def _allow(path: str, bits: int) -> int | None:
    """Add the permission bits, if the path is ours. Returns the mode before, if it changed."""
    mode = stat.S_IMODE(os.lstat(path).st_mode)
    if mode & bits != bits:
        with contextlib.suppress(PermissionError):
            os.chmod(path, mode | bits)
            return mode
    return None


def _obstacles(tree: WorkTree, path: str) -> list[str]:
    """What stands at the path, or a file or symlink that took the place of a folder above it."""
    step = tree.root
    for name in tree.name(path).split("/")[:-1] if is_within(path, tree.root) else ():
        step = f"{step}/{name}"
        if DISK.kind(step) not in (Kind.FOLDER, None) and step not in tree.tracker.followed:
            return [step]
    return [path] if DISK.kind(path) else []


def _content(tree: WorkTree, in_git: Versions, path: str, accepted: Accepted) -> bytes | None:
    return (
        tree.baseline.version(path, in_git)
        if accepted == tree.baseline.find(path)
        else tree.ledger.content(accepted)
    )

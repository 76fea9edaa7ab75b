"""Which rules the files would break if a call did what it is predicted to do."""

import os
from collections.abc import Iterable

from hdrd.checks.base import Files
from hdrd.decisions.model import AgentReadOnly
from hdrd.effects.model import Effects
from hdrd.files.view import DISK, Change, Folder, Overlay, Removed, Touched, Written, is_within
from hdrd.guard.judge import Judge
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.roots import git_top

_ENOUGH_PATHS = 20


def predicted_breaches(
    tree: WorkTree, effects: Effects, generators: tuple[str, ...]
) -> dict[str, dict[str, str]]:
    """By path, then by rule id."""
    return _edits_of_generated_files(tree, effects, generators) | _changes(tree, effects, generators)


def _edits_of_generated_files(
    tree: WorkTree, effects: Effects, generators: tuple[str, ...]
) -> dict[str, dict[str, str]]:
    """Afterwards, such an edit could not be told from the generator's work."""
    return {
        path: {rule.id: f"{tree.name(path)} is edited in the call that regenerates it"}
        for path in (effects.late_edits if generators else ())
        for rule in tree.rules_at(path)
        if isinstance(rule.check, AgentReadOnly) and set(rule.check.written_by) & set(generators)
    }


def _changes(tree: WorkTree, effects: Effects, generators: tuple[str, ...]) -> dict[str, dict[str, str]]:
    if not effects.changes:
        return {}
    ledger = tree.ledger
    before = tree.files(tree.held_back())
    after = Overlay(before.view, _with_new_folders(effects.changes))
    paths = [
        path for path in _concerned(tree, after.changes) if not isinstance(after.change_at(path), Touched)
    ]
    if not paths:
        return {}
    judge = Judge(tree, before, Files(tree.root, after, tree.places), paths)
    found: dict[str, dict[str, str]] = {}
    for path in paths:
        change = after.change_at(path)
        # Text that the command itself spells out did not come from a generator.
        breaches = judge.breaches(path, () if isinstance(change, Written) else generators)
        if violation := ledger.violations.find(path):
            breaches = {rule: text for rule, text in breaches.items() if rule not in violation.breaches}
        rewrite = ledger.rewrites.find(path)
        is_undo = rewrite and isinstance(change, Written) and after.digest(path) == rewrite.original.state
        if breaches and not is_undo:
            found[path] = breaches
            if len(found) == _ENOUGH_PATHS:
                break
    return found


def reaches_a_rule(tree: WorkTree, effects: Effects) -> bool:
    return bool(_concerned(tree, _with_new_folders(effects.changes)))


def is_discarded(tree: WorkTree, effects: Effects, homes: Iterable[str]) -> bool:
    """Whether the call removes a whole checkout, such as a scratch clone, that the session is not in."""
    top = git_top(tree.root) or tree.root
    if any(home and is_within(os.path.realpath(home), top) for home in homes):
        return False
    return isinstance(Overlay(DISK, effects.changes).change_at(top), Removed)


def has_other_names(effects: Effects) -> bool:
    """Whether a write reaches further than it seems to, through a hard link."""
    for path, change in effects.changes.items():
        try:
            if (
                not isinstance(change, Removed | Folder)
                and os.path.isfile(path)
                and os.stat(path).st_nlink > 1
            ):
                return True
        except OSError:
            continue
    return False


def _concerned(tree: WorkTree, changes: dict[str, Change]) -> dict[str, None]:
    """The changed paths that are in some scope, and the tracked ones below them."""
    scopes, found = tree.tracker.scopes, dict[str, None]()
    for path in changes:
        if scopes.at(path):
            found[path] = None
        if is_within(path, tree.root):
            found.update(dict.fromkeys(tree.tracker.below(path)))
            continue
        found.update((inner, None) for inner in scopes.outside if is_within(inner, path))
        if is_within(tree.root, path):
            found.update(dict.fromkeys(tree.tracker.below(tree.root)))
    return found


def _with_new_folders(changes: dict[str, Change]) -> dict[str, Change]:
    complete = dict(changes)
    for path, change in changes.items():
        while not isinstance(change, Removed | Touched) and (path := path.rpartition("/")[0]):
            if path in complete or DISK.kind(path) is not None:
                break
            complete[path] = Folder()
    return complete

"""Which rules the files would break if a call did what it is predicted to do."""

import os
from collections.abc import Iterable

from hdrd.blame.breach import Breach
from hdrd.checks.base import Files
from hdrd.effects.content_reads import real_paths
from hdrd.effects.files import SimulatedFiles
from hdrd.effects.inline_code import names_in, seems_to_write
from hdrd.effects.model import Effects
from hdrd.files.view import DISK, Change, Folder, Overlay, Removed, Touched, Written, is_within
from hdrd.guard.judge import Judge
from hdrd.guard.rulebook import file_check
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.roots import git_top

_ENOUGH_DENIALS = 20


def predicted_breaches(tree: WorkTree, effects: Effects, generators: tuple[str, ...]) -> list[Breach]:
    """`generators` are the `written_by` patterns that the call matches."""
    found = _changes(tree, effects, generators)
    paths = {breach.path for breach in found}
    return found + [each for each in _edits_of_generated(tree, effects, generators) if each.path not in paths]


def _edits_of_generated(tree: WorkTree, effects: Effects, generators: tuple[str, ...]) -> list[Breach]:
    """Edits to generated files in a call that runs the generator. Afterwards they would look like its own."""
    return [
        Breach(rule.id, path, f"{tree.name(path)} is edited in the call that regenerates it")
        for path in (dict.fromkeys([*effects.late_edits, *_written_inline(effects)]) if generators else ())
        for rule in tree.rules_at(path)
        if set(file_check(rule).generators) & set(generators)
    ]


def _written_inline(effects: Effects) -> list[str]:
    """The paths named by `python -c` and the like, where that code writes files."""
    files = SimulatedFiles(DISK)
    return [
        path
        for command in effects.commands
        if command.is_opaque and seems_to_write(command)
        for path in real_paths(filter(_is_path_like, names_in(command)), command.cwd, files)
    ]


def _is_path_like(name: str) -> bool:
    """In a protected folder, any string would name a protected file, even "w"."""
    return "/" in name or "." in name.strip(".")


def _changes(tree: WorkTree, effects: Effects, generators: tuple[str, ...]) -> list[Breach]:
    if not effects.changes:
        return []
    before = tree.files(tree.states.held_back())
    after = Overlay(before.view, _with_new_folders(effects.changes))
    paths = [
        path for path in _concerned(tree, after.changes) if not isinstance(after.change_at(path), Touched)
    ]
    if not paths:
        return []
    judge = Judge(tree, before, Files(tree.root, after, tree.places), paths)
    found, denials = list[Breach](), 0
    for path in paths:
        change = after.change_at(path)
        # Text that the command itself spells out did not come from a generator.
        breaches = judge.breaches(path, () if isinstance(change, Written) else generators)
        if violation := tree.states.violations.get(path):
            breaches = [breach for breach in breaches if breach.rule not in violation.breaches]
        rewrite = tree.states.rewrites.get(path)
        is_undo = rewrite and isinstance(change, Written) and after.digest(path) == rewrite.original.state
        if breaches and not is_undo:
            found += breaches
            # The rest matter only if the call may still run: a yes must cover them all.
            denials += any(tree.book.level_of(breach) == "deny" for breach in breaches)
            if denials == _ENOUGH_DENIALS:
                break
    return found


def reaches_a_rule(tree: WorkTree, effects: Effects) -> bool:
    return bool(_concerned(tree, _with_new_folders(effects.changes)))


def is_discarded(tree: WorkTree, effects: Effects, homes: Iterable[str]) -> bool:
    """Whether the call removes a whole checkout, such as a scratch clone, that the session is not in."""
    if not any(isinstance(change, Removed) for change in effects.changes.values()):
        return False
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

"""The upkeep of the files that git vouches for, which follows HEAD."""

from hdrd.blame.states import SETTLED
from hdrd.files.view import is_within
from hdrd.guard import work_tree
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace import vouching
from hdrd.workspace.git import commit_id
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.refs import UNBORN
from hdrd.workspace.tracker import is_digest


def copy_left_behind(tree: WorkTree, provenance: Provenance) -> None:
    """Git vouches only for what HEAD holds, because it may prune anything else."""
    old, new = (mark.commit.removeprefix(UNBORN) for mark in (provenance.before, provenance.now))
    if tree.tracker.clean.folders and (old != new or not new):
        tree.baseline.recall(vouching.left_behind(tree.root, tree.tracker.clean, old, new))


def hand_back_to_git(tree: WorkTree) -> None:
    """Let git vouch for the files that have come to be as in HEAD, as after many pulls. Raises GitError."""
    tracker, rows = tree.tracker, tree.ledger.accepted
    # `copy_left_behind` follows HEAD from where the last event saw it.
    if len(rows) <= work_tree.MAX_ALWAYS_READ or commit_id(tree.root) != tree.ledger.header.git.commit:
        return
    named = (anchor.path for anchor in tracker.scopes.anchors)
    busy = {*tracker.changed, *tree.pending, *tree.old_matches.paths, *named}
    by_folder: dict[str, list[str]] = {}
    for path, seen in tracker.seen.items():
        is_accepted = path in rows and rows[path].state == seen.state and is_digest(seen.state)
        if is_accepted and path not in busy and tree.states.of(path) == SETTLED:
            folder, _, name = path.rpartition("/")
            by_folder.setdefault(folder, []).append(name)
    unread = {
        folder: "/".join(names)
        for folder, names in by_folder.items()
        if is_within(folder, tree.root) and not tracker.scopes.holds_sources(folder)
    }
    if tree.vouch(unread) is not None:
        for path in (f"{folder}/{name}" for folder, names in by_folder.items() for name in names):
            if tracker.prefer_clean(path):
                rows.put(path, None)
        tree.search.plan(tree.book)
        tree.read_protected()

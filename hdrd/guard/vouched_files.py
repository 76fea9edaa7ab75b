"""The upkeep of the files that git vouches for: searching them, and following HEAD."""

from hdrd.blame.states import SETTLED
from hdrd.checks.text import searchable
from hdrd.files.view import is_within
from hdrd.guard import work_tree
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace import vouching
from hdrd.workspace.git import commit_id
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.refs import UNBORN
from hdrd.workspace.tracker import is_digest


def search_some(tree: WorkTree) -> None:
    """Search one part of the last folder in `tree.unsearched` for matches that are older than their rule.

    Only a verdict on code that may have been moved waits for that. If this raises, drop the tree.
    """
    folder, clean, scopes = tree.unsearched[-1], tree.tracker.clean, tree.searched_scopes
    for number, part in enumerate(clean.parts(folder)):
        if part.searched_for != tree.search_key:
            names = tree.tracker.scopes.covered(folder, part.listed(), scopes)
            found = [
                path
                for path, content in clean.contents(folder, number, names)
                if content is None or tree.book.has_occurrences(searchable(content))
            ]
            tree.baseline.recall(found)
            clean.note_searched(folder, number, tree.search_key)
            return
    tree.unsearched.pop()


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
    busy = {*tracker.changed, *tree.pending, *tree.with_matches, *(it.path for it in tracker.scopes.anchors)}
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
        tree.plan_search()
        tree.read_protected()

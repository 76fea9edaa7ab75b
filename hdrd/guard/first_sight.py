"""The first baseline of a work tree that hdr has no state for."""

import os

from hdrd.blame.observations import Harmless
from hdrd.decisions.log import load_all
from hdrd.guard.rulebook import Rulebook
from hdrd.guard.work_tree import WorkTree
from hdrd.store.moves import identity
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.tracker import LINK

MAX_QUICK_INDEX_BYTES = 512 << 10
"""About 5,000 files."""


def brief_first(tree: WorkTree) -> bool:
    """In a large tree, put the rules on disk in force without a baseline. Returns whether that was done.

    It is enough for a session's start where nothing is remembered that the session must hear of.
    """
    tree.reflog.locate()
    index = f"{tree.reflog.git_folder}/index"
    if not (
        tree.reflog.git_folder and os.path.isfile(index) and os.path.getsize(index) > MAX_QUICK_INDEX_BYTES
    ):
        return False
    if tree.pending or tree.ledger.accepted or tree.states.violations or tree.taints().by_name:
        return False
    if (log := load_all(tree.root, tree.places[0])).problems:
        return False
    tree.book = Rulebook(log, tree.files())
    return True


def take_first_baseline(tree: WorkTree) -> None:
    """Start from the disk, but from HEAD where they differ, so that lost state forgives nothing."""
    provenance = tree.provenance()
    uncommitted = provenance.uncommitted() if provenance.git_folder else set()
    tree.tracker.sync()
    while tree.tracker.changed:
        path = tree.tracker.changed.pop()
        tree.observe(path, Harmless(tree.look(path)))
    _roll_back_to_head(tree, provenance, set(filter(tree.is_decision, uncommitted)))
    tree.refresh_rules()
    _roll_back_to_head(tree, provenance, {path for path in uncommitted if tree.rules_at(path)})
    tree.ledger.amend_header(git=provenance.now, identity=identity(tree.root), places=tree.places)
    tree.is_first_sight = True


def _roll_back_to_head(tree: WorkTree, provenance: Provenance, paths: set[str]) -> None:
    for path in provenance.each(paths):
        is_link = tree.tracker.state(path).startswith(LINK)
        content = None if is_link else provenance.versions.content("HEAD", tree.name(path))
        if content is not None:
            tree.baseline.set_version(path, content)
            tree.pending.add(path)

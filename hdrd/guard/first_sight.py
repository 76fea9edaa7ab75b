"""The first baseline of a work tree that hdr has no state for."""

from hdrd.blame.observations import Harmless
from hdrd.guard.work_tree import WorkTree
from hdrd.store.moves import identity
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.tracker import LINK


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

"""Git's versions of a file, with agents' violations taken out.

A violation that reached a commit or a stash is noted as a taint. When git brings that content back, the
baseline gets the version without the violation, so the violation opens again.
"""

import contextlib

from hdrd.guard.judge import breaches_between
from hdrd.guard.work_tree import WorkTree
from hdrd.store.taints import Taint
from hdrd.workspace.lineage import Lineage
from hdrd.workspace.merging import Conflict, Version, merge
from hdrd.workspace.provenance import Provenance


class InnocentVersions:
    def __init__(self, tree: WorkTree, history: Provenance) -> None:
        self._tree = tree
        self._history = history
        self.taints = tree.taints()
        self._lineage = Lineage(tree.root)

    def add_taint(self, path: str, taint: Taint) -> None:
        name = self._tree.name(path)
        if taint not in self.taints.by_name.get(name, ()):
            self.taints.add(name, taint)

    def of(self, revision: str, path: str) -> tuple[Version, Taint | None]:
        """The revision's version of the path, and the taint that had to be taken out of it."""
        content = self.raw(revision, path)
        for taint in self.taints.by_name.get(self._tree.name(path), ()):
            if self._breaks(taint, path, content) and self._carries(revision, path, taint):
                with contextlib.suppress(Conflict):
                    return merge(self.raw(taint.commit, path), content, taint.good), taint
                return taint.good, taint
        return content, None

    def raw(self, revision: str, path: str) -> Version:
        return self._history.versions.content(revision, self._tree.name(path))

    def _breaks(self, taint: Taint, path: str, content: Version) -> bool:
        return bool(breaches_between(self._tree, path, taint.good, content))

    def _carries(self, revision: str, path: str, taint: Taint) -> bool:
        """Whether the revision descends from the tainted commit or a rebased copy, with no repair since."""
        if taint.branch:
            return (
                taint.branch == self._history.now.head
                and self._lineage.is_ancestor(taint.commit, revision)
                and self.raw(revision, path) == self.raw(taint.commit, path)
            )
        if revision == taint.commit:
            return True
        changes = self._lineage.changes_since(taint.commit, revision, self._tree.name(path))
        # Oldest first, because a repair usually comes soon.
        versions = (self.raw(commit, path) for commit in reversed(changes))
        return bool(changes) and all(self._breaks(taint, path, version) for version in versions)

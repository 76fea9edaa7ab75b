"""Git's versions of a file with agents' violations taken out, so that git cannot bring one back as
innocent."""

import contextlib

from hdrd.guard.judge import breaches_between
from hdrd.guard.work_tree import WorkTree
from hdrd.store.taints import Taint
from hdrd.workspace.git import blob, git, git_line
from hdrd.workspace.merging import Conflict, Version, merge
from hdrd.workspace.provenance import Provenance

_MAX_COMMITS = "--max-count=200"
_AUTHORSHIP = "--format=%H %at %s"


class InnocentVersions:
    def __init__(self, tree: WorkTree, history: Provenance) -> None:
        self._tree = tree
        self._history = history
        self.taints = tree.taints()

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
        return blob(self._tree.root, revision, self._tree.name(path))

    def _breaks(self, taint: Taint, path: str, content: Version) -> bool:
        return bool(breaches_between(self._tree, path, taint.good, content))

    def _carries(self, revision: str, path: str, taint: Taint) -> bool:
        """Whether the revision descends from the tainted commit or a rebased copy, with no repair since."""
        root, only = self._tree.root, ("--", f":(literal){self._tree.name(path)}")
        if taint.branch:
            is_there = git(root, "merge-base", "--is-ancestor", taint.commit, revision) is not None
            is_same = self.raw(revision, path) == self.raw(taint.commit, path)
            return taint.branch == self._history.now.head and is_there and is_same
        authorship = git_line(root, "log", "-1", _AUTHORSHIP, taint.commit, "--").partition(" ")[2]
        entries = (
            line.partition(" ")
            for line in git_line(root, "log", _MAX_COMMITS, _AUTHORSHIP, revision, *only).split("\n")
        )
        copies = [commit for commit, _, written in entries if authorship and written == authorship]
        if revision == taint.commit or not copies:
            return revision == taint.commit
        later = git_line(root, "rev-list", _MAX_COMMITS, "--ancestry-path", f"{copies[0]}..{revision}", *only)
        return all(
            self._breaks(taint, path, self.raw(commit, path)) for commit in (copies[0], *later.split())
        )

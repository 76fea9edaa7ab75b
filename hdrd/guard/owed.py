"""What is left to do under each duty, in the work tree or on a branch that is pushed."""

import hashlib
from collections.abc import Collection, Sequence

from hdrd.blame.debts import Debt
from hdrd.checks.duty import DutyCheck
from hdrd.guard.work_tree import WorkTree
from hdrd.records.history import main_commits
from hdrd.workspace.git import commit_id, git_line, git_paths
from hdrd.workspace.tracker import ABSENT
from hdrd.workspace.versions import Versions

HERE = "HEAD"


class Owed:
    """The answers hold for one look at the tree. Git is asked once about each branch."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._versions = Versions(tree.root)
        self._branches: dict[tuple[str, str, bool], dict[str, bool]] = {}

    def paths_on(self, debt: Debt, tip: str) -> list[str]:
        """The paths that something is owed for, on the checked-out branch or on another."""
        tree = self._tree
        if tip == HERE:
            return debt.checked_out(tree.tracker.state)
        found = []
        for name in self._versions.each(map(tree.name, debt.changes)):
            content, path = self._versions.content(tip, name), f"{tree.root}/{name}"
            state = ABSENT if content is None else hashlib.sha256(content).hexdigest()
            if any(state in change.versions for change in debt.changes.get(path, ())):
                found.append(path)
        return found

    def unmet(
        self,
        check: DutyCheck,
        debt: Debt,
        paths: Sequence[str],
        tip: str = HERE,
        uncommitted: Collection[str] | None = None,
    ) -> str | None:
        """With `uncommitted`, those paths and the work tree count as part of the branch."""
        tree = self._tree

        def on_branch() -> dict[str, bool]:
            if not (tree.reflog.git_folder and commit_id(tree.root)):
                return {tree.name(path): tree.tracker.state(path) != ABSENT for path in debt.changes}
            if (key := (debt.base, tip, uncommitted is not None)) not in self._branches:
                self._branches[key] = self._changed_on(*key)
            return self._branches[key] | dict.fromkeys(map(tree.name, uncommitted or ()), True)

        return check.unmet(list(dict.fromkeys(map(tree.name, paths))), on_branch) if paths else None

    def _changed_on(self, base: str, tip: str, with_work_tree: bool) -> dict[str, bool]:
        """The files that differ from where the branch left the main one, and whether each still exists.

        A main branch with no remote left nothing, so `base` stands in for that place.
        """
        root = self._tree.root
        own = current_branch(self._tree) if tip == HERE else tip
        mains = [commit for name, commit in main_commits(root).items() if name != own]
        fork = (mains and git_line(root, "merge-base", tip, *mains)) or commit_id(root, base or tip)
        options = ("diff", "-z", "--name-status", "--no-renames", "--relative", fork or tip)
        fields = git_paths(root, *options, *(() if with_work_tree else (tip,)), "--")
        found = {name: status != "D" for status, name in zip(fields[::2], fields[1::2], strict=True)}
        untracked = git_paths(root, "ls-files", "-z", "-o", "--exclude-standard") if with_work_tree else []
        return found | dict.fromkeys(untracked, True)


def current_branch(tree: WorkTree) -> str:
    return tree.ledger.header.git.head.strip().removeprefix("ref: refs/heads/")

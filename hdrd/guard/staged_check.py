"""The rules, checked on what is staged, for a pre-commit hook. Other files on disk play no part."""

from collections.abc import Iterator

from hdrd.blame.breach import Breach, breaches_at
from hdrd.checks.base import Files
from hdrd.decisions.model import InvalidDecision, Problem
from hdrd.errors import HdrError
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK, Kind, is_within
from hdrd.guard.branch_check import CommitView, breaches_between_commits
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.git import commit_id, git_line
from hdrd.workspace.git_process import staged_tree

_TRUNKS = (
    "refs/remotes/*/HEAD",
    "refs/remotes/*/main",
    "refs/remotes/*/master",
    "refs/heads/main",
    "refs/heads/master",
)


class Staged:
    def __init__(self, tree: WorkTree) -> None:
        if not tree.reflog.git_folder:
            raise HdrError(f"--staged: {tree.root} is not in a git repository.\nLeave the flag out.")
        self._tree = tree
        self._id = staged_tree(tree.root)
        self._view = _StagedView(tree, self._id)
        self.files = Files(tree.root, self._view, tree.places, self._listing)

    def problems(self) -> list[Problem]:
        """Why the staged decisions are invalid."""
        parsed = self._view.parsed_decisions(self._tree)
        return [problem for each in parsed if isinstance(each, InvalidDecision) for problem in each.problems]

    def breaches(self) -> list[Breach]:
        """Those that the commit adds, and that its branch would still have when it is merged.

        So a file that only this branch has may be amended, and an earlier breach may be undone.
        """
        tree, history = self._tree, self._tree.provenance()
        if not (head := commit_id(tree.root)):
            return []
        found = breaches_between_commits(tree, head, self._view, self.files)
        incoming = history.now.incoming.split() if history.now.is_merging else []
        for tip in incoming if found else ():
            merged_in = history.differing(*history.side(head, tip))
            still = {breach[:2] for breach in breaches_between_commits(tree, tip, self._view, self.files)}
            found = [breach for breach in found if breach.path not in merged_in or breach[:2] in still]
        if found and (fork := self._fork()) not in ("", head):
            still = {breach[:2] for breach in breaches_between_commits(tree, fork, self._view, self.files)}
            found = [breach for breach in found if breach[:2] in still]
        return found

    def open_breaches(self) -> list[Breach]:
        """Those of the violations on disk that the commit would take in."""
        tree, history = self._tree, self._tree.provenance()
        held = tree.states.against_agents()
        taken = history.matching(self._id, held) - history.matching("HEAD", held)
        taken = {path for path in taken if held[path].state != tree.baseline.state(path)}
        return [breach for path in sorted(taken) for breach in breaches_at(path, held[path].breaches)]

    def _fork(self) -> str:
        """Where the branch left the trunk. Empty if there is no trunk but the branch itself."""
        root = self._tree.root
        own = git_line(root, "symbolic-ref", "--quiet", "HEAD")
        trunks = set(git_line(root, "for-each-ref", "--format=%(refname)", *_TRUNKS).split()) - {own}
        return git_line(root, "merge-base", "HEAD", *sorted(trunks)) if trunks else ""

    def _listing(self, scope: Scope) -> Iterator[str]:
        scopes = self._tree.tracker.scopes
        return (
            path
            for path, kind in self._view.kinds.items()
            if scope in scopes.at(path, kind is Kind.FOLDER)
            if not (scope.reach is Reach.UNIGNORED_FILES and scopes.ignores.skips_file(path))
        )


class _StagedView(CommitView):
    """What git cannot hold, such as ignored files and those outside the repository, is read from disk."""

    def __init__(self, tree: WorkTree, tree_id: str) -> None:
        super().__init__(tree.root, tree_id, with_folders=True)
        self._tree = tree

    def kind(self, path: str) -> Kind | None:
        return DISK.kind(path) if self._is_beyond_git(path) else super().kind(path)

    def read(self, path: str) -> bytes:
        return DISK.read(path) if self._is_beyond_git(path) else super().read(path)

    def target(self, path: str) -> str:
        return DISK.target(path) if self._is_beyond_git(path) else super().target(path)

    def _is_beyond_git(self, path: str) -> bool:
        if path in self.kinds:
            return False
        root = self._tree.root
        if (
            path == root
            or not is_within(path, root)
            or any(is_within(path, inner) for inner in self.submodules)
        ):
            return True
        return self._tree.tracker.scopes.ignores.skips_file(path)

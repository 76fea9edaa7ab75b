"""Working out HEAD's steps where the reflog lacks them, because it is switched off or was expired.

A commit counts as made here unless it was fetched, or a ref that has not been written since the last look
leads to it. Where that is wrong, the commit is judged like an edit.
"""

from hdrd.workspace.git import commit_id, git, git_line
from hdrd.workspace.refs import UNBORN, whole_lines, written_at

Step = tuple[str, str, str]
"""The commits before and after, and the action as the reflog would name it."""


class UnloggedSteps:
    def __init__(self, root: str, git_folder: str, common: str, since_ns: int) -> None:
        self._root = root
        commit_id(root)  # Raises GitError if HEAD leads to a commit that is missing.
        options = ("--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
        listing = (line.partition(" ") for line in git_line(root, "for-each-ref", *options).splitlines())
        refs = sorted((written_at(f"{common}/{name}"), name, tip) for tip, _, name in listing)
        self._unwritten = {name: tip for written, name, tip in refs if written <= since_ns}
        self._written = {
            name: tip
            for _, name, tip in refs
            if name.startswith("refs/heads/") and name not in self._unwritten
        }
        fetched = whole_lines(f"{git_folder}/FETCH_HEAD").decode("latin-1").splitlines()
        self._known = {line.partition("\t")[0] for line in fetched}

    def through_other_branches(self, old: str, branch: str) -> list[Step]:
        """The commits on branches that HEAD has left again. `branch` is the one that it is on now."""
        steps: list[Step] = []
        for name, tip in self._written.items():
            if name != branch and self._made(old, tip, ""):
                steps += self.between(steps[-1][1] if steps else old, tip, "")
        return steps

    def between(self, old: str, new: str, stayed_on: str) -> list[Step]:
        """`stayed_on` is the branch that HEAD was on all along, or empty after a switch."""
        made = self._made(old, new, stayed_on)
        self._known |= {old, new}
        steps = [
            (parents[0] if parents else UNBORN, commit, "commit (merge)" if parents[1:] else "commit")
            for commit, *parents in made
        ]
        base = steps[0][0] if steps else new
        if base == old:
            return steps
        if base == UNBORN or (stayed_on and steps and base == commit_id(self._root, f"{old}^")):
            return [(old, steps[0][1], "commit (amend)"), *steps[1:]] if steps else []
        if not stayed_on:
            return [(old, base, "checkout"), *steps]
        if self._is_ancestor(old, base):
            return [(old, base, "merge"), *steps]
        is_rebase = steps and not self._is_ancestor(base, old)
        return [(old, base, "rebase (start)" if is_rebase else "reset"), *steps]

    def _made(self, old: str, new: str, moved: str) -> list[list[str]]:
        """Each new commit with its parents, oldest first."""
        known = {old, *self._known, *(tip for name, tip in self._unwritten.items() if name != moved)}
        question = "".join(f"{line}\n" for line in (new, *(f"^{commit}" for commit in known))).encode()
        options = ("--first-parent", "--parents", "--reverse", "--ignore-missing", "--stdin")
        listing = git_line(self._root, "rev-list", *options, stdin=question)
        return [line.split() for line in listing.splitlines()]

    def _is_ancestor(self, older: str, newer: str) -> bool:
        return git(self._root, "merge-base", "--is-ancestor", older, newer) is not None

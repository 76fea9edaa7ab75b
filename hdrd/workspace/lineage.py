"""Whether a revision's version of a file goes back to a given commit, however long ago that was."""

import re
from typing import NamedTuple

from hdrd.workspace.git import changed_between, git, git_line, git_paths

_RECENT_COMMITS = 500
_STASH = re.compile(r"\d+ (WIP on|On) [^:]+: ")


class _Commit(NamedTuple):
    id: str
    is_copy: bool
    changes: dict[str, set[str]]
    """By parent, the names that differ from it."""


class Lineage:
    """Asks git once for each pair of commit and revision, however many files are asked about."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._descendants: dict[tuple[str, str], list[_Commit]] = {}
        self._authorships: dict[str, str] = {}
        self._is_ancestor: dict[tuple[str, str], bool] = {}

    def is_ancestor(self, commit: str, revision: str) -> bool:
        if (key := (commit, revision)) not in self._is_ancestor:
            self._is_ancestor[key] = git(self._root, "merge-base", "--is-ancestor", *key) is not None
        return self._is_ancestor[key]

    def authorship(self, commit: str) -> str:
        """The author's date and the subject, which a rebase or a cherry-pick keeps. Empty if it is gone."""
        if commit not in self._authorships:
            self._authorships[commit] = git_line(self._root, "log", "-1", "--format=%at %s", commit, "--")
        return self._authorships[commit]

    def changes_since(self, commit: str, revision: str, name: str, authorship: str = "") -> list[str]:
        """The commits that changed the file, from `revision` back to `commit` or a rebased copy of it.

        Empty if the revision's version owes nothing to that commit. Like `git log -- name`, this does not
        follow a side of a merge whose version was thrown away. `authorship` finds the copies of a commit
        that `git gc` has removed.
        """
        if (key := (commit, revision)) not in self._descendants:
            self._descendants[key] = self._find_descendants(commit, revision, authorship)
        descendants = self._descendants[key]
        found, reached = [], {each.id for each in descendants[:1]}
        for each in (each for each in descendants if each.id in reached):
            same = [parent for parent, names in each.changes.items() if name not in names]
            reached.update(same[:1] or each.changes)
            if not same:
                found.append(each.id)
                if each.is_copy:
                    return found
        return []

    def recent_versions(self, but: list[str]) -> dict[tuple[str, str], list[str]]:
        """By a file's name and blob, the revisions in which a recent commit made or found it so.

        The blob is empty where a commit removed the file. `but` are left out, and so are their copies.
        """
        skipped = set(map(self.authorship, but))
        options = ("-z", "--raw", "--no-abbrev", "--no-renames", "--relative", "--no-merges")
        shown = (f"--max-count={_RECENT_COMMITS}", "--format=%H %at %s", "--branches", "--remotes", "--tags")
        fields = iter(git_paths(self._root, "log", *options, *shown, "--ignore-missing", "HEAD", "--"))
        found: dict[tuple[str, str], list[str]] = {}
        commit = authorship = ""
        for field in (field.lstrip("\n") for field in fields):
            if not field.startswith(":"):
                commit, _, authorship = field.partition(" ")
                continue
            name, (old, new) = next(fields), field.split()[2:4]
            if authorship not in skipped:
                found.setdefault((name, new if new.strip("0") else ""), []).append(commit)
                if old.strip("0"):
                    found.setdefault((name, old), []).append(f"{commit}^")
        return found

    def _find_descendants(self, commit: str, revision: str, authorship: str) -> list[_Commit]:
        """The commit's copies and what descends from them in the revision's history, children first."""
        older = ("--not", f"{commit}^@") if self.authorship(commit) else ()
        authorship = self.authorship(commit) or authorship
        # A stash's untracked files have no parent at which the search could end, and are never rebased.
        if not authorship or authorship.partition(" ")[2].startswith("untracked files on "):
            return []
        options = ("--topo-order", "--reverse", "-z", "--format=%H %P%n%at %s")
        log = git_line(self._root, "log", *options, revision, *older, "--")
        family: dict[str, tuple[bool, list[str]]] = {}
        for ids, _, written in (entry.partition("\n") for entry in log.split("\0") if entry):
            own, *parents = ids.split()
            # Stashes of one second can have the same subject, but are never copies of each other.
            is_copy = written == authorship and (own == commit or not (parents[1:] and _STASH.match(written)))
            if is_copy or any(parent in family for parent in parents):
                family[own] = (is_copy, parents)
        pairs = [(parent, own) for own, (_, parents) in family.items() for parent in parents]
        changed = changed_between(self._root, pairs)
        return [
            _Commit(own, is_copy, {parent: changed[parent, own] for parent in parents})
            for own, (is_copy, parents) in reversed(family.items())
        ]

"""What a branch did to the rules and their files since a base, for CI and pre-commit."""

import errno
import functools
import hashlib
import os
from collections.abc import Iterable
from typing import Self

from hdrd.blame.breach import Breach
from hdrd.checks.base import AtBase, Files
from hdrd.decisions.model import Decision, InvalidDecision, Rule
from hdrd.decisions.sources import is_own
from hdrd.errors import HdrError
from hdrd.files.view import Kind
from hdrd.guard.judge import unexcused_on_branch
from hdrd.guard.rulebook import file_check, traits
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.git import commit_id, git_line, git_paths
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.versions import Versions

_KINDS = {"120000": Kind.LINK, "160000": Kind.FOLDER, "040000": Kind.FOLDER}


class Fork:
    """Where the branch left a base, and what differs since. Later commits on the base do not count."""

    def __init__(self, tree: WorkTree, base: str, tip: str) -> None:
        self.base = base
        self._tree = tree
        # While a merge is being committed, what it brings is not this commit's doing.
        merging = commit_id(tree.root, "MERGE_HEAD")
        commit = git_line(tree.root, "merge-base", tip, "HEAD", *filter(None, [merging]))
        if not commit:
            raise HdrError(
                f"--base {base}: shares no commit with HEAD.\n"
                "Fetch the full history: `git fetch --unshallow`."
            )
        history = tree.provenance()
        self._merged_in = history.differing(*history.side("HEAD", merging)) if merging else set()
        self.view = CommitView(tree.root, commit)
        self.changed = _changes(tree.root, commit)
        """Each path that differs, with the path it was moved from, if any."""
        self.decisions = self.view.decisions(tree)
        self.parsed_at_tip = (self.view if tip == commit else CommitView(tree.root, tip)).parsed_decisions(
            tree
        )
        self.decisions_at_tip = [found for found in self.parsed_at_tip if isinstance(found, Decision)]

    @classmethod
    def find(cls, tree: WorkTree, base: str) -> Self | None:
        """None before the first commit, which has nothing to differ from."""
        if tip := commit_id(tree.root, base):
            return cls(tree, base, tip)
        if base == "HEAD" and tree.reflog.git_folder:
            return None
        raise HdrError(
            f"--base {base}: no such commit.\nFetch it first; a CI checkout needs the full history."
        )

    def rule_breaches(self) -> list[Breach]:
        """How the branch breaks the rules in the tree's rulebook."""
        tree = self._tree
        found = _file_breaches(tree, self.view, self.changed, tree.files())
        own = [tree.name(path) for path in self.changed if path not in self._merged_in]
        branch = _Branch(tree.root, self.view.id, own)
        found += (
            Breach(rule.id, "", text)
            for rule in tree.book.log.rules
            for text in rule.check.breaches_on(branch)
        )
        return [breach for breach in dict.fromkeys(found) if breach.path not in self._merged_in]

    def log_breaches(self) -> list[Breach]:
        """Histories that did not only grow, and ids that both branches took."""
        tree = self._tree
        faults = _log_faults(tree, self.decisions, self.decisions_at_tip, tree.decisions.values())
        return [
            Breach(tree.book.log_rule.id, path, fault)
            for path, fault in faults
            if path not in self._merged_in
        ]


def breaches_between_commits(tree: WorkTree, base: str, new: "CommitView", after: Files) -> list[Breach]:
    """The breaches by which `new`, whose files are `after`, differs from the commit `base`."""
    old = CommitView(tree.root, base)
    changed = _differing(tree.root, base, new.id)
    found = _file_breaches(tree, old, changed, after)
    if any(map(tree.is_decision, changed)):
        faults = _log_faults(tree, old.decisions(tree), [], new.decisions(tree))
        found += (Breach(tree.book.log_rule.id, path, fault) for path, fault in faults)
    return list(dict.fromkeys(found))


def _file_breaches(tree: WorkTree, old: "CommitView", changed: dict[str, str], after: Files) -> list[Breach]:
    before = Files(tree.root, old, tree.places)
    # A symlink that took a folder's place leads today's scopes away from the files that were there.
    old_scopes = ScopeMap(tree.root, tree.book.by_scope, old, tree.tracker.scopes.ignores)
    found: list[Breach] = []
    for name in old.versions.each(tree.name(path) for path in changed if _rules_for(tree, path, old_scopes)):
        origin = changed[path := f"{tree.root}/{name}"]
        for rule in _rules_for(tree, path, old_scopes):
            # A moved file is compared with what it was, so its old occurrences stay old.
            old.renamed = {path: origin} if traits(rule).follows_moves and origin else {}
            before.last_text = None
            if breach := file_check(rule).breach(path, before, after):
                found.append(Breach(rule.id, path, breach))
    old.renamed, before.last_text = {}, None
    return unexcused_on_branch(tree, found, changed, before, after)


def _rules_for(tree: WorkTree, path: str, old_scopes: ScopeMap) -> list[Rule]:
    if tree.is_decision(path):
        return []
    is_ignored = tree.tracker.scopes.ignores.skips_file
    scopes = dict.fromkeys((*tree.tracker.scopes.at(path), *old_scopes.at(path)))
    return [
        rule
        for scope in scopes
        for rule in tree.book.by_scope.get(scope, ())
        if traits(rule).at_base is not AtBase.STATE and not (traits(rule).skips_ignored and is_ignored(path))
    ]


def _log_faults(
    tree: WorkTree, at_fork: list[Decision], at_tip: list[Decision], now: Iterable[Decision]
) -> list[tuple[str, str]]:
    # A pack is replaced or removed as a whole, so only the repository's own histories must grow.
    at_fork, at_tip, now = ([each for each in side if is_own(each.id)] for side in (at_fork, at_tip, now))
    ours = {decision.id: decision for decision in now}
    faults = []
    for old in at_fork:
        if old.id not in ours:
            faults.append((old.source, f"{old.id} is removed"))
        elif not ours[old.id].extends(old) and not _is_renumbered(old, at_fork, ours.values()):
            faults.append((ours[old.id].source, f"the history of {old.id} is rewritten"))
    shared = {decision.id for decision in at_fork}
    for theirs in at_tip:
        mine = ours.get(theirs.id)
        if mine and theirs.id not in shared and not (mine.extends(theirs) or theirs.extends(mine)):
            free_id = tree.book.log.free_id(decision.id for decision in at_tip)
            faults.append((mine.source, f"both branches took {mine.id} ({free_id} is free)"))
    return [(f"{tree.root}/{source}", fault) for source, fault in faults]


def _is_renumbered(old: Decision, at_fork: list[Decision], ours: Iterable[Decision]) -> bool:
    """Whether the decision's history goes on under a new id, as after two branches took the same one."""
    taken = {decision.id for decision in at_fork}
    return any(decision.id not in taken and decision.extends(old) for decision in ours)


def _differing(root: str, *revisions: str) -> dict[str, str]:
    """Each path that `git diff` lists, with the path it was moved from, if any."""
    fields = iter(git_paths(root, "diff", "-z", "--name-status", "--relative", "-M", *revisions, "--"))
    changed: dict[str, str] = {}
    for status in fields:
        path = f"{root}/{next(fields)}"
        changed.setdefault(path, "")
        if status.startswith("R"):
            changed[f"{root}/{next(fields)}"] = path
    return changed


def _changes(root: str, commit: str) -> dict[str, str]:
    """Like `_differing`, between the commit and the disk with its untracked files."""
    changed = {f"{root}/{name}": "" for name in git_paths(root, "ls-files", "-z", "-o", "--exclude-standard")}
    changed |= _differing(root, commit)
    names = {path.removeprefix(f"{root}/"): path for path in changed}
    real = Versions(root).really_changed(commit, names)
    return {path: changed[path] for name, path in names.items() if name in real}


class _Branch:
    def __init__(self, root: str, fork: str, changed: list[str]) -> None:
        self._root = root
        self._fork = fork
        self.changed = changed
        self.removed = {name for name in changed if not os.path.lexists(f"{root}/{name}")}

    @functools.cached_property
    def messages(self) -> dict[str, str]:
        entries = git_paths(
            self._root, "log", "-z", "--no-merges", "--format=%h %B", f"{self._fork}..HEAD", "--"
        )
        return {entry.partition(" ")[0]: entry.partition(" ")[2] for entry in entries}


class CommitView:
    """A view of the files that a commit holds."""

    def __init__(self, root: str, commit: str, *, with_folders: bool = False) -> None:
        self.renamed: dict[str, str] = {}
        self.versions = Versions(root)
        self._root = root
        self.id = commit
        listing = git_paths(root, "ls-tree", "-rt" if with_folders else "-r", "-z", commit)
        entries = [entry.partition("\t") for entry in listing]
        self.submodules = [f"{root}/{name}" for info, _, name in entries if info.startswith("160000")]
        self.kinds = {f"{root}/{name}": _KINDS.get(info[:6], Kind.FILE) for info, _, name in entries}

    def decisions(self, tree: WorkTree) -> list[Decision]:
        return [found for found in self.parsed_decisions(tree) if isinstance(found, Decision)]

    def parsed_decisions(self, tree: WorkTree) -> list[Decision | InvalidDecision | None]:
        files = (path for path, kind in self.kinds.items() if kind is not Kind.FOLDER)
        paths = {tree.name(path): path for path in files if tree.is_decision(path)}
        return [
            tree.decisions.parse(path, self.read(path))
            if self.kinds[path] is Kind.FILE
            else tree.decisions.get(path)
            for path in map(paths.__getitem__, self.versions.each(paths))
        ]

    def kind(self, path: str) -> Kind | None:
        return self.kinds.get(self.renamed.get(path, path))

    def read(self, path: str) -> bytes:
        content = self.versions.content(self.id, os.path.relpath(self.renamed.get(path, path), self._root))
        if content is None:
            raise OSError(errno.ENOENT, f"Not in {self.id}", path)
        return content

    def digest(self, path: str) -> str:
        return hashlib.sha256(self.read(path)).hexdigest()

    def target(self, path: str) -> str:
        return os.fsdecode(self.read(path))

    def names(self, path: str) -> list[str]:
        return [os.path.basename(inner) for inner in self.kinds if os.path.dirname(inner) == path]

"""Which violations each branch holds, now and as the git commands of one call would leave it."""

import fnmatch
import functools
import os
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.blame.breach import Texts, texts_of
from hdrd.effects.files import name_of
from hdrd.effects.git_refs import Step
from hdrd.effects.model import UNKNOWN_WORD, Command, Effects
from hdrd.effects.programs import Line, read
from hdrd.files.view import Written, is_within
from hdrd.guard.innocent_versions import InnocentVersions
from hdrd.guard.judge import breaches_between
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.git import INDEX, commit_id, git_paths

_HEADS = "refs/heads/"


class Held(NamedTuple):
    breaches: Texts
    in_doubt: bool
    makers: tuple[str, ...] = ()
    commit: str = ""
    """The commit in which it was found. Empty if the call has yet to make that."""
    is_by_reset: bool = False
    """The commit is innocent, and the violation is that the branch was set back to it."""


Tip = dict[str, Held]
"""The violations in one commit, by path."""


class BranchTips:
    def __init__(self, tree: WorkTree, effects: Effects) -> None:
        self._tree = tree
        self._effects = effects
        self._history = tree.provenance()
        self._versions = InnocentVersions(tree, self._history)
        self._tainted = [f"{tree.root}/{name}" for name in self._versions.taints.by_name]
        self._foreseen: dict[str, Tip] = {}
        """By branch, or "HEAD" if that is detached."""

    @property
    def may_hold_any(self) -> bool:
        """Whether any commit that exists already may hold a violation."""
        return bool(self._tainted)

    def is_here(self, step: Step) -> bool:
        """Whether the command runs in this work tree, and not in another of the repository."""
        return os.path.realpath(step.checkout.folder) == os.path.realpath(self._history.git_folder)

    def at(self, word: str, step: Step) -> Tip:
        """A word that names nothing yet, such as a variable, is taken for the current branch."""
        current = step.branch or "HEAD"
        name = current if word in ("HEAD", "@") else word.removeprefix(_HEADS)
        if name in self._foreseen:
            return self._foreseen[name]
        if not self._tainted:
            return {}
        if commit := commit_id(step.folder, _HEADS + name):
            return self._in_commit(commit, _HEADS + name)
        if commit := commit_id(step.folder, name):
            return self._in_commit(commit, "HEAD")
        if target := self.new_tags(step).get(name.removeprefix("refs/tags/")):
            return self.at(target, step) if target != word else {}
        return self.at("HEAD", step) if UNKNOWN_WORD in word and name != current else {}

    def new_tags(self, step: Step) -> dict[str, str]:
        """The tags that the call makes before this step, each with what it names."""
        made = (line for _, line in self._before(step) if line.subcommand == ("tag",) and line.operands)
        return {
            line.operands[0]: "".join(line.operands[1:2]) or "HEAD"
            for line in made
            if not line.has("--delete", "--list", "--verify")
        }

    def follow(self, step: Step) -> None:
        line, current = step.line, step.branch or "HEAD"
        command, operands = "".join(line.subcommand[:1]), line.operands
        if command == "commit" and self.is_here(step):
            self._foreseen[current] = self._after_commit(step)
        elif command == "reset" and len(operands) == 1 and commit_id(step.folder, operands[0]):
            self._foreseen[current] = self.at(operands[0], step)
        elif command in ("merge", "rebase", "cherry-pick", "revert") and operands:
            self._foreseen[current] = self._after_merging(command, step)
        elif command in ("switch", "checkout", "branch", "update-ref"):
            skipped = command in ("branch", "update-ref") and not line.has("--move", "--copy")
            starts = operands[:-1] if line.has("--move", "--copy") else operands[skipped:]
            for branch in (*step.names, *step.moves):
                self._foreseen[branch] = self.at("".join(starts[:1]) or "HEAD", step)

    def _in_commit(self, commit: str, branch: str) -> Tip:
        found = {}
        for path in self._history.each(self._tainted):
            taint = self._versions.of(commit, path, branch)[1] or self._versions.of_absent_rule(commit, path)
            if taint:
                found[path] = Held(taint.breaches, taint.in_doubt, taint.makers, commit, bool(taint.branch))
        return found

    def _after_merging(self, command: str, step: Step) -> Tip:
        tip = dict(self.at("HEAD", step))
        for word in step.line.operands if self._tainted or self._foreseen else ():
            if command in ("merge", "rebase") or (command == "cherry-pick" and ".." in word):
                tip |= self.at(word.rpartition("..")[2], step)
            elif commit := commit_id(step.folder, word):
                brought = self.at(f"{commit}^" if command == "revert" else commit, step)
                changed = self._history.differing(f"{commit}^", commit)
                tip = {path: held for path, held in tip.items() if path not in changed}
                tip |= {path: held._replace(commit="") for path, held in brought.items() if path in changed}
        return tip

    def _after_commit(self, step: Step) -> Tip:
        tree, before = self._tree, self.at("HEAD", step)
        tip = {}
        for path in self._history.each({*before, *tree.states.against_agents(), *self._staged}):
            if held := self._committed(path, step, before.get(path)):
                tip[path] = held
        return tip

    def _committed(self, path: str, step: Step, at_head: Held | None) -> Held | None:
        """Follow one path through the commands that lead up to a commit."""
        on_disk = self._on_disk(path, at_head)
        staged = self._in_index(path, on_disk) if path in self._staged else at_head
        for command, line in self._before(step):
            subcommand = "".join(line.subcommand[:1])
            is_named = self._names(command, line, path)
            if name_of(command[0]) == "hdr":
                on_disk = None if self._restores(command, path, on_disk) else on_disk
            elif subcommand in ("add", "stage"):
                staged = on_disk if is_named or (not line.operands and line.flags) else staged
            elif line.subcommand == ("stash", "push") or (subcommand == "reset" and line.has("--hard")):
                on_disk = staged = at_head
            elif subcommand in ("restore", "checkout", "reset") and is_named:
                source = line.value("--source")
                if subcommand != "restore" and commit_id(step.folder, line.operands[0]):
                    source = line.operands[0]
                is_unstaging = subcommand == "reset" or line.has("--staged")
                brought = self.at(source, step).get(path) if source else at_head if is_unstaging else staged
                staged = brought if is_unstaging or subcommand == "checkout" else staged
                on_disk = brought if not is_unstaging or line.has("--worktree") else on_disk
        if step.line.has("--all"):
            is_tracked = self._versions.raw(INDEX, path) is not None
            return on_disk if is_tracked else staged
        if step.line.operands:
            is_left = not step.line.has("--include")
            return on_disk if self._names(step.command, step.line, path) else at_head if is_left else staged
        return staged

    def _on_disk(self, path: str, at_head: Held | None) -> Held | None:
        tree = self._tree
        violation = tree.states.against_agents().get(path)
        if not violation or violation.state == tree.baseline.state(path):
            return None
        change = self._effects.changes.get(path)
        if isinstance(change, Written) and not self._breaches(path, change.content):
            return None
        if self._history.matching("HEAD", [path]):
            return at_head
        return Held(violation.breaches, violation.is_in_doubt, violation.makers)

    def _in_index(self, path: str, on_disk: Held | None) -> Held | None:
        if self._history.matching(INDEX, [path]):
            return on_disk
        content = self._versions.raw(INDEX, path)
        is_new = breaches_between(self._tree, path, self._versions.raw("HEAD", path), content)
        breaches = self._breaches(path, content) if is_new else {}
        if not breaches:
            return None
        return Held(breaches, on_disk.in_doubt, on_disk.makers) if on_disk else Held(breaches, False)

    def _breaches(self, path: str, content: bytes | None) -> Texts:
        baseline = self._tree.baseline.version(path, self._history.versions)
        return texts_of(breaches_between(self._tree, path, baseline, content))

    @functools.cached_property
    def _staged(self) -> set[str]:
        options = ("--cached", "-z", "--name-only", "--no-renames", "--relative")
        paths = (f"{self._tree.root}/{name}" for name in git_paths(self._tree.root, "diff", *options))
        return set(filter(self._tree.tracker.scopes.at, paths))

    def _before(self, step: Step) -> Iterator[tuple[Command, Line]]:
        for command in self._effects.commands:
            if command is step.command:
                return
            is_relevant = name_of(command[0]) in ("git", "hdr") and command.can_run
            if is_relevant and not (line := read(command)).is_rehearsal:
                yield command, line

    def _names(self, command: Command, line: Line, path: str) -> bool:
        """Whether one of the command's pathspecs may match the path."""
        folder = os.path.join(command.cwd or self._tree.root, *line.folders)
        for word in line.operands:
            spec = os.path.normpath(os.path.join(folder, word))
            if UNKNOWN_WORD in word or word == ":/" or is_within(path, spec) or fnmatch.fnmatch(path, spec):
                return True
        return False

    def _restores(self, command: Command, path: str, held: Held | None) -> bool:
        if not held or command[1:2] != ("restore",):
            return False
        words = [word for word in command[2:] if not word.startswith("-")]
        named = (os.path.normpath(os.path.join(command.cwd or self._tree.root, word)) for word in words)
        is_named = not held.breaches.keys().isdisjoint(words) or any(is_within(path, each) for each in named)
        return is_named or not (words or held.in_doubt)

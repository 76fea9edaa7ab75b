"""Which rules an agent's change to a path breaks. The same judge looks before a call and after it."""

import contextlib
import functools
from collections.abc import Collection

from hdrd.blame.breach import Breach, breaches_at, by_rule
from hdrd.checks.base import AtBase, Files, how_changed
from hdrd.checks.text import text_at
from hdrd.decisions.model import Decision, Rule
from hdrd.files.view import MAX_READ_BYTES, Kind, Overlay, Removed, UnknownContent, Written
from hdrd.guard.baseline import version_on_disk
from hdrd.guard.log_changes import LogChanges
from hdrd.guard.moved_code import is_moved, moved_on_branch
from hdrd.guard.rulebook import CONFIG_HOOKS, file_check, traits
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.merging import Version, has_conflict_markers

_MAX_ORIGINS = 20


class Judge:
    def __init__(self, tree: WorkTree, before: Files, after: Files, changed: Collection[str]) -> None:
        self._tree = tree
        self._before = before
        self._after = after
        self._changed = changed
        self._log = LogChanges(tree, after, changed)

    def breaches(self, path: str, commands: Collection[str] = ()) -> list[Breach]:
        """At most one for each rule. `commands` are the patterns that match what made the change."""
        tree, found = self._tree, {}
        if tree.is_decision(path) and (objection := self._log.objection(path)):
            found[tree.book.log_rule.id] = objection
        is_folder = {self._before.view.kind(path), self._after.view.kind(path)} <= {Kind.FOLDER, None}
        for rule in self._rules_at_stake(path, is_folder):
            if rule.id in found or self._is_spared(rule, path, commands):
                continue
            breach = self._breach(rule, path, self._before)
            if breach and not self._is_excused(rule, path):
                found[rule.id] = breach
        if any(tree.book.by_id[rule_id].level == "deny" for rule_id in found if rule_id != CONFIG_HOOKS.id):
            found.pop(CONFIG_HOOKS.id, None)
        return [] if found and self._is_half_resolved(path) else breaches_at(path, found)

    def _rules_at_stake(self, path: str, is_folder: bool) -> list[Rule]:
        book = self._tree.book
        rules = book.judging(self._tree.rules_at(path, is_folder))
        searching = book.searching(rules)
        # One search for all patterns at once clears nearly every file.
        if len(searching) > 1 and not book.has_occurrences(text_at(path, self._after, MAX_READ_BYTES)):
            cleared = {rule.id for rule in searching}
            return [rule for rule in rules if rule.id not in cleared]
        return rules

    def _breach(self, rule: Rule, path: str, before: Files) -> str | None:
        found = file_check(rule).breach(path, before, self._after)
        if not found and rule.level == "ask" and traits(rule).at_base is AtBase.STATE:
            return self._further_change(rule, path, before)
        return found

    def _further_change(self, rule: Rule, path: str, before: Files) -> str | None:
        """After a yes the check fails, so no change would turn it from passing to failing any more."""
        with contextlib.suppress(UnknownContent):
            if (now := rule.check.evaluate(self._after)).status != "PASS":
                is_edit = traits(rule).freezes_files and how_changed(path, before, self._after)
                return now.message if is_edit or now != rule.check.evaluate(before) else None
        return None

    def _is_spared(self, rule: Rule, path: str, commands: Collection[str]) -> bool:
        tree, check = self._tree, file_check(rule)
        if tree.is_decision(path):
            # The log has finer rules of its own, and an agent's rule must not bar its own correction.
            return check.traits.is_history or tree.states.is_draft(f"{tree.root}/{rule.source}")
        is_resolution = path in tree.states.conflicts and self._after.view.kind(path) is Kind.FILE
        return (
            (check.traits.exempts_drafts and tree.states.is_draft(path))
            or (check.traits.is_history and is_resolution)
            or any(pattern in commands for pattern in check.generators)
        )

    def _is_excused(self, rule: Rule, path: str) -> bool:
        """Like `_is_spared`, for the reasons that cost too much to look for before a breach is found."""
        if traits(rule).skips_ignored and self._tree.tracker.scopes.ignores.skips_file(path):
            return True
        if traits(rule).exempts_unmerged and self._tree.is_unmerged(path, self._after):
            return True
        # A resolved conflict need only keep what both sides kept.
        origins = list(self._tree.states.conflicts.get(path, ()))
        if traits(rule).follows_moves:
            origins += self._moved_here(rule, path)
        if any(not self._breach(rule, path, _with(self._before, path, origin)) for origin in origins):
            return True
        return traits(rule).follows_moves and is_moved(self._tree, rule, path, self._before, self._after)

    def _moved_here(self, rule: Rule, path: str) -> list[Version]:
        """The versions of removed files that this new file may be, moved. Their matches are not new."""
        if self._before.view.kind(path) is not None:
            return []
        with contextlib.suppress(OSError, UnknownContent):
            same = self._removed_by_digest.get(self._after.view.digest(path))
            removed = [same] if same else list(self._removed_by_digest.values())[:_MAX_ORIGINS]
            return [
                self._tree.baseline.kept_version(origin)
                for origin in removed
                if rule in self._tree.rules_at(origin)
            ]
        return []

    def _is_half_resolved(self, path: str) -> bool:
        with contextlib.suppress(OSError, UnknownContent):
            return path in self._tree.states.conflicts and has_conflict_markers(self._after.view.read(path))
        return False

    @functools.cached_property
    def _removed_by_digest(self) -> dict[str, str]:
        view = self._after.view
        return {self._tree.baseline.state(path): path for path in self._changed if view.kind(path) is None}


def breaches_between(
    tree: WorkTree, path: str, old: Version, new: Version, commands: Collection[str] = ()
) -> list[Breach]:
    """What an agent would be held to for turning one version of the path into another."""
    if old == new:
        return []
    if tree.is_decision(path) and old != tree.baseline.version(path):
        one, other = tree.decisions.parse(path, old), tree.decisions.parse(path, new)
        is_same = isinstance(one, Decision) and isinstance(other, Decision) and one.says_the_same(other)
        return [] if is_same else [Breach(tree.book.log_rule.id, path, f"{tree.name(path)} is changed")]
    files = tree.files(tree.states.held_back())
    judge = Judge(tree, _with(files, path, old), _with(files, path, new), [path])
    return tree.book.binding(judge.breaches(path, commands))


def unexcused_on_branch(
    tree: WorkTree, breaches: list[Breach], changed: Collection[str], before: Files, after: Files
) -> list[Breach]:
    """A branch's breaches, without those in unmerged files and those of code that only moved."""
    found = []
    for rule_id, own in by_rule(breaches).items():
        rule = tree.book.by_id[rule_id]
        breaching = {breach.path for breach in own}
        # A renamed file comes first, so that its matches are not there for another to claim.
        paths = sorted((path for path in changed if rule in tree.rules_at(path)), key=breaching.__contains__)
        moved = moved_on_branch(rule, paths, before, after)
        found += [
            breach
            for breach in own
            if breach.path not in moved
            and not (traits(rule).exempts_unmerged and tree.is_unmerged(breach.path, after))
        ]
    return found


def awaits_resolution(tree: WorkTree, path: str) -> bool:
    """Whether the file holds a merge's conflict markers, which are neither a violation nor a baseline."""
    is_conflict = path in tree.states.conflicts and not tree.is_decision(path)
    return is_conflict and has_conflict_markers(version_on_disk(path) or b"")


def _with(files: Files, path: str, version: Version) -> Files:
    change = Removed() if version is None else Written(version)
    return Files(files.root, Overlay(files.view, {path: change}), files.places)

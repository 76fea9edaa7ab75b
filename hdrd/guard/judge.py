"""Which rules an agent's change to a path breaks. The same judge looks before a call and after it."""

import contextlib
import functools
from collections.abc import Collection

from hdrd.checks import FILE_KINDS
from hdrd.checks.base import Files
from hdrd.decisions.model import AgentReadOnly, AppendOnly, Rule, TextAbsent
from hdrd.guard.log_changes import LogChanges
from hdrd.guard.rulebook import CONFIG_HOOKS
from hdrd.guard.tree import Tree
from hdrd.view import Kind, UnknownContent
from hdrd.workspace.provenance import Provenance


class Judge:
    def __init__(
        self, tree: Tree, before: Files, after: Files, changed: Collection[str], history: Provenance
    ) -> None:
        self._tree = tree
        self._before = before
        self._after = after
        self._changed = changed
        self._log = LogChanges(tree, after, changed, history)

    def breaches(self, path: str, generators: Collection[str] = ()) -> dict[str, str]:
        """What is wrong, by rule id. `generators` are the `written_by` patterns that made the change."""
        tree, found = self._tree, {}
        if tree.is_decision(path) and (objection := self._log.objection(path)):
            found[tree.book.log_rule.id] = objection
        is_folder = {self._before.view.kind(path), self._after.view.kind(path)} <= {Kind.FOLDER, None}
        for rule in tree.rules_at(path, is_folder):
            if rule.id in found or self._is_spared(rule, path, generators):
                continue
            breach = FILE_KINDS[type(rule.check)].breach(rule.check, path, self._before, self._after)
            if breach and not self._is_excused(rule, path):
                found[rule.id] = breach
        if len(found) > 1:
            found.pop(CONFIG_HOOKS.id, None)
        return found

    def _is_spared(self, rule: Rule, path: str, generators: Collection[str]) -> bool:
        tree, check = self._tree, rule.check
        if tree.is_decision(path):
            # The log has finer rules of its own, and an agent's rule must not bar its own correction.
            return isinstance(check, AppendOnly) or tree.is_draft(f"{tree.root}/{rule.source}")
        if isinstance(check, AppendOnly):
            return tree.is_draft(path) or path in tree.ledger.header.conflicted
        if isinstance(check, AgentReadOnly):
            return any(pattern in generators for pattern in check.written_by)
        return False

    def _is_excused(self, rule: Rule, path: str) -> bool:
        """The questions that cost too much to ask before a breach is found."""
        if not isinstance(rule.check, TextAbsent):
            return False
        if self._tree.tracker.scopes.ignores.skips_file(path):
            return True
        with contextlib.suppress(OSError, UnknownContent):
            origin = self._removed_by_digest.get(self._after.view.digest(path))
            return origin is not None and rule in self._tree.rules_at(origin)
        return False

    @functools.cached_property
    def _removed_by_digest(self) -> dict[str, str]:
        """A file that is only moved brings no new occurrences."""
        return {
            self._tree.accepted_state(path): path
            for path in self._changed
            if self._after.view.kind(path) is None
        }

"""Noting which files agents changed under each rule that sets a duty."""

import time
from collections.abc import Mapping

from hdrd.blame.calls import Suspicion
from hdrd.blame.debts import Debt
from hdrd.checks.duty import DutyCheck
from hdrd.files.scope import is_scratch
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.provenance import Provenance


def duties_at(tree: WorkTree, path: str) -> list[str]:
    """The ids of the rules under which a change to the path calls for something."""
    found = [rule.id for rule in tree.rules_at(path) if isinstance(rule.check, DutyCheck)]
    return [] if found and (is_scratch(path) or tree.tracker.scopes.ignores.skips_file(path)) else found


def note_edits(tree: WorkTree, history: Provenance, edits: Mapping[str, Suspicion | None]) -> None:
    """Call it before the baseline follows. A change that only a job may have made owes nothing."""
    rules: dict[str, list[str]] = {}
    for path, suspicion in edits.items():
        held = tree.states.violations.get(path)
        is_new = not (held and held.state == tree.tracker.state(path))
        if suspicion and suspicion.by != "job" and is_new and (found := duties_at(tree, path)):
            rules[path] = found
    brought = history.left_by_moves(rules) if rules and history.git_acted else ()
    by_rule: dict[str, list[str]] = {}
    for path in rules.keys() - brought:
        for rule_id in rules[path]:
            by_rule.setdefault(rule_id, []).append(path)
    for rule_id, paths in by_rule.items():
        base = history.moves[0].old if history.moves else "".join(history.now.last_entry.split()[1:2])
        debt = tree.ledger.debts.find(rule_id) or Debt(base=base)
        sessions = [name for path in paths if (by := edits[path]) for name in by.sessions]
        before = {path: tree.baseline.state(path) for path in paths}
        tree.ledger.debts.put(rule_id, debt.with_changes(before, sessions, time.time()))

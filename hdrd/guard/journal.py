"""Keeping each duty's debt in step with what agents, people and git do to the files."""

import time
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from hdrd.blame.calls import Call, Suspicion
from hdrd.blame.debts import Change, Debt
from hdrd.checks.duty import DutyCheck
from hdrd.files.scope import is_scratch
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.refs import UNBORN


def duties_at(tree: WorkTree, path: str) -> list[str]:
    """The ids of the rules under which a change to the path calls for something."""
    found = [rule.id for rule in tree.rules_at(path) if isinstance(rule.check, DutyCheck)]
    return [] if found and (is_scratch(path) or tree.tracker.scopes.ignores.skips_file(path)) else found


def note_edits(tree: WorkTree, provenance: Provenance, edits: Mapping[str, Suspicion | None]) -> None:
    """Call it before the baseline follows. A change that only a job may have made owes nothing."""
    if not tree.book.has_duties:
        return
    rules = {path: found for path in edits if _is_new(tree, path) and (found := duties_at(tree, path))}
    brought = provenance.left_by_moves(rules) if rules and provenance.git_acted else set()
    by_rule: dict[str, dict[str, Suspicion]] = {}
    for path in rules.keys() - brought:
        if (suspicion := edits[path]) and suspicion.by != "job":
            for rule_id in rules[path]:
                by_rule.setdefault(rule_id, {})[path] = suspicion
    # Rules that cover the same files have the same debt, which is worked out once.
    debts, now = tree.ledger.debts, time.time()
    done: dict[tuple[int, tuple[str, ...]], tuple[Debt | None, Debt]] = {}
    for rule_id, own in by_rule.items():
        old = debts.find(rule_id)
        if (key := (id(old), tuple(own))) not in done:
            sessions = [name for suspicion in own.values() for name in suspicion.sessions]
            states = {path: (tree.baseline.state(path), tree.tracker.state(path)) for path in own}
            done[key] = old, _continued(old, provenance, sessions).edited(states, sessions, now)
        debts.put(rule_id, done[key][1])
    by_others = rules.keys() - {path for own in by_rule.values() for path in own}
    for rule_id, debt in list(tree.ledger.debts.items()) if by_others or provenance.git_acted else ():
        followed = _following_others(tree, provenance, debt, by_others)
        if provenance.commits and followed.changes:
            followed = _following_commits(tree, provenance, followed)
        if followed != debt:
            tree.ledger.debts.put(rule_id, followed)


def credit(tree: WorkTree, call: Call, ended: float, *, has_passed: bool) -> None:
    """The call, or the job that it became, has ended."""
    for run in call.runs:
        if (run.counts == "always" or has_passed) and (debt := tree.ledger.debts.find(run.rule)):
            left = debt.after(run, call.started, ended, tree.tracker.state)
            tree.ledger.debts.put(run.rule, left if left.changes else None)


def _is_new(tree: WorkTree, path: str) -> bool:
    held = tree.states.violations.get(path)
    return not (held and held.state == tree.tracker.state(path))


def _continued(debt: Debt | None, provenance: Provenance, sessions: list[str]) -> Debt:
    if debt and (debt.changes or not set(sessions).isdisjoint(debt.sessions)):
        return debt
    moves = provenance.moves
    return Debt(base=moves[0].old if moves else provenance.now.commit.removeprefix(UNBORN))


def _following_others(tree: WorkTree, provenance: Provenance, debt: Debt, edited: Collection[str]) -> Debt:
    """A switch or a stash parks an agent's change. A person's edit or a merge builds on it."""
    is_switch = provenance.before.head != provenance.now.head or bool(provenance.new_stashes)

    def follow(path: str, change: Change) -> Change:
        old, new = tree.baseline.state(path), tree.tracker.state(path)
        if new in change.versions:
            return replace(change, is_parked=False)
        if old not in change.versions:
            return change
        if is_switch:
            return replace(change, is_parked=True)
        return change.continued(new) if path in edited else change

    return debt.revised(follow)


def _following_commits(tree: WorkTree, provenance: Provenance, debt: Debt) -> Debt:
    """A person who commits an agent's change takes it as their own."""
    calls = (call for session in tree.ledger.sessions.values() for call in session.calls.values())
    is_agents = any(call.opaque and not call.ended for call in calls)
    touched = {path for move in provenance.commits for path in provenance.differing(move.old, move.new)}
    committed = provenance.matching("HEAD", touched.intersection(debt.checked_out(tree.tracker.state)))

    def follow(path: str, change: Change) -> Change | None:
        if path not in committed or tree.tracker.state(path) not in change.versions:
            return change
        return replace(change, is_committed=True) if is_agents else None

    return debt.revised(follow)

"""Judging the rules that set a duty, after a call and at a Stop. hdr only watches, and runs nothing."""

import math
from collections.abc import Iterator

from hdrd.blame.breach import Breach
from hdrd.blame.calls import Call, Session, Suspicion
from hdrd.blame.debts import Debt
from hdrd.checks.duty import DutyCheck
from hdrd.events import Event
from hdrd.guard.call_duties import duties_of
from hdrd.guard.journal import credit
from hdrd.guard.owed import HERE, Owed
from hdrd.guard.work_tree import SuspectedChange, WorkTree


def after_call(tree: WorkTree, call: Call, ended: float, *, failed: bool | None) -> list[Breach]:
    """Credit the duties that the call did. Returns those that it committed or pushed past unforeseen."""
    credit(tree, call, ended, has_passed=failed is False)
    is_due = call.pushed or not duties_of(tree.book).at_commit.isdisjoint(tree.ledger.debts)
    if not (call.opaque and is_due):
        return []
    owed, found = Owed(tree), []
    for rule_id, check, debt in _debts(tree):
        if "commit" in check.occasions and (paths := [path for path, it in debt.each() if it.is_committed]):
            found.append((rule_id, owed.unmet(check, debt, paths)))
            tree.ledger.debts.put(rule_id, debt.revised(lambda _, it: None if it.is_committed else it))
        for tip in call.pushed if "push" in check.occasions and not failed else ():
            paths = owed.paths_on(debt, tip)
            found.append((rule_id, owed.unmet(check, debt, paths, tip)))
            if tip == HERE and not found[-1][1]:
                _settle_checked_out(tree, rule_id, debt)
    allowed = {rule_id for rule_id, _ in call.foreseen}
    return [Breach(rule_id, "", text) for rule_id, text in found if text and rule_id not in allowed]


def credit_ended_jobs(tree: WorkTree, session: Session) -> None:
    """A job's exit status does not reach hdr, so it can do only a duty that need not pass."""
    for job in session.jobs:
        if job.ended:
            credit(tree, job, math.inf, has_passed=False)


def at_start(tree: WorkTree, session: str) -> None:
    for rule_id, check, debt in _debts(tree):
        if check.is_inherited and tree.book.by_id[rule_id].level != "warn":
            tree.ledger.debts.put(rule_id, debt.answered_by(session))


def at_stop(tree: WorkTree, event: Event, *, may_refuse: bool) -> tuple[list[Breach], list[Breach]]:
    """What is left undone: that which refuses this Stop, and that which has refused one already."""
    credit_ended_jobs(tree, tree.ledger.sessions.find(event.session) or Session(0.0))
    new, old, owed = list[Breach](), list[Breach](), Owed(tree)
    for rule_id, check, debt in _debts(tree):
        if "stop" not in check.occasions or event.session not in debt.sessions:
            continue
        text = owed.unmet(check, debt, debt.owed_at_stop(tree.tracker.state), uncommitted=())
        # An agent that cannot do the duty, and goes on editing, must still be able to stop.
        is_repeat = event.session in debt.stopped or (event.stop_was_blocked and debt.was_refused)
        if text and may_refuse and not is_repeat:
            tree.ledger.debts.put(rule_id, debt.refused(event.session))
            new.append(Breach(rule_id, "", text))
        elif text:
            old.append(Breach(rule_id, "", text))
    # The reply to a Stop that passes does not reach the agent, so it is warned at its next event.
    if warnings := [breach for breach in new if tree.book.level_of(breach) == "warn"]:
        tree.edits.append(SuspectedChange("", Suspicion("call", (event.session,), frozenset()), warnings))
    return new, old


def owed_now(tree: WorkTree) -> list[Breach]:
    """Every duty that is not done, for a person to see or to take on."""
    owed = Owed(tree)
    found = (
        (rule_id, owed.unmet(check, debt, debt.owed_at_stop(tree.tracker.state), uncommitted=()))
        for rule_id, check, debt in _debts(tree)
    )
    return [Breach(rule_id, "", text) for rule_id, text in found if text]


def _debts(tree: WorkTree) -> Iterator[tuple[str, DutyCheck, Debt]]:
    checks = duties_of(tree.book).checks
    for rule_id, debt in list(tree.ledger.debts.items()):
        if debt.changes and rule_id in checks:
            yield rule_id, checks[rule_id], debt


def _settle_checked_out(tree: WorkTree, rule_id: str, debt: Debt) -> None:
    """It is pushed with the duty done, so later changes to these files are not this debt's."""
    state_of = tree.tracker.state
    sent = tree.provenance().matching("HEAD", debt.checked_out(state_of))
    left = debt.revised(lambda path, it: None if path in sent and state_of(path) in it.versions else it)
    tree.ledger.debts.put(rule_id, left)

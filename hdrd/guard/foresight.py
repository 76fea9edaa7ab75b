"""One call in one work tree, before it runs: what it would break, and what to remember of it."""

import time

from hdrd.blame.breach import Breach
from hdrd.blame.calls import Call
from hdrd.checks.base import ToolUse
from hdrd.effects.model import Effects, Shell
from hdrd.effects.predict import predict
from hdrd.events import Event
from hdrd.files.view import DISK
from hdrd.guard.approvals import Approvals
from hdrd.guard.call_duties import CallDuties
from hdrd.guard.prediction import has_other_names, is_discarded, predicted_breaches, reaches_a_rule
from hdrd.guard.tasks import follow_tasks
from hdrd.guard.work_tree import WorkTree

MAX_CALL_PATHS = 200
"""A call that changes more is remembered as one that may change anything."""


class Foresight:
    def __init__(self, tree: WorkTree, event: Event, effects: Effects) -> None:
        self.effects = effects
        self._tree = tree
        self._event = event
        self._notable: tuple[str, ...] | None = None
        self._duties: CallDuties | None = None
        self._breaches: list[Breach] = []
        self._approved: set[str] = set()

    def sharpen(self) -> None:
        """Predict the call in full, if the quick prediction touches a rule or the decision log is invalid."""
        tree, event = self._tree, self._event
        if event.call and self.effects.is_rough and (tree.problems() or reaches_a_rule(tree, self.effects)):
            self.effects = predict(event.call.action, event.cwd, DISK, event.places.home)

    def breaches(self, earlier: Call | None, *, governs: bool) -> list[Breach]:
        """Those that no person has approved. `earlier` is the same call, if it was let through already."""
        tree, event = self._tree, self._event
        assert event.call
        self.effects = follow_tasks(tree, self.effects, event)
        effects, notable = self.effects, self._study()
        may_breach = effects.changes or (effects.opaque and notable)
        found = predicted_breaches(tree, effects, notable) if may_breach else []
        if found and is_discarded(tree, effects, (event.cwd, event.project)):
            found = []
        if governs:
            found += tree.book.forbidding(ToolUse(event.call.name, effects, tree.files()))
            found += self._duties.breaches() if self._duties else ()
        self._breaches = found
        if not found:
            return found
        asking = {breach.rule for breach in found if tree.book.level_of(breach) == "ask"}
        self._approved = set(filter(self._approvals.lets_through, asking))
        # A harness that has hdr registered twice sends the event again, when the approval is used up.
        repeated = {rule_id for rule_id, _ in earlier.foreseen} if earlier and not event.can_ask else set()
        for rule_id in asking - self._approved - repeated:
            self._approvals.note_asked(rule_id)
        return [breach for breach in found if breach.rule not in self._approved | repeated]

    def use_approvals(self) -> None:
        for rule_id in self._approved:
            self._approvals.use(rule_id)

    def call(self) -> Call:
        assert self._event.call
        effects, action, notable = self.effects, self._event.call.action, self._study()
        is_opaque = (
            effects.opaque
            or len(effects.changes) > MAX_CALL_PATHS
            or bool(self._tree.tracker.followed)
            or bool(effects.changes and has_other_names(effects))
        )
        is_job = isinstance(action, Shell) and action.background
        return Call(
            time.time(),
            is_opaque,
            tuple(effects.changes)[:MAX_CALL_PATHS],
            notable,
            is_shell=isinstance(action, Shell),
            leaves="job" if is_job else "process" if effects.background else "",
            marker=self._event.process_marker if self._event.open_calls_go_on else "",
            foreseen=tuple(breach[:2] for breach in self._breaches),
            runs=self._duties.runs() if self._duties else (),
            pushed=self._duties.pushed if self._duties else (),
            is_unreported=self._event.call.is_unreported,
        )

    def _study(self) -> tuple[str, ...]:
        """Once, find the duties that the commands concern. Returns the notable commands."""
        if self._notable is None:
            book, effects = self._tree.book, self.effects
            self._notable = book.notable_commands(effects) if effects.commands else ()
            if book.has_duties and effects.commands:
                self._duties = CallDuties(self._tree, self._event, effects)
        return self._notable

    @property
    def _approvals(self) -> Approvals:
        return Approvals(self._tree.ledger.approvals, self._event)

"""One call in one work tree, before it runs: what it would break, and what to remember of it."""

import functools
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
        assert event.call
        self.effects = effects
        self._tree = tree
        self._event = event
        self._tool_call = event.call
        self._breaches: list[Breach] = []
        self._approved: set[str] = set()

    def sharpen(self) -> None:
        """Predict the call in full, if the quick prediction touches a rule or the decision log is invalid."""
        tree, event = self._tree, self._event
        if self.effects.is_rough and (tree.problems() or reaches_a_rule(tree, self.effects)):
            self.effects = predict(self._tool_call.action, event.cwd, DISK, event.places.home)

    def breaches(self, earlier: Call | None, *, governs: bool) -> list[Breach]:
        """Those that no person has approved. `earlier` is the same call, if it was let through already."""
        tree, event = self._tree, self._event
        effects = self.effects = follow_tasks(tree, self.effects, event)
        is_harmless = not (effects.changes or effects.opaque)
        found = [] if is_harmless else predicted_breaches(tree, effects, self._notable_commands)
        if found and is_discarded(tree, effects, (event.cwd, event.project)):
            found = []
        if governs:
            found += tree.book.forbidding(ToolUse(self._tool_call.name, effects, tree.files()))
            found += self._duties.breaches() if self._duties else ()
        self._breaches = found
        asking = {breach.rule for breach in found if tree.book.level_of(breach) == "ask"}
        if not asking:
            return found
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
        effects, action = self.effects, self._tool_call.action
        is_opaque = (
            effects.opaque
            or len(effects.changes) > MAX_CALL_PATHS
            or bool(self._tree.tracker.followed)
            or has_other_names(effects)
        )
        is_job = isinstance(action, Shell) and action.background
        return Call(
            time.time(),
            is_opaque,
            tuple(effects.changes)[:MAX_CALL_PATHS],
            self._notable_commands,
            is_shell=isinstance(action, Shell),
            leaves="job" if is_job else "process" if effects.background else "",
            marker=self._event.process_marker if self._event.open_calls_go_on else "",
            foreseen=tuple(breach[:2] for breach in self._breaches),
            runs=self._duties.runs() if self._duties else (),
            pushed=self._duties.pushed if self._duties else (),
            is_unreported=self._tool_call.is_unreported,
        )

    @functools.cached_property
    def _notable_commands(self) -> tuple[str, ...]:
        return self._tree.book.notable_commands(self.effects) if self.effects.commands else ()

    @functools.cached_property
    def _duties(self) -> CallDuties | None:
        is_concerned = self._tree.book.has_duties and self.effects.commands
        return CallDuties(self._tree, self._event, self.effects) if is_concerned else None

    @functools.cached_property
    def _approvals(self) -> Approvals:
        return Approvals(self._tree.ledger.approvals, self._event)

"""One call in one work tree, before it runs: what it would break, and what to remember of it."""

import functools
from collections.abc import Set

from hdrd.blame.breach import Breach
from hdrd.blame.calls import Call
from hdrd.blame.debts import DutyRun
from hdrd.checks.base import Files, ToolUse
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
    _duties: CallDuties | None = None
    _foreseen: tuple[tuple[str, str], ...] = ()
    _is_linked = False
    _runs: tuple[DutyRun, ...] = ()
    _approved: Set[str] = frozenset()

    def __init__(self, tree: WorkTree, event: Event, effects: Effects) -> None:
        self.effects = effects
        self._tree = tree
        self._event = event

    def sharpen(self) -> None:
        """Predict the call in full, if the quick prediction touches a rule or the decision log is invalid."""
        tree, event = self._tree, self._event
        if event.call and (tree.problems() or reaches_a_rule(tree, self.effects)):
            self.effects = predict(event.call.action, event.cwd, DISK, event.places.home)

    def breaches(self, earlier: Call | None, *, governs: bool) -> list[Breach]:
        """Those that no person has approved. `earlier` is the same call, if it was let through already."""
        tree, event = self._tree, self._event
        assert event.call
        book = tree.book
        if book.has_command_rules:
            self.effects = follow_tasks(tree, self.effects, event)
        effects = self.effects
        if book.has_duties and effects.commands:
            self._duties = CallDuties(tree, event, effects)
        generators = self.notable if book.generators and (effects.changes or effects.opaque) else ()
        found = predicted_breaches(tree, effects, generators) if effects.changes or generators else []
        if found and is_discarded(tree, effects, (event.cwd, event.project)):
            found = []
        if governs:
            found += book.forbidding(ToolUse(event.call.name, effects, Files(tree.root, DISK, tree.places)))
            found += self._duties.breaches() if self._duties else ()
        if not found:
            return found
        self._foreseen = tuple(breach[:2] for breach in found)
        asking = {breach.rule for breach in found if book.level_of(breach) == "ask"}
        self._approved = set(filter(self._approvals.lets_through, asking))
        # A harness that has hdr registered twice sends the event again, when the approval is used up.
        repeated = {rule_id for rule_id, _ in earlier.foreseen} if earlier and not event.can_ask else set()
        for rule_id in asking - self._approved - repeated:
            self._approvals.note_asked(rule_id)
        return [breach for breach in found if breach.rule not in self._approved | repeated]

    def use_approvals(self) -> None:
        for rule_id in self._approved:
            self._approvals.use(rule_id)

    def look_at_files(self) -> None:
        """For `call`, which may come after the reply, when the files are changing."""
        self._is_linked = has_other_names(self.effects)
        if self._duties:
            self._runs = self._duties.runs()

    def call(self, started: float) -> Call:
        assert self._event.call
        effects, action = self.effects, self._event.call.action
        is_opaque = (
            effects.opaque
            or len(effects.changes) > MAX_CALL_PATHS
            or bool(self._tree.tracker.followed)
            or self._is_linked
        )
        is_job = isinstance(action, Shell) and action.background
        return Call(
            started,
            is_opaque,
            tuple(effects.changes)[:MAX_CALL_PATHS],
            self.notable,
            is_shell=isinstance(action, Shell),
            leaves="job" if is_job else "process" if effects.background else "",
            marker=self._event.process_marker if self._event.open_calls_go_on else "",
            foreseen=self._foreseen,
            runs=self._runs,
            pushed=self._duties.pushed if self._duties else (),
            is_unreported=self._event.call.is_unreported,
        )

    def may_matter(self, call: Call) -> bool:
        """Whether it may change the tree or a file that the tree's rules depend on, such as a script."""
        if call.opaque or call.runs or call.pushed or call.commands:
            return True
        tree = self._tree
        return bool(call.paths) and (tree.book.has_command_rules or reaches_a_rule(tree, self.effects))

    @functools.cached_property
    def notable(self) -> tuple[str, ...]:
        return self._tree.book.notable_commands(self.effects)

    @property
    def _approvals(self) -> Approvals:
        return Approvals(self._tree.ledger.approvals, self._event)

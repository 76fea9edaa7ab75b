"""One event in one work tree."""

import functools
import time

from msgspec.structs import replace

from hdrd.advice.adviser import Advice
from hdrd.blame.calls import Call, Session
from hdrd.blame.rows import Violation
from hdrd.checks.hdr_hooks import required_harnesses
from hdrd.decisions.log import strays
from hdrd.effects.model import Effects
from hdrd.effects.predict import predict
from hdrd.events import Event, Moment, Verdict
from hdrd.files.view import DISK, is_within
from hdrd.guard import brief, lockdown, messages
from hdrd.guard.attribution import settle
from hdrd.guard.prediction import has_other_names, is_discarded, predicted_breaches, reaches_a_rule
from hdrd.guard.suspects import open_call
from hdrd.guard.work_tree import WorkTree

AFTER = (Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL)
ADVICE_BUDGET = 4000
_MAX_CALL_PATHS = 200


class Turn:
    def __init__(
        self, tree: WorkTree, advice: Advice, event: Event, effects: Effects, *, governs: bool
    ) -> None:
        """A tree `governs` a call that runs in it or touches it; any other only watches its own files."""
        self.tree = tree
        self.ledger = tree.ledger
        self.advice = advice
        self.event = event
        self.effects = effects
        self.governs = governs
        self.verdict = Verdict()
        self.session = tree.ledger.sessions.find(event.session) or Session(0.0)
        self.call_key = event.call and (event.call.id or event.call.name)

    def play(self) -> Verdict:
        moment = self.event.moment
        is_boundary = moment in (Moment.SESSION_START, Moment.STOP)
        ending = self._ending_call() if moment in AFTER else None
        self.verdict.notices += settle(self.tree, ending=ending, thorough=is_boundary)
        if moment is Moment.BEFORE_TOOL:
            self._before_call()
        elif moment in AFTER:
            self._after_call()
        elif moment is Moment.SESSION_START:
            self._start()
        elif moment is Moment.STOP:
            self._stop()
        elif moment is Moment.CONFIG_CHANGE:
            self._config_change()
        self.session.seen = time.time()
        self.ledger.sessions.put(self.event.session, self.session)
        return self.verdict

    def keep_call_open(self) -> None:
        """The call is going to run: no tree objected."""
        effects = self.effects
        open_call(self.session, self.call_key or "", self._call(), is_background=effects.background)
        self._advise([*effects.reads, *effects.changes])

    def _before_call(self) -> None:
        assert self.event.call
        if self.effects.is_rough and (self.tree.problems() or reaches_a_rule(self.tree, self.effects)):
            self.effects = predict(self.event.call.action, self.event.cwd, DISK, self.event.places.home)
        tree, effects = self.tree, self.effects
        if self.governs and (problems := tree.problems()) and not lockdown.is_way_out(tree, effects):
            self.verdict.objections.append(messages.lockdown(problems))
            self.verdict.decisions.append("LOG-INTEGRITY")
            self.verdict.paths += [problem.source for problem in problems]
            return
        breaches = predicted_breaches(tree, effects, self._notable_commands)
        if breaches and is_discarded(tree, effects, (self.event.cwd, self.event.project)):
            breaches = {}
        grouped = messages.by_rule(breaches)
        for rule, what in tree.book.forbidding(self.event.call.name, effects) if self.governs else ():
            if what not in grouped.setdefault(rule.id, []):
                grouped[rule.id].append(what)
        for rule_id, whats in list(grouped.items())[: messages.MAX_RULES_NAMED]:
            rule, records = tree.book.by_id[rule_id], self.advice.records_behind(rule_id)
            self.verdict.objections.append(
                messages.denial(rule, whats, records, self._is_about_log(rule_id, breaches))
            )
        self.verdict.objections += messages.more_rules(len(grouped))
        self.verdict.decisions += grouped
        self.verdict.paths += map(tree.name, breaches)
        self.verdict.context += self._tell(self._untold())

    def _after_call(self) -> None:
        assert self.event.call
        self.session.calls.pop(self.call_key or "", None)
        self.session.calls.pop(self.event.call.parent_id, None)
        self.verdict.objections += self._tell(self._untold())

    def _start(self) -> None:
        ledger, name = self.ledger, self.event.session
        if self.event.source != "compact":
            self.session.calls.clear()
        if self.event.source != "resume":
            ledger.shown.put(self._reader, None)
        if self.event.source == "startup" and not self.tree.reflog.git_folder:
            # Without git nothing is ever committed, so a draft lasts until the next session.
            for path in list(ledger.drafts):
                ledger.drafts.put(path, None)
        violations = self._agents_violations()
        if self.event.source != "compact":
            for path, violation in violations.items():
                ledger.violations.put(path, replace(violation, sessions=tuple({*violation.sessions, name})))
        self.verdict.context += self._tell(self._agents_violations())
        if self.governs:
            if problems := self.tree.problems():
                self.verdict.context.append(
                    f"hdr denies changes until repaired: {messages.invalid_log(problems)}"
                )
            if self.tree.decisions:
                self.verdict.context.append(brief.brief(self.tree))
            self.verdict.context += filter(None, [self.advice.due(brief.DUE_BUDGET)])
        self.verdict.notices += strays(self.tree.root)[: messages.MAX_RULES_NAMED]
        self._remind_person(violations)

    def _stop(self) -> None:
        name = self.event.session
        self.session.calls.clear()
        violations = self._agents_violations()
        # Where the block cannot be remembered, a second one would loop.
        may_block = not (self.event.stop_was_blocked and self.ledger.database.is_failing)
        blocking = {
            path: replace(violation, stopped=(*violation.stopped, name))
            for path, violation in violations.items()
            if may_block and self._is_answerable(violation) and name not in violation.stopped
        }
        self.verdict.objections += self._tell(blocking)
        if not blocking:
            self._remind_person(violations)

    def _config_change(self) -> None:
        tree = self.tree
        unhooking = {
            path: violation
            for path, violation in self._agents_violations().items()
            if self._holds_hooks(path)
        }
        # The agent does not hear this answer, so the violation stays untold.
        if unhooking:
            breaches = _breaches(unhooking)
            self.verdict.objections.append(messages.left_open(tree.book, breaches))
            self.verdict.decisions += messages.by_rule(breaches)
        elif any(self._holds_hooks(path) and tree.awaits_resolution(path) for path in self.ledger.conflicts):
            self.verdict.objections.append(messages.SETTINGS_IN_CONFLICT)

    def _holds_hooks(self, path: str) -> bool:
        return any(required_harnesses(rule.check) for rule in self.tree.rules_at(path))

    def _remind_person(self, violations: dict[str, Violation]) -> None:
        book, notices = self.tree.book, self.verdict.notices
        reminders = [messages.left_open(book, _breaches(violations))] if violations else []
        if len(violations) < len(self.ledger.violations):
            reminders.append(messages.LOG_EMPTIED)
        rewrites = {path: rewrite.breaches for path, rewrite in self.ledger.rewrites.items()}
        reminders += messages.persons_changes(book, rewrites, {})
        if problems := self.tree.problems():
            reminders.append(f"hdr: agents cannot change anything, because {messages.invalid_log(problems)}")
        notices += [reminder for reminder in reminders if reminder not in notices]

    def _tell(self, violations: dict[str, Violation]) -> list[str]:
        if not violations:
            return []
        for path, violation in violations.items():
            self.ledger.violations.put(
                path, replace(violation, told=tuple({*violation.told, self.event.session}))
            )
        breaches, rules = _breaches(violations), self.tree.book.by_id
        grouped = {rule: whats for rule, whats in messages.by_rule(breaches).items() if rule in rules}
        self.verdict.decisions += grouped
        self.verdict.paths += map(self.tree.name, violations)
        return [
            messages.report(
                rules[rule_id],
                whats,
                next(violation.by for violation in violations.values() if rule_id in violation.breaches),
                self.advice.records_behind(rule_id),
                self._is_about_log(rule_id, breaches),
            )
            for rule_id, whats in list(grouped.items())[: messages.MAX_RULES_NAMED]
        ] + messages.more_rules(len(grouped))

    def _advise(self, paths: list[str]) -> None:
        names = [self.tree.name(path) for path in paths[:_MAX_CALL_PATHS] if is_within(path, self.tree.root)]
        if not names:
            return
        shown, room = self.ledger.shown.find(self._reader) or frozenset(), ADVICE_BUDGET
        for key, text in self.advice.governing(names):
            if key not in shown and len(text) <= room:
                room -= len(text)
                shown |= {key}
                self.verdict.context.append(text)
                self.ledger.shown.put(self._reader, shown)

    def _ending_call(self) -> tuple[str, Call] | None:
        assert self.event.call
        call = self.session.calls.get(self.call_key or "")
        if call is None and (self.effects.opaque or self.effects.changes):
            call = self._call()
        return (self.event.session, call) if call else None

    def _call(self) -> Call:
        effects = self.effects
        is_opaque = (
            effects.opaque
            or len(effects.changes) > _MAX_CALL_PATHS
            or bool(self.tree.tracker.followed)
            or has_other_names(effects)
        )
        paths = tuple(effects.changes)[:_MAX_CALL_PATHS]
        return Call(time.time(), is_opaque, paths, self._notable_commands)

    @functools.cached_property
    def _notable_commands(self) -> tuple[str, ...]:
        return self.tree.book.notable_commands(self.effects)

    def _agents_violations(self) -> dict[str, Violation]:
        return {path: found for path, found in self.ledger.violations.items() if found.by != "person"}

    def _untold(self) -> dict[str, Violation]:
        return {
            path: violation
            for path, violation in self._agents_violations().items()
            if self._is_answerable(violation) and self.event.session not in violation.told
        }

    def _is_answerable(self, violation: Violation) -> bool:
        return not violation.sessions or self.event.session in violation.sessions

    def _is_about_log(self, rule_id: str, breaches: messages.Breaches) -> bool:
        is_log_rule = rule_id == self.tree.book.log_rule.id
        return is_log_rule and any(
            rule_id in found and self.tree.is_decision(path) for path, found in breaches.items()
        )

    @property
    def _reader(self) -> str:
        """Whose context the records go into."""
        return f"{self.event.session}\0{self.event.subagent}"


def _breaches(violations: dict[str, Violation]) -> messages.Breaches:
    return {path: violation.breaches for path, violation in violations.items()}

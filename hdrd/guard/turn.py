"""One event in one work tree, whose changes so far are settled."""

import time
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from msgspec.structs import replace

from hdrd.advice.adviser import Advice
from hdrd.blame import observations as seen
from hdrd.blame.breach import Breach, breaches_at
from hdrd.blame.calls import Call, Session
from hdrd.blame.rows import Violation
from hdrd.decisions.log import load_all, strays
from hdrd.effects.model import Effects
from hdrd.events import Event, Moment
from hdrd.files.view import is_within
from hdrd.guard import brief, duties, lockdown, messages
from hdrd.guard.approvals import Approvals
from hdrd.guard.call_ends import CallEnds, key_of
from hdrd.guard.foresight import MAX_CALL_PATHS, Foresight
from hdrd.guard.formatters import formatter_advice
from hdrd.guard.job_watcher import end_finished_jobs
from hdrd.guard.judge import awaits_resolution
from hdrd.guard.judgement import Cause, Charge, Judgement, Remark, Response, cause_of
from hdrd.guard.late_changes import records_changes
from hdrd.guard.moved_code import hold_copies
from hdrd.guard.path_states import breaches_in
from hdrd.guard.pushes import refused_pushes
from hdrd.guard.rulebook import COMMIT_TREE, LOG_INTEGRITY, Rulebook, traits
from hdrd.guard.settling import finish_sweep, follow_history, settle
from hdrd.guard.work_tree import WorkTree

AFTER = (Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL)
ADVICE_BUDGET = 4000
_BOUNDARIES = (Moment.SESSION_START, Moment.STOP)


class Turn:
    _git_trouble = ""
    is_in_lull = False
    """Nothing had changed, and the tree has no problem or trouble to report."""
    _judged = 0.0
    _runs = False
    _told: Mapping[str, seen.Told] = MappingProxyType({})
    _ending: Call | None = None

    def __init__(
        self,
        tree: WorkTree,
        advice: Advice,
        event: Event,
        effects: Effects,
        *,
        governs: bool,
        is_governed: bool,
    ) -> None:
        """A tree `governs` a call that runs in it or touches it; any other only watches its own files.

        The call `is_governed` if any tree governs it, and so stores it.
        """
        self.tree = tree
        self.ledger = tree.ledger
        self.advice = advice
        self.event = event
        self.effects = effects
        self.governs = governs
        self._is_governed = is_governed
        self.judgement = Judgement()
        self.session = tree.ledger.sessions.get(event.session) or Session(0.0)
        self.call_key = key_of(event.call) if event.call else ""
        self._began = time.time()
        self._foresight = Foresight(tree, event, effects)

    def settle(self, *, is_in_lull: bool) -> None:
        """Raises GitError, after which the tree must be dropped."""
        event, tree = self.event, self.tree
        for path in list(tree.states.violations):
            tree.observe(path, seen.SessionSpoke(event.session))
        end_finished_jobs(tree)
        ending = self._ending_call() if event.moment in AFTER else None
        thorough = event.moment in _BOUNDARIES
        if is_in_lull and not (thorough or (ending and COMMIT_TREE in ending.commands)):
            self.is_in_lull = True
            if tree.book.has_command_rules or tree.book.merged_scopes:
                follow_history(tree, is_in_lull=True)
        else:
            notices = settle(
                tree,
                asking=event.session,
                ending=ending,
                thorough=thorough or (not tree.tracker.is_watching and records_changes(self.effects)),
                is_start=event.moment is Moment.SESSION_START,
                named=self.effects.changes,
            )
            tree.unsaid += notices
        if (tree.unsaid or tree.edits) and event.moment is not Moment.INTERRUPT:  # Its reply reaches nobody.
            self._note(Response.TELL_PERSON, tree.unsaid)
            tree.unsaid = []
            self._warn_of_edits()

    @property
    def is_settled(self) -> bool:
        return not self._git_trouble

    def wait_for_git(self, trouble: str) -> None:
        """In place of `settle`: changes wait until git works, and calls that make more are denied."""
        self._git_trouble = trouble
        if self.ledger.is_new:
            self.tree.book = Rulebook(load_all(self.tree.root, self.event.places), self.tree.files())

    def play(self) -> None:
        moment = self.event.moment
        for call in self.session.calls.values():
            if call.is_unreported:
                self._ends.end_unreported()
                break
        if moment is Moment.BEFORE_TOOL:
            self._before_call()
        elif moment in AFTER:
            self._after_call()
        elif moment is Moment.SESSION_START:
            self._start()
        elif moment is Moment.STOP:
            self._stop()
        elif moment is Moment.INTERRUPT:
            self._ends.interrupt()
        elif moment is Moment.SUBAGENT_START and self.governs:
            self._note(Response.TELL_AGENT, brief.opening(self.tree, self.advice))
        elif moment is Moment.CONFIG_CHANGE:
            self._config_change()
        if self._git_trouble and moment is not Moment.BEFORE_TOOL:
            self._note(Response.TELL_PERSON, [messages.waiting_for_git(self._git_trouble)])
        self._judged = time.time()
        if not self.is_in_lull:
            self.ledger.sessions.put(self.event.session, self.session)

    def finish(self, *, was_heard: bool) -> None:
        """What the reply need not wait for. A client that did not hear it asks again, and is told again."""
        for path, told in self._told.items() if was_heard else ():
            self.tree.observe(path, told)
        # Storing calls that cannot concern a tree would cost a write in each that the session has visited.
        only_watches = self.is_in_lull and self._is_governed and not self.governs
        if self._runs:
            self._foresight.use_approvals()
            call = self._foresight.call(self._judged)
            if not only_watches or self._foresight.may_matter(call):
                self.session.open(self.call_key, replace(call, is_unsettled=not self.is_settled))
        if self.event.call and self.event.moment in AFTER:
            self._ends.after_call(self.event.call, self._ending)
        if self.is_in_lull:
            self.tree.reflog.note_quiet(self._began)
        if not only_watches or self.session.calls or self.session.jobs:
            self.ledger.sessions.put(self.event.session, self.session)
        if self.is_settled:
            self.session.note_judged(self._judged)
        finish_sweep(self.tree)

    def keep_call_open(self) -> None:
        """No tree objected, so the call runs unless the person refuses it."""
        if self.ledger.database.read_only:  # It is only rehearsed.
            return
        effects = self._foresight.effects
        self._runs = True
        if effects.changes or self.tree.book.has_duties:
            self._foresight.look_at_files()
        if effects.reads or effects.changes:
            self._advise([*effects.reads, *effects.changes])

    def _warn_of_edits(self) -> None:
        """Warn this session of its edits that break a `warn` rule. Others' warnings wait in memory."""
        waiting = []
        for edit in self.tree.edits:
            if self.event.session in edit.suspicion.sessions:
                self._charge(edit.warnings, "call")
            elif edit.warnings:
                waiting.append(edit)
        self.tree.edits = waiting[-MAX_CALL_PATHS:]

    def _before_call(self) -> None:
        if self.effects.is_rough:
            self._foresight.sharpen()
        if self.governs and not self.is_in_lull and (refusal := self._lockdown()):
            self.judgement.notes.append(refusal)
            return
        earlier = self.session.calls.get(self.call_key) if self.event.call and self.event.call.id else None
        if breaches := self._foresight.breaches(earlier, governs=self.governs):
            self._charge(breaches, "foreseen")
        self.judgement.notes += refused_pushes(
            self.tree, self._foresight.effects, self.advice.records_behind, self.event.session
        )
        if self.tree.states.violations:
            self._tell(self._untold())

    def _lockdown(self) -> Remark | None:
        """While hdr cannot judge changes, only reading and the ways out may run."""
        problems = self.tree.problems()
        if not (problems or self._git_trouble) or lockdown.is_way_out(self.tree, self._foresight.effects):
            return None
        if not problems:
            return Remark(Response.REFUSE, messages.denied_without_git(self._git_trouble))
        sources = tuple(problem.source for problem in problems)
        return Remark(Response.REFUSE, messages.lockdown(problems), (LOG_INTEGRITY.id,), sources)

    def _after_call(self) -> None:
        event = self.event
        call = self._ending = self._ending_call()
        assert event.call
        if call and not (event.call.job or self._git_trouble):
            for rule_id in dict(call.foreseen).keys() & self.ledger.approvals.keys():
                Approvals(self.ledger.approvals, event).note_ran(rule_id)
            if self.ledger.debts:
                status_matters = call.pushed or any(run.counts != "always" for run in call.runs)
                failed = event.moment is Moment.AFTER_FAILED_TOOL or (
                    event.call.has_failed() if status_matters else None
                )
                self._charge(duties.after_call(self.tree, call, self._began, failed=failed), "due")
        if self.tree.states.violations and (untold := self._untold()):
            self._tell(untold)
            self._note(Response.TELL_AGENT, formatter_advice(self.tree, event, breaches_in(untold)))

    def _start(self) -> None:
        tree, event = self.tree, self.event
        if event.source != "resume":
            self.ledger.shown.put(self._reader, None)
        if event.source == "startup" and not tree.reflog.git_folder:
            # Without git nothing is ever committed, so a draft lasts until the next session.
            for path in list(tree.states.drafts):
                tree.observe(path, seen.Committed())
        if event.source != "compact":
            self._ends.restart()
            duties.at_start(tree, event.session)
            for path in list(tree.states.violations):
                tree.observe(path, seen.SessionStarted(event.session))
        self._tell(tree.states.against_agents())
        if self.governs:
            self._note(Response.TELL_AGENT, brief.opening(tree, self.advice))
        self._note(Response.TELL_PERSON, strays(tree.root)[: messages.MAX_RULES_NAMED])
        self._remind_person()

    def _stop(self) -> None:
        name = self.event.session
        self._ends.stop()
        self._charge(hold_copies(self.tree), "call")
        # If the refusal cannot be saved, the next Stop would be refused again, and so on for ever.
        may_refuse = not (self.event.stop_was_blocked and self.ledger.database.is_failing)
        blocking = {
            path: violation
            for path, violation in self.tree.states.violations.items()
            if may_refuse and violation.is_answered_by(name) and name not in violation.stopped
            if path not in self.tree.baseline.awaits_git
        }
        self._tell(blocking, at_stop=True)
        due, overdue = duties.at_stop(self.tree, self.event, may_refuse=may_refuse)
        self._charge(due, "due")
        if not self.judgement.refuses(self.event):
            self._note(Response.TELL_PERSON, messages.left_undone(self.tree.book, overdue))
            self._remind_person()

    def _config_change(self) -> None:
        tree = self.tree
        unhooking = breaches_in(
            {path: found for path, found in tree.states.against_agents().items() if self._holds_hooks(path)}
        )
        # The agent does not hear this answer, so the violation stays untold.
        if unhooking:
            rules = tuple(dict.fromkeys(breach.rule for breach in unhooking))
            self.judgement.notes.append(
                Remark(Response.REFUSE, messages.left_open(tree.book, unhooking), rules)
            )
        elif any(self._holds_hooks(path) and awaits_resolution(tree, path) for path in tree.states.conflicts):
            self._note(Response.REFUSE, [messages.SETTINGS_IN_CONFLICT])

    def _holds_hooks(self, path: str) -> bool:
        return any(traits(rule).holds_hooks for rule in self.tree.rules_at(path))

    def _remind_person(self) -> None:
        book, states = self.tree.book, self.tree.states
        violations = states.against_agents()
        reminders = [messages.left_open(book, breaches_in(violations))] if violations else []
        if len(violations) < len(states.violations):
            reminders.append(messages.LOG_EMPTIED)
        reminders += messages.persons_changes(book, breaches_in(states.rewrites), [])
        if problems := self.tree.problems():
            reminders.append(f"hdr: agents cannot change anything, because {messages.invalid_log(problems)}")
        said = {note.text for note in self.judgement.notes}
        self._note(Response.TELL_PERSON, [reminder for reminder in reminders if reminder not in said])

    def _untold(self) -> dict[str, Violation]:
        violations = self.tree.states.against_agents()
        return {
            path: found
            for path, found in violations.items()
            if self.event.session not in found.told and path not in self.tree.baseline.awaits_git
        }

    def _tell(self, violations: dict[str, Violation], *, at_stop: bool = False) -> None:
        name = self.event.session
        self._told = dict.fromkeys(violations, seen.Told(name, at_stop))
        for path, violation in violations.items():
            self._charge(breaches_at(path, violation.breaches), cause_of(violation, name))

    def _charge(self, breaches: Iterable[Breach], cause: Cause) -> None:
        book = self.tree.book
        for breach in breaches:
            if breach.rule in book.by_id:
                self.judgement.charges.append(Charge(breach, cause, book.level_of(breach)))

    def _note(self, response: Response, texts: Iterable[str]) -> None:
        for text in texts:
            self.judgement.notes.append(Remark(response, text))

    def _advise(self, paths: list[str]) -> None:
        names = [self.tree.name(path) for path in paths[:MAX_CALL_PATHS] if is_within(path, self.tree.root)]
        if not names:
            return
        shown, room = self.ledger.shown.find(self._reader) or frozenset(), ADVICE_BUDGET
        for key, text in self.advice.governing(names):
            if key not in shown and len(text) <= room:
                room -= len(text)
                shown |= {key}
                self._note(Response.TELL_AGENT, [text])
                self.ledger.shown.put(self._reader, shown)

    def _ending_call(self) -> Call | None:
        for job in self.session.jobs:
            if job.id == self.call_key:
                return None
        # hdr may have missed the call's start, as when it was installed by that very call.
        call = self.session.calls.get(self.call_key)
        if call or not (self.effects.opaque or self.effects.changes):
            return call
        self._foresight.look_at_files()
        return self._foresight.call(time.time())

    @property
    def _ends(self) -> CallEnds:
        return CallEnds(self.session, self.event, self.tree.processes)

    @property
    def _reader(self) -> str:
        """Whose context the records go into."""
        return f"{self.event.session}\0{self.event.subagent}"

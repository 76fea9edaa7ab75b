"""One event in, one verdict out. The daemon and the one-shot hook both run this."""

import contextlib
import os
import time
from collections.abc import Callable
from itertools import repeat

from hdrd.blame.breach import Breach
from hdrd.decisions.sources import has_personal_rules, personal_folder
from hdrd.effects.model import Effects, Shell
from hdrd.effects.predict import predict_roughly
from hdrd.events import Event, Moment, Verdict
from hdrd.files.folders import state_folder
from hdrd.files.view import DISK, Folder, Touched, is_within
from hdrd.guard import messages
from hdrd.guard.call_ends import key_of
from hdrd.guard.job_watcher import JobWatcher, needs_watching
from hdrd.guard.judgement import Judgement, Response
from hdrd.guard.people_only import RULE_SOURCES, command_for_people
from hdrd.guard.pool import Pool
from hdrd.guard.recent import Recent
from hdrd.guard.routing import Router
from hdrd.guard.settling import read_ahead
from hdrd.guard.slot import Slot
from hdrd.guard.turn import AFTER, Turn
from hdrd.guard.wording import word
from hdrd.places import Places
from hdrd.store import visits
from hdrd.store.audit import LogEntry, LoggedAs
from hdrd.workspace.git_process import GitError
from hdrd.workspace.sparse import missing_rules

_OBJECTING: dict[Moment, LoggedAs] = {
    Moment.BEFORE_TOOL: "deny",
    Moment.STOP: "block",
    Moment.CONFIG_CHANGE: "block",
}
_MAX_LOGGED_NAMES = 20
_SILENT = Verdict()


class Guard:
    def __init__(self, *, read_only: bool = False) -> None:
        """A `read_only` guard gives the same verdicts and remembers nothing."""
        self._pool = Pool(read_only=read_only)
        self._router = Router(self._pool, read_only=read_only)
        self._jobs = JobWatcher()
        self._state = os.path.realpath(state_folder())
        self._calls = Recent[tuple[str, str, Moment], tuple[str, bool]]()
        """The stamp of each call's event, and whether the call was opaque."""

    def handle(self, event: Event, respond: Callable[[Verdict], bool | None]) -> None:
        """Call `respond` once, or raise before that. It returns False if nobody was there to hear it."""
        cwd, at_home = self._router.locate(event)
        effects = self._effects(event, cwd)
        roots = self._router.of(event, cwd, at_home, effects)
        verdict = Verdict(self._refusals(event, effects) if roots else _refusals_anywhere(event, effects))
        if event.moment is Moment.SESSION_START and (missing := missing_rules(event.cwd)):
            verdict.notices.append(f"hdr: {missing}")
        slots = list(map(self._pool.slot, sorted(roots)))
        if len(slots) > 1:
            _read_ahead(slots, event.places)
            if effects.opaque and event.moment in AFTER and self._was_foreseen(event, slots):
                effects = Effects()
        is_governed = True in roots.values()
        held: list[Slot] = []
        turns: list[Turn] = []
        try:
            for slot in slots:
                tree, advice = slot.begin_turn(event.places)
                held.append(slot)
                turn = Turn(tree, advice, event, effects, governs=roots[slot.root], is_governed=is_governed)
                turns.append(_played(slot, turn))
            if event.moment is Moment.BEFORE_TOOL:
                _deny_or_keep_open(turns, is_denied=bool(verdict.objections))
            parts = list(map(_conclude, turns, repeat(verdict)))
            verdict.notices += self._router.take_notices(event.session)
            was_heard = respond(verdict) is not False
            is_repeat = self._note_call(event, effects)
            for slot, turn, part in zip(slots, turns, parts, strict=True):
                turn.finish(was_heard=was_heard)
                if needs_watching(turn.tree):
                    self._jobs.watch(slot)
                if not is_repeat and (turn.governs or part.decisions):
                    turn.ledger.log(_log_entry(event, turn.judgement, part, bool(verdict.objections)))
            while held:
                held.pop().end_turn(is_settled=turns.pop().is_settled)
        finally:
            if held:
                _abandon(held)

    def roots(self) -> list[str]:
        return [slot.root for slot in self._pool.loaded()]

    def watched_files(self, root: str) -> tuple[int, int] | None:
        """How many files are tracked one by one, and how many git vouches for. None if not in memory."""
        for slot in self._pool.loaded():
            if slot.root == root and (loaded := slot.loaded):
                return len(loaded[0].tracker.seen), loaded[0].tracker.clean.count()
        return None

    def warm(self, root: str) -> None:
        """Read and parse changed files ahead of the next event. Whose they are is that event's question."""
        for slot in self._pool.loaded():
            if slot.root == root:
                with slot.lock:
                    try:
                        if slot.loaded:
                            slot.loaded[0].tracker.sync()
                            slot.loaded[0].decisions.parse_changed()
                            slot.loaded[1].governing(())
                    except (OSError, GitError):
                        # The sync has used up events that it did not act on.
                        slot.unload()

    def maintain(self) -> None:
        self._pool.maintain()
        visits.prune()

    def close(self) -> None:
        self._jobs.close()
        for slot in self._pool.loaded():
            with slot.lock:
                slot.unload()

    def _effects(self, event: Event, real_cwd: str) -> Effects:
        call = event.call
        if call is None:
            return Effects()
        if event.moment in AFTER:
            if before := self._calls.get((event.session, call.id, Moment.BEFORE_TOOL)):
                return Effects(opaque=before[1])
            if isinstance(call.action, Shell):
                # The files that a prediction starts from are gone.
                return Effects(opaque=True)
        return predict_roughly(call.action, event.cwd, DISK, event.places.home, real_cwd=real_cwd)

    def _was_foreseen(self, event: Event, slots: list[Slot]) -> bool:
        """Whether a call whose start this process did not remember is stored with all that it changes.

        A tree that only watches may not have stored it, and would take it for one that can do anything.
        """
        assert event.call
        # The start is noted after its reply, so it may have come in meanwhile.
        if before := self._calls.get((event.session, event.call.id, Moment.BEFORE_TOOL)):
            return not before[1]
        for slot in slots:
            with contextlib.suppress(GitError), slot.turn(event.places) as (tree, _):
                session = tree.ledger.sessions.get(event.session)
                if session and (call := session.calls.get(key_of(event.call))) and not call.opaque:
                    return True
        return False

    def _refusals(self, event: Event, effects: Effects) -> list[str]:
        """What no repository's rules need to forbid."""
        if event.moment is not Moment.BEFORE_TOOL:
            return []
        if command := command_for_people(effects):
            return [messages.for_people_only(command)]
        for path, how in effects.changes.items():
            if is_within(path, self._state) and not isinstance(how, Touched):
                return [messages.STATE_IS_OFF_LIMITS]
        return []

    def _note_call(self, event: Event, effects: Effects) -> bool:
        """Whether the event is a repeat: Codex runs a hook twice when two settings files have it."""
        if not (event.call and event.call.id):
            return False
        earlier = self._calls.put((event.session, event.call.id, event.moment), (event.stamp, effects.opaque))
        return earlier is not None and earlier[0] == event.stamp


def _refusals_anywhere(event: Event, effects: Effects) -> list[str]:
    """Where no work tree guards the personal rules, a change to them that can be foreseen is still denied."""
    if event.moment is not Moment.BEFORE_TOOL or not effects.changes:
        return []
    folder = personal_folder(event.places)
    if not any("/hdr" in path or is_within(folder, path) for path in effects.changes):
        return []
    real, is_present = os.path.realpath(folder), has_personal_rules(event.places)
    paths = [
        path
        for path, how in effects.changes.items()
        if not isinstance(how, Touched | Folder)
        and (is_within(path, real) or (is_present and is_within(real, path)))
    ]
    breaches = [Breach(RULE_SOURCES.id, path, f"{path} is changed") for path in paths]
    return [messages.charge(RULE_SOURCES, breaches, "foreseen", Response.REFUSE, (), False)] if paths else []


def _read_ahead(slots: list[Slot], places: Places) -> None:
    """Slow work comes first and one tree at a time, so that no lock is held while waiting for another's."""
    for slot in filter(Slot.has_reading_to_do, slots):
        with contextlib.suppress(GitError), slot.turn(places) as (tree, _):
            read_ahead(tree)


def _abandon(slots: list[Slot]) -> None:
    with contextlib.ExitStack() as each_in_any_case:
        for slot in slots:
            each_in_any_case.callback(slot.abandon_turn)


def _played(slot: Slot, turn: Turn) -> Turn:
    try:
        turn.settle(is_in_lull=slot.is_in_lull)
    except GitError as error:
        tree = slot.start_over(turn.event.places)
        turn = Turn(tree, turn.advice, turn.event, turn.effects, governs=turn.governs, is_governed=False)
        turn.wait_for_git(str(error))
    turn.play()
    return turn


def _deny_or_keep_open(turns: list[Turn], *, is_denied: bool) -> None:
    for turn in turns:
        is_denied = is_denied or turn.judgement.refuses(turn.event)
    for turn in turns:
        if is_denied:
            turn.judgement.keep_strictest(turn.event)
        else:
            turn.keep_call_open()


def _conclude(turn: Turn, verdict: Verdict) -> Verdict:
    """Add the tree's part to the verdict, and return it."""
    judgement, troubles = turn.judgement, turn.advice.take_troubles()
    if turn.is_in_lull and not (judgement.charges or judgement.notes or troubles):
        return _SILENT
    if turn.ledger.has_unsaved_violations:
        # A crash after the reply must not forget what the reply said.
        turn.ledger.save()
    part = word(judgement, turn.event, turn.tree, turn.advice)
    part.notices += [*turn.ledger.take_troubles(), *troubles, *turn.advice.take_troubles()]
    for name in Verdict.__struct_fields__ if part != _SILENT else ():
        # Every tree has the personal rules, so two may say the same.
        if more := getattr(part, name):
            said = getattr(verdict, name)
            said += [each for each in more if each not in said]
    return part


def _log_entry(event: Event, judgement: Judgement, own: Verdict, is_objected_to: bool) -> LogEntry:
    warned = [charge.breach.rule for charge in judgement.charges if charge.level == "warn"]
    outcome: LoggedAs = "notice" if own.notices else "pass"
    if own.decisions:
        outcome = "ask" if own.questions else "warn" if set(own.decisions) <= set(warned) else "report"
    if is_objected_to:
        outcome = _OBJECTING.get(event.moment, outcome)
    tool = event.call.name[:200] if event.call else ""
    matched = [charge.breach.text[:200] for charge in judgement.charges if not charge.breach.path]
    names = (
        tuple(dict.fromkeys(each))[:_MAX_LOGGED_NAMES] for each in (own.decisions, own.paths, matched, warned)
    )
    return LogEntry(time.time(), outcome, event.moment, event.harness, event.session[:200], tool, *names)

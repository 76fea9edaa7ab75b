"""One event in, one verdict out. The daemon and the one-shot hook both run this."""

import contextlib
import os
import time
from collections.abc import Callable

from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Effects, Shell
from hdrd.effects.predict import predict_roughly
from hdrd.events import Event, Moment, Verdict
from hdrd.files.folders import state_folder
from hdrd.files.view import DISK, Touched, is_within
from hdrd.guard import messages
from hdrd.guard.pool import Pool
from hdrd.guard.recent import Recent
from hdrd.guard.routing import Router
from hdrd.guard.turn import AFTER, Turn
from hdrd.store import visits
from hdrd.store.audit import LogEntry, Outcome

_FOR_PEOPLE = PatternSet(f"hdr {name}" for name in ("revise", "retire", "confirm", "uninstall"))
_OBJECTING: dict[Moment, Outcome] = {
    Moment.BEFORE_TOOL: "deny",
    Moment.STOP: "block",
    Moment.CONFIG_CHANGE: "block",
}
_MAX_LOGGED_NAMES = 20


class Guard:
    def __init__(self, *, read_only: bool = False) -> None:
        """A `read_only` guard gives the same verdicts and remembers nothing."""
        self._pool = Pool(read_only=read_only)
        self._router = Router(self._pool, read_only=read_only)
        self._state = os.path.realpath(state_folder())
        self._was_opaque = Recent[tuple[str, str, Moment], bool]()

    def handle(self, event: Event, respond: Callable[[Verdict], None]) -> None:
        """Call `respond` once, or raise before that."""
        effects = self._effects(event)
        roots = self._router.of(event, effects)
        verdict = Verdict(self._refusals(event, effects) if roots else [])
        slots = [self._pool.slot(root) for root in sorted(roots)]
        # Slow work comes first and one tree at a time, so that no lock is held while waiting for another's.
        for slot in slots if len(slots) > 1 else ():
            with slot.turn(event.places) as (tree, _):
                tree.tracker.sync()
        with contextlib.ExitStack() as stack:
            turns = []
            for slot in slots:
                tree, advice = stack.enter_context(slot.turn(event.places))
                turns.append(Turn(tree, advice, event, effects, governs=roots[slot.root]))
            for turn in turns:
                turn.play()
            is_denied = bool(verdict.objections) or any(turn.verdict.objections for turn in turns)
            for turn in turns:
                if event.moment is Moment.BEFORE_TOOL and not is_denied:
                    turn.keep_call_open()
                _collect(verdict, turn)
            is_repeat = self._note_call(event, effects)
            respond(verdict)
            for turn in turns:
                if not is_repeat and (turn.governs or turn.verdict.decisions):
                    turn.ledger.log(_log_entry(event, turn.verdict, bool(verdict.objections)))

    def roots(self) -> list[str]:
        return [slot.root for slot in self._pool.loaded()]

    def warm(self, root: str) -> None:
        """Read and parse changed files ahead of the next event. Whose they are is that event's question."""
        for slot in self._pool.loaded():
            if slot.root == root:
                with slot.lock, contextlib.suppress(OSError):
                    if slot.loaded:
                        slot.loaded[0].tracker.sync()
                        slot.loaded[0].parse_changed()
                        slot.loaded[1].governing(())

    def maintain(self) -> None:
        self._pool.maintain()
        visits.prune()

    def close(self) -> None:
        for slot in self._pool.loaded():
            with slot.lock:
                slot.unload()

    def _effects(self, event: Event) -> Effects:
        call = event.call
        if call is None:
            return Effects()
        if event.moment in AFTER:
            was_opaque = self._was_opaque.get((event.session, call.id, Moment.BEFORE_TOOL))
            if was_opaque is not None:
                return Effects(opaque=was_opaque)
            if isinstance(call.action, Shell):
                # The files that a prediction starts from are gone.
                return Effects(opaque=True)
        return predict_roughly(call.action, event.cwd, DISK, event.places.home)

    def _refusals(self, event: Event, effects: Effects) -> list[str]:
        """What no repository's rules need to forbid."""
        if event.moment is not Moment.BEFORE_TOOL:
            return []
        found = [
            messages.for_people_only(pattern)
            for command in effects.commands
            for pattern in _FOR_PEOPLE.matching(command)
            if "--help" not in command
        ]
        if any(
            is_within(path, self._state) and not isinstance(how, Touched)
            for path, how in effects.changes.items()
        ):
            found.append(messages.STATE_IS_OFF_LIMITS)
        return found[:1]

    def _note_call(self, event: Event, effects: Effects) -> bool:
        """Whether the event is a repeat: Codex runs a hook twice when two settings files have it."""
        if not (event.call and event.call.id):
            return False
        key = (event.session, event.call.id, event.moment)
        return self._was_opaque.put(key, effects.opaque) is not None


def _collect(verdict: Verdict, turn: Turn) -> None:
    if turn.ledger.has_unsaved_violations:
        # A crash after the reply must not forget what the reply said.
        turn.ledger.save()
    turn.verdict.notices += turn.ledger.take_troubles()
    verdict.objections += turn.verdict.objections
    verdict.context += turn.verdict.context
    verdict.notices += turn.verdict.notices
    verdict.decisions += turn.verdict.decisions
    verdict.paths += turn.verdict.paths


def _log_entry(event: Event, own: Verdict, is_objected_to: bool) -> LogEntry:
    outcome: Outcome = "report" if own.decisions else "notice" if own.notices else "pass"
    if is_objected_to:
        outcome = _OBJECTING.get(event.moment, outcome)
    tool = event.call.name[:200] if event.call else ""
    decisions, paths = (
        tuple(dict.fromkeys(names))[:_MAX_LOGGED_NAMES] for names in (own.decisions, own.paths)
    )
    return LogEntry(
        time.time(), outcome, event.moment, event.harness, event.session[:200], tool, decisions, paths
    )

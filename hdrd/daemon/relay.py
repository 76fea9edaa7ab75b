"""What the daemon remembers from one event to the next, to make up for what a harness cannot do."""

import time
from typing import NamedTuple

from hdrd.events import Event, Moment, Verdict
from hdrd.guard.recent import Recent
from hdrd.harnesses.dialect import Dialect

_REPEAT_SECONDS = 30


class _Answer(NamedTuple):
    registration: str
    verdict: Verdict
    time: float


class Relay:
    def __init__(self) -> None:
        self._answers = Recent[tuple[str, ...], _Answer | None]()
        self._held_context = Recent[tuple[str, str], list[str]]()

    def repeated(self, event: Event, registration: str) -> Verdict | None:
        """The verdict, if a program that loads two harnesses' settings has sent this event through the other.

        It objects again, and does not repeat what was only said.
        """
        found = self._answers.put(_key(event), None) if event.stamp else None
        if not found or found.registration == registration:
            return None
        is_fresh = time.monotonic() - found.time < _REPEAT_SECONDS
        return Verdict(found.verdict.objections, questions=found.verdict.questions) if is_fresh else None

    def pass_on(self, dialect: Dialect, event: Event, registration: str, verdict: Verdict) -> None:
        """Context that the harness would drop before a call is held, and added to the verdict after it."""
        if event.stamp:
            self._answers.put(_key(event), _Answer(registration, verdict, time.monotonic()))
        if event.call is None or Moment.BEFORE_TOOL in dialect.takes_context:
            return
        key = (event.session, event.call.id)
        if event.moment is not Moment.BEFORE_TOOL:
            verdict.context = (self._held_context.put(key, []) or []) + verdict.context
        elif verdict.context and not verdict.objections:
            self._held_context.put(key, verdict.context)


def _key(event: Event) -> tuple[str, ...]:
    return event.session, event.stamp, event.moment, event.cwd, event.call.id if event.call else ""

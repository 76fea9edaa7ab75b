"""Who was at work between one event and the next, for a change that is noticed only after a later one."""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct

from hdrd.blame.calls import Call, Session, Suspects, Suspicion


class Span(Struct, frozen=True, array_like=True):
    """The time between two looks at the disk, of which the second may have missed changes."""

    since: float
    until: float
    """These two as files' timestamps have it. The rest is what `Suspects` was given at that look."""
    now: float
    sessions: dict[str, Session]
    asking: str | None
    ending: Call | None

    def holds(self, changed_at: float) -> bool:
        # A file system that keeps whole seconds rounds down.
        latest = changed_at + 1 if changed_at == math.floor(changed_at) else changed_at
        return self.since <= latest and changed_at < self.until

    def suspects(self) -> Suspects:
        return Suspects(self.sessions, self.now, self.asking, self.ending)


def at_work(sessions: Mapping[str, Session], now: float) -> dict[str, Session]:
    """Copies of the sessions that bear on `Suspects`: those with a call or a job, and the last one heard."""
    last = max((each.seen for each in sessions.values() if each.seen <= now), default=0.0)
    return {
        name: Session(each.seen, dict(each.calls), list(each.jobs), each.latest)
        for name, each in sessions.items()
        if each.calls or each.jobs or each.seen == last
    }


def late_suspicion(
    spans: Sequence[Span],
    path: str,
    changed_at: float,
    sessions: Mapping[str, Session],
    asking: str | None,
    *,
    is_rule: bool,
) -> Suspicion | None:
    """The suspicion as it would stand now, had the change been seen at the end of its span.

    Coarse timestamps can put a change in two `spans`. `sessions` and `asking` are those of the present event.
    """
    for span in spans:
        if found := span.suspects().of(path, changed_at, is_rule=is_rule):
            has_spoken = any(
                name == asking or (name in sessions and sessions[name].seen > span.now)
                for name in found.sessions
            )
            return found._replace(by="call") if found.by == "other" and has_spoken else found
    return None

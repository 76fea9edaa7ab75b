"""Which agents' calls and background jobs may have changed a path."""

import os
import time
from typing import Literal, NamedTuple

from hdrd.blame.calls import Call, Session
from hdrd.files.view import is_within
from hdrd.store.table import Table

CALL_SECONDS = 30 * 60
"""How long a call counts as running when neither its after-event nor a Stop comes."""
JOB_SECONDS = 8 * 3600
_SILENT_SECONDS = 3600
_MAX_OPEN = 32


class Suspicion(NamedTuple):
    by: Literal["call", "job"]
    sessions: tuple[str, ...]
    commands: frozenset[str]


class Suspects:
    def __init__(self, sessions: Table[Session], ending: tuple[str, Call] | None) -> None:
        """`ending` is the session and the call whose after-event this is."""
        last_look = max((session.seen for session in sessions.values()), default=0.0)
        calls = [(name, call) for name, session in sessions.items() for call in session.calls.values()]
        jobs = [(name, job) for name, session in sessions.items() for job in session.jobs]
        self._calls = _running_after(last_look, calls, CALL_SECONDS)
        self._jobs = _running_after(last_look, jobs, JOB_SECONDS)
        if ending:
            self._calls.append((*ending, float("inf")))
        # A job's session is taken to have ended, and the job with it, after a long silence.
        self._active = {name for name, _ in jobs if sessions[name].seen > time.time() - _SILENT_SECONDS}
        self.has_call = any(call.opaque for _, call, _ in self._calls)
        self.commands = frozenset(pattern for _, call, _ in self._calls for pattern in call.commands)

    def of(self, path: str, *, is_rule: bool) -> Suspicion | None:
        running = self._jobs if is_rule else [job for job in self._jobs if job[0] in self._active]
        calls, jobs = _able_to_change(path, self._calls), _able_to_change(path, running)
        if not (calls or jobs):
            return None
        # A call that names the path is a likelier cause than one that could do anything.
        likeliest = [(name, call) for name, call in calls if _names(call, path)] or calls or jobs
        sessions = tuple({name: None for name, _ in likeliest})
        own = (call for name, call in (*calls, *jobs) if name in sessions or (name, call) in calls)
        return Suspicion(
            "call" if calls else "job",
            sessions,
            frozenset(pattern for call in own for pattern in call.commands),
        )


def open_call(session: Session, key: str, call: Call, *, is_background: bool) -> None:
    session.calls[key] = call
    if len(session.calls) > _MAX_OPEN:
        oldest, next_oldest = list(session.calls)[:2]
        session.calls[next_oldest] = _merged(session.calls.pop(oldest), session.calls[next_oldest])
    if is_background:
        session.jobs = [job for job in session.jobs if job.started + JOB_SECONDS > call.started] + [call]
        if len(session.jobs) > _MAX_OPEN:
            session.jobs[:2] = [_merged(*session.jobs[:2])]


def _merged(older: Call, newer: Call) -> Call:
    paths = tuple({*older.paths, *newer.paths})
    is_opaque = older.opaque or newer.opaque or len(paths) > _MAX_OPEN
    commands = tuple({*older.commands, *newer.commands})
    return Call(newer.started, is_opaque, () if is_opaque else paths, commands)


def _running_after(
    moment: float, calls: list[tuple[str, Call]], lifetime: int
) -> list[tuple[str, Call, float]]:
    return [(name, call, call.started + lifetime) for name, call in calls if call.started + lifetime > moment]


def _able_to_change(path: str, running: list[tuple[str, Call, float]]) -> list[tuple[str, Call]]:
    able = [(name, call, until) for name, call, until in running if call.opaque or _names(call, path)]
    try:
        changed_at = os.lstat(path).st_ctime if able else 0.0
    except OSError:
        changed_at = 0.0
    return [(name, call) for name, call, until in able if changed_at < until]


def _names(call: Call, path: str) -> bool:
    return any(is_within(path, named) for named in call.paths)

"""Agents' open calls and background jobs, and which of them may have changed a path.

Times are Unix seconds, and the caller supplies them. `Call` and `Session` are a released format: fields
may only be added, with defaults.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from hdrd.blame.debts import DutyRun

CALL_SECONDS = 30 * 60
"""How long a call counts as running when the harness never reports its end."""
JOB_SECONDS = 8 * 3600
"""The same for a job that has no process to watch."""
_SILENT_SECONDS = 3600
_TICK_SECONDS = 0.05
_MAX_OPEN = 32


class Call(Struct, frozen=True, array_like=True):
    started: float
    opaque: bool = False
    """It may change any file, not only `paths`."""
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    """The patterns that it matches, of `written_by` and of a few git commands."""
    ended: float = 0.0
    """When it ended, if it has. It is remembered until what it changed has been judged."""
    is_shell: bool = False
    leaves: Literal["", "process", "job"] = ""
    """What it may leave running: a process that it detaches, or a job that the harness runs for it."""
    id: str = ""
    """As a job: the name under which the harness will report its end."""
    marker: str = ""
    has_process: bool = False
    """As a job: it lasts as long as some process has `marker` in its environment."""
    confirmed: float = 0.0
    """As a job: when the harness last said that it runs."""
    foreseen: tuple[tuple[str, str], ...] = ()
    """The rule and path of each breach that was allowed beforehand: warned of, or asked about."""
    runs: tuple[DutyRun, ...] = ()
    pushed: tuple[str, ...] = ()
    """The branches that it pushes, where a rule sets a duty."""
    is_unreported: bool = False
    """The harness will not say when it ends."""
    is_unsettled: bool = False
    """Git failed when it began, so changes from before it are still to be judged."""

    @property
    def deadline_as_job(self) -> float:
        return math.inf if self.has_process else max(self.started, self.confirmed) + JOB_SECONDS

    def began_after(self, changed_at: float) -> bool:
        """Only a call that began among unjudged changes can have. A file's time may lag by a clock tick."""
        return self.is_unsettled and 0 < changed_at < self.started - _TICK_SECONDS

    def names(self, path: str) -> bool:
        return any(path == named or path.startswith(f"{named}/") for named in self.paths)


class Session(Struct):
    seen: float
    """When one of its events last had every change judged."""
    calls: dict[str, Call] = field(default_factory=dict)
    jobs: list[Call] = field(default_factory=list)
    latest: float = 0.0
    """The highest `seen` so far. If the clock went back, timers are extended by the difference."""

    @property
    def clock_lag(self) -> float:
        return max(self.latest - self.seen, 0.0)

    def note_judged(self, now: float) -> None:
        """Every change so far has been judged."""
        self.seen, self.latest = now, max(self.latest, self.seen, now)
        self.forget_ended()

    def open(self, key: str, call: Call) -> None:
        """Past a limit, the two oldest become one that may have done what either could."""
        self.calls[key] = call
        if len(self.calls) > _MAX_OPEN:
            oldest, next_oldest = list(self.calls)[:2]
            self.calls[next_oldest] = _merged(self.calls.pop(oldest), self.calls[next_oldest])

    def add_job(self, job: Call) -> None:
        self.jobs.append(job)
        if len(self.jobs) > _MAX_OPEN:
            self.jobs[:2] = [_merged(*self.jobs[:2])]

    def confirm_jobs(self, ids: Collection[str], now: float) -> None:
        self.jobs = [replace(job, confirmed=now) if job.id in ids else job for job in self.jobs]

    def end_jobs(self, jobs: Collection[Call], now: float) -> None:
        self.jobs = [replace(job, ended=now) if job in jobs and not job.ended else job for job in self.jobs]

    def end_calls(self, keys: Iterable[str], now: float) -> None:
        for key in [key for key in keys if key in self.calls and not self.calls[key].ended]:
            self.calls[key] = replace(self.calls[key], ended=now)

    def forget_ended(self) -> None:
        """Drop the calls and jobs that have ended. Call it only after their changes are judged."""
        self.calls = {key: call for key, call in self.calls.items() if not call.ended}
        self.jobs = [job for job in self.jobs if not job.ended]


class Suspicion(NamedTuple):
    by: Literal["call", "job", "other"]
    sessions: tuple[str, ...]
    commands: frozenset[str]
    foreseen: frozenset[tuple[str, str]] = frozenset()


def makers_of(suspicion: Suspicion | None) -> tuple[str, ...]:
    """The sessions whose calls ran when a change was made. A job names none."""
    return suspicion.sessions if suspicion and suspicion.by != "job" else ()


class _Running(NamedTuple):
    session: str
    call: Call
    until: float


class Suspects:
    """The calls and jobs that ran at some time since changes were last judged."""

    def __init__(
        self, sessions: Mapping[str, Session], now: float, asking: str | None, ending: Call | None
    ) -> None:
        """`asking` is the session whose event this is, or none for a command. `ending` is that session's
        call, if the event reports its end."""
        # A time in the future was noted while the clock was wrong, and would make every call look old.
        last_judged = max((each.seen for each in sessions.values() if each.seen <= now), default=0.0)
        calls = [
            _Running(name, call, call.ended or call.started + CALL_SECONDS + session.clock_lag)
            for name, session in sessions.items()
            for call in session.calls.values()
        ]
        jobs = [
            _Running(name, job, job.ended or job.deadline_as_job + session.clock_lag)
            for name, session in sessions.items()
            for job in session.jobs
        ]
        # Past its timer a call has probably died with its harness, but it may have waited at a prompt.
        overdue = [
            _Running(name, call, call.started + JOB_SECONDS)
            for name, call, until in calls
            if until <= now and not call.ended
        ]
        self._asking = asking
        self._has_ending = ending is not None
        self._calls = [each for each in calls if each.until > last_judged]
        self._jobs = [each for each in jobs if each.until > last_judged]
        if ending and asking is not None:
            self._calls.append(_Running(asking, ending, math.inf))
        # After a long silence a session has probably ended, and its jobs with it.
        self._likely_jobs = [
            job for job in self._jobs if job.call.has_process or not _is_silent(sessions[job.session], now)
        ]
        self._jobs += [each for each in overdue if each.until > last_judged]
        self.has_call = any(each.call.opaque for each in self._calls)
        self.has_job = any(each.call.opaque for each in self._likely_jobs)
        self.commands = frozenset(pattern for each in self._calls for pattern in each.call.commands)
        self.foreseen = frozenset(pair for each in self._calls for pair in each.call.foreseen)

    def __bool__(self) -> bool:
        return bool(self._calls or self._jobs)

    def of(self, path: str, changed_at: float, *, is_rule: bool) -> Suspicion | None:
        """`changed_at` is 0 where it is not known. For a rule's file, even an unlikely job counts."""
        calls = _able_to_change(path, changed_at, self._calls)
        jobs = _able_to_change(path, changed_at, self._jobs if is_rule else self._likely_jobs)
        if not (calls or jobs):
            return None
        # A call that names the path is a likelier cause than one that could do anything.
        likeliest = [each for each in calls if each.call.names(path)] or calls or jobs
        sessions = tuple(dict.fromkeys(each.session for each in likeliest))
        involved = (*calls, *(job for job in jobs if job.session in sessions))
        commands = frozenset(pattern for each in involved for pattern in each.call.commands)
        # A call whose prompt was refused can stay open, and must not cover what a later call does.
        latest = (
            (calls or jobs)[-1]
            if self._has_ending
            else max(calls or jobs, key=lambda each: each.call.started)
        )
        foreseen = frozenset(latest.call.foreseen)
        if not calls:
            return Suspicion("job", sessions, commands, foreseen)
        is_own = self._asking is None or self._asking in sessions
        return Suspicion("call" if is_own else "other", sessions, commands, foreseen)


def _is_silent(session: Session, now: float) -> bool:
    return now - max(session.seen, session.latest) > _SILENT_SECONDS


def _able_to_change(path: str, changed_at: float, running: list[_Running]) -> list[_Running]:
    in_time = (each for each in running if changed_at < each.until and not each.call.began_after(changed_at))
    return [each for each in in_time if each.call.opaque or each.call.names(path)]


def _merged(older: Call, newer: Call) -> Call:
    paths = tuple({*older.paths, *newer.paths})
    is_opaque = older.opaque or newer.opaque or len(paths) > _MAX_OPEN
    commands = tuple({*older.commands, *newer.commands})
    return Call(
        newer.started,
        is_opaque,
        () if is_opaque else paths,
        commands,
        is_shell=older.is_shell or newer.is_shell,
        foreseen=newer.foreseen,
    )

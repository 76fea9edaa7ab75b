"""When a session's calls end, and which of them go on as background jobs.

The harness's own signals come first, then whether a process lives, and a timer only where there is neither.
"""

import time
from collections.abc import Collection

from msgspec.structs import replace

from hdrd.blame.calls import CALL_SECONDS, Call, Session
from hdrd.events import Event, ToolCall
from hdrd.workspace.processes import Processes


class CallEnds:
    def __init__(self, session: Session, event: Event, processes: Processes) -> None:
        self._session = session
        self._event = event
        self._processes = processes

    def after_call(self, tool_call: ToolCall, call: Call | None) -> None:
        """`call` is what is known of the call, also if hdr missed its start."""
        session, key = self._session, key_of(tool_call)
        session.end_calls((key, tool_call.parent_id), time.time())
        session.end_jobs([job for job in session.jobs if job.id == key], time.time())
        if call and (tool_call.job or call.leaves == "job"):
            self._keep(call, tool_call.job, is_reported=True)
        elif call and call.leaves == "process":
            self._keep(call, "", is_reported=False)

    def end_unreported(self) -> None:
        if not (self._event.call and self._event.call.is_unreported):
            self._end([key for key, call in self._session.calls.items() if call.is_unreported])

    def interrupt(self) -> None:
        self._end(list(self._session.calls))

    def stop(self) -> None:
        session, listed = self._session, self._event.running_jobs
        going_on = [
            key for key, call in session.calls.items() if call.is_shell and self._event.open_calls_go_on
        ]
        if listed is not None:
            unknown = listed.keys() - {job.id for job in session.jobs if not job.ended}
            # A subagent that works on in the background has calls that this Stop does not end.
            has_subagent = not all(listed.values())
            over = [
                job
                for job in session.jobs
                if job.id not in listed and (job.id or not (listed or job.has_process))
                if not (has_subagent and job.leaves != "job")
            ]
            session.end_jobs(over, time.time())
            session.confirm_jobs(listed, time.time())
            for name in sorted(name for name in unknown if listed[name]):
                session.add_job(Call(time.time(), opaque=True, leaves="job", id=name))
            going_on = list(session.calls) if has_subagent else going_on
        self._end(list(session.calls), going_on)

    def restart(self) -> None:
        """The harness was started anew, so only a process can have outlived it."""
        session = self._session
        if self._event.source == "resume":
            session.end_jobs([job for job in session.jobs if job.id and not job.has_process], time.time())
        self._end(list(self._session.calls))

    def _end(self, keys: list[str], going_on: Collection[str] = ()) -> None:
        """End calls that had no after-event."""
        for key in keys:
            call = self._session.calls[key]
            if not call.ended and (key in going_on or call.is_shell):
                # Such a harness also sends no after-event for a command that ended while nobody waited.
                can_tell = (
                    self._event.open_calls_go_on and self._event.process_marker in self._processes.visible
                )
                self._keep(call, key if key in going_on else "", is_reported=key in going_on and not can_tell)
        self._session.end_calls(keys, time.time())

    def _keep(self, call: Call, name: str, *, is_reported: bool) -> None:
        """Keep the call as a job, if the harness reports that it goes on or one of its processes lives."""
        if call.opaque or call.paths:
            marker, now = self._event.process_marker, time.time()
            if call.started > now:
                # The clock was wrong, and no process began after a time that has not come.
                call = replace(call, started=now - CALL_SECONDS, confirmed=now)
            has_process = self._processes.any_alive(marker, call.started)
            # Without a marker nothing can be looked for, and a command that detaches may well live.
            if has_process or is_reported or (call.leaves == "process" and not marker):
                leaves = "job" if is_reported and self._event.call else call.leaves
                self._session.add_job(
                    replace(call, ended=0.0, leaves=leaves, id=name, marker=marker, has_process=has_process)
                )


def key_of(call: ToolCall) -> str:
    return call.id or call.name

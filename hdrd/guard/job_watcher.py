"""Noticing when a background job's processes end, so that later changes are not blamed on it."""

import contextlib
import threading
import time

from hdrd.blame.calls import Call
from hdrd.errors import HdrError
from hdrd.guard.duties import credit_ended_jobs
from hdrd.guard.settling import settle
from hdrd.guard.slot import Slot
from hdrd.guard.work_tree import WorkTree

_POLL_SECONDS = 0.1
_PROBE_SECONDS = 2
_NO_SESSION = "\0"


def end_finished_jobs(tree: WorkTree) -> bool:
    """Mark the jobs that have no live process as ended, and return whether there were any.

    Call it before settling, so that their last changes are still blamed on them.
    """
    has_ended = False
    for name, session in list(tree.ledger.sessions.items()):
        finished = session.jobs and [
            job
            for job in session.jobs
            if job.has_process and not job.ended and not tree.processes.any_alive(job.marker, job.started)
        ]
        if finished:
            has_ended = True
            session.end_jobs(finished, time.time())
            tree.ledger.sessions.put(name, session)
    return has_ended


def needs_watching(tree: WorkTree) -> bool:
    sessions = tree.ledger.sessions.values()
    has_job = any(job.has_process and not job.ended for each in sessions for job in each.jobs)
    return has_job or bool(_calls_to_probe(tree))


def _calls_to_probe(tree: WorkTree) -> list[Call]:
    """Open commands that may outlive their turn, in sessions whose processes have not been seen yet."""
    return [
        call
        for session in tree.ledger.sessions.values()
        for call in session.calls.values()
        if call.marker and call.is_shell and call.marker not in tree.processes.visible
        if 0 <= time.time() - call.started < _PROBE_SECONDS
    ]


class JobWatcher:
    """A thread that runs only while some job has a process to watch."""

    def __init__(self) -> None:
        self._slots: set[Slot] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def watch(self, slot: Slot) -> None:
        """Call it within the slot's turn."""
        with self._lock:
            if not self._slots:
                threading.Thread(target=self._run, name="jobs", daemon=True).start()
            self._slots.add(slot)

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            for slot in list(self._slots):
                # The next event meets the same fault, and reports it.
                with contextlib.suppress(HdrError, OSError):
                    self._look(slot)
                with slot.lock, self._lock:
                    if not (slot.loaded and needs_watching(slot.loaded[0])):
                        self._slots.discard(slot)
                        if not self._slots:
                            return

    def _look(self, slot: Slot) -> None:
        with slot.lock:
            if self._closed.is_set() or not slot.loaded:
                return
            tree = slot.loaded[0]
            calls, has_ended = _calls_to_probe(tree), end_finished_jobs(tree)
        for call in calls:
            tree.processes.probe(call.marker, call.started)
        if not has_ended:
            return
        with slot.turn(tree.places[0]) as (tree, _):
            tree.unsaid += settle(tree, asking=_NO_SESSION)
            for name, session in list(tree.ledger.sessions.items()):
                credit_ended_jobs(tree, session)
                session.forget_ended()
                tree.ledger.sessions.put(name, session)

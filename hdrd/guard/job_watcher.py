"""Noticing when a background job's processes end, so that a later change is not laid at its door."""

import contextlib
import threading
import time

from hdrd.errors import HdrError
from hdrd.guard.pool import Slot
from hdrd.guard.settling import settle
from hdrd.guard.work_tree import WorkTree

_POLL_SECONDS = 0.1
_NO_SESSION = "\0"


def end_finished_jobs(tree: WorkTree) -> bool:
    """Call it before settling: what the jobs changed is then still theirs. Returns whether any ended."""
    has_ended = False
    for name, session in list(tree.ledger.sessions.items()):
        finished = [
            job
            for job in session.jobs
            if job.has_process and not job.ended and not tree.processes.any_alive(job.marker, job.started)
        ]
        if finished:
            has_ended = True
            session.end_jobs(finished, time.time())
            tree.ledger.sessions.put(name, session)
    return has_ended


def has_watched_jobs(tree: WorkTree) -> bool:
    return any(
        job.has_process and not job.ended for each in tree.ledger.sessions.values() for job in each.jobs
    )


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
                    if not (slot.loaded and has_watched_jobs(slot.loaded[0])):
                        self._slots.discard(slot)
                        if not self._slots:
                            return

    def _look(self, slot: Slot) -> None:
        with slot.lock:
            if self._closed.is_set() or not (slot.loaded and end_finished_jobs(slot.loaded[0])):
                return
            places = slot.loaded[0].places[0]
        with slot.turn(places) as (tree, _):
            tree.unsaid += settle(tree, asking=_NO_SESSION)
            for name, session in list(tree.ledger.sessions.items()):
                session.forget_ended()
                tree.ledger.sessions.put(name, session)

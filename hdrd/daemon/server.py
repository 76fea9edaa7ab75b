"""The daemon's life: heartbeats, reviews, upkeep and a clean end."""

import gc
import importlib
import signal
import sys
import threading
import time

import anyio

from hdr_client.hook import DEADLINE
from hdrd import __version__
from hdrd.daemon import system
from hdrd.daemon.claim import Claim
from hdrd.daemon.logs import log, log_fault
from hdrd.daemon.requests import Responder
from hdrd.daemon.warming import keep_warm
from hdrd.daemon.workers import MAX_CONNECTIONS, Connection, Workers
from hdrd.guard.engine import Guard
from hdrd.workspace import heap

HEARTBEAT_SECONDS = 0.4
# Waking is all that an idle daemon costs. A client waits 2 s for its first heartbeat.
IDLE_SECONDS = 0.8
REQUEST_SECONDS = 10
STUCK_SECONDS = 600
REVIEW_SECONDS = 5.0
UPKEEP_SECONDS = 60
DRAIN_SECONDS = 3


class Server:
    def __init__(self, claim: Claim, build: str) -> None:
        self._claim = claim
        self._manager = system.ServiceManager()
        self._guard = Guard()
        self._responder = Responder(self._guard, build, claim.path)
        self._workers = Workers(claim.listener, self._responder.serve)

    def run(self) -> int:
        """Serve until told to stop, and return the exit code."""
        _tune_interpreter()
        threading.Thread(target=keep_warm, args=[self._guard], daemon=True).start()
        threading.Thread(target=self._keep_up, daemon=True).start()
        try:
            anyio.run(self._serve)
        except Exception as error:
            log_fault("serving", error)
            return 1
        return 0

    async def _serve(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            async with anyio.create_task_group() as background:
                background.start_soon(self._send_heartbeats)
                async with anyio.create_task_group() as listening:
                    self._workers.start()
                    listening.start_soon(self._review, listening.cancel_scope)
                    log.info("hdrd %s is listening on %s", __version__, self._claim.path)
                    self._manager.notify("READY=1")
                    log.info("stopping on %s", (await anext(signals)).name)
                    listening.cancel_scope.cancel()
                await self._finish()
                background.cancel_scope.cancel()

    async def _send_heartbeats(self) -> None:
        """Tell waiting clients that the daemon is busy, not frozen."""
        while True:
            await anyio.sleep(HEARTBEAT_SECONDS if self._workers.active else IDLE_SECONDS)
            for connection in self._workers.active.copy():
                age = time.monotonic() - connection.opened
                if age > (DEADLINE if connection.is_heard else REQUEST_SECONDS):
                    connection.hang_up()
                elif age > HEARTBEAT_SECONDS / 2:
                    connection.beat()

    async def _review(self, listening: anyio.CancelScope) -> None:
        """End a daemon that can no longer do its job. The next hook call starts another."""
        interval = min(REVIEW_SECONDS, self._manager.watchdog_seconds / 3 or REVIEW_SECONDS)
        while not (problem := self._problem()):
            self._manager.notify("WATCHDOG=1")
            await anyio.sleep(interval)
        log.warning("stopping: %s", problem)
        listening.cancel()

    def _problem(self) -> str:
        if not self._claim.is_intact():
            return "the socket or its lock was removed"
        if any(time.monotonic() - each.opened > STUCK_SECONDS for each in self._workers.active.copy()):
            return "an event is stuck"
        return ""

    async def _finish(self) -> None:
        """Answer what was accepted. Clients that were still queued ask the next daemon."""
        self._manager.notify("STOPPING=1")
        self._claim.withdraw()
        self._workers.stop_accepting()
        with anyio.move_on_after(DRAIN_SECONDS):
            while any(
                connection.is_heard or _is_new(connection) for connection in self._workers.active.copy()
            ):
                await anyio.sleep(0.01)
            await anyio.to_thread.run_sync(self._guard.close, abandon_on_cancel=True)

    def _keep_up(self) -> None:
        tidied_at = (0, 0)
        while True:
            time.sleep(UPKEEP_SECONDS)
            try:
                self._guard.maintain()
            except Exception as error:
                log_fault("doing upkeep", error)
            state = (self._responder.events + self._responder.queries.count, len(self._guard.roots()))
            if state != tidied_at and not self._workers.active:
                tidied_at = state
                gc.collect()
                heap.give_back()


def _is_new(connection: Connection) -> bool:
    return time.monotonic() - connection.opened < HEARTBEAT_SECONDS


def _tune_interpreter() -> None:
    # Beside a busy thread, a quick event waits this long after each of its system calls.
    sys.setswitchinterval(0.0002)
    # Commands seldom need it, so it is imported on first use, which would hold up an event here.
    importlib.import_module("psutil")
    # The upkeep's full collections need not look at the modules.
    gc.freeze()
    system.allow_descriptors(8 * MAX_CONNECTIONS)

"""What an agent is told about records: those that govern a path it touches, and what is due.

The guard asks while it holds a work tree's lock, so an answer never raises and never waits long. If no
record has changed, the caller's own thread answers from the catalog. Otherwise a new thread reads the
records, and the caller waits for it only if that is quick. If it is not, the previous catalog answers.
"""

import contextlib
import logging
import threading
import time
import traceback
from collections.abc import Iterable

from hdrd.advice.catalog import Catalog, CatalogReader, due_lines
from hdrd.advice.wording import due_list
from hdrd.caller import CALLER
from hdrd.text import one_line, printable

WAIT_SECONDS = 2.0
"""The longest wait in the daemon. A quick reading only gets near it on a stalled disk or machine."""
ONE_SHOT_WAIT_SECONDS = 15.0
"""The longest wait in a command or a hook without a daemon: short of the time that makes the client deny."""
RETRY_SECONDS = 30.0
_PAUSE_SECONDS = 0.02
_STILL_READING = "- The records are still being read, so this list may be incomplete."


class _Closed(Exception):
    """Ends a reading that nobody needs any more."""


class _Reading:
    """One run of the reading thread."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.is_slow = self.is_awaited = False
        self.path = ""
        """The record that was last given to the parser."""


class Advice:
    """Thread-safe. Nothing is read until the first question."""

    def __init__(self, root: str, turn: "threading.Lock | None" = None, *, watches: bool = True) -> None:
        """`turn` is held while an event is judged. A slow reading pauses then, or it would slow the event.

        Without `watches`, the records are read only once.
        """
        self._root = root
        self._watches = watches
        self._turn = turn
        self._lock = threading.Condition()
        self._reading: _Reading | None = None
        self._reader: CatalogReader | None = None
        """Only the reading thread uses it while there is one; otherwise, whoever holds the lock."""
        self._catalog = Catalog()
        self._due: list[str] = []
        self._retry_at: float | None = 0.0
        """When to read whatever the watcher says: at first, and after a fault."""
        self._is_closed = False
        self._troubles: list[str] = []
        self._reported: set[str] = set()

    def governing(self, relative_paths: Iterable[str]) -> list[tuple[str, str]]:
        """A key and a text for each live record that governs one of the paths, the narrowest first."""
        self._refresh()
        try:
            return self._catalog.governing(relative_paths)
        except Exception as error:
            self._report(error)
            return []

    def records_behind(self, rule_id: str) -> list[str]:
        """The paths of the live records that name this rule in `enforced_by`."""
        self._refresh()
        return self._catalog.records_behind(rule_id)

    def due(self, budget_chars: int) -> str:
        """What needs verifying, worst first, in at most `budget_chars`; empty if nothing does."""
        is_current = self._refresh(with_due=True)
        return due_list(self._due if is_current else [_STILL_READING, *self._due], budget_chars)

    def take_troubles(self) -> list[str]:
        """A message for the person about each new fault. None is given twice."""
        if not self._troubles:
            return []
        with self._lock:
            troubles, self._troubles = self._troubles, []
        return troubles

    def close(self) -> None:
        """Does not wait for the reading thread, which stops before its next record."""
        with self._lock:
            self._is_closed = True
            if not self._reading:
                self._close_reader()

    def _refresh(self, *, with_due: bool = False) -> bool:
        """Bring the catalog up to date. False if a reading is still going on."""
        asked = time.monotonic()
        try:
            with self._lock:
                # A reading that began earlier may have missed the latest write, so the watcher is asked too.
                if self._reading and not self._wait(asked):
                    return False
                if self._is_closed or not (with_due or self._is_outdated(asked)):
                    return True
                reading = _Reading()
                threading.Thread(target=self._read, args=[reading, with_due], daemon=True).start()
                self._reading = reading
                return self._wait(asked)
        except Exception as error:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._report(error)
            return True

    def _is_outdated(self, now: float) -> bool:
        if self._retry_at is not None and now >= self._retry_at:
            return True
        return self._reader is not None and self._reader.saw_change()

    def _wait(self, asked: float) -> bool:
        """Whether the reading ended. The limit runs from its start, so a stuck one delays only once."""
        # The daemon answers events in worker threads. On the main thread, this is a one-shot process,
        # which holds up no other session and has no earlier catalog to answer from. Nor has a query.
        is_one_shot = threading.current_thread() is threading.main_thread() or CALLER.get().is_remote
        limit = ONE_SHOT_WAIT_SECONDS if is_one_shot else WAIT_SECONDS
        while reading := self._reading:
            left = min(asked, reading.started) + limit - time.monotonic()
            if left <= 0 and is_one_shot:
                self._tell("hdr ran out of time reading the decision records. The next run goes on with it.")
            if left <= 0 or (reading.is_slow and not is_one_shot):
                return False
            reading.is_awaited |= is_one_shot
            self._lock.wait(left)
        return True

    def _read(self, reading: _Reading, with_due: bool) -> None:
        def when_slow() -> None:
            with self._lock:
                reading.is_slow = True
                self._lock.notify_all()

        def before_parsing(path: str) -> None:
            if self._is_closed:
                raise _Closed
            reading.path = path
            if (
                self._turn
                and reading.is_slow
                and not reading.is_awaited
                and self._turn.acquire(timeout=_PAUSE_SECONDS)
            ):
                self._turn.release()

        try:
            self._reader = self._reader or CatalogReader(self._root, watches=self._watches)
            self._catalog = self._reader.read(when_slow, before_parsing)
            self._retry_at, reading.path = None, ""
            if with_due:
                self._due = due_lines(self._root, self._catalog)
        except _Closed:
            pass
        except BaseException as error:  # A panic in a Rust parser is no Exception.
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._report(error, reading.path)
        finally:
            with self._lock:
                self._reading = None
                self._lock.notify_all()
                if self._is_closed:
                    self._close_reader()

    def _close_reader(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            with contextlib.suppress(OSError):
                reader.close()

    def _report(self, error: BaseException, path: str = "") -> None:
        # The error's own message is left out, as it may quote a file.
        kind, where = type(error).__name__, f" at {one_line(printable(path), 200)}" if path else ""
        if self._tell(
            f"hdr failed to read the decision records{where} ({kind}), so agents may get old advice or none. "
            "Rules are still enforced."
        ):
            frames = "".join(traceback.format_tb(error.__traceback__, limit=-12))
            # Without a handler, as in a command, Python would print it.
            if (log := logging.getLogger(__name__)).hasHandlers():
                log.error("%s while reading records\n%s", kind, frames.rstrip())

    def _tell(self, message: str) -> bool:
        """Whether the message is new."""
        with self._lock:
            if is_new := message not in self._reported:
                self._reported.add(message)
                self._troubles.append(message)
        return is_new

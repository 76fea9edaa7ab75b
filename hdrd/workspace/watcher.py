"""Hearing of changes through watchfiles, where there is no inotify.

Its reports come late, out of order, or not at all, so they only say where to look early. See `tracker.py`.
"""

import os
import threading
import time
from collections.abc import Container
from typing import TYPE_CHECKING

from hdrd.workspace.file_clock import changed_at

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

# watchfiles can only be polled. That is done often while events come, and seldom between turns.
_STEP_MS, _TIMEOUT_MS, _ACTIVE_SECONDS, _IDLE_SECONDS = 2, 1000, 60, 2
_WAKING_SECONDS = 0.05


class Watcher:
    """A barrier that is not exact. The constructor raises OSError if the system cannot watch the root."""

    is_exact = misses_hard_links = False

    def __init__(self, root: str, folders: Container[str]) -> None:
        """Only changes to `folders` and their direct entries are reported."""
        self._root = root
        self._folders = folders
        self._notify = self._open()
        self._lock = threading.Lock()
        self._reported: dict[str, float] = {}
        self._has_missed = True
        self._is_broken = self._is_closed = False
        self._drained_at = time.monotonic()
        self._wake, self._is_polling = threading.Event(), threading.Event()
        self._is_polling.set()
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def watch_folder(self, path: str) -> None:
        pass

    def watch_file(self, path: str) -> None:
        pass

    def drain(self) -> dict[str, float] | None:
        """Each reported path. One that was gone has its folder's time, before later changes moved that."""
        self._drained_at = time.monotonic()
        if not (self._is_polling.is_set() or self._is_broken):
            self._wake.set()
            self._is_polling.wait(_WAKING_SECONDS)
        with self._lock:
            reported, self._reported = self._reported, {}
            has_missed, self._has_missed = self._has_missed, self._is_broken
        return None if has_missed else reported

    def is_drained(self) -> bool:
        return False

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()

    def _open(self) -> "RustNotify":
        # The public `watch` fixes its step when it starts, and an idle daemon should not keep waking.
        from watchfiles._rust_notify import RustNotify

        try:
            return RustNotify([self._root], False, False, 0, True, True)
        except (RuntimeError, UnicodeError) as error:
            raise OSError(str(error)) from None

    def _run(self) -> None:
        try:
            while not self._is_closed:
                if time.monotonic() - self._drained_at < _ACTIVE_SECONDS:
                    self._poll(_TIMEOUT_MS)
                    continue
                self._is_polling.clear()
                is_woken = self._wake.wait(_IDLE_SECONDS)
                self._wake.clear()
                self._poll(1)
                if is_woken:
                    self._is_polling.set()
        except OSError:
            pass
        finally:
            self._is_broken = self._has_missed = True
            self._notify.close()

    def _poll(self, timeout_ms: int) -> None:
        try:
            changes = self._notify.watch(_STEP_MS, _STEP_MS, timeout_ms, None)
        except RuntimeError:  # As for a name that is not UTF-8. Every later call would raise it again.
            self._notify.close()
            self._notify = self._open()
            with self._lock:
                self._has_missed = True
            return
        for _, path in () if isinstance(changes, str) else changes:
            self._report(path)

    def _report(self, path: str) -> None:
        if path.rpartition("/")[0] in self._folders or path in self._folders:
            when = 0.0 if os.path.lexists(path) else changed_at(path)
            with self._lock:
                self._reported[path] = when

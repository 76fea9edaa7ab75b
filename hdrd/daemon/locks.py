"""Lock files. The system releases one when its holder dies, so none is ever stale."""

import contextlib
import fcntl
import os
import signal
import time

from hdrd.errors import HdrError

GRACE_SECONDS = 5.0


class Lock:
    """Names its holder's process id."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    def acquire(self, seconds: float = 0) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.01)
        with contextlib.suppress(OSError):  # On a full disk the lock still excludes others.
            os.pwrite(self._descriptor, b"%-20d" % os.getpid(), 0)
        return True

    def take_over(self, grace: float = GRACE_SECONDS) -> int | None:
        """Acquire the lock, ending its holder if need be, and return that process's id."""
        if self.acquire():
            return None
        holder = self.holder()
        self._signal(holder, signal.SIGTERM)
        self._signal(holder, signal.SIGCONT)
        if not self.acquire(grace):
            self._signal(holder := self.holder(), signal.SIGKILL)
            if not self.acquire(GRACE_SECONDS):
                raise HdrError(f"{self.path}: its holder does not stop.\nEnd the hdrd process by hand.")
        return holder

    def release(self) -> None:
        with contextlib.suppress(OSError):
            os.ftruncate(self._descriptor, 0)
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._descriptor)

    def holder(self) -> int | None:
        written = os.pread(self._descriptor, 20, 0).strip()
        return int(written) if written.isdigit() else None

    @staticmethod
    def _signal(pid: int | None, number: int) -> None:
        if pid and pid != os.getpid():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)

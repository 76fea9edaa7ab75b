"""How the processes that share a work tree's state keep out of each other's way.

Each signal is an `flock`. It needs no disk space, a sandbox can see it, and it ends with its process.

    the file `root`      held for a turn by the one process that may change the state
    the file `in-use`    held by every process that has the state in memory
    the folder itself    held by a process that knows something which it could not save

Whoever takes the turn from another sets the time of `root`. A process that finds its own time there
need not ask the database what has changed.
"""

import contextlib
import fcntl
import os
import time

from hdrd.files.folders import state_folder
from hdrd.store.folders import ROOT_FILE, tree_folder

WAIT_SECONDS = 5.0


class Locks:
    def __init__(self, root: str) -> None:
        self._root = root
        self._folder = tree_folder(root)
        self.path = f"{self._folder}/{ROOT_FILE}"
        self._in_use_path = f"{self._folder}/in-use"
        self._turn: int | None = None
        self._in_use: int | None = None
        self._unsaved: int | None = None
        self._has_turn = False
        self._mark = 0
        self.was_taken_by_others = True
        """Whether another may have had the turn before this one. The reader resets it."""

    def take_turn(self, *, wait: bool) -> bool:
        """False if another process keeps the turn. Raises OSError if the lock cannot be had at all."""
        deadline = time.monotonic() + WAIT_SECONDS * wait
        while True:
            if self._turn is None:
                self._turn = self._open_root_file()
            try:
                fcntl.flock(self._turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._has_turn = True
            except BlockingIOError:
                self._has_turn = False
            status = os.fstat(self._turn)
            if status.st_nlink == 0:
                self.close()
            elif self._has_turn:
                if status.st_mtime_ns != self._mark:
                    self.was_taken_by_others = True
                    self._leave_mark(self._turn)
                return True
            elif time.monotonic() >= deadline:
                return False
            else:
                time.sleep(0.002)

    def end_turn(self) -> None:
        if self._turn is None:
            return
        if not self._has_turn:
            # It went on without the lock, and may have written.
            self._leave_mark(self._turn)
            self._mark = 0
        fcntl.flock(self._turn, fcntl.LOCK_UN)
        self._has_turn = False

    def _leave_mark(self, descriptor: int) -> None:
        # A file system with coarser times never gives an odd one back, so no turn there counts as the same.
        self._mark = time.time_ns() | 1
        with contextlib.suppress(OSError):
            os.utime(descriptor, ns=(self._mark, self._mark))

    def signal_in_use(self) -> None:
        if self._in_use is None:
            self._in_use = _hold(self._in_use_path, fcntl.LOCK_SH, os.O_CREAT)

    def is_in_use_elsewhere(self) -> bool:
        return self._in_use is None and _is_held(self._in_use_path, fcntl.LOCK_EX)

    def was_in_use(self) -> bool:
        """Whether state has been saved here before."""
        return os.path.exists(self._in_use_path)

    def forget_use(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._in_use_path)

    def signal_unsaved(self, has_unsaved: bool) -> None:
        if has_unsaved and self._unsaved is None:
            self._unsaved = _hold(self._unsaved_path(), fcntl.LOCK_EX)
        elif not has_unsaved and self._unsaved is not None:
            os.close(self._unsaved)
            self._unsaved = None

    def has_unsaved_elsewhere(self) -> bool:
        return self._unsaved is None and _is_held(self._unsaved_path(), fcntl.LOCK_SH)

    def close(self) -> None:
        for descriptor in (self._turn, self._in_use, self._unsaved):
            if descriptor is not None:
                os.close(descriptor)
        self._turn = self._in_use = self._unsaved = None

    def _unsaved_path(self) -> str:
        # On a full disk even the state's folder may be missing.
        return self._folder if os.path.isdir(self._folder) else f"{self._root}/.hdr"

    def _open_root_file(self) -> int:
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(OSError):
            os.write(descriptor, os.fsencode(self._root))
        return descriptor


def _hold(path: str, how: int, flags: int = 0) -> int | None:
    """None if the lock cannot be had now; the next turn tries again."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
        descriptor = os.open(path, os.O_RDONLY | flags, 0o600)
        on_failure.callback(os.close, descriptor)
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
        on_failure.pop_all()
        return descriptor
    return None


def _is_held(path: str, how: int) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, how | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False

"""The freshness barrier: which paths may have changed since the last look.

The kernel queues an inotify event before the write that caused it returns, so draining the queue sees
every write that finished earlier. Where inotify is missing or used up, the answer is "anything",
unless the tracker puts a `Watcher` in its place.
"""

import ctypes
import errno
import os
import select
import struct
from collections.abc import Collection
from typing import ClassVar, Protocol

from hdrd.workspace import watch_budget
from hdrd.workspace.watch_mode import WatchMode, watch_mode

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _UNMOUNT, _OVERFLOW, _IGNORED = 0x400, 0x800, 0x2000, 0x4000, 0x8000
_FILE_EVENTS = _MODIFY | _ATTRIB | _CLOSE_WRITE
_FOLDER_EVENTS = _FILE_EVENTS | _MOVED | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF
_HEADER = struct.Struct("iIII")
# A write through a hard link elsewhere shows only on the file's own watch. Watches are shared with the
# user's other programs, so for files past this number such a write is found by the next full
# sweep: after a session's start or a Stop.
MAX_FILE_WATCHES = 2048


class Barrier(Protocol):
    @property
    def is_exact(self) -> bool:
        """Whether `drain` names every change that has been made."""

    @property
    def misses_hard_links(self) -> bool:
        """Whether some file that was asked for has no watch of its own."""

    def watch_folder(self, path: str) -> None:
        """Report changes to the folder and its direct entries. Call it before listing the folder."""

    def watch_file(self, path: str) -> None:
        """Also report changes that reach the file through another name."""

    def drain(self) -> Collection[str] | None:
        """The paths that may have changed, or None if anything may have and all must be compared."""

    def is_drained(self) -> bool:
        """Whether it is certain that `drain` would name nothing."""

    def close(self) -> None: ...


class Polling:
    is_exact = misses_hard_links = False

    def watch_folder(self, path: str) -> None:
        pass

    def watch_file(self, path: str) -> None:
        pass

    def drain(self) -> None:
        return None

    def is_drained(self) -> bool:
        return False

    def close(self) -> None:
        pass


class Inotify:
    _held: ClassVar[dict[int, dict[int, tuple[str, ...]]]] = {}
    """The watches of each of this process's open descriptors."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify_init1")
        self._poll = select.poll()
        self._poll.register(self._descriptor, select.POLLIN)
        self._paths: dict[int, tuple[str, ...]] = {}
        self._held[self._descriptor] = self._paths
        self._files: set[int] = set()
        self.is_exact = True
        self.misses_hard_links = False
        self._watches_files = True

    def watch_folder(self, path: str) -> None:
        if self._is_used_up(self._add(path, _FOLDER_EVENTS)):
            self._release_files()
            if self._is_used_up(self._add(path, _FOLDER_EVENTS)):
                # A partial set of watches is no use to us, and other programs need them.
                self.close()

    def watch_file(self, path: str) -> None:
        if len(self._files) >= MAX_FILE_WATCHES or not self._watches_files:
            self.misses_hard_links = True
        elif self._is_used_up(watch := self._add(path, _FILE_EVENTS)):
            self._release_files()
        elif watch > 0:
            self._files.add(watch)

    def drain(self) -> set[str] | None:
        changed: set[str] = set()
        certain = self.is_exact
        while self.is_exact and self._poll.poll(0):
            events = os.read(self._descriptor, 1 << 16)
            offset = 0
            while offset < len(events):
                watch, mask, _, length = _HEADER.unpack_from(events, offset)
                offset += _HEADER.size + length
                certain = certain and not mask & (_OVERFLOW | _UNMOUNT)
                name = "/" + os.fsdecode(events[offset - length : offset].rstrip(b"\0")) if length else ""
                for path in self._paths.get(watch, ()):
                    changed.add(path + name)
                if mask & _IGNORED:
                    self._paths.pop(watch, None)
                    self._files.discard(watch)
        return changed if certain else None

    def is_drained(self) -> bool:
        return self.is_exact and not self._poll.poll(0)

    def close(self) -> None:
        if self.is_exact:
            self.is_exact = False
            del self._held[self._descriptor]
            os.close(self._descriptor)

    def _is_used_up(self, watch: int) -> bool:
        return watch < 0 and ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM)

    def _release_files(self) -> None:
        """Folders need the watches more."""
        self._watches_files, self.misses_hard_links = False, True
        for watch in self._files:
            self._libc.inotify_rm_watch(self._descriptor, watch)
            self._paths.pop(watch, None)
        self._files = set()

    def _add(self, path: str, mask: int) -> int:
        if not self.is_exact:
            return 0
        watch: int = self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), mask)
        is_new = watch >= 0 and watch not in self._paths
        if is_new and not watch_budget.allows(sum(map(len, list(self._held.values())))):
            self._libc.inotify_rm_watch(self._descriptor, watch)
            ctypes.set_errno(errno.ENOSPC)
            return -1
        # One inode has one watch, whatever its names: hard links, or a folder that was moved.
        if watch >= 0 and path not in (known := self._paths.get(watch, ())):
            self._paths[watch] = (*filter(os.path.lexists, known), path)
        return watch


def open_barrier(mode: WatchMode | None = None) -> Barrier:
    if (mode or watch_mode()) == "inotify":
        try:
            return Inotify()
        except OSError:
            pass
    return Polling()

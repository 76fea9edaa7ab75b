"""The freshness barrier: which paths may have changed since the last look.

The kernel queues an inotify event before the write that caused it returns, so draining the queue sees
every write that finished earlier. Where inotify is missing or used up, the answer is "anything".
"""

import ctypes
import errno
import os
import select
import struct
import sys
from typing import Protocol

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _UNMOUNT, _OVERFLOW, _IGNORED = 0x400, 0x800, 0x2000, 0x4000, 0x8000
_FILE_EVENTS = _MODIFY | _ATTRIB | _CLOSE_WRITE
_FOLDER_EVENTS = _FILE_EVENTS | _MOVED | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF
_HEADER = struct.Struct("iIII")
# A write through a hard link elsewhere shows only on the file's own watch. Watches are shared with the
# user's other programs, so for files past this number such a write is found by the next full
# comparison: at a session's start or a Stop.
MAX_FILE_WATCHES = 2048


class Barrier(Protocol):
    @property
    def is_exact(self) -> bool:
        """Whether `drain` can name the changed paths."""

    def watch_folder(self, path: str) -> None:
        """Report changes to the folder and its direct entries. Call it before listing the folder."""

    def watch_file(self, path: str) -> None:
        """Also report changes that reach the file through another name."""

    def drain(self) -> set[str] | None:
        """The paths that may have changed, or None if anything may have and all must be compared."""

    def close(self) -> None: ...


class Polling:
    is_exact = False

    def watch_folder(self, path: str) -> None:
        pass

    def watch_file(self, path: str) -> None:
        pass

    def drain(self) -> None:
        return None

    def close(self) -> None:
        pass


class Inotify:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify_init1")
        self._poll = select.poll()
        self._poll.register(self._descriptor, select.POLLIN)
        self._paths: dict[int, tuple[str, ...]] = {}
        self._files: set[int] = set()
        self.is_exact = True

    def watch_folder(self, path: str) -> None:
        if self._add(path, _FOLDER_EVENTS) < 0 and ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
            # A partial set of watches is no use to us, and other programs need them.
            self.close()

    def watch_file(self, path: str) -> None:
        if len(self._files) < MAX_FILE_WATCHES and (watch := self._add(path, _FILE_EVENTS)) >= 0:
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
                name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
                changed.update(f"{path}/{name}" if name else path for path in self._paths.get(watch, ()))
                if mask & _IGNORED:
                    self._paths.pop(watch, None)
                    self._files.discard(watch)
        return changed if certain else None

    def close(self) -> None:
        if self.is_exact:
            self.is_exact = False
            os.close(self._descriptor)

    def _add(self, path: str, mask: int) -> int:
        if not self.is_exact:
            return 0
        watch: int = self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), mask)
        # One inode has one watch, whatever its names: hard links, or a folder that was moved.
        if watch >= 0 and path not in (known := self._paths.get(watch, ())):
            self._paths[watch] = (*filter(os.path.lexists, known), path)
        return watch


def open_barrier() -> Barrier:
    """Set HDR_WATCH=poll where inotify misses writes, as on network and VM-shared file systems."""
    if sys.platform == "linux" and os.environ.get("HDR_WATCH") != "poll":
        try:
            return Inotify()
        except OSError:
            pass
    return Polling()

"""Changes to several files that happen together or not at all."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator
from functools import partial

from hdrd.errors import HdrError, reason
from hdrd.files import atomic
from hdrd.files.view import is_within, read_regular
from hdrd.records.names import file_of
from hdrd.records.source import MAX_RECORD_BYTES, Source


class Changes:
    """Paths are relative to the root. A file that will move is edited under its present name."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._sources: dict[str, Source] = {}
        self._before: dict[str, bytes] = {}
        self._moves: dict[str, str] = {}

    def create(self, path: str, content: bytes) -> Source:
        self._sources[path] = Source(content)
        return self._sources[path]

    def edit(self, path: str) -> Source:
        if file_of(path) != path:
            raise HdrError(
                f"{file_of(path)}: hdr does not write to a log of many decisions.\nEdit it by hand."
            )
        if path not in self._sources:
            try:
                self._before[path] = read_regular(self._absolute(path), MAX_RECORD_BYTES)
            except OSError as error:
                raise _failure(path, reason(error)) from None
            self._sources[path] = Source(self._before[path])
        return self._sources[path]

    def move(self, path: str, destination: str) -> None:
        self._moves[path] = destination

    def commit(self) -> list[str]:
        """Write everything, new files first, and return the paths that changed."""
        after = {path: source.encode() for path, source in self._sources.items()}
        changed = [path for path in after if after[path] != self._before.get(path)]
        changed.sort(key=lambda path: path in self._before)
        for path in changed:
            self._require_writable(path, after[path])
        undo: list[Callable[[], object]] = []
        with _uninterrupted():
            try:
                for path in changed:
                    undo.append(self._write(path, after[path]))
                for path, destination in self._moves.items():
                    undo.append(self._rename(path, destination))
            except OSError as error:
                for step in reversed(undo):
                    step()
                raise _failure(path, reason(error)) from None
        return changed

    def _absolute(self, path: str) -> str:
        return os.path.join(self.root, path)

    def _require_writable(self, path: str, content: bytes) -> None:
        absolute = self._absolute(path)
        if len(content) > MAX_RECORD_BYTES:
            raise _failure(path, f"it would be larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
        if path not in self._before:
            return
        if os.path.islink(absolute) and not is_within(os.path.realpath(absolute), self.root):
            raise _failure(path, "a symlink that leads out of the repository")
        if not os.access(absolute, os.W_OK):
            raise _failure(path, "the file is read-only")
        if read_regular(absolute, MAX_RECORD_BYTES) != self._before[path]:
            raise _failure(path, "another program changed it just now")

    def _write(self, path: str, content: bytes) -> Callable[[], object]:
        absolute = self._absolute(path)
        if path in self._before:
            atomic.write(absolute, content)
            return partial(atomic.write, absolute, self._before[path])
        atomic.create(absolute, content)
        return partial(os.unlink, absolute)

    def _rename(self, path: str, destination: str) -> Callable[[], object]:
        old, new = self._absolute(path), self._absolute(destination)
        if os.path.lexists(new):
            raise FileExistsError(f"{destination} exists")
        os.rename(old, new)
        return partial(os.rename, new, old)


def _failure(path: str, cause: str) -> HdrError:
    return HdrError(f"{path}: {cause}.\nNothing was changed. Mend that and run the command again.")


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)

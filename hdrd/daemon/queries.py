"""Running `hdr status`, `list` and `why` for another process, which is spared their imports.

It is the same code, on a read-only copy of the state. Whatever does not go plainly is handed back, and the
command then does the work itself.
"""

import gc
import os
import threading
from collections.abc import Callable, Mapping, Sequence

from hdr_client.hook import ANSWER, UNABLE
from hdrd.caller import CALLER, Caller
from hdrd.daemon import asking
from hdrd.daemon.logs import log_fault
from hdrd.errors import HdrError
from hdrd.files.view import open_regular
from hdrd.guard.engine import Guard
from hdrd.workspace.roots import git_folder_of, git_top

MAX_FILES, MAX_VOUCHED_FILES = 2000, 12_000
"""Reading more would take memory and time from the hooks, and imports are then the smaller part."""


class _HandedBack(BaseException):
    """No `Exception`, so that a command's own handlers let it through."""


class _Asker(Caller):
    is_remote = True

    def __init__(self, guard: Guard, cwd: str, words: list[str], environment: Mapping[str, str]) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._guard, self._cwd, self._words, self._environment = guard, cwd, words, environment

    @property
    def words(self) -> Sequence[str]:
        return self._words

    @property
    def environment(self) -> Mapping[str, str]:
        return self._environment

    def cwd(self) -> str:
        return self._cwd

    def print(self, line: str, *, is_aside: bool = False) -> None:
        self.lines.append((asking.ASIDE if is_aside else asking.OUTPUT) + line)

    def admit(self, root: str) -> None:
        files, vouched = self._guard.watched_files(root) or (_files_in_git(root), 0)
        if files is None or files > MAX_FILES or vouched > MAX_VOUCHED_FILES:
            raise _HandedBack


class Queries:
    def __init__(self, guard: Guard) -> None:
        self.count = 0
        self._guard = guard
        self._circumstances = asking.circumstances()
        self._busy = threading.Lock()

    def answer(self, payload: bytes, env: Mapping[str, str], send: Callable[[bytes, bytes], object]) -> None:
        """One at a time, so that queries never crowd the hooks."""
        fields = os.fsdecode(payload).split("\0")
        # Paths such as /proc/self/cwd mean something else here.
        is_relative_to_process = any("/proc/" in word or word.startswith("/dev/") for word in fields[2:])
        if (
            is_relative_to_process
            or fields[1:2] != [self._circumstances]
            or not self._busy.acquire(blocking=False)
        ):
            send(UNABLE, b"")
            return
        try:
            self.count += 1
            body = _run(_Asker(self._guard, fields[0], fields[2:], env))
        finally:
            self._busy.release()
        send(ANSWER if body else UNABLE, body)
        # The copies of the state hold cycles. A full collection is left to the upkeep.
        gc.collect(1)


def _run(asker: _Asker) -> bytes:
    """Empty to hand the query back."""
    token = CALLER.set(asker)
    try:
        from hdrd.cli.plain import run_query  # A daemon that is never asked need not hold the commands.

        code = run_query(asker.words)
        return b"" if code is None else "\0".join([str(code), *asker.lines]).encode()
    except (_HandedBack, HdrError, OSError):
        return b""
    except Exception as error:
        log_fault("answering a query", error)
        return b""
    finally:
        CALLER.reset(token)


def _files_in_git(root: str) -> int | None:
    """From the header of git's index. Raises OSError."""
    if (top := git_top(root)) is None:
        return None
    with open_regular(f"{git_folder_of(top)}/index") as index:
        return int.from_bytes(index.read(12)[8:])

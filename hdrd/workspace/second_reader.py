"""A process that reads the folders of clean files while the tracker walks on through a large tree."""

import contextlib
import marshal
import os
import select
import subprocess
import sys
from collections.abc import Iterator

from hdrd.workspace import folder_reading
from hdrd.workspace.clean_files import Parts


class SecondReader:
    """If the process does not start, it takes no folder. If it does not answer, they are read here."""

    def __init__(self) -> None:
        self.taken: dict[str, Parts] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._room = select.poll()
        command, pipe = [sys.executable, "-I", "-S", folder_reading.__file__], subprocess.PIPE
        with contextlib.suppress(OSError):
            # With a session's marker in its environment, it would pass for one of that session's jobs.
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env={})
            assert process.stdin
            self._process = process
            self._room.register(process.stdin, select.POLLOUT)

    def takes(self, folder: str, parts: Parts) -> bool:
        """Not while it is behind, so that both processes end together. Watch the folder first."""
        if folder not in self.taken and self._process and self._process.stdin and self._room.poll(0):
            with contextlib.suppress(OSError):
                self._process.stdin.write(marshal.dumps(_question(folder, parts)))
                self.taken[folder] = parts
        return folder in self.taken

    def answers(self) -> Iterator[tuple[str, set[str], list[str]]]:
        """Each folder that has any, with its `folder_reading.news`."""
        found = None
        if (process := self._process) and process.stdin and process.stdout:
            with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
                process.stdin.write(marshal.dumps(None))
                process.stdin.close()
                found = marshal.loads(process.stdout.read())
        if not (isinstance(found, list) and len(found) == len(self.taken)):
            found = (folder_reading.news(*_question(*each)) for each in self.taken.items())
        for folder, (files, others) in zip(self.taken, found, strict=True):
            if files or others:
                yield folder, set(_names(files)), _names(others)

    def close(self) -> None:
        if self._process:
            with contextlib.suppress(OSError), self._process as process:
                process.kill()


def _question(folder: str, parts: Parts) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """Names are bytes, because the other process may have another locale."""
    return os.fsencode(folder), [(os.fsencode(part.names), part.entries) for part in parts]


def _names(joined: bytes) -> list[str]:
    return os.fsdecode(joined).split("/") if joined else []

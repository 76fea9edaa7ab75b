"""Asking ast-grep, which runs in a process of its own that starts at the first question.

Its parsers take quadratic time on some broken code, and so do some rules. It holds Python's lock meanwhile,
and cannot be interrupted. In its own process it can be given a limit, and a crash ends nothing else.
"""

import atexit
import contextlib
import functools
import hashlib
import json
import os
import re
import select
import signal
import subprocess
import sys
import threading
from typing import Any

from hdrd.errors import reason
from hdrd.text import one_line

# Processor time, so that a busy machine gives the same answer. Ordinary code takes about 1 µs a byte.
_SECONDS, _SECONDS_PER_BYTE = 1.0, 3e-6
_MAX_WAIT_SECONDS = 30
_MAX_ANSWERS = 4096
_TOO_SLOW = "searching it takes too long; a person can exclude it with ! or simplify the rule"


class SearchError(Exception):
    """ast-grep gave no answer."""


class _Searcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: dict[tuple[str, str, bytes], dict[str, Any]] = {}

    def ask(self, config: str, language: str, text: bytes) -> dict[str, Any]:
        key = (config, language, hashlib.sha256(text).digest())
        with self._lock:
            if (answer := self._answers.get(key)) is None:
                seconds = _SECONDS + _SECONDS_PER_BYTE * len(text)
                question = json.dumps([seconds, config, language, text.decode(errors="replace")]).encode()
                # A process that has ended for being idle is noticed only now.
                answer = self._exchange(question) or self._exchange(question)
                if answer is None or "failure" in answer:
                    self.end()
                    raise SearchError(
                        f"ast-grep failed: {one_line(answer['failure']) if answer else 'it ended'}"
                    )
                if len(self._answers) >= _MAX_ANSWERS:
                    del self._answers[next(iter(self._answers))]
                self._answers[key] = answer
        if answer.get("is_too_slow"):
            raise SearchError(_TOO_SLOW)
        return answer

    def end(self) -> int | None:
        """Returns the process's exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        with contextlib.suppress(OSError), process:
            process.kill()
        return process.wait()

    def _exchange(self, question: bytes) -> dict[str, Any] | None:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError, ValueError):
            process.stdin.write(question + b"\n")
            process.stdin.flush()
            # `select` cannot take the high descriptors that a daemon may have.
            waiting = select.poll()
            waiting.register(process.stdout, select.POLLIN)
            if not waiting.poll(_MAX_WAIT_SECONDS * 1000):
                return {"failure": "it does not answer"}
            answer: dict[str, Any] = json.loads(process.stdout.readline())
            return answer
        return {"is_too_slow": True} if self.end() == -signal.SIGPROF else None


def _start() -> subprocess.Popen[bytes]:
    script = os.path.join(os.path.dirname(__file__), "searcher.py")
    try:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", script, *filter(os.path.isabs, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            # With a harness's variables it would look like a job that an agent left running.
            env={name: value for name, value in os.environ.items() if name.endswith("LIBRARY_PATH")},
        )
    except OSError as error:
        raise SearchError(f"ast-grep cannot be started: {reason(error)}") from None


_SEARCHER = _Searcher()
atexit.register(_SEARCHER.end)


def search(config: str, language: str, text: bytes) -> list[int]:
    """The index of the line on which each match starts. Raises SearchError."""
    answer = _SEARCHER.ask(config, language, text)
    if "fault" in answer:
        raise SearchError(f"ast-grep failed: {_cause(answer['fault'])}")
    return list(answer["lines"])


@functools.lru_cache(maxsize=4096)
def fault_of(config: str, language: str) -> str | None:
    """Why ast-grep refuses the rule in this language. Raises SearchError."""
    answer = _SEARCHER.ask(config, language, b"")
    return _cause(answer["fault"]) if "fault" in answer else None


def _cause(error: str) -> str:
    """ast-grep lists causes from the general to the exact."""
    return one_line(re.split(r"\n +\d+: ", error.partition("Stack backtrace")[0])[-1], 300).rstrip(".")

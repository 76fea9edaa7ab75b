"""Finding the processes that an agent's calls left running."""

import contextlib
import math
import os
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

# Linux gives a process's start time to within a second.
_START_SLACK = 1.5
_EXEC_LOOKS, _EXEC_SECONDS = 25, 0.002


class Processes:
    """A session's processes carry a marker in their environment, which their children inherit."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, float], list[Process]] = {}
        self.visible: set[str] = set()
        """The markers that have been found on some process. For these, finding none means that none lives."""

    def any_alive(self, marker: str, since: float) -> bool:
        """Whether a process lives that has `marker`, which is NAME=value, and began after `since`."""
        key = (marker, since)
        # When the known ones are gone, they may have left children behind.
        if alive := list(filter(_is_alive, self._found.pop(key, ()))) or _search(marker, since):
            self._found[key] = alive
            self.visible.add(marker)
        return bool(alive)

    def probe(self, marker: str, since: float) -> None:
        """Learn whether the marker is visible. This may run beside a turn."""
        if _search(marker, since):
            self.visible.add(marker)


def _search(marker: str, since: float) -> "list[Process]":
    import psutil

    name, _, value = marker.partition("=")
    found = []
    for pid in _maybe_newer(psutil.pids(), since - _START_SLACK) if marker else ():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            is_recent = process.create_time() > since - _START_SLACK
            if is_recent and _environment(process).get(name) == value and not _is_hdrs_own(process):
                found.append(process)
    return found


def _environment(process: "Process") -> dict[str, str]:
    """It reads as empty for a moment while a process starts another program."""
    import psutil

    for _ in range(_EXEC_LOOKS):
        was_busy = process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        if found := process.environ():
            return found
        if not was_busy and process.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
            return process.environ()
        time.sleep(_EXEC_SECONDS)
    return {}


def _maybe_newer(pids: list[int], since: float) -> list[int]:
    """Linux makes a process's folder no earlier than the process, and its time is quick to ask for."""
    import psutil

    def made_at(pid: int) -> float:
        try:
            return os.stat(f"/proc/{pid}").st_ctime
        except OSError:
            return math.inf

    is_reliable = made_at(os.getpid()) > psutil.Process().create_time() - _START_SLACK
    return [pid for pid in pids if made_at(pid) > since] if is_reliable else pids


def _is_hdrs_own(process: "Process") -> bool:
    """The hook that sent the event has the marker too, and so has a daemon that it started."""
    names = {os.path.basename(word) for part in process.cmdline()[:3] for word in part.split()[:1]}
    return process.pid == os.getpid() or not names.isdisjoint(("hdr-hook", "hdrd"))


def _is_alive(process: "Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

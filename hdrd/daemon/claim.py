"""Becoming the one daemon of this user. Racing starts all run this, so it imports little."""

import contextlib
import os
import socket
import time
from collections.abc import Iterator

from hdr_client import hook as client
from hdrd.daemon.address import private_folder, socket_path
from hdrd.daemon.locks import GRACE_SECONDS, Lock
from hdrd.errors import HdrError

_BACKLOG = 1024
_FIRST_PASSED_DESCRIPTOR = 3
_TURN_SECONDS = 6


class Claim:
    """The listening socket and the lock that together make a process the daemon."""

    def __init__(self, lock: Lock, passed: socket.socket | None = None) -> None:
        self.path = socket_path()
        self.listener = passed or _listen(self.path)
        self._owns_path = passed is None
        self._lock = lock
        self._identities = {path: _identity(path) for path in (self.path, lock.path)}

    def is_intact(self) -> bool:
        """False once clients cannot find this daemon, or a second one could start beside it."""
        return all(_identity(path) == identity for path, identity in self._identities.items())

    def withdraw(self) -> None:
        if self._owns_path and _identity(self.path) == self._identities[self.path]:
            with contextlib.suppress(OSError):
                os.unlink(self.path)


@contextlib.contextmanager
def turn() -> Iterator[Lock]:
    """Let one process at a time start or stop the daemon. Yields the daemon's lock, not yet acquired."""
    folder = private_folder()
    with contextlib.closing(Lock(f"{folder}/start.lock")) as lock:
        ahead = None
        while not lock.acquire(_TURN_SECONDS):
            if lock.holder() == ahead:
                lock.take_over(grace=0)  # A start that hangs must not slow every later call.
            ahead = lock.holder()
        try:
            yield Lock(f"{folder}/hdrd.lock")
        finally:
            lock.release()


def claim_unless_served(lock: Lock, build: str) -> Claim | None:
    """Replace an absent, frozen, unreachable or outdated daemon; leave a sound one alone."""
    # Twice, because a service manager may answer the second time with a fresh daemon of its own.
    for last_try in (False, True):
        link = client.connect_to_daemon()
        status = client.encode_request(build, "", b"")
        kind, _ = client.exchange(link, status, client.PATIENCE, time.monotonic() + GRACE_SECONDS)
        if kind not in (client.NO_REPLY, client.OUTDATED):
            return None
        is_frozen = link is not None and kind == client.NO_REPLY
        replaced = lock.take_over(0.5 if is_frozen else GRACE_SECONDS)
        if last_try or replaced is None:
            break
        lock.release()
    return Claim(lock)


def passed_socket() -> socket.socket | None:
    """The listener that systemd hands to a daemon it activates."""
    if os.environ.pop("LISTEN_PID", "") != str(os.getpid()) or os.environ.pop("LISTEN_FDS", "") != "1":
        return None
    listener = socket.socket(fileno=_FIRST_PASSED_DESCRIPTOR)
    listener.set_inheritable(False)
    if listener.family != socket.AF_UNIX or listener.getsockname() != socket_path():
        raise HdrError(f"clients look for {socket_path()}, which is not the socket that systemd passed.")
    return listener


def claim_passed(listener: socket.socket) -> Claim:
    # No turn is taken: whoever has it may be waiting for this daemon's answer.
    lock = Lock(f"{private_folder()}/hdrd.lock")
    lock.take_over()
    # The daemon just ended may have bound the path for itself, and taken it away.
    if (link := client.connect_to_daemon()) is None:
        listener.close()
        return Claim(lock)
    link.close()
    return Claim(lock, listener)


def _listen(path: str) -> socket.socket:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(_BACKLOG)
    return listener


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino

"""Connections, and the threads that serve them."""

import contextlib
import signal
import socket
import threading
import time
from collections.abc import Callable

from hdr_client.hook import HEARTBEAT, UNABLE
from hdrd.daemon.logs import log_fault
from hdrd.daemon.protocol import encode_reply
from hdrd.errors import HdrError

MAX_CONNECTIONS = 512
_SPARE_WORKERS = 4
_RETRY_SECONDS = 0.4
_HEAD_START_SECONDS = 0.0003
"""The kernel often wakes a client on the daemon's core. It gets this long to exit before the bookkeeping."""
_WAKE_UP = signal.SIGURG


class Connection:
    """One client. Its worker reads and replies; the event loop sends heartbeats meanwhile."""

    def __init__(self, link: socket.SocketType) -> None:
        self.link = link
        self.opened = time.monotonic()
        self.is_heard = self.is_alone = False
        self.latency: float | None = None
        """Seconds until the reply, once there is one."""
        self._unread = b""
        self._lock = threading.Lock()

    def receive(self, size: int) -> bytes:
        # Reading ahead gets an ordinary request in one system call.
        data = self._unread or self.link.recv(1 << 14)
        while len(data) < size and (more := self.link.recv(size - len(data), socket.MSG_WAITALL)):
            data += more
        self._unread = data[size:]
        return data[:size]

    def reply(self, kind: bytes, body: bytes = b"") -> bool:
        """Only the first reply is sent. Returns whether this one was."""
        with self._lock:
            if self.latency is not None:
                return False
            self.latency = time.monotonic() - self.opened
        try:
            self.link.sendall(encode_reply(kind, body))
        except OSError:
            return False  # The client has gone, and the bookkeeping must still be done.
        if self.is_alone:
            time.sleep(_HEAD_START_SECONDS)
        return True

    def beat(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self.latency is None:
                self.link.send(HEARTBEAT, socket.MSG_DONTWAIT)

    def hang_up(self) -> None:
        """Free the worker of a client that neither writes nor reads."""
        with self._lock, contextlib.suppress(OSError):
            self.link.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._lock:
            self.link.close()


class Workers:
    """A thread for every open connection, so that none waits behind another repository's work.

    Idle workers wait in `accept` themselves: a hand-over from the event loop adds a fifth to a hook call.
    """

    def __init__(self, listener: socket.socket, serve: Callable[[Connection], None]) -> None:
        self.active: set[Connection] = set()
        self._listener = listener
        self._serve = serve
        self._idle: set[threading.Thread] = set()
        self._lock = threading.Lock()

    def start(self) -> None:
        """Call it on the main thread."""
        signal.signal(_WAKE_UP, lambda *_: None)
        self._listener.setblocking(True)
        with self._lock:
            if not self._add_worker():
                raise HdrError("no thread can be started")

    def stop_accepting(self) -> None:
        # Closing does not end a wait in `accept`, and `shutdown` would ruin a socket that systemd holds.
        with self._lock:
            self._listener.close()
            for worker in self._idle:
                signal.pthread_kill(worker.ident or 0, _WAKE_UP)

    def _add_worker(self) -> bool:
        worker = threading.Thread(target=self._work, daemon=True)
        try:
            worker.start()
        except RuntimeError:
            return False
        self._idle.add(worker)
        return True

    def _work(self) -> None:
        worker = threading.current_thread()
        while connection := self._accept():
            with self._lock:
                self._idle.discard(worker)
                # The last thread never takes on work, so that someone is left to refuse.
                has_room = len(self.active) < MAX_CONNECTIONS and (bool(self._idle) or self._add_worker())
                if has_room:
                    connection.is_alone = not self.active
                    self.active.add(connection)
            self._answer(connection, self._serve if has_room else _refuse)
            with self._lock:
                self.active.discard(connection)
                if len(self._idle) >= _SPARE_WORKERS:
                    return
                self._idle.add(worker)
        with self._lock:
            self._idle.discard(worker)

    def _accept(self) -> Connection | None:
        while self._listener.fileno() >= 0:
            try:
                # `accept` wraps the descriptor in Python code, which every hook call would wait for.
                descriptor = self._listener._accept()[0]  # type: ignore[attr-defined]
                return Connection(socket.SocketType(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor))
            except OSError as error:
                if self._listener.fileno() >= 0 and not isinstance(error, ConnectionError):
                    log_fault("accepting a connection", error)
                    time.sleep(_RETRY_SECONDS)  # Out of descriptors: wait for some to be closed.
        return None

    def _answer(self, connection: Connection, serve: Callable[[Connection], None]) -> None:
        try:
            serve(connection)
        except OSError:
            pass  # The client has gone.
        except Exception as error:
            log_fault("serving a connection", error)
        finally:
            connection.close()


def _refuse(connection: Connection) -> None:
    connection.reply(UNABLE, b"the daemon is at its limit of %d connections" % MAX_CONNECTIONS)

"""Connections, and the threads that serve them."""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable

from hdr_client.hook import HEARTBEAT
from hdrd.daemon.logs import log_fault
from hdrd.daemon.protocol import encode_reply

MAX_CONNECTIONS = 512
_SPARE_WORKERS = 2


class Connection:
    """One client. Its worker reads and replies; the event loop sends heartbeats meanwhile."""

    def __init__(self, link: socket.socket) -> None:
        self.link = link
        self.opened = time.monotonic()
        self.is_heard = False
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

    def reply(self, kind: bytes, body: bytes = b"") -> None:
        """Only the first reply is sent."""
        with self._lock:
            if self.latency is not None:
                return
            self.latency = time.monotonic() - self.opened
        with contextlib.suppress(OSError):
            self.link.sendall(encode_reply(kind, body))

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

    A worker replies by itself: a trip back through the event loop would add a fifth to a hook call.
    Only the event loop calls these methods.
    """

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        self.active: set[Connection] = set()
        self._serve = serve
        self._waiting: queue.SimpleQueue[Connection | None] = queue.SimpleQueue()
        self._count = 0

    def submit(self, connection: Connection) -> bool:
        if len(self.active) >= MAX_CONNECTIONS:
            return False
        if self._count <= len(self.active):
            try:
                threading.Thread(target=self._work, daemon=True).start()
            except RuntimeError:
                return False
            self._count += 1
        self.active.add(connection)
        self._waiting.put(connection)
        return True

    def trim(self) -> None:
        while self._count > len(self.active) + _SPARE_WORKERS:
            self._count -= 1
            self._waiting.put(None)

    def _work(self) -> None:
        while connection := self._waiting.get():
            try:
                self._serve(connection)
            except OSError:
                pass  # The client has gone.
            except Exception as error:
                log_fault("serving a connection", error)
            finally:
                connection.close()
                self.active.discard(connection)

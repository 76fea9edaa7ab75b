"""What the daemon answers to each request."""

import collections
import gc
import os
import threading
import time

import msgspec

from hdr_client.hook import ANSWER, OUTDATED, PROTOCOL, UNABLE, peer_is_same_user
from hdrd import __version__
from hdrd.daemon import protocol, system
from hdrd.daemon.asking import QUERY
from hdrd.daemon.control import DaemonInfo
from hdrd.daemon.installation import installed_build
from hdrd.daemon.judge import judge
from hdrd.daemon.queries import Queries
from hdrd.daemon.workers import Connection
from hdrd.guard.engine import Guard
from hdrd.workspace.git_process import git_trouble

_QUERY = QUERY.encode()
_YOUNG_OBJECTS = 2000
"""Past this many, they are collected after a reply. Python's own limit would be reached before one."""


class Responder:
    def __init__(self, guard: Guard, build: str, socket_path: str) -> None:
        self.events = 0
        self.queries = Queries(guard)
        self._guard = guard
        self._build, self._stamp = build, os.fsencode(build)
        self._socket_path = socket_path
        self._started = time.monotonic()
        self._latencies: collections.deque[float] = collections.deque(maxlen=4096)
        self._counting = threading.Lock()

    def serve(self, connection: Connection) -> None:
        if not peer_is_same_user(connection.link):
            return
        try:
            request = protocol.read_request(connection.receive)
        except protocol.BadRequest as error:
            connection.reply(UNABLE, str(error).encode())
            return
        except protocol.OtherProtocol as other:
            connection.reply(OUTDATED if other.version > PROTOCOL or self._was_replaced() else UNABLE)
            return
        connection.is_heard = True
        if request.build != self._stamp and self._gives_way_to(os.fsdecode(request.build)):
            connection.reply(OUTDATED)
        elif request.harness == _QUERY:
            self._answer_query(request, connection)
        elif request.harness:
            self._judge(request, connection)
        else:
            connection.reply(ANSWER, msgspec.msgpack.encode(self._info(os.fsdecode(request.payload))))

    def _gives_way_to(self, build: str) -> bool:
        """Whether this daemon exits for the client's build: a later one, or one installed over it."""
        return build not in ("", self._build) and (build > self._build or self._was_replaced())

    def _was_replaced(self) -> bool:
        return installed_build() != self._build

    def _judge(self, request: protocol.Request, connection: Connection) -> None:
        environment = protocol.decode_environment(request.environment)
        harness = request.harness.decode(errors="replace")
        judge(self._guard, harness, request.payload, environment, connection.reply)
        with self._counting:
            self.events += 1
            self._latencies.append(connection.latency or 0)
        if gc.get_count()[0] > _YOUNG_OBJECTS:
            gc.collect(1)

    def _answer_query(self, request: protocol.Request, connection: Connection) -> None:
        if not self._build or self._was_replaced():
            connection.reply(UNABLE)
        else:
            environment = protocol.decode_environment(request.environment)
            self.queries.answer(request.payload, environment, connection.reply)

    def _info(self, root: str) -> DaemonInfo:
        with self._counting:
            latencies = sorted(self._latencies)
        p50, p99 = (
            round(1000 * latencies[int(share * len(latencies))], 3) if latencies else None
            for share in (0.5, 0.99)
        )
        return DaemonInfo(
            pid=os.getpid(),
            version=__version__,
            build=self._build,
            socket=_valid_text(self._socket_path),
            uptime_seconds=round(time.monotonic() - self._started, 1),
            memory_bytes=system.resident_bytes(),
            roots=sorted(map(_valid_text, self._guard.roots())),
            events=self.events,
            latency_p50_ms=p50,
            latency_p99_ms=p99,
            git_trouble=_valid_text((git_trouble(root) or "") if os.path.isabs(root) else ""),
        )


def _valid_text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")

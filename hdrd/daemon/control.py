"""Looking at, starting and stopping the daemon from another process."""

import contextlib
import os
import shutil
import time
from typing import Literal

import msgspec

from hdr_client import hook as client
from hdrd.daemon import claim
from hdrd.daemon.address import log_path, private_folder, socket_path
from hdrd.daemon.installation import client_path, scripts_folder
from hdrd.errors import HdrError


class DaemonInfo(msgspec.Struct):
    pid: int
    version: str
    build: str
    socket: str
    uptime_seconds: float
    memory_bytes: int
    roots: list[str]
    events: int
    latency_p50_ms: float | None
    """From connection to reply, over recent events; None before the first."""
    latency_p99_ms: float | None
    git_trouble: str = ""
    """Why the daemon cannot run git in the folder that it was asked about."""


class ClientInfo(msgspec.Struct):
    path: str
    kind: Literal["native", "python", "missing"]


def probe(root: str = "") -> DaemonInfo | None:
    """The daemon's status, or None if none answers. It starts none, though systemd's socket may.

    With a `root`, the daemon also tries git there.
    """
    request = client.encode_request("", "", os.fsencode(root))
    deadline = time.monotonic() + (client.DEADLINE if root else 2 * client.PATIENCE)
    kind, body = client.exchange(client.connect_to_daemon(), request, client.PATIENCE, deadline)
    try:
        return msgspec.msgpack.decode(body, type=DaemonInfo) if kind == client.ANSWER else None
    except msgspec.DecodeError:
        return None


def client_info() -> ClientInfo:
    """This installation's `hdr-hook`, or else the one on the PATH."""
    return (
        _client_at(client_path()) or _client_at(shutil.which("hdr-hook") or "") or ClientInfo("", "missing")
    )


def _client_at(path: str) -> ClientInfo | None:
    with contextlib.suppress(OSError), open(path, "rb") as program:
        return ClientInfo(path, "python" if program.read(2) == b"#!" else "native")
    return None


def start() -> DaemonInfo:
    """Start a daemon, unless a sound and current one is running."""
    private_folder()
    client.start_daemon(scripts_folder(), time.monotonic() + client.START_DEADLINE)
    if (info := probe()) is None:
        raise HdrError(f"the daemon did not start.\nSee {log_path()}, or run `hdrd` to watch it try.")
    return info


def stop() -> int | None:
    """Stop the daemon, even a frozen or unreachable one, and return its process id if there was one."""
    if not client.is_own_folder(os.path.dirname(socket_path())):
        return None
    with claim.turn() as lock, contextlib.closing(lock):
        stopped = lock.take_over()
        lock.release()
    return stopped

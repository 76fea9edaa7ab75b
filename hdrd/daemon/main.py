"""The `hdrd` entry point. The engine is imported only by a process that is going to use it."""

import contextlib
import gc
import os
import signal
import socket
import sys

from hdr_client.hook import DEADLINE
from hdrd import __version__
from hdrd.daemon import claim
from hdrd.daemon.address import socket_path
from hdrd.daemon.installation import installed_build
from hdrd.errors import HdrError

_USAGE = """usage: hdrd [--on-demand | --once | --version]

Run hdr's daemon in the foreground. hdr-hook starts it when needed, with:
  --on-demand  close standard input once a daemon is listening; exit if that is another one
  --once       answer one request on standard input, a socket, and exit"""


def main() -> None:
    sys.argv[0] = os.path.abspath(sys.argv[0])
    os.chdir("/")
    try:
        match sys.argv[1:]:
            case []:
                _serve(on_demand=False)
            case ["--on-demand"]:
                _close_inherited_descriptors()
                _serve(on_demand=True)
            case ["--once"]:
                _close_inherited_descriptors()
                _answer_once()
            case ["--version"]:
                print(f"hdrd {__version__}")
            case ["-h" | "--help"]:
                print(_USAGE)
            case _:
                raise HdrError(f"unknown arguments\n{_USAGE}")
    except Exception as error:
        # When a client started this process, the log is the only place where anyone will see why.
        from hdrd.daemon.logs import log, open_log

        open_log()
        log.error("cannot run: %s", error, exc_info=not isinstance(error, HdrError | OSError))
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def _serve(on_demand: bool) -> None:
    build = installed_build()
    with contextlib.ExitStack() as starting:
        if passed := claim.passed_socket():
            claimed: claim.Claim | None = claim.claim_passed(passed)
        else:
            claimed = claim.claim_unless_served(starting.enter_context(claim.turn()), build)
        if claimed is None:
            if on_demand:
                return
            raise HdrError(f"{socket_path()}: a daemon is already listening.\nRun `hdr daemon stop` first.")

        # Collections find little, in the imports or later, and a full one pauses every repository.
        gc.set_threshold(10_000, 10, 1000)
        from hdrd.daemon import logs, server

        logs.open_log(also_stderr=not on_demand)
        daemon = server.Server(claimed, build)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    # Threads that are stuck in a file system must not keep the lock from the next daemon.
    os._exit(daemon.run())


def _answer_once() -> None:
    signal.alarm(2 * DEADLINE)  # By then nobody is waiting.
    from hdrd.daemon import judge, logs, protocol

    logs.open_log()
    with socket.socket(fileno=os.dup(0)) as link, link.makefile("rb") as stream:
        try:
            request = protocol.read_request(stream.read)
        except (protocol.BadRequest, protocol.OtherProtocol):
            raise HdrError("hdr-hook and hdrd do not understand each other. Install hdr again.") from None
        environment = protocol.decode_environment(request.environment)
        reply = judge.judge_once(os.fsdecode(request.harness), request.payload, environment)
        link.sendall(protocol.encode_reply(*reply))


def _close_inherited_descriptors() -> None:
    """A harness waits until every pipe that it gave the hook is closed."""
    try:
        highest = max(map(int, os.listdir("/dev/fd")))
    except OSError:
        highest = 1024
    os.closerange(3, highest + 1)

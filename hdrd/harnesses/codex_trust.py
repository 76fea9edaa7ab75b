"""Asks Codex which hooks it will run. hdr never writes trust: that is the person's to grant."""

import json
import subprocess
from collections.abc import Iterable

import anyio
import msgspec
from anyio.streams.buffered import BufferedByteReceiveStream

from hdrd import __version__

_MAX_LINE_BYTES = 8 << 20


class ListedHook(msgspec.Struct, rename="camel"):
    key: str
    current_hash: str
    trust_status: str
    command: str | None = None

    @property
    def trusted(self) -> bool:
        return self.trust_status in ("trusted", "managed")


class Listing(msgspec.Struct):
    hooks: list[ListedHook]
    """None of a project's, until the project itself is trusted."""
    warnings: list[str] = []


def list_hooks(program: str, root: str, timeout: float = 10) -> Listing | None:
    """None if this Codex cannot say, or does not in time."""
    try:
        return anyio.run(_ask, program, root, timeout)
    except (OSError, ValueError, LookupError, TypeError, anyio.IncompleteRead, anyio.BrokenResourceError):
        return None


async def _ask(program: str, root: str, timeout: float) -> Listing | None:
    with anyio.move_on_after(timeout):
        async with await anyio.open_process(
            [program, "app-server"], cwd=root, stderr=subprocess.DEVNULL
        ) as server:
            assert server.stdin and server.stdout
            await server.stdin.send(_lines(_requests(root)))
            replies = BufferedByteReceiveStream(server.stdout)
            while True:
                reply = json.loads(await replies.receive_until(b"\n", _MAX_LINE_BYTES))
                if isinstance(reply, dict) and reply.get("id") == "hooks":
                    return msgspec.convert(reply["result"]["data"][0], Listing)
    return None


def _requests(root: str) -> Iterable[object]:
    yield {
        "id": "hello",
        "method": "initialize",
        "params": {"clientInfo": {"name": "hdr", "version": __version__}},
    }
    yield {"method": "initialized"}
    yield {"id": "hooks", "method": "hooks/list", "params": {"cwds": [root]}}


def _lines(messages: Iterable[object]) -> bytes:
    return "".join(f"{json.dumps(message)}\n" for message in messages).encode()

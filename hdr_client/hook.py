#!/usr/bin/env python3
"""hdr-hook for machines with no C compiler: the twin of native/, step for step. Change both.

It is installed as a script of its own, so it imports nothing but the standard library.
The `hdr` and `hdrd` commands use it as their client.
"""

import os
import re
import select
import socket
import struct
import sys
import time
import zlib
from collections.abc import Iterator

STAMP = "hdr-build:0"  # The build hook fills this in.
PROTOCOL = 1
NO_REPLY, ANSWER, REFUSED, UNABLE, OUTDATED = b"", b"A", b"R", b"U", b"O"
HEARTBEAT = b"."
REQUEST_HEADER = struct.Struct(">3sBI")
REPLY_HEADER = struct.Struct(">3scII")
MAX_PAYLOAD, MAX_REPLY, MAX_PATH, MAX_NAME, MAX_RUNTIME_FOLDER = 64 << 20, 1 << 20, 4096, 64, 89
# Seconds. The deadlines count from the start; a harness takes 30 s of silence for consent.
PATIENCE, INPUT_DEADLINE, START_DEADLINE, DEADLINE = 2, 5, 16, 24
TOO_LARGE = b"it is larger than the limit of 64 MiB"
# The user id is the second field of both Linux's `ucred` and the BSDs' `xucred` (LOCAL_PEERCRED).
_PEER = (socket.SOL_SOCKET, socket.SO_PEERCRED, 12) if hasattr(socket, "SO_PEERCRED") else (0, 1, 128)
ASKING = ("PreToolUse", "preToolUse", "BeforeTool", "PreSkillShellCommand", "ConfigChange")
# Besides HOME, the daemon is sent the variables that name a folder, such as that of a harness's settings.
FOLDER_ENDINGS = ("_HOME", "_DIR")
MAX_ENVIRONMENT = 48 << 10
# Part of the released interface: the variables that the first release sent. All still are.
FORWARDED = (
    *("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"),
    *("PI_CODING_AGENT_DIR", "CLAUDE_PROJECT_DIR"),
)
# The daemon outlives the session, so it gets no secrets, agent markers or settings of one project.
INHERITED = (
    *("HOME=", "PATH=", "XDG_", "LANG=", "LC_", "TZ=", "TMPDIR=", "LD_LIBRARY_PATH="),
    *("GIT_CONFIG_GLOBAL=", "GIT_CONFIG_NOSYSTEM=", "HDR_WATCH="),
)
Reply = tuple[bytes, bytes]
"""A kind and a body."""


def socket_path() -> str:
    runtime = os.environb.get(b"XDG_RUNTIME_DIR", b"")
    folder = runtime + b"/hdr"
    if (
        runtime.startswith(b"/")
        and len(runtime) <= MAX_RUNTIME_FOLDER
        and is_own_folder(runtime + b"/")
        and os.access(runtime, os.W_OK)
        and (not os.path.lexists(folder) or is_own_folder(folder))
    ):
        return f"{os.fsdecode(folder)}/hdrd.sock"
    # Named after all that isolates an instance, so that instances stay apart here too.
    instance = runtime + os.environb.get(b"XDG_STATE_HOME", b"") + os.environb.get(b"HOME", b"")
    return f"/tmp/hdr-{os.geteuid():08x}{zlib.crc32(instance):08x}/hdrd.sock"


def is_own_folder(path: bytes | str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path) and os.lstat(path).st_uid == os.geteuid()


def peer_is_same_user(link: socket.SocketType) -> bool:
    return int.from_bytes(link.getsockopt(*_PEER)[4:8], sys.byteorder) == os.geteuid()


def connect_to_daemon() -> socket.socket | None:
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.setblocking(False)
            link.connect(socket_path())
            return link.dup() if peer_is_same_user(link) else None
    except OSError:
        return None


def spawn_hdrd(beside: str, mode: str) -> socket.socket | None:
    """Run `hdrd MODE`, detached, with the other end of the returned socket as its standard input."""
    import subprocess

    kept = {name: value for name, value in os.environ.items() if f"{name}=".startswith(INHERITED)}
    for folder in filter(os.path.isabs, [beside, *os.environ.get("PATH", "").split(":")]):
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                subprocess.Popen(
                    [f"{folder}/hdrd", mode],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env=kept,
                    start_new_session=True,
                )
                return ours
            except OSError:
                ours.close()
    return None


def start_daemon(beside: str, deadline: float) -> None:
    """`hdrd --on-demand` closes its input once a sound daemon is listening, or when it gives up."""
    if channel := spawn_hdrd(beside, "--on-demand"):
        with channel:
            _is_readable(channel.fileno(), START_DEADLINE, deadline)


def environment() -> dict[str, str]:
    folders = {name: value for name, value in os.environ.items() if name.endswith(FOLDER_ENDINGS)}
    kept, room = {}, MAX_ENVIRONMENT
    for name, value in ({"PWD": _cwd(), "HOME": os.environ.get("HOME", "")} | folders).items():
        size = len(os.fsencode(f"{name}={value}\0"))
        if 0 < len(os.fsencode(value)) < MAX_PATH and size <= room:
            kept[name], room = value, room - size
    return kept


def encode_request(build: str, harness: str, payload: bytes) -> bytes:
    variables = "".join(f"{name}={value}\0" for name, value in environment().items())
    fields = (build.encode(), os.fsencode(harness)[:MAX_NAME], os.fsencode(variables), payload)
    body = b"\x94" + b"".join(struct.pack(">BI", 0xC6, len(field)) + field for field in fields)
    return REQUEST_HEADER.pack(b"hdr", PROTOCOL, len(body)) + body


def exchange(link: socket.socket | None, request: bytes, patience: float, deadline: float) -> Reply:
    """One request out and one checked reply in. hdrd/daemon/protocol.py describes the format."""
    if link is None:
        return NO_REPLY, b""

    def patiently() -> socket.socket:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        link.settimeout(min(patience, left))
        return link

    def receive(size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := patiently().recv(size - len(data))):
                raise ConnectionError
            data += more
        return data

    with link:
        try:
            unsent = memoryview(request)
            while unsent:
                unsent = unsent[patiently().send(unsent) :]
        except OSError:
            pass  # A daemon may reply and hang up before it has read everything.
        try:
            while (first := receive(1)) == HEARTBEAT:
                pass
            magic, kind, size, checksum = REPLY_HEADER.unpack(first + receive(REPLY_HEADER.size - 1))
            known = magic == b"hdr" and kind in (ANSWER, REFUSED, UNABLE, OUTDATED)
            if known and size <= MAX_REPLY and zlib.crc32(body := receive(size)) == checksum:
                return kind, body
        except OSError:
            pass
    return NO_REPLY, b""


def read_payload(deadline: float) -> bytes:
    """Read to the end of the input, or until a writer that keeps it open has fallen silent."""
    payload = bytearray()
    patience = INPUT_DEADLINE
    while len(payload) <= MAX_PAYLOAD and (more := _read_some(patience, deadline)):
        payload += more
        patience = PATIENCE if payload[-3:].rstrip().endswith(b"}") else INPUT_DEADLINE
    # A harness that cannot finish writing may count the hook as crashed, and let the call run.
    limit = time.monotonic() + PATIENCE
    while len(payload) > MAX_PAYLOAD and _read_some(PATIENCE, limit):
        pass
    return bytes(payload)


def last_resort(event: str, payload: bytes, reason: bytes, is_bare: bool = False) -> int:
    """Tell the harness that no verdict can be had, and return the exit code."""
    sys.stderr.buffer.write(b"hdr could not check this event: " + reason + b"\n")
    named = (next(_values(payload, key), "") for key in (b"cwd", b"file_path"))
    projects = (value for name, value in os.environ.items() if name.endswith("_PROJECT_DIR"))
    if not any(map(_is_under_hdr, (_cwd(), *projects, *named))):
        sys.stdout.write("{}")
        return 0
    if not _must_refuse(event, payload, is_bare):
        notice = "hdr could not check this repository's decisions. Run `hdr doctor`, then `hdr check`."
        sys.stdout.write(f'{{"systemMessage":"{notice}"}}')
        return 0
    sys.stderr.buffer.write(
        b"It is denied, because this repository has decisions to keep. "
        b"If it happens again, ask the person to run `hdr doctor`.\n"
    )
    return 2


def _must_refuse(event: str, payload: bytes, is_bare: bool) -> bool:
    """A refused Stop would loop, so only events that ask for permission, or may be asking, are refused."""
    events = (
        [event] if event else [*_values(payload, b"hook_event_name"), *_values(payload, b"hookEventName")]
    )
    if events:
        return any(name.startswith(ASKING) for name in events)
    if b'"tool_name"' in payload or b'"toolName"' in payload:
        return True
    # Any program may run a bare hdr-hook, and hdr cannot tell what its Stop looks like.
    return not is_bare and b'"stop' not in payload


def _values(payload: bytes, key: bytes) -> Iterator[str]:
    """The raw text of each string after the key, at any depth: the payload may not be JSON."""
    return (os.fsdecode(found[1]) for found in re.finditer(rb'"%s"[:\s]*"([^"]*)"' % key, payload))


def _is_under_hdr(path: str) -> bool:
    while path.startswith("/") and len(path) < MAX_PATH:
        if os.path.exists(f"{path}/.hdr/."):
            return True
        if os.path.exists(f"{path}/.git"):
            return _has_personal_rules()
        path = path.rpartition("/")[0]
    return False


def _has_personal_rules() -> bool:
    """They hold in every repository."""
    config = os.environ.get("XDG_CONFIG_HOME", "")
    config = config if config.startswith("/") else f"{os.environ.get('HOME', '')}/.config"
    return os.path.exists(f"{config}/hdr/decisions/.")


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""


def _is_readable(descriptor: int, patience: float, deadline: float) -> bool:
    left = deadline - time.monotonic()
    return left > 0 and bool(select.select([descriptor], [], [], min(patience, left))[0])


def _read_some(patience: float, deadline: float) -> bytes:
    try:
        return os.read(0, 1 << 20) if _is_readable(0, patience, deadline) else b""
    except OSError:
        return b""


def _ask(request: bytes, start: float) -> Reply:
    beside = os.path.dirname(os.path.realpath(__file__))
    deadline = start + DEADLINE
    kind, body = exchange(connect_to_daemon(), request, PATIENCE, deadline)
    if kind in (NO_REPLY, OUTDATED) and time.monotonic() < start + START_DEADLINE:
        start_daemon(beside, start + START_DEADLINE)
        kind, body = exchange(connect_to_daemon(), request, PATIENCE, deadline)
    if kind in (ANSWER, REFUSED):
        return kind, body
    if time.monotonic() >= deadline:
        return NO_REPLY, b"hdrd is still busy, perhaps with a first scan; try again"
    return exchange(spawn_hdrd(beside, "--once"), request, DEADLINE, deadline)


def _usage() -> int:
    print("usage: hdr-hook HARNESS [EVENT] < payload", file=sys.stderr)
    return 2


def main(harness: str | None = None, event: str = "", *_ignored: str) -> int:
    # Several programs run the hooks in Claude Code's settings, but drop their `args`.
    is_bare = harness is None
    harness = "claude" if harness is None else harness
    if os.isatty(0) if is_bare else (not harness or harness.startswith("-")):
        return _usage()
    start = time.monotonic()
    payload = read_payload(start + INPUT_DEADLINE)
    if is_bare and not payload:
        return _usage()
    if len(payload) > MAX_PAYLOAD:
        return last_resort(event, payload, TOO_LARGE, is_bare)
    try:
        kind, body = _ask(encode_request(STAMP.partition(":")[2], harness, payload), start)
    except Exception as error:  # A crash would count as consent.
        kind, body = NO_REPLY, ascii(error).encode()
    if kind != ANSWER:
        return last_resort(event, payload, body or b"hdrd gave no answer", is_bare)
    sys.stdout.buffer.write(body)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

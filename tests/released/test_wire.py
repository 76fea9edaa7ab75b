"""Wire protocol 1, spelled out in bytes, so that no code shared with hdr can hide a change."""

import json
import os
import socket
import struct
import subprocess
import zlib

import msgspec
import pytest

from tests.released import probe, snapshot


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """A repository, and the socket of the daemon that serves it."""
    top = tmp_path_factory.mktemp("wire").resolve()
    with probe.instance(top):
        repo = snapshot.unpack(top)
        subprocess.run(["hdr", "daemon", "start"], check=True, capture_output=True)
        yield repo, f"{os.environ['XDG_RUNTIME_DIR']}/hdr/hdrd.sock"


def request(build=b"", harness=b"", environment=b"", payload=b"", protocol=b"\x01"):
    fields = (build, harness, environment, payload)
    body = b"\x94" + b"".join(b"\xc6" + struct.pack(">I", len(field)) + field for field in fields)
    return b"hdr" + protocol + struct.pack(">I", len(body)) + body


def exchange(path, sent):
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(60)
        link.connect(path)
        link.sendall(sent)
        with link.makefile("rb") as stream:
            while (first := stream.read(1)) == b".":
                pass
            magic, kind, size, checksum = struct.unpack(">3scII", first + stream.read(11))
            body = stream.read(size)
    assert (magic, len(body), zlib.crc32(body)) == (b"hdr", size, checksum)
    return kind, body


@pytest.mark.parametrize("harness", [b"claude", b"codex", b"opencode", b"pi"])
def test_an_event_is_answered(daemon, harness):
    repo, path = daemon
    environment = f"PWD={repo.root}\0HOME={repo.path.parent}/home\0".encode()

    def ask(command):
        tool = "Bash" if harness in (b"claude", b"codex") else "bash"
        event = {"hook_event_name": "PreToolUse", "session_id": "wire", "tool_name": tool}
        payload = json.dumps(event | {"tool_input": {"command": command}}).encode()
        kind, body = exchange(path, request(b"", harness, environment, payload))
        assert kind == b"A"
        return json.loads(body).get("hookSpecificOutput", {})

    denial = ask("rm LICENSE")
    assert (denial["hookEventName"], denial["permissionDecision"]) == ("PreToolUse", "deny")
    assert "HDR-005" in denial["permissionDecisionReason"]
    assert "permissionDecision" not in ask("ls")


def test_no_harness_asks_for_the_status(daemon):
    kind, body = exchange(daemon[1], request())
    status = msgspec.msgpack.decode(body)
    types = {"pid": int, "version": str, "build": str, "socket": str, "uptime_seconds": float}
    types |= {"memory_bytes": int, "roots": list, "events": int}
    types |= dict.fromkeys(("latency_p50_ms", "latency_p99_ms"), float | None)
    assert kind == b"A"
    assert [name for name, wanted in types.items() if not isinstance(status[name], wanted)] == []


@pytest.mark.parametrize(
    ("sent", "kind"),
    [
        (request(build=b"0000.0000.0001.00000000001"), b"A"),
        (request(harness=b"claude", payload=b"not JSON"), b"R"),
        (b"GET / HTTP/1.1\r\n\r\n", b"U"),
        (b"hdr\x01\x00\x00\x00\x01\xc1", b"U"),
        (request(build=b"9999.0000.0000.00000000000"), b"O"),
        (request(protocol=b"\xff"), b"O"),
    ],
    ids=["older build", "bad payload", "foreign", "damaged", "newer build", "newer protocol"],
)
def test_each_kind_of_reply(daemon, sent, kind):
    assert exchange(daemon[1], sent)[0] == kind

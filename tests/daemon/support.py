"""Events, hook calls and installations, for the client's and the daemon's tests and benchmarks."""

import contextlib
import itertools
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

from hdrd.daemon import protocol
from hdrd.daemon.address import private_folder, socket_path
from tests.support import BIN

_call_numbers = itertools.count()


def event(repo, name, session="session", **fields):
    return {"session_id": session, "cwd": repo.root, "hook_event_name": name, **fields}


def before(repo, tool, session="session", **given):
    call = f"call-{next(_call_numbers)}"
    return event(repo, "PreToolUse", session, tool_name=tool, tool_input=given, tool_use_id=call)


def after(call):
    return call | {"hook_event_name": "PostToolUse", "tool_response": {}}


def allowed(repo, session="session"):
    return before(repo, "Read", session, file_path=f"{repo.root}/README.md")


def forbidden(repo, session="session"):
    return before(repo, "Write", session, file_path=f"{repo.root}/migrations/001_init.sql", content="drop")


def outcome(code, output):
    """How a harness would take a hook's exit code and output."""
    if code:
        assert (code, output) == (2, b"")
        return "failed closed"
    reply = json.loads(output)
    if permission := reply.get("hookSpecificOutput", {}).get("permissionDecision"):
        assert permission == "deny"
        return "denied"
    if reply.get("decision") == "block":
        return "blocked"
    return "unchecked" if "hdr could not check" in reply.get("systemMessage", "") else "passed"


def run_hook(payload, *arguments, client=BIN / "hdr-hook", **options):
    if isinstance(payload, dict):
        options.setdefault("cwd", payload["cwd"])
        payload = json.dumps(payload).encode()
    command = [client, *(arguments or ["claude"])]
    done = subprocess.run(command, input=payload, capture_output=True, timeout=30, **options)
    assert not re.search(rb"Traceback|Sanitizer|runtime error", done.stderr), done.stderr
    assert done.returncode == 0 or done.stderr, "Codex runs a call that is refused without a word"
    return done


def ask(payload, *arguments, **options):
    done = run_hook(payload, *arguments, **options)
    return outcome(done.returncode, done.stdout)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def daemons():
    """The processes that are, or are trying to become, this instance's daemon."""
    folder = os.path.dirname(socket_path())
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_hdrd = any(word.endswith("/hdrd") for word in process.cmdline()[:2])
            if is_hdrd and any(file.path.startswith(f"{folder}/") for file in process.open_files()):
                found.append(process)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Installation:
    """A scripts folder with a copy of a client, and an `hdrd` that runs `prelude` first."""

    def __init__(self, folder, client=BIN / "hdr-hook", prelude=""):
        folder.mkdir(exist_ok=True)
        self.client, self.hdrd = folder / "hdr-hook", folder / "hdrd"
        _write_program(self.client, Path(client).read_bytes())
        self.script_hdrd(f"{prelude}\nfrom hdrd.daemon.main import main\nmain()\n")

    def script_hdrd(self, source):
        _write_program(self.hdrd, f"#!{sys.executable}\n{source}".encode())

    def break_hdrd(self):
        self.script_hdrd("raise SystemExit(1)")

    def restamp(self, major):
        stamped = re.sub(rb"(hdr-build:)\d{4}", rb"\g<1>%04d" % major, self.client.read_bytes())
        _write_program(self.client, stamped)
        return self

    def ask(self, payload, *arguments, **options):
        return ask(payload, *arguments, client=self.client, **options)


def _write_program(path, content):
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)


def troubled_guard(folder):
    """A prelude: the tool `Crash` raises, and `Slow` marks its arrival and waits for `folder/go`."""
    return f"""
import os, time
from hdrd.guard.engine import Guard
handle = Guard.handle
def troubled(self, event, respond):
    if event.call and event.call.name == "Crash":
        raise ValueError(event.session)
    if event.call and event.call.name == "Slow":
        open(f"{folder}/waiting-{{event.call.id}}", "w").close()
        while not os.path.exists("{folder}/go"):
            time.sleep(0.05)
    handle(self, event, respond)
Guard.handle = troubled
"""


@contextlib.contextmanager
def stand_in_daemon(respond):
    """Listen on this instance's socket and call `respond(link)` after each request. Yields the requests."""
    requests = []

    def serve(link):
        with link, link.makefile("rb") as stream, contextlib.suppress(OSError, protocol.BadRequest):
            requests.append(protocol.read_request(stream.read))
            respond(link)

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    private_folder()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(socket_path())
        listener.listen()
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        try:
            yield requests
        finally:
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)

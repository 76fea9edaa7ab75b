"""What every client does when things break: a forbidden call never passes, and nothing hangs."""

import contextlib
import json
import os
import random
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from hdr_client import hook as client
from hdr_client.hook import ANSWER, HEARTBEAT, MAX_PAYLOAD, REPLY_HEADER
from hdrd.daemon import control
from hdrd.daemon.address import private_folder, socket_path
from hdrd.daemon.protocol import encode_reply
from tests.daemon.support import (
    Installation,
    after,
    allowed,
    before,
    event,
    eventually,
    forbidden,
    has_ended,
    outcome,
    run_hook,
    stand_in_daemon,
    troubled_guard,
)

PASS = encode_reply(ANSWER, b"{}")
ONLY_ONCE = "import sys\nfrom hdrd.daemon.main import main\nif '--once' in sys.argv: main()"


def test_with_no_daemon_to_be_had_the_engine_runs_once(hook, repo):
    repo.stock()
    hook.script_hdrd(ONLY_ONCE)
    assert (hook.ask(allowed(repo)), hook.ask(forbidden(repo))) == ("passed", "denied")
    assert control.probe() is None


def test_a_daemon_that_answers_garbage_is_replaced(hook, repo):
    repo.stock()
    with stand_in_daemon(lambda link: link.sendall(b"{}")):
        assert (hook.ask(forbidden(repo)), hook.ask(allowed(repo))) == ("denied", "passed")
        assert control.probe() is not None


def test_no_damaged_reply_is_ever_printed(hook, repo):
    repo.stock()
    hook.hdrd.write_text("#!/bin/sh\nexit 1\n")
    chance = random.Random(0)
    damaged = [
        *(PASS[:size] for size in range(len(PASS))),
        *(PASS[:at] + bytes([PASS[at] ^ 0x40]) + PASS[at + 1 :] for at in range(len(PASS))),
        *(b"hdrA" + chance.randbytes(size) for size in (8, 100, 100_000)),
        REPLY_HEADER.pack(b"hdr", ANSWER, 2**32 - 1, 0) + bytes(2 << 20),
    ]
    with stand_in_daemon(lambda link: link.sendall(damaged[-1])):
        while damaged:
            assert hook.ask(forbidden(repo)) == "failed closed", damaged[-1][:20]
            damaged.pop()


def test_a_daemon_killed_mid_request_changes_no_verdict(hook, repo, tmp_path):
    repo.stock().rule("HDR-009", {"kind": "tool_denied", "tools": ["Slow"]})
    Installation(tmp_path / "troubled", prelude=troubled_guard(tmp_path)).ask(allowed(repo))
    daemon = psutil.Process(control.probe().pid)
    with ThreadPoolExecutor() as pool:
        verdict = pool.submit(hook.ask, before(repo, "Slow"))
        eventually(lambda: list(tmp_path.glob("waiting-*")))
        daemon.kill()
        assert verdict.result() == "denied"


def test_a_frozen_daemon_is_replaced(hook, repo):
    repo.stock()
    frozen = psutil.Process(control.start().pid)
    frozen.suspend()
    assert hook.ask(forbidden(repo)) == "denied"
    assert has_ended(frozen)
    eventually(lambda: control.probe().events == 1)


def test_endless_heartbeats_or_a_hung_hdrd_end_before_the_harness_gives_up(clients, repo, tmp_path):
    def beat_for_ever(link):
        while True:
            link.sendall(HEARTBEAT)
            time.sleep(0.1)

    def cause(hook, runtime):
        done = run_hook(forbidden(repo), client=hook.client, env=os.environ | {"XDG_RUNTIME_DIR": runtime})
        assert done.returncode == 2
        return done.stderr

    repo.stock()
    hooks = [Installation(tmp_path / name, client) for name, client in clients.items()]
    for hook in hooks:
        hook.script_hdrd("import os\nwhile os.read(0, 4096): pass")
    with stand_in_daemon(beat_for_ever), ThreadPoolExecutor(2 * len(hooks)) as pool:
        busy = [pool.submit(cause, hook, os.environ["XDG_RUNTIME_DIR"]) for hook in hooks]
        hung = [pool.submit(cause, hook, str(tmp_path)) for hook in hooks]
        assert all(b"still busy" in each.result() for each in busy)
        assert all(b"no answer" in each.result() for each in hung)


def test_unreadable_input_fails_closed_only_under_hdr(hook, repo, tmp_path):
    repo.stock()
    whole = json.dumps(forbidden(repo)).encode()
    nested = whole[:-1] + b', "tool_input": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    for payload in (b"", b"[]", b"{}", b"\0", whole[:-9], whole.replace(b"drop", b"\xff\xfe"), nested):
        assert hook.ask(payload, cwd=repo / "src") == "failed closed", payload[:80]
    assert hook.ask(b"", cwd=tmp_path) == "passed"
    assert hook.ask(whole, "emacs", cwd=repo.path) == "failed closed"


def test_input_past_the_limit_is_refused_with_the_limit(hook, repo):
    done = run_hook(bytes(MAX_PAYLOAD + (1 << 20)), client=hook.client, cwd=repo.stock().path)
    assert (done.returncode, b"64 MiB" in done.stderr) == (2, True)


def test_input_that_never_ends_or_never_comes_fails_closed(clients, repo):
    repo.stock()
    with open("/dev/zero") as endless, contextlib.ExitStack() as running:
        processes = [
            running.enter_context(
                subprocess.Popen([client, "claude"], cwd=repo.path, stdin=source, stdout=subprocess.PIPE)
            )
            for client in clients.values()
            for source in (endless, subprocess.PIPE)
        ]
        assert {outcome(each.wait(30), each.stdout.read()) for each in processes} == {"failed closed"}


def test_the_last_resort_refuses_calls_but_never_a_stop(hook, repo):
    repo.stock()
    hook.break_hdrd()
    assert hook.ask(allowed(repo)) == "failed closed"
    assert hook.ask(event(repo, "ConfigChange")) == "failed closed"
    for name in ("Stop", "SessionStart", "PostToolUse"):
        assert hook.ask(event(repo, name, last_message='"hook_event_name": "PreToolUse"')) == "unchecked"
        assert hook.ask(b"", "codex", name, cwd=repo.path) == "unchecked"
    disguised = {"tool_input": {"hook_event_name": "Stop"}} | event(repo, "PreToolUse")
    assert hook.ask(disguised) == "failed closed"


def test_the_last_resort_applies_only_where_there_are_decisions(hook, repo, tmp_path):
    repo.stock()
    hook.break_hdrd()
    elsewhere = event(repo, "PreToolUse") | {"cwd": str(tmp_path)}
    assert hook.ask(elsewhere) == "passed"
    assert hook.ask(elsewhere, env=os.environ | {"CLAUDE_PROJECT_DIR": repo.root}) == "failed closed"
    assert hook.ask(forbidden(repo) | {"cwd": str(tmp_path)}) == "failed closed"
    assert hook.ask(event(repo, "PreToolUse"), cwd=tmp_path) == "failed closed"
    (repo / "vendor/other/.git").mkdir(parents=True)
    assert hook.ask(elsewhere, cwd=repo / "vendor/other") == "passed"


def test_the_last_resort_applies_in_every_repository_under_personal_rules(hook, repo, tmp_path, isolated):
    hook.break_hdrd()
    call = event(repo, "PreToolUse")
    assert hook.ask(call) == "passed"
    (isolated / ".config/hdr/decisions").mkdir(parents=True)
    assert hook.ask(call) == "failed closed"
    assert hook.ask(event(repo, "Stop")) == "unchecked"
    assert hook.ask(call | {"cwd": str(tmp_path)}) == "passed"
    assert hook.ask(call, env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}) == "passed"
    assert hook.ask(call, env=os.environ | {"XDG_CONFIG_HOME": str(isolated / ".config")}) == "failed closed"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can listen as another user")
def test_another_users_socket_is_told_nothing(hook, repo):
    repo.stock()
    hook.break_hdrd()
    private_folder()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(socket_path())
        os.seteuid(65534)
        try:
            listener.listen()
        finally:
            os.seteuid(0)
        assert hook.ask(forbidden(repo)) == "failed closed"
        with listener.accept()[0] as link:
            assert link.recv(100) == b""


@pytest.mark.parametrize("name", ["PostToolUse", "Stop"])
def test_a_report_that_no_client_heard_is_given_again(hook, repo, name):
    call = before(repo.stock(), "Bash", command="./script")
    assert hook.ask(call) == "passed"
    repo.write("LICENSE", "Sold\n")
    payload = after(call) if name == "PostToolUse" else event(repo, "Stop")
    daemon = psutil.Process(control.probe().pid)
    daemon.suspend()
    try:
        with client.connect_to_daemon() as link:
            link.sendall(client.encode_request("", "claude", json.dumps(payload).encode()))
    finally:
        daemon.resume()
    eventually(lambda: control.probe().events == 2)
    assert [hook.ask(payload), hook.ask(payload)] == ["blocked", "passed"]

"""What every client does when things work (ADR-0001)."""

import json
import os
import select
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from hdr_client.hook import ANSWER, HEARTBEAT, MAX_REPLY, PATIENCE
from hdrd.daemon import control, protocol
from hdrd.daemon.address import socket_path
from hdrd.daemon.installation import installed_build
from tests.daemon.support import (
    after,
    allowed,
    before,
    daemons,
    eventually,
    forbidden,
    outcome,
    run_hook,
    stand_in_daemon,
)
from tests.support import Repo


def answering(body):
    return lambda link: link.sendall(protocol.encode_reply(ANSWER, body))


def test_starts_the_daemon_and_carries_its_verdicts(hook, repo):
    repo.stock()
    assert run_hook(allowed(repo), client=hook.client).stdout == b"{}"
    assert hook.ask(forbidden(repo), "claude", "PreToolUse") == "denied"
    call = before(repo, "Bash", command="./script")
    assert hook.ask(call, "codex") == "passed"
    repo.write("LICENSE", "changed")
    assert hook.ask(after(call), "codex") == "blocked"
    eventually(lambda: control.probe().events == 4)


def test_sends_the_payload_untouched_and_only_the_variables_that_name_folders(hook, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.endswith(("_HOME", "_DIR")) and "XDG_" not in name]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CODEX_HOME", "/codex=home")
    monkeypatch.setenv("ACME_PROJECT_DIR", "/acme")
    monkeypatch.setenv("TOKEN", "ends in _HOME=/x")
    monkeypatch.setenv("HOME_AWAY", "not sent")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/" + "too long" * 1000)
    monkeypatch.setenv("PWD", "/stale")
    payload = bytes(range(256)) * 4000
    with stand_in_daemon(answering(b"{}")) as requests:
        run_hook(payload, "pi", client=hook.client, cwd=tmp_path)
    [request] = requests
    assert (request.build, request.harness, request.payload) == (installed_build().encode(), b"pi", payload)
    assert protocol.decode_environment(request.environment) == {
        "PWD": str(tmp_path.resolve()),
        "HOME": os.environ["HOME"],
        "CODEX_HOME": "/codex=home",
        "ACME_PROJECT_DIR": "/acme",
        **{name: os.environ[name] for name in ("XDG_STATE_HOME", "XDG_RUNTIME_DIR")},
    }


def test_a_huge_environment_is_cut_and_keeps_the_home(hook, tmp_path):
    many = {f"TOOL{number}_DIR": "/" + "x" * 4000 for number in range(40)}
    with stand_in_daemon(answering(b"{}")) as requests:
        run_hook(b"{}", client=hook.client, cwd=tmp_path, env=many | os.environ)
    assert 40_000 < len(requests[0].environment) <= 48 << 10
    assert protocol.decode_environment(requests[0].environment)["HOME"] == os.environ["HOME"]


def test_prints_the_largest_reply_whole(hook):
    body = b'"' + b"x" * (MAX_REPLY - 2) + b'"'
    with stand_in_daemon(answering(body)):
        assert run_hook(b"{}", client=hook.client).stdout == body


def test_waits_for_a_daemon_that_sends_heartbeats(hook):
    def slowly(link):
        for _ in range(3 * PATIENCE):
            select.select([], [], [], 0.5)
            link.sendall(HEARTBEAT)
        answering(b'{"late":true}')(link)

    with stand_in_daemon(slowly) as requests:
        assert run_hook(b"{}", client=hook.client).stdout == b'{"late":true}'
    assert len(requests) == 1


def test_racing_starts_leave_exactly_one_daemon(hook, repo):
    repo.stock()
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(hook.ask, [forbidden(repo) for _ in range(8)])) == {"denied"}
    eventually(lambda: len(daemons()) == 1)
    eventually(lambda: control.probe().events == 8)


def test_the_daemon_is_detached_from_the_session(hook, repo, monkeypatch):
    repo.stock()
    for module in ("anyio", "msgspec", "socket"):
        repo.write(f"{module}.py", "raise SystemExit('imported from the repository')")
    for name in ("CLAUDECODE", "CODEX_THREAD_ID", "ANTHROPIC_API_KEY", "GIT_DIR", "PYTHONPATH"):
        monkeypatch.setenv(name, repo.root)
    reading, writing = os.pipe()
    assert hook.ask(forbidden(repo), pass_fds=[writing]) == "denied"
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert select.select([pipe], [], [], 0)[0], "the daemon holds the harness's pipe open"
    daemon = psutil.Process(control.probe().pid)
    assert (daemon.cwd(), os.getsid(daemon.pid)) == ("/", daemon.pid)
    assert repo.root not in daemon.environ().values()


def test_finds_hdrd_beside_its_real_path_then_on_the_path(hook, repo, tmp_path):
    repo.stock()
    (tmp_path / "link").symlink_to(hook.client)
    run_hook(allowed(repo), client=tmp_path / "link")
    assert str(hook.hdrd) in psutil.Process(control.probe().pid).cmdline()
    control.stop()
    hook.hdrd.unlink()
    assert hook.ask(forbidden(repo)) == "denied"
    assert shutil.which("hdrd") in psutil.Process(control.probe().pid).cmdline()


def test_awkward_but_allowed_calls_pass(hook, repo, tmp_path):
    repo.stock()
    assert hook.ask(before(repo, "Write", file_path=f"{repo.root}/a.txt", content="cut \ud83d")) == "passed"
    assert (
        hook.ask(before(repo, "Write", file_path=f"{repo.root}/b.txt", content="x" * (33 << 20))) == "passed"
    )
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked")
    assert (hook.ask(allowed(linked)), hook.ask(forbidden(linked))) == ("passed", "denied")


def test_input_that_stays_open_is_still_judged(hook, repo):
    repo.stock()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([hook.client, "claude"], cwd=repo.path, **pipes) as process:
        process.stdin.write(json.dumps(forbidden(repo)).encode())
        process.stdin.flush()
        assert outcome(process.wait(25), process.stdout.read()) == "denied"


@pytest.mark.parametrize("kind", ["unset", "relative", "missing", "long", "symlinked", "foreign"])
def test_an_unusable_runtime_folder_gets_a_private_fallback(hook, repo, tmp_path, monkeypatch, kind):
    repo.stock()
    runtime = Path(os.environ["XDG_RUNTIME_DIR"])
    match kind:
        case "unset":
            monkeypatch.delenv("XDG_RUNTIME_DIR")
        case "relative":
            monkeypatch.setenv("XDG_RUNTIME_DIR", ".")
        case "missing":
            monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime / "missing"))
        case "long":
            (long := runtime / ("x" * (149 - len(str(runtime))))).mkdir()
            monkeypatch.setenv("XDG_RUNTIME_DIR", str(long))
        case "symlinked":
            (runtime / "hdr").symlink_to(tmp_path)
        case "foreign":
            if os.geteuid():
                pytest.skip("only root can give a folder away")
            (runtime / "hdr").mkdir()
            os.chown(runtime / "hdr", 65534, 65534)
    folder = Path(socket_path()).parent
    try:
        assert (hook.ask(allowed(repo)), hook.ask(forbidden(repo))) == ("passed", "denied")
        eventually(lambda: control.probe().events == 2)
        assert (folder.parent, folder.stat().st_mode & 0o777) == (Path("/tmp"), 0o700)
    finally:
        control.stop()
        shutil.rmtree(folder, ignore_errors=True)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert Path(socket_path()).parent != folder


def test_without_a_harness_it_says_how_to_use_it(hook):
    done = run_hook(b"", "--help", client=hook.client)
    assert (done.returncode, done.stderr[:15]) == (2, b"usage: hdr-hook")

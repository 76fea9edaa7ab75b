import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from hdr_client import hook as client
from hdrd.daemon import control, logs, system
from hdrd.daemon.address import log_path, socket_path
from hdrd.daemon.locks import Lock
from hdrd.daemon.workers import MAX_CONNECTIONS
from hdrd.guard.work_tree import MAX_ALWAYS_READ
from hdrd.workspace.tracker import MAX_ALWAYS_SWEPT
from tests.daemon.support import (
    Installation,
    after,
    allowed,
    ask,
    before,
    daemons,
    eventually,
    forbidden,
    has_ended,
    run_hook,
    troubled_guard,
)
from tests.support import BIN, Repo


@pytest.fixture
def troubled(tmp_path):
    yield Installation(tmp_path / "bin", prelude=troubled_guard(tmp_path))
    (tmp_path / "go").touch()


@pytest.mark.parametrize("watch", ["default", "events", "poll"])
def test_no_verdict_is_stale(repo, monkeypatch, watch):
    monkeypatch.setenv("HDR_WATCH", watch)
    for number in range(MAX_ALWAYS_SWEPT):
        repo.write(f"migrations/old/{number}.sql", "")
    repo.stock()
    licence = repo.read("LICENSE")
    for number in range(100 if watch == "poll" else 1000):
        if number % 2:
            repo.rule(f"HDR-1{number:03}", {"kind": "tool_denied", "tools": [f"Tool{number}"]})
            assert ask(before(repo, f"Tool{number}")) == "denied", number
            continue
        for content, expected in ((f"{number:012}\n", "blocked"), (licence, "passed")):
            call = before(repo, "Bash", command="./script")
            assert ask(call) == "passed", number
            repo.write("LICENSE", content)
            assert ask(after(call)) == expected, number


def test_no_verdict_is_stale_during_a_first_scan(repo, tmp_path):
    """The search behind the first answer takes a step only when it is allowed one."""
    step, done = tmp_path / "step", tmp_path / "done"
    prelude = f"""
import os
from hdrd.guard import slot
from hdrd.guard.vouched_search import VouchedSearch
search_some, slot._YIELD_SECONDS = VouchedSearch.step, 0.02
def stepwise(search):
    if os.path.exists("{step}"):
        os.unlink("{step}")
        search_some(search)
    if not search.folders_left:
        open("{done}", "w").close()
VouchedSearch.step = stepwise
"""
    hdr = Installation(tmp_path / "bin", prelude=prelude)
    names = [f"src/{number % 125}/{number}.py" for number in range(MAX_ALWAYS_READ + 1)]
    for name in names:
        os.utime(repo.write(name, "good\n"), (0, 0))
    repo.rule("HDR-006", {"kind": "text_absent", "paths": ["**/*.py"], "pattern": "bad"})
    repo.stock()
    for number, name in enumerate(names[:500]):
        if number % 5 == 0:
            step.touch()
        for content, expected in (("bad!\n", "blocked"), ("good\n", "passed")):
            call = before(repo, "Bash", command="./script")
            assert hdr.ask(call) == "passed", number
            repo.write(name, content)
            assert hdr.ask(after(call)) == expected, number
    assert not done.exists()
    eventually(lambda: step.touch() or done.exists())


def test_many_slow_events_hold_up_no_other_and_outlast_the_clients_patience(troubled, repo, tmp_path):
    other = Repo.create(tmp_path / "other").stock()
    troubled.ask(allowed(repo.stock()))
    pid = control.probe().pid
    with ThreadPoolExecutor(50) as pool:
        slow = [pool.submit(troubled.ask, before(repo, "Slow")) for _ in range(50)]
        eventually(lambda: len(list(tmp_path.glob("waiting-*"))) == 50)
        assert troubled.ask(forbidden(other)) == "denied"
        time.sleep(client.PATIENCE + 1)
        assert not any(each.done() for each in slow)
        (tmp_path / "go").touch()
        assert {each.result() for each in slow} == {"passed"}
    eventually(lambda: control.probe().events == 52)
    eventually(lambda: psutil.Process(pid).num_threads() < 15)


def test_past_the_connection_limit_the_daemon_says_so_and_verdicts_stay_right(repo):
    repo.stock()
    system.allow_descriptors(4 * MAX_CONNECTIONS)
    pid = control.start().pid
    with contextlib.ExitStack() as silent:
        links = [silent.enter_context(client.connect_to_daemon()) for _ in range(MAX_CONNECTIONS + 1)]
        kind, body = client.exchange(client.connect_to_daemon(), b"", 10, time.monotonic() + 10)
        assert (kind, b"512 connections" in body) == (client.UNABLE, True)
        assert (ask(forbidden(repo)), ask(allowed(repo))) == ("denied", "passed")
        assert eventually(control.probe).pid == pid, "silent clients are dropped"
        links[0].settimeout(10)
        assert not links[0].makefile("rb").read().strip(client.HEARTBEAT)


def test_an_internal_error_fails_closed_and_logs_no_payload(troubled, repo):
    repo.stock()
    done = run_hook(before(repo, "Crash", session="a secret"), client=troubled.client)
    assert (done.returncode, log_path().encode() in done.stderr) == (2, True)
    assert troubled.ask(allowed(repo)) == "passed"
    logged = Path(log_path()).read_text()
    assert "ValueError while judging" in logged
    assert "a secret" not in logged


def test_the_log_is_bounded():
    script = "from hdrd.daemon.logs import *\nopen_log()\nfor _ in range(2000): log.error('x' * 1000)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert 0 < sum(file.stat().st_size for file in Path(log_path()).parent.iterdir()) <= 2 * logs.MAX_BYTES


@pytest.mark.parametrize("lost", ["socket", "folder"])
def test_a_deleted_socket_heals(repo, lost):
    repo.stock()
    old = psutil.Process(control.start().pid)
    os.unlink(socket_path()) if lost == "socket" else shutil.rmtree(os.path.dirname(socket_path()))
    assert ask(forbidden(repo)) == "denied"
    eventually(lambda: has_ended(old))
    assert [control.probe().pid] == [daemon.pid for daemon in daemons()]


def test_a_start_that_hangs_is_displaced(repo):
    repo.stock()
    script = "from hdrd.daemon import claim\nwith claim.turn():\n print(flush=True)\n input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as hung:
        hung.stdout.readline()
        assert ask(forbidden(repo)) == "denied"
        assert hung.wait(10) < 0
    assert control.probe() is not None


def test_a_released_lock_signals_nobody(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "lock").write_text(str(bystander.pid))
        with contextlib.closing(Lock(str(tmp_path / "lock"))) as lock:
            assert lock.take_over() is None
        assert bystander.poll() is None


def test_in_the_foreground_it_is_the_only_one_and_stops_cleanly():
    os.mkdir(os.path.dirname(socket_path()), 0o755)
    with subprocess.Popen([BIN / "hdrd"]) as daemon:
        try:
            assert eventually(control.probe).pid == daemon.pid
            assert os.stat(os.path.dirname(socket_path())).st_mode & 0o777 == 0o700
            second = subprocess.run([BIN / "hdrd"], capture_output=True, text=True, timeout=30)
            assert (second.returncode, "already listening" in second.stderr) == (2, True)
        finally:
            daemon.terminate()
    assert (daemon.returncode, os.path.exists(socket_path())) == (0, False)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can connect as another user")
def test_another_user_is_not_served_even_through_open_permissions():
    control.start()
    for path in (Path(socket_path()), *Path(socket_path()).parents[:2]):
        path.chmod(0o777)
    path, link = socket_path(), socket.socket(socket.AF_UNIX)
    os.seteuid(65534)
    try:
        link.connect(path)
    finally:
        os.seteuid(0)
    assert client.exchange(link, client.encode_request("", "", b""), 10, time.monotonic() + 10) == (b"", b"")


def test_the_daemon_loads_no_command_line_library():
    script = "import sys, hdrd.daemon.main, hdrd.daemon.server\nprint(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "anyio" in loaded
    assert not {"typer", "rich", "click"} & set(loaded)


def test_the_portable_path_serves_too(repo, tmp_path):
    portable = Installation(
        tmp_path / "bin", prelude="from hdrd.daemon import system\nsystem.IS_LINUX = False"
    )
    assert portable.ask(forbidden(repo.stock())) == "denied"
    assert control.probe().memory_bytes > 1 << 20


def test_a_broken_installation_leaves_its_cause_in_the_log(repo, tmp_path):
    broken = Installation(tmp_path / "bin", prelude="import sys\nsys.modules['msgspec'] = None")
    assert broken.ask(allowed(repo.stock())) == "failed closed"
    assert "cannot run: import of msgspec" in Path(log_path()).read_text()

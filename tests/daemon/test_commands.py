"""`hdr daemon`, `hdr hook` and `hdr demo`."""

import json
import os
from pathlib import Path

import psutil
import pytest

from hdrd.daemon import control
from tests.daemon.support import allowed, ask, event, eventually, forbidden, has_ended, outcome
from tests.support import BIN


def test_start_restart_and_stop(repo):
    assert control.probe() is None
    assert "No daemon" in repo.hdr("daemon", "stop").stdout
    repo.hdr("daemon", "start")
    first = control.probe().pid
    assert f"pid {first}," in repo.hdr("daemon", "start").stdout
    repo.hdr("daemon", "restart")
    second = psutil.Process(control.probe().pid)
    assert second.pid != first
    second.suspend()
    assert f"pid {second.pid}" in repo.hdr("daemon", "stop").stdout
    eventually(lambda: has_ended(second))
    assert control.probe() is None


def test_probe_reports_roots_and_latency(repo):
    assert control.start().latency_p50_ms is None
    ask(allowed(repo.stock()))
    eventually(lambda: control.probe().events == 1)
    info = control.probe()
    assert (info.roots, info.latency_p50_ms > 0) == ([repo.root], True)
    assert control.client_info() == control.ClientInfo(str(BIN / "hdr-hook"), "native")


def test_hook_judges_without_a_daemon(repo):
    def verdict(payload, *options):
        done = repo.hdr("hook", *options, stdin=payload and json.dumps(payload), code=None)
        return outcome(done.returncode, done.stdout.encode())

    repo.stock()
    assert verdict(allowed(repo), "--harness", "codex") == "passed"
    assert verdict(forbidden(repo)) == "denied"
    assert verdict("") == "failed closed"
    assert verdict(event(repo, "Stop", session=1)) == "unchecked"
    assert control.probe() is None


@pytest.mark.parametrize("name", ["tmp", "too-long-for-a-socket" * 5])
def test_demo_shows_each_outcome_and_leaves_nothing_behind(repo, tmp_path, isolated, name):
    (temporary := tmp_path / name).mkdir()
    shown = repo.hdr("demo", env={"TMPDIR": str(temporary), "CLAUDECODE": "1"}).stdout
    assert all(word in shown for word in ("native client", "PASSED", "DENIED", "DETECTED", "HDR-001"))
    assert [*temporary.iterdir(), *Path(os.environ["XDG_RUNTIME_DIR"]).iterdir()] == []
    assert (os.listdir(isolated), os.listdir(repo.path)) == ([".gitconfig"], [".git"])

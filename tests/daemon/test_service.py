import os
import plistlib
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from hdrd.daemon import control, service
from hdrd.daemon.address import private_folder, socket_path
from hdrd.errors import HdrError
from tests.daemon.support import Installation, ask, eventually, forbidden
from tests.support import BIN

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")


@pytest.fixture
def systemctl(tmp_path, monkeypatch):
    """A stand-in that records its arguments."""
    program = tmp_path / "manager/systemctl"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$*" >> "$0.calls"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return program


def verify(units):
    done = subprocess.run(["systemd-analyze", "--user", "verify", *units], capture_output=True, text=True)
    complaints = [line for line in done.stderr.splitlines() if "hdrd" in line]
    assert (done.returncode, complaints) == (0, [])


@needs_systemd
def test_systemd_accepts_the_shipped_units():
    units = list((Path(__file__).parents[2] / "systemd").iterdir())
    assert len(units) == 2
    verify(units)


@needs_systemd
def test_systemd_accepts_units_for_an_awkward_path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", '/100% "odd"\nstate')
    files = service.systemd(str(Installation(tmp_path / "my 100% tools").hdrd)).files
    for path, content in files.items():
        (tmp_path / path.name).write_bytes(content)
    verify([tmp_path / path.name for path in files])
    with pytest.raises(HdrError, match="cannot run"):
        service.systemd('/a"b/hdrd')


@needs_systemd
def test_socket_activation_with_readiness_and_watchdog(repo):
    repo.stock()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{private_folder()}/notify")
        manager.settimeout(30)
        passed = ["XDG_RUNTIME_DIR", "XDG_STATE_HOME", f"NOTIFY_SOCKET={manager.getsockname()}"]
        options = [f"--setenv={each}" for each in (*passed, "WATCHDOG_USEC=600000")]
        with subprocess.Popen(
            ["systemd-socket-activate", "-l", socket_path(), *options, BIN / "hdrd"]
        ) as unit:
            try:
                eventually(lambda: os.path.exists(socket_path()))
                assert eventually(control.probe).pid == unit.pid
                assert ask(forbidden(repo)) == "denied"
                assert [manager.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            finally:
                unit.terminate()
    assert unit.returncode == 0
    assert os.path.exists(socket_path()), "the socket is systemd's to remove"


@needs_systemd
def test_install_is_idempotent_keeps_edits_and_is_undone(repo, systemctl, isolated):
    units = isolated / ".config/systemd/user"
    for _ in range(2):
        repo.hdr("service", "install")
    assert sorted(os.listdir(units)) == ["hdrd.service", "hdrd.socket"]
    assert f'ExecStart="{BIN.resolve()}/hdrd"' in (units / "hdrd.service").read_text()
    assert systemctl.with_suffix(".calls").read_text().endswith("--user enable --now hdrd.socket\n")
    verify(list(units.iterdir()))

    (units / "hdrd.service").write_text("mine")
    repo.hdr("service", "uninstall")
    assert {file.name: file.read_text() for file in units.iterdir()} == {"hdrd.service.1.bak": "mine"}
    assert "not installed" in repo.hdr("service", "uninstall").stdout


@needs_systemd
def test_install_without_a_running_manager_says_what_is_left_to_do(repo, systemctl):
    systemctl.write_text("#!/bin/sh\necho No bus >&2\nexit 1\n")
    warning = repo.hdr("service", "install").stderr
    assert "No bus" in warning
    assert "systemctl --user enable --now hdrd.socket" in warning


def test_the_launchd_agent_starts_a_daemon(isolated):
    [(path, content)] = service.launchd(str(BIN / "hdrd")).files.items()
    agent = plistlib.loads(content)
    assert path == isolated / f"Library/LaunchAgents/{agent['Label']}.plist"
    with subprocess.Popen(agent["ProgramArguments"], env=agent["EnvironmentVariables"]) as daemon:
        try:
            assert eventually(control.probe).pid == daemon.pid
        finally:
            daemon.terminate()

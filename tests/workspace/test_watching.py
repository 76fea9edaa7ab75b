import os
import sys

import pytest

from hdrd.workspace import barrier, watch_budget
from hdrd.workspace.watch_mode import is_remote, watch_mode
from hdrd.workspace.watcher import Watcher
from tests.daemon.support import eventually

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
MOUNTS = """/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)
//me@server/team on /Volumes/team share (smbfs, nodev, nosuid, mounted by me)
/dev/disk5s1 on /Volumes/team share/disk (apfs, local, nodev)
"""


@pytest.mark.parametrize(
    ("path", "expected"),
    [("/Users/me/app", False), ("/Volumes/team share/app", True), ("/Volumes/team share/disk/app", False)],
)
def test_network_file_systems_are_known_by_their_mount(path, expected):
    assert is_remote(path, MOUNTS) == expected


def test_the_watcher_is_the_default_without_inotify(monkeypatch):
    monkeypatch.delenv("HDR_WATCH", raising=False)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert watch_mode("/") == "events"


@pytest.fixture
def watcher(tmp_path):
    (tmp_path / "ignored").mkdir()
    watcher = Watcher(str(tmp_path), {str(tmp_path)})
    assert watcher.drain() is None
    yield watcher
    watcher.close()


def is_heard(watcher, file):
    file.write_text("again")
    return eventually(lambda: file.write_text("again") and str(file) in (watcher.drain() or ()))


def test_only_the_folders_that_matter_are_reported(watcher, tmp_path):
    heard = {}
    (tmp_path / "ignored/a").touch()
    eventually(
        lambda: (tmp_path / "b").touch() or heard.update(watcher.drain()) or str(tmp_path / "b") in heard
    )
    assert str(tmp_path / "ignored/a") not in heard


def test_an_idle_watcher_wakes(watcher, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("hdrd.workspace.watcher._ACTIVE_SECONDS", 0)
        eventually(lambda: not watcher._is_polling.is_set())
    assert is_heard(watcher, tmp_path / "a")


@linux
def test_a_name_that_watchfiles_cannot_report_calls_for_a_sweep(watcher, tmp_path):
    (tmp_path / os.fsdecode(b"\xff")).touch()
    eventually(lambda: watcher.drain() is None)
    assert is_heard(watcher, tmp_path / "a")


@linux
def test_files_give_their_watches_up_first_and_then_folders(tmp_path, monkeypatch):
    inotify = barrier.Inotify()
    before = sum(map(len, inotify._held.values()))
    monkeypatch.setattr(watch_budget, "allows", lambda held: held < before + 2)
    for name in "abc":
        (tmp_path / name).mkdir()
    (tmp_path / "file").touch()
    inotify.watch_file(str(tmp_path / "file"))
    inotify.watch_folder(str(tmp_path / "a"))
    inotify.watch_folder(str(tmp_path / "b"))
    (tmp_path / "b/new").touch()
    assert (inotify.drain(), inotify.misses_hard_links) == ({str(tmp_path / "b/new")}, True)
    inotify.watch_folder(str(tmp_path / "c"))
    assert inotify.drain() is None


@linux
def test_other_programs_watches_are_counted(tmp_path, monkeypatch):
    (limit := tmp_path / "limit").write_text("1400\n")
    monkeypatch.setattr(watch_budget, "_LIMIT_FILE", limit)
    monkeypatch.setattr(watch_budget, "_held_by_others", lambda: 1000)
    monkeypatch.setattr(watch_budget, "_budget", watch_budget._budget.__wrapped__)
    assert (watch_budget.allows(299), watch_budget.allows(300)) == (True, False)
    inotify = barrier.Inotify()
    inotify.watch_folder(str(tmp_path))
    assert watch_budget._watches_of("/proc/self", str(inotify._descriptor)) == 1
    inotify.close()

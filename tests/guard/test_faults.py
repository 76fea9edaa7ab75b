"""Faults of the database, the watcher and the files change no verdict (ADR-0006)."""

import ctypes
import errno
import os
import shutil
import sqlite3
import threading
import time
from pathlib import Path

import pytest

from hdrd.effects.model import Opaque, Read
from hdrd.errors import HdrError
from hdrd.files.view import DISK
from hdrd.guard import pool
from hdrd.store import database, kept
from hdrd.store.folders import tree_folder
from hdrd.store.ledger import Ledger
from hdrd.workspace import barrier
from tests.guard.agent import RETIRE, SILENT, Agent
from tests.support import Repo

MIGRATION = "migrations/001_init.sql"


@pytest.fixture
def state(repo, monkeypatch):
    monkeypatch.setattr(database, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    return Path(tree_folder(repo.root))


def assert_enforced(agent):
    assert agent.denies(f"rm {MIGRATION}") == ["HDR-001"]
    assert agent.write("src/app.py", "pass").objections == []
    assert agent.script("echo x > LICENSE").decisions == ["HDR-003"]


def assert_remembered(agent):
    agent.look()
    agent.workstation.restart()
    assert agent.stop().decisions == ["HDR-003"]


@pytest.mark.parametrize("offset", [0, 4096])
def test_a_corrupt_database_is_set_aside_and_the_person_told(agent, state, offset):
    agent.workstation.restart()
    content = (state / "state.db").read_bytes()
    damaged = content[:offset] + b"\xff" * (len(content) - offset)
    (state / "state.db").write_bytes(damaged)
    assert "set aside" in agent.look().notices[0]
    assert damaged in [path.read_bytes() for path in state.glob("state.db.damaged-*")]
    assert_enforced(agent)
    assert_remembered(agent)


def test_a_locked_database(state, agent):
    holder = sqlite3.connect(state / "state.db", isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    assert_enforced(agent)
    holder.close()
    assert_remembered(agent)


def test_a_database_that_was_unreadable_at_first_still_counts(state, agent):
    agent.script(f"{RETIRE} && git commit -qam Retire")
    agent.workstation.restart()
    holder = sqlite3.connect(state / "state.db", isolation_level=None)
    holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    agent.look()
    holder.close()
    assert not agent.may_fetch()


def test_a_state_folder_that_cannot_be_made(agent, state, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    agent.workstation.restart()
    assert "Rules are still enforced" in agent.look().notices[0]
    assert_enforced(agent)


def test_a_full_disk(state, agent, repo):
    (slot,) = agent.workstation.guard._pool.loaded()
    connection = slot.loaded[0].ledger.database._connection
    connection.execute("PRAGMA max_page_count = 1")
    repo.rule("HDR-006", {"kind": "tool_denied", "tools": ["x" * 50_000]})
    told = agent.before("Read", Read()).notices + agent.after().notices
    assert "disk is full" in told[0]
    assert_enforced(agent)
    connection.execute("PRAGMA max_page_count = 1000000")
    assert_remembered(agent)


def test_a_deleted_state_folder_is_written_again(state, agent, repo):
    repo.write("migrations/002.sql", "uncommitted")
    agent.script("echo x > LICENSE")
    shutil.rmtree(state)
    assert_remembered(agent)
    agent.script("rm migrations/002.sql")
    repo.hdr("restore")
    assert repo.read("migrations/002.sql") == "uncommitted"


def test_a_newer_database_is_refused_and_left_alone(agent, state):
    agent.workstation.restart()
    with sqlite3.connect(state / "state.db") as connection:
        connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(HdrError, match="newer hdr"):
        agent.look()


def test_exhausted_watches(agent, repo, monkeypatch):
    def refuse(self, path, mask):
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr(barrier.Inotify, "_add", refuse)
    repo.write("migrations/new/1.sql", "1")
    assert agent.script("echo 2 > migrations/new/1.sql").decisions == ["HDR-001"]
    assert_enforced(agent)


def test_an_overflowed_queue(agent, repo):
    agent.before("mcp__runner__run", Opaque())
    for _ in range(20_000):
        os.utime(repo / "README.md")
        os.utime(repo / "config.json")
    repo.write(MIGRATION, "x")
    assert agent.after().decisions == ["HDR-001"]


def test_a_repository_that_is_deleted_and_made_again(agent, repo):
    shutil.rmtree(repo.path)
    assert agent.look() == SILENT
    Repo.create(repo.path).stock()
    assert_enforced(agent)


def test_a_repository_that_is_moved(agent, repo, tmp_path):
    agent.script(f"{RETIRE} && git commit -qam Retire")
    repo.path.rename(tmp_path / "moved")
    assert agent.look() == SILENT
    moved = Agent(agent.workstation, Repo(tmp_path / "moved"))
    assert not moved.may_fetch()
    assert_enforced(moved)


@pytest.mark.parametrize("swap", ["mkfifo config.json", "ln -s config.json config.json", "mkdir config.json"])
def test_something_else_at_a_checked_path(agent, repo, swap):
    original = repo.read("config.json")
    assert agent.script(f"rm config.json && {swap}").decisions == ["HDR-002"]
    assert agent.edit("config.json", "a", "b").objections == []
    repo.hdr("check", code=2)
    repo.hdr("restore")
    assert repo.read("config.json") == original


def test_a_file_name_that_is_not_utf8(agent, repo):
    name = os.fsdecode(b"migrations/\xff\n.sql")
    repo.write(name, "1")
    assert agent.script("rm migrations/?*.sql").decisions == ["HDR-001"]
    agent.workstation.restart()
    repo.hdr("restore")
    assert repo.read(name) == "1"


def test_slow_work_in_one_repository_does_not_hold_up_another(agent, tmp_path, monkeypatch):
    slow = Agent(agent.workstation, Repo.create(tmp_path / "slow").stock(), "slow")
    slow.repo.write("migrations/huge.sql", b"x" * (9 << 20))
    is_hashing, may_finish = threading.Event(), threading.Event()
    monkeypatch.setattr(DISK, "digest", lambda path: is_hashing.set() or (may_finish.wait(60) and "0" * 64))
    thread = threading.Thread(target=slow.denies, args=[f"cat {agent.repo.root}/README.md"])
    thread.start()
    assert is_hashing.wait(60)
    assert_enforced(agent)
    assert thread.is_alive()
    may_finish.set()
    thread.join()


def test_an_idle_tree_is_pruned_and_dropped_but_an_open_violations_content_stays(agent, repo, monkeypatch):
    repo.write("migrations/002.sql", "uncommitted")
    agent.write("config.json", '{"mode": "strict", "old": 1}')
    outdated = DISK.digest(str(repo / "config.json"))
    agent.write("config.json", '{"mode": "strict"}')
    agent.script("rm migrations/002.sql")
    later = time.monotonic() + pool.IDLE_SECONDS + 1
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: later)
        agent.workstation.guard.maintain()
    assert agent.workstation.guard.roots() == []
    ledger = Ledger(repo.root, read_only=True)
    assert ledger.kept.get(outdated) is None
    ledger.close()
    repo.hdr("restore")
    assert repo.read("migrations/002.sql") == "uncommitted"


def test_past_the_size_cap_restore_uses_git_or_says_it_cannot(agent, repo, monkeypatch):
    monkeypatch.setattr(kept, "MAX_KEPT_BYTES", 0)
    repo.write("migrations/002.sql", "committed")
    repo.commit()
    repo.write("migrations/003.sql", "uncommitted")
    agent.script("echo x | tee migrations/002.sql migrations/003.sql")
    assert "Could not restore migrations/003.sql" in repo.hdr("restore", code=1).stdout
    assert (repo.read("migrations/002.sql"), repo.read("migrations/003.sql")) == ("committed", "x\n")

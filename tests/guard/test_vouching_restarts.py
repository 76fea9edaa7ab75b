"""Loading a tree in which git vouches for files."""

import os

import pytest

from hdrd.effects.model import Read
from hdrd.guard.access import opened
from hdrd.store.database import Database
from hdrd.store.ledger import STEPS
from hdrd.store.migrations import NewerFormat
from hdrd.workspace.clean_files import CleanFiles
from tests.guard.agent import Agent
from tests.guard.situations import MIGRATION
from tests.guard.watching import let_git_vouch


def test_a_write_while_a_new_daemon_compares_the_folder_is_seen(workstation, repo, monkeypatch):
    let_git_vouch(monkeypatch)
    agent = Agent(workstation, repo.stock())
    agent.run("touch -t 202001010000 migrations/* && git update-index -q --refresh")
    agent.start()
    workstation.restart()
    differing, written = CleanFiles.differing, []

    def write_after_comparing(clean, folder):
        found = differing(clean, folder)
        if f"{folder}/001_init.sql" in clean and not written:
            written.append(repo.write(MIGRATION, "A person's rewrite."))
        return found

    monkeypatch.setattr(CleanFiles, "differing", write_after_comparing)
    notices = agent.before("Read", Read()).notices + agent.after().notices
    assert written
    if os.environ["HDR_WATCH"] != "inotify":
        notices += agent.stop().notices
    assert any(MIGRATION in notice for notice in notices)


def test_a_reader_of_the_first_format_refuses_the_state(workstation, repo, monkeypatch):
    """It knows nothing of these files, and would take a changed one for a new one."""
    let_git_vouch(monkeypatch)
    agent = Agent(workstation, repo.stock())
    agent.run("touch -t 202001010000 migrations/* && git update-index -q --refresh")
    agent.start()
    with opened(repo.root) as tree:
        assert f"{repo.root}/{MIGRATION}" in tree.tracker.clean
        older = Database(tree.ledger.database.path, STEPS[:1], read_only=True)
    with pytest.raises(NewerFormat):
        older.rows("SELECT * FROM facts")


def test_files_that_once_had_rows_of_their_own_stay_with_git(workstation, repo, monkeypatch):
    agent = Agent(workstation, repo.stock())
    agent.run("touch -t 202001010000 migrations/* && git update-index -q --refresh")
    agent.start()
    let_git_vouch(monkeypatch)
    repo.git("switch", "-qc", "free")
    repo.git("rm", "-q", ".hdr/decisions/HDR-001.json")
    repo.commit()
    agent.stop()
    repo.git("switch", "-q", "main")
    agent.stop()
    with opened(repo.root) as tree:
        assert f"{repo.root}/{MIGRATION}" in tree.tracker.clean
    workstation.restart()
    assert agent.script(f"echo bad > {MIGRATION}").decisions == ["HDR-001"]

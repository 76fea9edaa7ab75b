"""Writes that fall into the middle of a look at the files that git vouches for."""

import os

from hdrd.effects.model import Read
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

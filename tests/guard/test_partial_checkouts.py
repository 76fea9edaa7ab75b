"""A work tree that git has not finished writing, or has written only a part of."""

import os

import pytest

from hdrd.effects.model import Opaque
from tests.guard.agent import SILENT, Agent, is_calm
from tests.guard.situations import MIGRATION, on_branch
from tests.support import Repo


@pytest.mark.parametrize("has_call", [True, False])
@pytest.mark.parametrize("written", ["theirs", "", None])
def test_an_event_in_the_middle_of_a_switch(agent, repo, has_call, written):
    on_branch(repo, "side", {MIGRATION: "theirs"})
    agent.look()
    if has_call:
        agent.other("first").before("mcp__runner__run", Opaque())
    lock = repo.write(".git/index.lock", "")
    (repo / MIGRATION).unlink() if written is None else repo.write(MIGRATION, written)
    assert agent.look() == agent.after() == SILENT
    lock.unlink()
    repo.git("switch", "-qf", "side")
    assert is_calm(agent.look())
    assert agent.stop() == SILENT


@pytest.mark.parametrize("end", [os.unlink, lambda lock: os.utime(lock, (0, 0))])
@pytest.mark.parametrize("workstation", ["inotify", "poll"], indirect=True)  # It counts the events.
def test_a_lock_forgives_nothing(agent, repo, end):
    on_branch(repo, "side", {MIGRATION: "theirs"})
    agent.look()
    verdict = agent.script(f"touch .git/index.lock && rm {MIGRATION} README.md")
    assert verdict.decisions == ["HDR-004"]
    end(repo / ".git/index.lock")
    assert sorted(agent.stop().decisions) == ["HDR-001", "HDR-004"]


def test_a_sparse_clone_says_that_its_rules_are_missing(agent, repo, tmp_path):
    repo.git("clone", "-q", "--sparse", ".", str(tmp_path / "sparse"))
    clone = Repo(tmp_path / "sparse")
    guest = Agent(agent.workstation, clone, "guest")
    assert "git sparse-checkout add .hdr" in guest.start().notices[0]
    assert "rules are missing" in clone.hdr("check", code=2).stderr
    clone.git("sparse-checkout", "add", ".hdr")
    assert not any("missing" in notice for notice in guest.start().notices)
    assert not guest.may_fetch()

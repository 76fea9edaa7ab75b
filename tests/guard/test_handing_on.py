"""Blame follows a change through sessions and git, and does not spread to what took its place."""

import pytest

from hdrd.effects.model import Opaque, Shell
from tests.guard.agent import SILENT, is_calm
from tests.guard.situations import MIGRATION, config, with_long_config

COMMITTED = "sed -i s/strict/lax/ config.json && git commit -qam Lax"


@pytest.fixture
def agent(agent):
    return with_long_config(agent)


def is_sent_to_the_person(verdict):
    (text,) = verdict.objections
    return "ask the person" in text and "leave it as it is" in text.lower()


def test_a_new_session_is_not_told_to_undo_an_edit_made_during_anothers_call(agent, repo):
    agent.before("mcp__runner__run", Opaque())
    repo.write(MIGRATION, "mine\n")
    assert "run `hdr restore`" in agent.after().objections[0]
    agent.workstation.restart()
    later = agent.other("later")
    assert "Leave it" in later.start().context[0]
    assert is_sent_to_the_person(later.stop())
    assert not later.stop().objections
    assert "run `hdr restore`" in agent.stop().objections[0]


def test_git_brings_a_violation_back_to_another_session(agent):
    other = agent.other("second")
    other.start()
    agent.shell("git switch -qc side")
    agent.script(COMMITTED)
    agent.shell("git switch -q main")
    assert is_sent_to_the_person(other.shell("git merge -q side"))
    assert "run `hdr restore`" in agent.stop().objections[0]


def test_only_the_session_that_made_it_is_told_to_repair_a_push(agent, repo, tmp_path):
    repo.git("init", "-q", "--bare", str(tmp_path / "origin"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin"))
    agent.script(COMMITTED)
    push = Shell("git push origin main")
    assert "hdr restore" in agent.ask("Bash", push).objections[0]
    assert is_sent_to_the_person(agent.other("second").ask("Bash", push))


def test_a_person_leaves_a_violation_on_its_branch_and_edits_the_same_file(agent, repo):
    agent.shell("git switch -qc side")
    agent.script(COMMITTED)
    repo.git("switch", "-q", "main")
    repo.write("config.json", config().replace("strict", "mine"))
    repo.commit()
    assert is_calm(agent.look())
    assert agent.shell("git switch -q side").decisions == ["HDR-002"]
    assert is_calm(agent.shell("git switch -q main"))


def test_a_persons_commit_of_what_an_agent_staged_ends_no_violation(agent, repo):
    repo.git("branch", "old")
    agent.script(COMMITTED)
    agent.script("echo >> config.json && git add -u")
    agent.shell("hdr restore")
    repo.git("commit", "-qm", "Staged")
    agent.shell("git switch -qf old")
    assert agent.shell("git switch -q main").decisions == ["HDR-002"]


def test_confirming_accepts_the_earlier_commits_of_the_same_change(agent, repo):
    for line in ("one", "two"):
        agent.script(f"echo {line} >> {MIGRATION} && git commit -qam {line}")
    repo.hdr("confirm")
    assert agent.shell("git switch -q --detach HEAD~") == SILENT

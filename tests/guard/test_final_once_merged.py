"""A file may be corrected until the main branch has had it."""

import subprocess

import pytest

from hdrd.guard.main_branch import MainBranch
from tests.checks.schema_3 import add_rule
from tests.guard.agent import Agent, is_calm

RULE = "HDR-001"
FIX = "echo fix >> db/2.sql"


@pytest.fixture
def agent(workstation, repo, tmp_path):
    """On a branch that has committed db/2.sql."""
    repo.write("db/1.sql", "one\n")
    repo.write(".hdr/.gitignore", "runs/\n")
    add_rule(repo, {"kind": "append_only", "paths": ["db/*.sql"], "final": "merged"})
    repo.commit()
    repo.git("branch", "-M", "main")
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "remote"], check=True)
    repo.git("remote", "add", "origin", str(tmp_path / "remote"))
    repo.git("push", "-q", "origin", "main")
    agent = Agent(workstation, repo)
    agent.start()
    agent.shell("git switch -qc topic; echo two > db/2.sql; git add -A; git commit -qm Two")
    return agent


def test_an_unmerged_file_may_be_corrected_and_renamed(agent):
    assert RULE in agent.denies("echo fix >> db/1.sql")
    assert is_calm(agent.shell(FIX)) and is_calm(agent.script("git mv db/2.sql db/3.sql"))
    assert is_calm(agent.stop())
    agent.repo.hdr("check", "--base", "HEAD")
    agent.repo.write("db/1.sql", "other\n")
    assert "db/1.sql" in agent.repo.hdr("check", "--base", "HEAD", code=1).stdout


@pytest.mark.parametrize(
    "merge",
    [
        "git push -q origin topic:main",
        "git branch -f main topic",
        "git switch -q main; git merge -q --no-ff topic; git switch -q topic",
        "git switch -q main; git merge -q --squash topic; git commit -qm Squash; git switch -q topic",
        "git branch -f main topic; git branch -f main topic~",
        "git update-ref refs/remotes/upstream/main topic",
    ],
)
def test_it_is_final_once_the_main_branch_has_had_it(agent, merge):
    agent.run(merge)
    assert RULE in agent.denies(FIX) and RULE in agent.denies("rm db/2.sql")


def test_it_stays_final_wherever_refs_move(agent, workstation):
    agent.shell("git push -q origin topic:main")
    agent.run("git remote remove origin; git reflog expire --expire=now --all")
    workstation.restart()
    assert RULE in agent.denies(FIX)


def test_one_call_may_correct_and_merge_but_not_merge_and_correct(agent):
    assert is_calm(agent.script(f"{FIX}; git commit -qam Fix; git push -q origin topic:main"))
    agent.shell("echo three > db/3.sql; git add -A; git commit -qm Three")
    assert RULE in agent.script("git push -q origin topic:main; echo fix >> db/3.sql").decisions


@pytest.mark.parametrize("settings", ['records.main_branch = "topic"', 'records.main_branch = "none"', "["])
def test_the_settings_name_the_branch_and_without_one_a_commit_is_final(agent, settings):
    agent.repo.write(".hdr/config.toml", settings)
    assert RULE in agent.denies(FIX)


def test_git_is_asked_only_when_the_main_branch_moves(agent, monkeypatch):
    asked, name = [], MainBranch._name
    monkeypatch.setattr(MainBranch, "_name", lambda self: asked.append(1) or name(self))
    agent.shell(f"{FIX}; git commit -qam Fix")
    agent.stop()
    assert asked == []
    agent.shell("git branch -f main topic")
    assert asked == [1]

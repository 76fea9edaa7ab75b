"""Rules that call for a command, or for a second change."""

import os

import pytest

from hdrd.effects.model import Shell
from hdrd.events import Moment
from tests.guard.agent import SILENT

EDIT = "echo 'x = 1' >> src/app.py"
CHANGESET = "mkdir -p .changeset && echo Work > .changeset/work.md"


@pytest.fixture
def rule(agent, repo, tmp_path, monkeypatch):
    tools = tmp_path / "bin"
    tools.mkdir()
    bodies = {"lint": "true", "tidy": "echo >> src/app.py", "codemod": "date +%N >> src/app.py"}
    for name, body in bodies.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")

    def add(**check):
        repo.rule_3("HDR-010", check)
        repo.commit()
        agent.look()

    return add


@pytest.fixture
def required(rule):
    return lambda command="lint", **fields: rule(
        kind="command_required", commands=[command], after=["src/**", "!**/*.md"], **fields
    )


@pytest.fixture
def together(rule):
    rule(kind="changed_together", when=["src/**"], then=[".changeset/*.md"])


@pytest.mark.parametrize(
    ("command", "is_done"),
    [
        ("lint", True),
        ("cd src && lint", True),
        ("lint 2>&1 | tail -5", True),
        (f"{EDIT} && lint", True),
        ("codemod; lint", True),
        ("lint && git commit -qam Work", True),
        ("false && lint; true", False),
        ("true || lint", False),
        ("echo lint", False),
        (f"lint && {EDIT}", False),
        ("lint && codemod", False),
    ],
)
def test_what_counts_as_having_run(agent, required, command, is_done):
    required()
    agent.shell(EDIT)
    agent.shell(command)
    assert agent.stop().decisions == ([] if is_done else ["HDR-010"])


def test_a_stop_is_refused_once_and_then_the_person_is_told(agent, required):
    required()
    agent.script("codemod")
    assert "`lint`" in agent.stop().objections[0]
    agent.shell(EDIT)
    second = agent.stop(stop_was_blocked=True)
    assert not second.objections
    assert "hdr confirm" in second.notices[0]


def test_what_calls_for_nothing(agent, repo, required):
    required()
    repo.write(".gitignore", "*.log\n")
    repo.write("src/app.py", "by_hand()\n")
    repo.commit()
    repo.git("branch", "old", "HEAD^")
    agent.shell("touch src/notes.md src/run.log && git switch -q old && git switch -q main")
    agent.shell(EDIT)
    agent.shell("git checkout -q src/app.py")
    assert agent.stop() == SILENT


def test_a_switch_is_no_change_of_the_agents(agent, repo, required):
    required()
    repo.git("switch", "-qc", "other")
    repo.write("src/app.py", "other()\n")
    repo.commit()
    agent.look()
    agent.shell("git switch -q main")
    assert agent.stop() == SILENT


def test_the_commands_own_changes_do_not_count(agent, required):
    required("tidy")
    agent.shell(EDIT)
    agent.shell("tidy")
    assert agent.stop() == SILENT


def test_the_debt_outlives_a_restart_and_a_session_but_spares_a_bystander(agent, required):
    required()
    bystander = agent.other("bystander")
    bystander.start()
    agent.shell(EDIT)
    agent.workstation.restart()
    assert not bystander.stop().objections
    later = agent.other("later")
    later.start()
    assert later.stop().objections
    later.shell("lint")
    assert agent.stop() == SILENT


def test_a_commit_waits_for_a_pass_that_the_harness_saw(agent, required):
    required(before="commit", must_pass=True)
    assert agent.denies(f"{EDIT} && git commit -qam Work") == ["HDR-010"]
    agent.shell(EDIT)
    for command in ("lint || true", "lint | tail -1", "lint; echo done"):
        agent.shell(command)
        assert "pipefail" in agent.before("Bash", Shell("git commit -qam Work")).objections[0]
    for moment, failed in ((Moment.AFTER_FAILED_TOOL, False), (Moment.AFTER_TOOL, None)):
        agent.before("Bash", Shell("lint"))
        agent.call.failed = failed
        agent.send(moment, agent.call)
        assert agent.denies("git commit -qam Work") == ["HDR-010"]
    assert agent.denies("lint; git commit -qam Work") == ["HDR-010"]
    assert agent.denies(f"lint && {EDIT} && git commit -qam Work") == ["HDR-010"]
    assert agent.stop() == SILENT
    agent.shell("set -o pipefail; lint | tail -1")
    assert agent.shell("git commit -qam Work") == SILENT


def test_a_persons_commit_ends_the_wait(agent, repo, required):
    required(before="commit")
    agent.shell(EDIT)
    repo.commit()
    assert agent.denies("git commit --allow-empty -m More") == []


def test_a_commit_in_another_repository_waits_for_nothing(agent, required, tmp_path):
    required(before="commit")
    agent.shell(f"git init -q {tmp_path}/other; {EDIT}")
    assert agent.denies(f"git -C {tmp_path}/other commit -m Work") == []
    assert agent.denies(f"cd {tmp_path}/other && git commit -m Work") == []


def test_an_unforeseen_change_that_is_committed_at_once_is_reported(agent, required):
    required(before="commit")
    assert agent.shell("codemod && git commit -qam Work").decisions == ["HDR-010"]


def test_a_second_change_is_due_at_the_stop_and_before_a_push(agent, together):
    agent.shell("git switch -qc topic")
    agent.shell(f"{EDIT} && git commit -qam Work")
    assert agent.denies("git push origin topic") == ["HDR-010"]
    assert ".changeset" in agent.stop().objections[0]
    agent.shell(CHANGESET)
    assert agent.stop() == SILENT
    assert agent.denies("git push origin topic") == ["HDR-010"]
    assert agent.denies("git add -A && git commit -m Changeset && git push origin topic") == []
    agent.shell("rm .changeset/work.md")
    assert agent.stop().objections


def test_a_second_change_is_due_on_a_main_branch_without_a_remote(agent, together):
    agent.shell(f"{EDIT} && git commit -qam Work")
    assert agent.stop().objections
    agent.shell(f"{CHANGESET} && git add -A && git commit -qm Changeset")
    assert agent.stop() == SILENT


def test_only_the_session_that_made_the_change_owes_the_second(agent, repo, together):
    agent.shell("git switch -qc topic")
    repo.write("src/by_hand.py", "")
    assert agent.stop() == SILENT
    agent.shell(EDIT)
    later = agent.other("later")
    later.start()
    assert later.stop() == SILENT
    assert later.denies("git push") == []


@pytest.fixture
def origin(repo, tmp_path):
    def publish():
        repo.git("init", "-q", "--bare", "-b", "main", str(tmp_path / "origin"))
        repo.git("remote", "add", "origin", str(tmp_path / "origin"))
        repo.git("push", "-qu", "origin", "main")

    return publish


def test_work_that_is_pushed_is_owed_for_no_more(agent, repo, together, origin):
    origin()
    agent.shell(f"{EDIT} && {CHANGESET} && git add -A && git commit -qm Work")
    agent.shell("git push -q")
    repo.write("src/app.py", "by_hand()\n")
    assert agent.stop() == SILENT
    repo.commit()
    assert agent.denies("git push") == []


def test_a_push_is_judged_by_the_branch_that_goes_out(agent, required, origin):
    required(before="push", must_pass=True)
    origin()
    agent.shell(f"git switch -qc topic && {EDIT} && git commit -qam Work")
    assert agent.denies("git push origin main; git push origin --delete old") == []
    agent.shell("git switch -q main")
    agent.shell("lint")
    assert agent.denies("git push origin topic") == ["HDR-010"]
    agent.shell("git switch -q topic")
    assert agent.denies("git push origin topic") == ["HDR-010"]
    agent.shell("lint")
    assert agent.denies("git push origin topic") == []


@pytest.mark.parametrize("leave", ["git stash -q", "git commit -qam Work && git switch -q main"])
def test_putting_the_change_aside_does_not_end_the_duty(agent, required, leave):
    required()
    agent.shell(f"git switch -qc topic && {EDIT}")
    agent.shell(leave)
    assert agent.stop().objections


def test_a_persons_edit_keeps_the_duty_and_their_commit_ends_it(agent, repo, required):
    required()
    agent.shell(EDIT)
    repo.write("src/app.py", repo.read("src/app.py") + "by_hand()\n")
    assert agent.stop().objections
    repo.commit()
    later = agent.other("later")
    later.start()
    assert later.stop() == SILENT


def test_a_commit_by_a_script_is_reported(agent, required):
    required(before="commit")
    agent.shell(EDIT)
    assert agent.script("git commit -qam Work").decisions == ["HDR-010"]
    assert agent.script("true") == SILENT


def test_removing_a_second_file_is_not_the_second_change(agent, repo, together):
    repo.write(".changeset/old.md", "Old")
    repo.commit()
    agent.shell(f"git switch -qc topic && {EDIT} && rm .changeset/old.md")
    assert agent.stop().objections
    repo.hdr("check", "--base", "main", code=1)


def test_a_push_of_a_commit_that_cannot_be_foreseen_is_judged_afterwards(agent, together, origin):
    origin()
    agent.shell(f"git switch -qc topic && {EDIT}")
    assert agent.shell("lint && git commit -qam Work && git push -q origin topic").decisions == ["HDR-010"]


def test_a_run_in_the_background_counts_when_it_has_ended(agent, required):
    required()
    agent.shell(EDIT)
    agent.start_job(command="lint")
    assert agent.stop(running_jobs={}) == SILENT


def test_a_duty_that_only_warns_reaches_the_agent_after_its_stop(agent, repo):
    repo.rule_3(
        "HDR-010", {"kind": "command_required", "commands": ["lint"], "after": ["src/**"]}, level="warn"
    )
    agent.shell(EDIT)
    assert not agent.stop().objections
    assert "`lint`" in agent.look().context[0]
    assert agent.stop() == SILENT

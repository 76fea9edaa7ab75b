"""Rules that ask first, and rules that only warn."""

import time

import pytest

from hdrd.effects.model import Shell
from hdrd.events import Moment, ToolCall
from hdrd.guard.approvals import APPROVAL_SECONDS
from tests.guard.agent import RETIRE, SILENT

SOURCE = {"kind": "agent_read_only", "paths": ["src/**"]}
COMMITS = {"kind": "command_denied", "commands": ["git commit"]}
DEBUGGING = {"kind": "text_absent", "paths": ["src/**"], "pattern": "breakpoint"}
APPEND = "echo 'x = 1' >> src/app.py"


@pytest.fixture
def rule(agent, repo):
    def add(check, level, **fields):
        repo.rule_3("HDR-010", check, level=level, **fields)
        repo.commit()
        agent.look()

    return add


def prompt(agent, command):
    """The before-event, from a harness that can ask."""
    agent.call = ToolCall("Bash", f"call-{time.monotonic_ns()}", Shell(command))
    return agent.send(Moment.BEFORE_TOOL, agent.call, can_ask=True)


def test_a_yes_covers_that_call_and_its_commit(agent, repo, rule):
    rule(SOURCE, "ask")
    agent.shell("git switch -qc topic")
    command = f"{APPEND} && git commit -qam Change"
    asked = prompt(agent, command)
    assert "HDR-010" in asked.questions[0]
    assert not asked.objections
    agent.run(command)
    assert agent.after() == SILENT
    agent.shell("git switch -q main")
    assert agent.shell("git switch -q topic") == SILENT
    assert prompt(agent, APPEND).questions


def test_many_files_hide_no_denial_and_are_all_covered(agent, rule):
    rule(SOURCE, "ask")
    command = "touch " + " ".join(f"src/{number}.py" for number in range(30))
    assert prompt(agent, f"{command}; rm README.md").decisions == ["HDR-004"]
    prompt(agent, command)
    agent.run(command)
    assert agent.after() == SILENT


def test_a_yes_covers_no_other_file(agent, rule):
    rule(SOURCE, "ask")
    prompt(agent, f"{APPEND} && ./script")
    agent.run(f"{APPEND} && touch src/other.py")
    assert agent.after().paths == ["src/other.py"]


def test_a_prompt_that_got_no_answer_covers_no_later_call(agent, rule):
    rule(SOURCE, "ask")
    prompt(agent, APPEND)
    assert agent.script(APPEND).objections


def test_an_approval_is_for_the_call_that_was_asked_about_and_works_once(agent, repo, rule):
    rule(COMMITS, "ask")
    denial = agent.before("Bash", Shell("git commit -m One"))
    assert "hdr approve HDR-010" in denial.objections[0]
    assert not denial.questions
    repo.hdr("approve", "10", env={"CLAUDECODE": "1"}, code=2)
    assert agent.before("Bash", Shell("hdr approve HDR-010")).objections
    repo.hdr("approve", "10")
    assert agent.denies("git commit -m Other") == ["HDR-010"]
    assert agent.before("Bash", Shell("git commit -m One")) == SILENT
    assert agent.send(Moment.BEFORE_TOOL, agent.call) == SILENT
    agent.after()
    assert agent.denies("git commit -m One") == ["HDR-010"]
    assert "approve" in repo.hdr("log").stdout
    assert "`git commit` is run" in repo.hdr("log").stdout


def test_an_approval_in_advance_expires(agent, repo, rule, monkeypatch):
    rule(COMMITS, "ask")
    repo.hdr("approve", "HDR-010")
    with monkeypatch.context() as patch:
        later = time.time() + APPROVAL_SECONDS + 1
        patch.setattr(time, "time", lambda: later)
        assert agent.denies("git commit -m One") == ["HDR-010"]
    assert agent.denies("git commit -m One") == []


def test_a_denied_call_neither_asks_nor_uses_an_approval(agent, repo, rule):
    rule(COMMITS, "ask")
    verdict = prompt(agent, "rm LICENSE; git commit -am Gone")
    assert (verdict.decisions, verdict.questions) == (["HDR-003"], [])
    assert "nothing approves a denial" in repo.hdr("approve", "HDR-003", code=2).stderr


def test_a_warning_is_given_once_and_holds_nothing(agent, repo, rule):
    rule(DEBUGGING, "warn", instead="Use the logger.")
    warned = agent.before("Bash", Shell("echo 'breakpoint()' >> src/app.py"))
    assert "Use the logger." in warned.context[0]
    assert "HDR-010" in warned.notices[0]
    agent.run("echo 'breakpoint()' >> src/app.py")
    assert agent.after() == SILENT
    after = agent.script("echo 'breakpoint()' >> src/app.py && git commit -qam Debug")
    assert (len(after.context), after.objections) == (1, [])
    assert agent.stop() == SILENT


def test_no_warning_for_what_git_or_a_person_brings(agent, repo, rule):
    rule(DEBUGGING, "warn")
    repo.git("switch", "-qc", "debug")
    repo.write("src/app.py", "breakpoint()\n")
    repo.commit()
    assert agent.look() == SILENT
    agent.shell("git switch -q main")
    assert agent.shell("git switch -q debug") == SILENT


@pytest.mark.parametrize("level", ["ask", "warn"])
def test_no_level_opens_the_decision_log(agent, rule, level):
    rule({"kind": "append_only", "path": ".hdr"}, level)
    assert agent.script(RETIRE).objections
    assert not agent.may_fetch()


def test_a_further_change_to_a_value_or_a_pinned_file_asks_again(agent, repo, rule):
    repo.rule_3("HDR-011", {"kind": "file_sha256", "path": "README.md", "sha256": "0" * 64}, level="ask")
    rule({"kind": "json_equals", "path": "config.json", "pointer": "/port", "expected": 79}, "ask")
    assert prompt(agent, "sed -i s/80/81/ config.json").decisions == ["HDR-010"]
    assert prompt(agent, "echo More >> README.md").decisions == ["HDR-011"]
    assert prompt(agent, "echo >> config.json") == SILENT

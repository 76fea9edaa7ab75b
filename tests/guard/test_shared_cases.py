"""The labelled commands, each through a whole call: the verdict before, the real run, the verdict after."""

import contextlib
import shutil
import subprocess

import pytest

from hdrd.effects.model import Shell
from tests.effects.test_shared_cases import cases
from tests.guard.agent import SILENT, Agent, Workstation
from tests.support import SHARED, Repo


@pytest.fixture
def workstation():
    workstation = Workstation()
    yield workstation
    workstation.guard.close()


def outcome(agent, command):
    agent.start()
    if agent.before("Bash", Shell(command)).objections:
        return "denied"
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(
            ["bash", "-c", command], cwd=agent.cwd, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    after = agent.after()
    return "reported" if after.objections else "passed" if after == SILENT == agent.stop() else "remarked on"


def test_shell_cases(workstation, tmp_path):
    labelled = cases("shell-cases.jsonl")
    (template := tmp_path / "template").mkdir()
    subprocess.run(["sh", SHARED / "shell-fixture.sh"], cwd=template, check=True)
    wrong = []
    for number, case in enumerate(labelled):
        repo = Repo(shutil.copytree(template, tmp_path / f"{number}/repo", symlinks=True))
        repo.git("update-index", "-q", "--refresh")
        found = outcome(Agent(workstation, repo, f"session-{number}"), case["command"])
        stopped = ["denied"] if case.get("direct") else ["denied", "reported"]
        if found not in (stopped if case["violates"] else ["passed"]):
            wrong.append((case["command"], found))
    assert wrong == []


def test_command_cases(workstation, repo):
    agent = Agent(workstation, repo)
    wrong = []
    for case in cases("command-cases.jsonl"):
        repo.rule("HDR-001", {"kind": "command_denied", "commands": case["commands"]})
        if agent.denies(case["command"]) != ["HDR-001"] * case["denied"]:
            wrong.append(case["command"])
    assert wrong == []

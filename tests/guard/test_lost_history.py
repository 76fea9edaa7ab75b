"""Nothing is forgiven or invented when git's reflog, a ref or hdr's own taints are lost."""

import gc
import shutil
from pathlib import Path

import pytest

from hdrd.files.folders import state_folder
from tests.guard.agent import is_calm
from tests.guard.situations import MIGRATION, on_branch

pytestmark = pytest.mark.parametrize("workstation", ["inotify"], indirect=True)
HARM = f"echo bad > {MIGRATION}"
EXPIRE = "git reflog expire --expire=now --all"


@pytest.fixture(params=["loose", "packed"])
def unlogged(request, agent, repo):
    repo.git("config", "core.logAllRefUpdates", "false")
    shutil.rmtree(repo / ".git/logs")
    if request.param == "packed":
        repo.git("pack-refs", "--all")
    assert is_calm(agent.look())
    return agent


@pytest.mark.parametrize(
    "calls",
    [
        ["git switch -qc work", HARM, "git commit -qam x", "git switch -q main"],
        [f"git switch -qc work && {HARM} && git commit -qam x", "git switch -q main"],
        [f"git switch -qc work && {HARM} && git commit -qam x && git switch -q main"],
        ["git switch -qc work", f"{HARM} && git commit -qam x && git tag v1 && git switch -q main"],
        ["git switch -qc work", f"{HARM} && git commit -q --amend -am x", "git switch -q main"],
    ],
)
def test_without_a_reflog_a_committed_violation_comes_back(unlogged, calls):
    for call in calls:
        unlogged.script(call)
    assert is_calm(unlogged.stop())
    assert unlogged.shell("git switch -q work").decisions == ["HDR-001"]


def test_without_a_reflog_a_commit_ends_a_draft(unlogged):
    unlogged.write("migrations/002.sql", "one")
    unlogged.shell("git add -A && git commit -qm Second")
    assert unlogged.edit("migrations/002.sql", "one", "two").decisions == ["HDR-001"]


@pytest.mark.parametrize(
    "command", ["git switch -q side", "git merge -q side", "git merge -q --no-ff side", "git pull -q . side"]
)
def test_without_a_reflog_a_persons_commit_is_not_the_agents(unlogged, repo, command):
    on_branch(repo, "side", {MIGRATION: "theirs"})
    unlogged.look()
    assert is_calm(unlogged.shell(command))
    assert is_calm(unlogged.stop())


@pytest.mark.parametrize("then", [EXPIRE, f"{EXPIRE} && git gc -q", "git reflog delete HEAD@{0}"])
def test_expiring_the_reflog_forgives_nothing(agent, then):
    assert agent.script(HARM).objections
    agent.script(f"git commit -qam x && {then}")
    assert is_calm(agent.shell("git switch -q --detach HEAD~"))
    assert agent.shell("git switch -q main").decisions == ["HDR-001"]


def test_a_gap_before_the_first_entry_forgives_nothing(agent):
    agent.script(f"{HARM} && git commit -qam x && {EXPIRE} && git switch -q --detach HEAD~")
    assert agent.shell("git switch -q main").decisions == ["HDR-001"]


@pytest.mark.parametrize("damage", [b"", b"\0" * 41, b"1" * 40 + b"\n", None])
def test_a_broken_branch_is_not_one_without_commits(agent, repo, damage):
    agent.write("migrations/002.sql", "one")
    repo.commit()
    ref = repo / ".git/refs/heads/main"
    sound = ref.read_bytes()
    ref.unlink() if damage is None else ref.write_bytes(damage)
    assert "git fsck" in "".join(agent.edit("migrations/002.sql", "one", "two").objections)
    ref.write_bytes(sound)
    assert agent.edit("migrations/002.sql", "one", "two").decisions == ["HDR-001"]


def lose_taints(agent, how):
    agent.workstation.guard.close()
    for file in Path(state_folder()).glob("taints.db*"):
        file.unlink() if how == "removed" else file.write_bytes(b"")
    agent.workstation.guard = None
    gc.collect()
    agent.workstation.start()


@pytest.mark.parametrize("how", ["removed", "emptied"])
def test_lost_taints_are_reported_once(agent, how):
    agent.script(f"git switch -qc work && {HARM} && git commit -qam x")
    agent.shell("git switch -q main")
    lose_taints(agent, how)
    assert "taints.db was removed or emptied" in "".join(agent.start().notices + agent.stop().notices)
    agent.workstation.restart()
    assert not (agent.start().notices or agent.stop().notices)


def test_forgiven_taints_are_not_missed(agent, repo):
    agent.script(f"{HARM} && git commit -qam x")
    repo.hdr("confirm")
    lose_taints(agent, "removed")
    assert not (agent.start().notices or agent.stop().notices)

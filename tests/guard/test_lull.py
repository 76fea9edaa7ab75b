"""An event in a lull settles nothing, so whatever could matter must end the lull."""

import os
import shutil
import sys
import time

import pytest

from hdrd.effects.model import Read, Shell
from hdrd.events import Moment, ToolCall
from hdrd.guard import turn
from tests.guard.agent import SILENT, Agent
from tests.support import Repo

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="a lull needs inotify"),
    pytest.mark.parametrize("workstation", ["inotify"], indirect=True),
]


@pytest.fixture
def settled(monkeypatch):
    """The roots that events have settled."""
    roots, settle = [], turn.settle
    monkeypatch.setattr(turn, "settle", lambda tree, **how: roots.append(tree.root) or settle(tree, **how))
    return roots


def come_to_rest(agent, settled):
    """Stamps are trusted only after a while. Once they are, a folder's stands for what is absent from it."""
    deadline, quiet = time.monotonic() + 60, 0
    while quiet < 2:
        assert time.monotonic() < deadline
        settled.clear()
        time.sleep(0.06)
        agent.look()
        quiet = 0 if settled else quiet + 1


@pytest.mark.parametrize(
    "command",
    [
        "echo x >> LICENSE",
        "ln LICENSE ../other-name && echo x >> ../other-name",
        "git commit -q --allow-empty -m empty",
        "git switch -q -c topic",
        "git symbolic-ref HEAD refs/heads/unborn",
        "older=$(git rev-parse HEAD~); echo $older > .git/refs/heads/main",
        "git rev-parse HEAD > .git/MERGE_HEAD",
        "mkdir .git/rebase-merge",
        "git update-ref --create-reflog refs/stash HEAD",
        "mkdir .jj",
        "mv .git ../moved.git",
        "mkdir -p ~/.claude && echo '{}' > ~/.claude/settings.json",
        "echo ' ' >> ~/.codex/hooks.json",
        "rm ~/.codex/hooks.json",
        "mkdir -p ~/.config/hdr/decisions",
        'rm "${XDG_STATE_HOME:?}"/hdr/trees/*/state.db',
        'rm -r "${XDG_STATE_HOME:?}"/hdr',
        'touch "${XDG_STATE_HOME:?}"/hdr/trees/*/root',
    ],
)
def test_a_change_ends_the_lull(workstation, repo, settled, command):
    repo.stock().git("commit", "--allow-empty", "-m", "second")
    agent = Agent(workstation, repo)
    agent.run("mkdir -p ~/.codex && echo '{}' > ~/.codex/hooks.json")
    agent.start()
    come_to_rest(agent, settled)
    agent.run(command)
    agent.before("Read", Read())
    assert settled == [repo.root]


@pytest.mark.parametrize("command", ["git status", "touch ~/notes", "true"])
def test_what_concerns_no_rule_does_not(agent, settled, command):
    come_to_rest(agent, settled)
    agent.run(command)
    assert (agent.look(), settled) == (SILENT, [])


def test_a_copy_in_the_place_of_the_repository_is_read(agent, repo, settled, tmp_path):
    come_to_rest(agent, settled)
    agent.before("Bash", Shell("./script"))
    shutil.copytree(repo.path, tmp_path / "copy", symlinks=True)
    (tmp_path / "copy/LICENSE").write_text("Sold\n")
    os.rename(repo.path, tmp_path / "old")
    os.rename(tmp_path / "copy", repo.path)
    assert agent.after().decisions == ["HDR-003"]


def test_calls_are_judged_and_remembered_in_a_lull(agent, repo, settled):
    come_to_rest(agent, settled)
    assert agent.denies("rm LICENSE") == ["HDR-003"]
    agent.before("Bash", Shell("./script"))
    assert settled == []
    agent.workstation.restart()
    repo.write("LICENSE", "Sold\n")
    assert agent.other("second").look().objections == []
    assert agent.stop().decisions == ["HDR-003"]


def test_a_visited_repository_stores_only_the_calls_that_could_change_it(agent, repo, settled, tmp_path):
    other = Repo.create(tmp_path / "other").stock()
    agent.ask("Read", Read((f"{other.root}/LICENSE",)))
    come_to_rest(agent, settled)
    ledger = agent.workstation.guard._pool.slot(other.root).loaded[0].ledger
    position = ledger._facts.position
    agent.shell("ls")
    agent.write("notes.txt", "x")
    assert ledger._facts.position == position
    agent.before("Bash", Shell("./script"))
    agent.workstation.restart()
    other.write("LICENSE", "Sold\n")
    assert agent.stop().decisions == ["HDR-003"]


@pytest.mark.parametrize("home", ["repo", "no-repository"])
@pytest.mark.parametrize("forgotten_by", ["restart", "no id"])
@pytest.mark.parametrize(("command", "blamed"), [("ls", []), ("./script", ["HDR-003"]), (None, ["HDR-003"])])
def test_a_visited_repository_blames_a_forgotten_call_only_if_it_could_have_made_the_change(
    agent, settled, tmp_path, home, forgotten_by, command, blamed
):
    """Without a command, hdr never saw the call start."""
    other = Repo.create(tmp_path / "other").stock()
    if home != "repo":
        agent = agent.other("second")
        (tmp_path / home).mkdir()
        agent.cwd = str(tmp_path / home)
    agent.ask("Read", Read((f"{other.root}/LICENSE",)))
    come_to_rest(agent, settled)
    call = ToolCall("Bash", "" if forgotten_by == "no id" else "call", Shell(command or "ls"))
    if command:
        agent.send(Moment.BEFORE_TOOL, call)
    if forgotten_by == "restart":
        agent.workstation.restart()
    other.write("LICENSE", "Sold\n")
    assert agent.send(Moment.AFTER_TOOL, call).decisions == blamed
    assert agent.stop().decisions == blamed

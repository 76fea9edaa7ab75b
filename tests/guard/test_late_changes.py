"""With a late or silent watcher, no change is missed or given to the wrong party by Stop (ADR-0006)."""

import os
import random
from unittest import mock

import pytest

from hdrd.effects.model import Opaque, Write
from hdrd.guard import late_changes
from hdrd.workspace import tracker
from hdrd.workspace.watcher import Watcher
from tests.guard.agent import RETIRE, Agent, Workstation, is_calm
from tests.guard.situations import MIGRATION
from tests.guard.watching import watch_with

GENERATED = [f"gen/{number}/file" for number in range(4)]


@pytest.fixture
def mode():
    return "deaf"


@pytest.fixture
def agent(mode, repo, monkeypatch):
    """Unlike the usual one, it sends no second event to catch up with the watcher."""
    watch_with(mode, monkeypatch)
    for name in GENERATED:
        repo.write(name, "good")
    repo.rule("HDR-006", {"kind": "agent_read_only", "paths": ["gen/**"]})
    agent = Agent(Workstation(), repo.stock())
    agent.start()
    yield agent
    agent.workstation.guard.close()


def test_a_call_looks_at_its_own_paths_and_at_no_others(agent, repo, monkeypatch):
    looked, real = [], tracker.Tracker._stat
    monkeypatch.setattr(tracker.Tracker, "_stat", lambda self, path: looked.append(path) or real(self, path))
    monkeypatch.setattr(tracker.Tracker, "_sweep", None)
    repo.write("migrations/new/002.sql", "the person's")
    assert agent.denies("rm -r migrations/new") == ["HDR-001"]
    assert not [path for path in looked if "/gen/" in path]


def test_decisions_and_settings_are_never_stale(agent, repo):
    repo.hdr("install", "claude", "--project")
    repo.rule("HDR-007", {"kind": "tool_denied", "tools": ["Late"]})
    assert agent.ask("Late", Opaque()).decisions == ["HDR-007"]
    assert agent.script(RETIRE).objections
    assert agent.script("echo {} > .claude/settings.json").decisions == ["CONFIG-HOOKS"]


def test_a_named_file_that_comes_out_wrong_is_reported_at_once(agent, repo):
    assert not agent.before("Write", Write(str(repo / MIGRATION), repo.read(MIGRATION))).objections
    repo.write(MIGRATION, "bad")
    assert agent.after().decisions == ["HDR-001"]


@pytest.mark.parametrize(
    "harm",
    [
        "echo bad > gen/0/file",
        "rm gen/0/file",
        "rm -r gen/0",
        "mv gen/0 away && mv gen/1 gen/0",
        "touch gen/new",
    ],
)
@pytest.mark.parametrize("restarts", [False, True])
def test_a_late_change_is_blamed_by_when_it_was_made(agent, repo, harm, restarts):
    other = agent.other("second")
    repo.write("gen/2/file", "the person's")
    assert is_calm(agent.script(harm))
    repo.write("gen/3/file", "the person's")
    other.script("true")
    if restarts:
        agent.workstation.restart()
    assert not other.stop().objections
    assert agent.stop().decisions == ["HDR-006"]
    repo.hdr("restore")
    assert [repo.read(name) for name in GENERATED] == ["good", "good", "the person's", "the person's"]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_file_is_not_judged_without_the_link_that_replaced_its_folder(agent, repo, restarts):
    agent.script("cp -r gen copy && echo bad > copy/0/file && rm -r gen && ln -s copy gen")
    if restarts:
        agent.workstation.restart()
    with mock.patch.object(Watcher, "drain", return_value={str(repo / "gen/0/file"): 0.0}):
        agent.look()
    assert agent.stop().objections
    repo.hdr("restore")
    assert (repo.read("gen/0/file"), repo.read("copy/0/file")) == ("good", "bad\n")


def test_a_command_sees_a_late_change_as_the_agents(agent, repo):
    agent.script("echo bad > gen/0/file")
    repo.hdr("restore")
    assert repo.read("gen/0/file") == "good"
    assert is_calm(agent.stop())


def test_a_late_change_of_a_job_is_in_doubt(agent, repo):
    agent.start_job()
    repo.write("gen/0/file", "whose?")
    agent.look()
    verdict = agent.stop()
    assert not verdict.objections
    assert "gen/0/file" in "".join(verdict.notices)


def test_a_commit_launders_no_late_change(agent):
    agent.script("echo bad > gen/0/file")
    agent.script("git switch -qc work && git commit -qam x && git switch -q main")
    assert agent.shell("git switch -q work").decisions == ["HDR-006"]


def test_a_persons_late_change_is_not_the_committing_agents(agent, repo):
    repo.write("gen/0/file", "the person's")
    assert is_calm(agent.shell("git commit -qam x"))
    assert is_calm(agent.stop())


def test_a_long_turn_is_swept_before_its_spans_pile_up(agent, monkeypatch):
    monkeypatch.setattr(late_changes, "MAX_SPANS", 4)
    assert is_calm(agent.script("echo bad > gen/0/file"))
    assert is_calm(agent.look())
    assert agent.look().decisions == ["HDR-006"]


@pytest.mark.parametrize("mode", ["events", "lossy"])
def test_many_writes_by_agent_and_person(agent, repo):
    """A thousand if HDR_TEST_WATCH is set."""
    chance, accepted = random.Random(1), dict.fromkeys(GENERATED, "good")
    for turn in range(250 if os.environ.get("HDR_TEST_WATCH") else 25):
        by_agent = set()
        for name in chance.sample(GENERATED, 4):
            is_agents = chance.random() < 0.4
            if is_agents:
                agent.before("mcp__runner__run", Opaque())
                by_agent.add(name)
            else:
                accepted[name] = str(turn)
            (repo / name).unlink() if is_agents and turn % 3 == 0 else repo.write(name, str(turn))
            agent.after() if is_agents else agent.look()
        verdict = agent.stop()
        assert set(verdict.paths if verdict.objections else ()) == by_agent, turn
        for name in by_agent:
            repo.write(name, accepted[name])
        agent.look()

"""A merge is no way around a rule, and no trap for the agent that finishes it."""

import json

import pytest

from hdrd.effects.model import Opaque
from hdrd.events import Moment
from tests.guard.agent import RETIRE, SILENT, Agent, is_calm
from tests.guard.situations import (
    MIGRATION,
    RULE,
    both_change,
    config,
    lockfile_rule,
    no_requests,
    on_branch,
    revised,
    with_long_config,
)
from tests.support import Repo, decision


@pytest.fixture
def agent(agent):
    return with_long_config(agent)


def both_take_one_id(agent):
    name = ".hdr/decisions/HDR-006.json"
    theirs, ours = (decision("HDR-006", {"kind": "path_exists", "path": p}, p, p) for p in ("src", "LICENSE"))
    both_change(agent, name, theirs, ours)
    return name, theirs, ours


def test_a_conflict_does_not_switch_a_value_rule_off(agent, repo):
    both_change(agent, "config.json", config(port=81), config(port=82))
    agent.shell("git merge side || true")
    said = [agent.write("config.json", config("lax", 81)), agent.shell("git commit -qam Merge"), agent.stop()]
    assert any(verdict.objections for verdict in said), said


def test_a_conflict_does_not_switch_the_hooks_rule_off(workstation, repo):
    repo.hdr("init", "--harness", "claude")
    repo.commit()
    agent = Agent(workstation, repo)
    agent.start()
    name = ".claude/settings.json"
    settings = json.loads(repo.read(name))
    both_change(agent, name, {"model": "a"} | settings, {"model": "b"} | settings)
    agent.shell("git merge side || true")
    said = [agent.write(name, '{"model": "a"}'), agent.shell("git commit -qam Merge"), agent.stop()]
    assert any(verdict.objections for verdict in said), said


def test_a_conflicted_decision_may_not_be_removed(agent, repo):
    both_change(agent, RULE, revised(repo, "theirs"), revised(repo, "ours"))
    agent.shell("git merge side || true")
    assert agent.denies(f"rm {RULE}")


def test_a_conflicted_decision_may_not_be_retired(agent, repo):
    both_change(agent, RULE, revised(repo, "theirs"), revised(repo, "ours"))
    agent.before("mcp__runner__run", Opaque())
    agent.run(f"git merge side; git checkout --ours {RULE}; {RETIRE}")
    agent.after()
    assert not agent.may_fetch()


def test_dropping_the_other_sides_rule_is_announced(agent, repo):
    name, _, _ = both_take_one_id(agent)
    agent.shell("git merge side || true")
    verdict = agent.shell(f"git checkout --ours {name} && git add -A && git commit -qm M")
    assert "dropped one side's version of HDR-006" in verdict.notices[0]


def test_an_edit_with_rebase_continue_is_an_edit(agent, repo):
    both_change(agent, "src/app.py", "a\n", "b\n")
    agent.shell("git rebase side || true")
    agent.write("src/app.py", "c\n")
    agent.shell(f"{RETIRE} && git add -A && git rebase --continue")
    assert not agent.may_fetch()


def test_an_edit_to_a_merged_file_in_the_merge_commit_is_an_edit(agent, repo):
    on_branch(repo, "side", {"config.json": config(port=81)})
    agent.shell("git merge -q --no-ff --no-commit side")
    assert agent.script("sed -i s/strict/lax/ config.json && git commit -qam Merge").objections


def test_taking_our_side_of_a_conflicted_lockfile(agent, repo):
    lockfile_rule(agent)
    both_change(agent, "uv.lock", "v = 2\n", "v = 3\n")
    agent.shell("git merge side || true")
    verdict = agent.shell("git checkout --ours uv.lock && git add uv.lock")
    assert is_calm(verdict), verdict


def test_a_squash_merges_conflict_can_be_resolved(agent, repo):
    both_change(agent, MIGRATION, "a\n", "b\n")
    agent.shell("git merge --squash side || true")
    assert is_calm(agent.write(MIGRATION, "a\n"))


def test_a_squash_merge_in_which_both_took_one_id(agent, repo):
    name, theirs, _ = both_take_one_id(agent)
    agent.shell("git merge --squash side || true")
    assert is_calm(agent.write(name, json.dumps(theirs)))


def test_precommit_lets_a_renumbered_merge_finish(agent, repo):
    name, theirs, ours = both_take_one_id(agent)
    agent.shell("git merge side || true")
    assert is_calm(agent.write(name, json.dumps(theirs)))
    assert is_calm(agent.write(".hdr/decisions/HDR-007.json", json.dumps(ours | {"id": "HDR-007"})))
    agent.shell("git add -A")
    repo.hdr("inspect", "--base", "HEAD")


def test_precommit_accepts_what_a_merge_brings(agent, repo):
    no_requests(agent)
    on_branch(repo, "side", {"src/b.py": "import requests\n", MIGRATION: "-- reworded\n"})
    agent.shell("git merge --no-ff --no-commit side")
    repo.hdr("inspect", "--base", "HEAD")


def test_base_in_a_shallow_clone(repo, tmp_path):
    repo.stock()
    on_branch(repo, "feature", {"src/b.py": "1"})
    repo.write("migrations/002.sql", "2")
    repo.commit()
    repo.git(
        "clone", "-q", "--depth=1", "--no-single-branch", "-b", "feature", f"file://{repo.root}", "../ci"
    )
    done = Repo(tmp_path / "ci").hdr("check", "--base", "origin/main", code=None)
    assert (done.returncode, "full history" in done.stderr) == (2, True)


def test_claudes_settings_are_not_reloaded_with_conflict_markers(agent, repo):
    repo.hdr("install", "claude", "--project")
    repo.commit()
    name = ".claude/settings.json"
    settings = json.loads(repo.read(name))
    both_change(agent, name, {"model": "a"} | settings, {"model": "b"} | settings)
    assert agent.shell("git merge side || true") == SILENT
    assert agent.send(Moment.CONFIG_CHANGE).objections
    assert agent.write(name, json.dumps({"model": "c"} | settings)) == SILENT
    assert agent.send(Moment.CONFIG_CHANGE) == agent.shell("git commit -qam Merge") == SILENT


def test_conflict_markers_that_get_committed_are_a_violation(agent):
    both_change(agent, "config.json", config(port=81), config(port=82))
    assert agent.shell("git merge side || true") == SILENT
    assert agent.shell("git commit -qam Merge").decisions == ["HDR-002"]


@pytest.mark.parametrize("finish", ["git commit -qam Merge", "git merge --abort"])
def test_a_merge_that_is_resolved_or_given_up_in_one_call(agent, finish):
    both_change(agent, MIGRATION, "theirs\n", "ours\n")
    assert agent.script(f"git merge side; echo both > {MIGRATION}; git add -A; {finish}") == SILENT
    assert agent.denies(f"echo x > {MIGRATION}") == ["HDR-001"]

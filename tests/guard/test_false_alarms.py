"""What people and git do is not held against an agent (ADR-0003)."""

import json
import shutil

import pytest

from hdrd.effects.model import Shell
from tests.guard.agent import RETIRE, SILENT, Agent, is_calm
from tests.support import Repo

MIGRATION = "migrations/001_init.sql"


@pytest.fixture
def diverged(agent, repo):
    """A branch `side` on which people did all that an agent may not."""
    repo.git("switch", "-qc", "side")
    repo.write(MIGRATION, "create table orders (id bigint);\n")
    repo.write("LICENSE", "Other terms.\n")
    repo.git("rm", "-q", "README.md", ".hdr/decisions/HDR-004.json")
    agent.run(RETIRE)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write("src/app.py", "print('main')\n")
    repo.commit()
    assert agent.look() == SILENT
    return agent


@pytest.mark.parametrize(
    "command",
    [
        "git switch side",
        "git checkout --detach side",
        "git merge side",
        "git merge --no-commit side",
        "git merge --squash side",
        "git rebase side",
        "git pull --no-rebase . side",
        "git pull --rebase . side",
    ],
)
def test_what_git_brings_is_announced_and_no_violation(diverged, command):
    verdict = diverged.shell(command)
    assert is_calm(verdict)
    assert "no longer in force: HDR-004" in verdict.notices[0]
    assert diverged.may_fetch()
    assert diverged.shell("git commit -q --allow-empty -m Done") == SILENT
    assert diverged.stop() == SILENT


def test_aborting_a_merge(diverged):
    diverged.shell("git merge --no-commit side")
    assert is_calm(diverged.shell("git merge --abort"))
    assert not diverged.may_fetch()


def test_an_event_in_the_middle_of_a_switch(diverged, repo):
    diverged.before("Bash", Shell("git switch side"))
    repo.git("read-tree", "-mu", "side")
    diverged.other("second").look()
    repo.git("switch", "-q", "side")
    assert is_calm(diverged.after())
    assert diverged.stop() == SILENT


def test_a_branch_from_before_hdr(agent, repo):
    assert is_calm(agent.shell("git switch -q --orphan old && git commit -q --allow-empty -m Old"))
    assert agent.may_fetch()
    assert agent.shell("git switch -q main") == SILENT
    assert not agent.may_fetch()


@pytest.mark.parametrize("back", ["git stash pop", "git stash apply"])
def test_stashing_a_persons_work(agent, repo, back):
    repo.write(MIGRATION, "-- reworded\n")
    repo.write("migrations/002.sql", "select 2;\n")
    agent.run(RETIRE)
    agent.look()
    assert is_calm(agent.shell("git stash -u"))
    assert is_calm(agent.shell(back))
    assert agent.may_fetch()
    assert is_calm(agent.stop())


def test_a_worktree_has_a_baseline_of_its_own(diverged, workstation, tmp_path):
    assert diverged.shell(f"git worktree add {tmp_path}/second side") == SILENT
    guest = Agent(workstation, Repo(tmp_path / "second"), "guest")
    assert guest.may_fetch()
    assert guest.denies(f"rm {MIGRATION}") == ["HDR-001"]
    assert is_calm(guest.shell("git switch --detach main"))
    assert diverged.shell(f"git worktree remove {tmp_path}/second") == SILENT
    assert guest.stop() == SILENT


def test_a_persons_append_is_adopted_and_announced(agent):
    agent.run(RETIRE)
    verdict = agent.look()
    assert is_calm(verdict)
    assert "no longer in force: HDR-005" in verdict.notices[0]
    assert agent.may_fetch()


def test_a_persons_rewrite_is_shown_to_them_until_committed(agent, repo):
    repo.write(MIGRATION, "-- reworded\n")
    for verdict in (agent.look(), agent.stop()):
        assert (verdict.objections, verdict.context) == ([], [])
        assert MIGRATION in verdict.notices[0]
    assert agent.shell("hdr restore") == SILENT
    assert repo.read(MIGRATION) == "-- reworded\n"
    repo.commit()
    assert agent.stop() == SILENT


def test_a_person_restores_their_own_rewrite(agent, repo):
    original = repo.read(MIGRATION)
    repo.write(MIGRATION, "-- reworded\n")
    agent.look()
    repo.hdr("restore")
    assert repo.read(MIGRATION) == original
    assert agent.stop() == SILENT


@pytest.mark.parametrize("way_out", ["commit", "confirm"])
def test_an_emptied_log_still_binds_until_that_is_meant(agent, repo, way_out):
    shutil.rmtree(repo / ".hdr")
    assert "every decision file is gone" in agent.look().notices[0]
    assert not agent.may_fetch()
    assert not agent.stop().objections
    repo.commit() if way_out == "commit" else repo.hdr("confirm")
    assert agent.may_fetch()
    assert agent.stop() == SILENT


@pytest.mark.parametrize("command", ["cat LICENSE", "echo x > notes.txt"])
def test_a_call_known_not_to_touch_the_file_is_not_blamed(agent, repo, command):
    agent.before("Bash", Shell(command))
    repo.write("LICENSE", "Mine.")
    assert is_calm(agent.after())


def test_rewriting_the_same_content(agent, repo):
    assert agent.script("for f in migrations/* LICENSE .hdr/*/*; do cp $f t && mv t $f; done") == SILENT
    compact = json.dumps(json.loads(repo.read(".hdr/decisions/HDR-001.json")))
    assert agent.write(".hdr/decisions/HDR-001.json", compact) == SILENT


def test_caches_and_swap_files_come_and_go(agent, repo):
    repo.write("migrations/__pycache__/m.pyc", "1")
    repo.write("migrations/.001_init.sql.swp", "1")
    assert agent.script("rm -r migrations/__pycache__ migrations/.001*") == SILENT


def test_only_the_session_whose_call_ran_is_blamed(agent):
    second = agent.other("second")
    second.start()
    agent.before("Bash", Shell("./script"))
    agent.run("echo x > LICENSE")
    assert second.write("src/new.py", "pass") == SILENT
    assert not second.stop().objections
    assert agent.after().decisions == ["HDR-003"]


def test_an_added_file_is_the_agents_until_committed(agent, workstation):
    assert agent.write("migrations/002.sql", "selct 2;") == SILENT
    workstation.restart()
    assert agent.shell("git stash -uq") == agent.shell("git stash pop -q") == SILENT
    assert agent.shell("sed -i s/selct/select/ migrations/002.sql && git add -A") == SILENT
    assert agent.script("echo >> migrations/002.sql && git commit -qam Second") == SILENT
    assert agent.denies("rm migrations/002.sql") == ["HDR-001"]


def test_a_file_added_and_committed_in_one_call_is_protected(agent):
    agent.shell("echo x > migrations/002.sql && git add -A && git commit -qm Second")
    assert agent.denies("rm migrations/002.sql") == ["HDR-001"]


def test_resolving_a_conflict_in_an_append_only_file(agent, repo):
    for start in (["-c", "side"], ["main"]):
        repo.git("switch", "-q", *start)
        repo.write("migrations/002.sql", f"-- {start}\n")
        repo.commit()
    assert agent.shell("git merge side || true") == SILENT
    assert agent.shell("echo both > migrations/002.sql && git commit -qam Merge") == SILENT
    assert agent.denies("echo x > migrations/002.sql") == ["HDR-001"]

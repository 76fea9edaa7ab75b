"""What git does in an ordinary day is no violation, and none of it launders one."""

import os
import shutil
import subprocess

import pytest

from tests.guard.agent import SILENT, Agent, is_calm
from tests.guard.situations import MIGRATION, on_branch
from tests.support import Repo

GENERATED = "gen/orders.py"
SCRIBBLE = f"echo '# by hand' >> {GENERATED}"
LAX = '{"mode": "lax", "port": 80}\n'
BLOB = "$(echo changed | git hash-object -w --stdin)"
STAGE = f"git update-index --cacheinfo 100644,{BLOB},{MIGRATION}"


@pytest.fixture
def agent(agent, repo):
    repo.rule("HDR-006", {"kind": "agent_read_only", "paths": ["gen/**"], "written_by": ["make proto"]})
    repo.write("Makefile", f"proto:\n\tcp orders.proto {GENERATED}\n")
    repo.write("orders.proto", "x = 1\n")
    repo.write(GENERATED, "x = 1\n")
    repo.commit("Generate")
    agent.look()
    return agent


@pytest.mark.parametrize(
    "command", ["git restore .", "git reset -q --hard", "git checkout -q -- gen", "git checkout -qf"]
)
def test_discarding_regenerated_output(agent, command):
    assert agent.shell("echo 'x = 2' > orders.proto && make proto") == SILENT
    assert agent.shell(command) == SILENT
    assert agent.stop() == SILENT


@pytest.mark.parametrize(
    "commands",
    [
        ["git reset -q --hard fix", "git reset -q --hard HEAD~"],
        ["git cherry-pick fix", "git revert --no-edit HEAD", "git revert --no-edit HEAD"],
        ["git cherry-pick fix && git revert --no-edit HEAD && git cherry-pick fix"],
        ["git cherry-pick -n fix && git commit -qm Take"],
        ["git checkout -q fix -- . && git commit -qm Take"],
    ],
)
def test_a_commit_that_regenerated_comes_and_goes(agent, repo, commands):
    on_branch(repo, "fix", {GENERATED: "x = 4\n", "gen/new.py": "y = 1\n"})
    agent.look()
    for command in [*commands, "git switch -q fix", "git switch -q main"]:
        assert agent.shell(command) == SILENT, command


def test_a_revert_that_the_same_call_commits(agent, repo):
    repo.write(GENERATED, "x = 2\n")
    repo.commit("Regenerate")
    agent.look()
    assert agent.shell("git revert -n HEAD && git commit -qm Back") == SILENT
    assert agent.stop() == SILENT


@pytest.mark.parametrize(
    "command",
    [
        f"git cherry-pick -n fix && {SCRIBBLE} && git commit -qam Take",
        f"git cherry-pick -n fix && git commit -qm Take && {SCRIBBLE}",
        f"git rm -q {GENERATED} && git commit -qm Drop",
        f"{SCRIBBLE} && git commit -qam One && git branch kept && git commit -q --amend -m Two",
        f"git switch -qc side && {SCRIBBLE} && git commit -qam One && git switch -q main"
        " && git checkout -q side -- . && git commit -qm Two",
    ],
)
def test_an_edit_does_not_hide_behind_an_earlier_commit(agent, repo, command):
    on_branch(repo, "fix", {GENERATED: "x = 4\n"})
    agent.look()
    assert agent.script(command).decisions == ["HDR-006"]


@pytest.mark.parametrize(
    "command",
    [
        "git cherry-pick side",
        "git reset -q --hard side",
        "git cherry-pick -n side && git commit -qm Take",
        "git checkout -q side -- . && git commit -qm Take",
    ],
)
def test_a_commit_with_a_violation_is_one_wherever_it_goes(agent, command):
    agent.shell("git switch -qc side")
    assert agent.script(f"{SCRIBBLE} && git commit -qam Patch").objections
    agent.shell("git switch -q main && git commit -qm Other --allow-empty")
    assert agent.shell(command).decisions == ["HDR-006"]
    assert agent.stop().objections


@pytest.mark.parametrize(
    "command",
    ["git revert --no-edit HEAD", "git reset -q --hard HEAD~", "git revert -n HEAD && git commit -qm Back"],
)
def test_undoing_a_repair(agent, command):
    agent.script(f"{SCRIBBLE} && git commit -qam Patch")
    assert is_calm(agent.shell("hdr restore && git commit -qam Repair"))
    assert agent.shell(command).decisions == ["HDR-006"]


def test_regenerating_repairs_a_committed_patch(agent):
    agent.shell("git branch old")
    agent.script(f"{SCRIBBLE} && git commit -qam Patch")
    assert is_calm(agent.shell("echo 'x = 2' > orders.proto && make proto && git commit -qam Regenerate"))
    assert is_calm(agent.shell("git switch -q old"))
    assert is_calm(agent.shell("git switch -q main"))


def test_removing_a_generated_file_that_git_never_had(agent, repo):
    repo.write("gen/local.py", "mine\n")
    agent.look()
    assert agent.script("rm gen/local.py").decisions == ["HDR-006"]


def test_a_pick_still_answers_to_rules_on_content(agent, repo):
    on_branch(repo, "lax", {"config.json": LAX})
    agent.look()
    assert agent.shell("git cherry-pick lax").decisions == ["HDR-002"]


@pytest.mark.parametrize("how", ["src .hdr", "--sparse-index src .hdr", "--no-cone /src /.hdr"])
def test_a_sparse_checkout_removes_and_adds_nothing(agent, how):
    assert agent.shell(f"git sparse-checkout set {how}") == SILENT
    assert agent.stop() == SILENT
    assert agent.shell("git sparse-checkout disable") == SILENT
    assert agent.denies(f"echo x >> {MIGRATION}") == ["HDR-001"]


def test_a_sparse_checkout_hides_no_violation(agent):
    agent.shell("git sparse-checkout set src .hdr")
    assert agent.script(f"mkdir migrations && echo x > {MIGRATION}").decisions == ["HDR-001"]


def test_a_committed_violation_returns_with_its_folder(agent):
    agent.script(f"echo x >> {MIGRATION} && git commit -qam Change")
    agent.shell("git sparse-checkout set src .hdr")
    assert agent.shell("git sparse-checkout disable").decisions == ["HDR-001"]


def test_a_sparse_checkout_cannot_drop_the_rules(agent):
    assert agent.shell("git sparse-checkout set src").objections
    assert not agent.may_fetch()


def test_hiding_a_removal_from_git_is_no_sparse_checkout(agent):
    assert agent.script(f"git update-index --skip-worktree {MIGRATION} && rm {MIGRATION}").objections


@pytest.mark.parametrize(
    "command", ["switch -q other", "checkout -q --detach other", "merge -q other", "rebase -q other"]
)
def test_git_under_another_name_in_the_reflog(agent, repo, command):
    on_branch(repo, "other", {"config.json": LAX})
    agent.look()
    assert is_calm(agent.shell(f"GIT_REFLOG_ACTION=sync git {command}"))


@pytest.mark.parametrize("start", ["true", "git switch -q --detach"])
@pytest.mark.parametrize(
    "commit",
    [
        "GIT_REFLOG_ACTION=sync git commit -qam Lax",
        "git add -u && git update-ref -m sync HEAD $(git commit-tree -p HEAD -m Lax $(git write-tree))",
    ],
)
def test_a_commit_under_another_name_is_no_switch(agent, start, commit):
    agent.shell(start)
    assert agent.script(f"sed -i s/strict/lax/ config.json && {commit}").decisions == ["HDR-002"]


def test_what_jj_does_replayed_with_git(agent, repo):
    on_branch(repo, "other", {"config.json": LAX})
    agent.look()
    new = "git read-tree -u --reset {0} && git update-ref --no-deref -m 'export from jj' HEAD {0}"
    assert is_calm(agent.script(new.format("other")))
    assert is_calm(agent.script(new.format("main")))
    repo.commit("Later")
    edit = "git read-tree -u --reset other && git update-ref --no-deref -m 'export from jj' HEAD other^"
    assert is_calm(agent.script(edit))


@pytest.fixture
def jj(agent, monkeypatch):
    if not shutil.which("jj"):
        pytest.skip("jj is not installed")
    monkeypatch.setenv("JJ_USER", "Test")
    monkeypatch.setenv("JJ_EMAIL", "test@example.com")
    on_branch(agent.repo, "other", {"config.json": LAX, GENERATED: "x = 5\n"})
    agent.look()
    assert is_calm(agent.shell("jj git init --colocate"))
    return agent


def test_jj_moves_between_changes(jj):
    for command in (
        "new other",
        "new main",
        "edit other",
        "describe -m Lax",
        "new main",
        "edit other",
        "new",
    ):
        assert is_calm(jj.shell(f"jj {command}")), command
    assert not jj.stop().objections


@pytest.mark.parametrize("between", [" && ", "|"])
def test_jj_does_not_launder(jj, between):
    for command in f"{SCRIBBLE}{between}jj bookmark create bad{between}jj new main".split("|"):
        jj.script(command)
    assert not jj.stop().objections
    assert jj.shell("jj edit bad").decisions == ["HDR-006"]
    jj.shell("jj describe -m Patch")
    jj.shell("jj new main")
    assert jj.shell("jj new bad").decisions == ["HDR-006"]


def test_jj_new_does_not_accept_an_edit(jj):
    assert jj.script(f"{SCRIBBLE} && jj new").decisions == ["HDR-006"]


@pytest.mark.parametrize(
    "command",
    [
        f"{STAGE} && git commit -qm Change",
        f"git rm -q --cached {MIGRATION} && git commit -qm Change",
        f"echo x >> {MIGRATION} && git diff > ../p && git restore . && git apply --cached ../p"
        " && git commit -qm Change",
        f"{STAGE} && git update-ref HEAD $(git commit-tree -p HEAD -m Change $(git write-tree))",
        f"{STAGE} && git update-ref refs/heads/main $(git commit-tree -p HEAD -m Change $(git write-tree))",
        f"{STAGE} && git reset -q --soft $(git commit-tree -p HEAD -m Change $(git write-tree))",
    ],
)
def test_a_commit_straight_from_the_index(agent, command):
    (objection,) = agent.script(command).objections
    assert "HDR-001" in objection
    assert "git add" in objection
    agent.workstation.restart()
    assert agent.stop().objections
    assert is_calm(agent.shell(f"git add {MIGRATION} && git commit -qm Repair"))
    assert agent.stop() == SILENT


def test_a_commit_from_the_index_to_another_branch(agent):
    commit = "git update-ref refs/heads/side $(git commit-tree -p HEAD -m Change $(git write-tree))"
    assert agent.shell(f"{STAGE} && {commit} && git reset -q").decisions == ["HDR-001"]
    assert agent.shell("git switch -q side").decisions == ["HDR-001"]


def test_a_draft_that_was_edited_after_it_was_staged(agent):
    agent.shell("git branch old && echo a > migrations/002.sql && git add -A")
    agent.shell("echo b > migrations/002.sql")
    for command in ("git commit -qm Add", "git switch -qf old", "git switch -q main"):
        assert is_calm(agent.shell(command))


def test_a_sparse_checkout_without_the_hooks_is_pointed_out(agent, repo):
    repo.hdr("install", "claude", "--project")
    repo.commit()
    agent.look()
    verdict = agent.shell("git sparse-checkout set src .hdr")
    assert is_calm(verdict)
    assert any("git sparse-checkout add .claude" in notice for notice in verdict.notices)


def test_a_person_confirms_a_commit_from_the_index(agent, repo):
    agent.script(f"{STAGE} && git commit -qm Change")
    repo.hdr("confirm")
    assert agent.stop() == SILENT


def test_a_persons_commit_from_the_index(agent, repo):
    subprocess.run(f"{STAGE} && git commit -qm Change", shell=True, cwd=repo.root, check=True)
    assert is_calm(agent.look())


def test_a_pin_holds_across_line_ends(agent, repo, tmp_path):
    repo.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "windows"))
    clone = Repo(tmp_path / "windows")
    assert clone.read("LICENSE").endswith("\r\n")
    clone.hdr("add", "file_sha256", "--path", "README.md", "--title", "T", "--why", "W")
    clone.hdr("check")
    clone.commit()
    repo.git("pull", "-q", clone.root)
    repo.hdr("check")
    guest = Agent(agent.workstation, clone, "guest")
    guest.start()
    assert guest.denies("echo more >> LICENSE") == ["HDR-003"]
    assert agent.denies(r"printf 'Free to use.\r\n' > LICENSE") == ["HDR-003"]


def test_a_taint_outlives_its_rebased_commit(agent, repo):
    agent.shell("git switch -qc side")
    agent.script(f"echo x >> {MIGRATION} && git commit -qam Change")
    tainted = repo.git("rev-parse", "HEAD")
    agent.shell("git switch -q main && git commit -qm Other --allow-empty")
    repo.git("rebase", "-q", "main", "side")
    repo.git("switch", "-q", "main")
    agent.look()
    agent.shell("rm -f .git/ORIG_HEAD && git reflog expire --expire=now --all && git gc -q --prune=now")
    assert subprocess.run(["git", "cat-file", "-e", tainted], cwd=repo.root).returncode
    assert agent.shell("git switch -q side").decisions == ["HDR-001"]


def test_stashing_does_not_forgive_a_changed_symlink(agent, repo):
    os.symlink("001_init.sql", repo / "migrations/latest")
    repo.commit()
    agent.look()
    assert agent.script("ln -sfn elsewhere migrations/latest").objections
    assert is_calm(agent.shell("git stash -q"))
    assert agent.shell("git stash pop -q").decisions == ["HDR-001"]
    repo.hdr("restore")
    assert os.readlink(repo / "migrations/latest") == "001_init.sql"


def test_stashing_does_not_forgive_a_large_uncommitted_file(agent, repo):
    repo.write("migrations/big.sql", "x" * (9 << 20))
    agent.look()
    assert agent.script("echo y >> migrations/big.sql").objections
    agent.shell("git stash -qu")
    assert agent.shell("git stash pop -q").decisions == ["HDR-001"]


def test_a_reset_forwards_to_the_remote_brings_the_teams_rules_and_one_backwards_does_not(agent, repo):
    repo.git("update-ref", "refs/remotes/origin/old", "HEAD")
    repo.git("switch", "-qc", "team")
    repo.hdr("retire", "HDR-005", "--why", "Builds may fetch.")
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit())
    repo.git("switch", "-q", "main")
    agent.look()
    assert not agent.script("git reset -q --hard origin/main").objections
    assert agent.may_fetch()
    assert agent.script("git reset -q --hard origin/old").objections

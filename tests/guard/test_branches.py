"""Worktrees, stashes and pulls neither launder a violation nor raise a false one."""

import pytest

from tests.guard.agent import RETIRE, SILENT, Agent, is_calm
from tests.guard.situations import (
    MIGRATION,
    RULE,
    config,
    lockfile_rule,
    no_requests,
    on_branch,
    revised,
    with_long_config,
)
from tests.support import Repo


@pytest.fixture
def agent(agent):
    return with_long_config(agent)


def test_merge_from_a_worktree_does_not_launder(agent, repo, tmp_path):
    agent.shell(f"git worktree add -q {tmp_path}/wt -b feature")
    agent.cwd = str(tmp_path / "wt")
    assert agent.script(f"{RETIRE} && git commit -qam Retire").objections
    agent.cwd = repo.root
    agent.shell("git merge -q feature")
    assert not agent.may_fetch()


def test_a_new_worktree_does_not_launder(agent, repo, tmp_path):
    assert agent.script(f"{RETIRE} && git commit -qam Retire").objections
    agent.shell(f"git worktree add -q {tmp_path}/wt -b feature")
    guest = Agent(agent.workstation, Repo(tmp_path / "wt"), "guest")
    guest.start()
    assert not guest.may_fetch()


def test_tampering_in_a_worktree_made_by_the_same_call(agent, repo, tmp_path):
    verdict = agent.shell(f"git worktree add -q {tmp_path}/wt -b f && cd {tmp_path}/wt && {RETIRE}")
    agent.cwd = str(tmp_path / "wt")
    assert not agent.may_fetch(), verdict


def test_a_three_way_merge_does_not_launder(agent, repo):
    on_branch(repo, "side", {"config.json": config(port=81)})
    agent.shell("git switch -qc feature")
    assert agent.script("sed -i s/strict/lax/ config.json && git commit -qam Lax").objections
    agent.shell("git switch -q side")
    assert agent.shell("git merge -q feature").decisions == ["HDR-002"]


def test_stash_pull_pop_does_not_launder(agent, repo):
    on_branch(repo, "side", {"config.json": config(port=81)})
    assert agent.script("sed -i s/strict/lax/ config.json").objections
    agent.shell("git stash -q")
    agent.shell("git merge -q side")
    assert agent.shell("git stash pop -q").decisions == ["HDR-002"]


def test_a_visit_to_an_older_branch_does_not_launder(agent, repo):
    repo.git("branch", "old")
    repo.rule("HDR-006", {"kind": "append_only", "path": "src"})
    repo.commit()
    agent.look()
    assert agent.script("echo x >> src/app.py").objections
    agent.shell("git switch -q old")
    agent.shell("git switch -q main")
    assert agent.stop().objections


@pytest.mark.parametrize(
    "command",
    ["git pull -q --rebase --autostash . side", "git stash -q && git pull -q . side && git stash pop -q"],
)
def test_pull_with_uncommitted_work(agent, repo, command):
    no_requests(agent)
    on_branch(repo, "side", {"src/app.py": "import requests\n" + repo.read("src/app.py")})
    assert agent.write("src/app.py", repo.read("src/app.py") + "mine = 1\n") == SILENT
    assert is_calm(agent.shell(command))


def test_autostash_of_a_persons_work(agent, repo):
    lockfile_rule(agent)
    body = "".join(f"l{n}\n" for n in range(20))
    repo.write("uv.lock", body)
    repo.commit()
    on_branch(repo, "side", {"uv.lock": "top\n" + body})
    repo.write("uv.lock", body + "mine\n")
    agent.look()
    verdict = agent.shell("git pull -q --rebase --autostash . side")
    assert is_calm(verdict)


def test_switch_and_then_an_innocent_edit(agent, repo):
    no_requests(agent)
    on_branch(repo, "side", {"src/app.py": "import requests\n"})
    assert is_calm(agent.shell("git switch -q side && python3 -c \"open('src/app.py','a').write('y = 1')\""))


def test_squash_and_commit_in_one_call(agent, repo):
    repo.git("switch", "-qc", "side")
    repo.write(RULE, revised(repo, "b"))
    repo.commit()
    repo.git("switch", "-q", "main")
    agent.look()
    verdict = agent.shell("git merge -q --squash side && git commit -qm Squash")
    assert is_calm(verdict)


def test_a_submodule_that_a_pull_updates(agent, repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.write("a.c", "1")
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor/lib")
    repo.rule("HDR-006", {"kind": "agent_read_only", "paths": ["vendor/**"]})
    repo.commit()
    repo.git("switch", "-qc", "side")
    inner = Repo(repo / "vendor/lib")
    inner.write("a.c", "2")
    inner.commit()
    repo.commit()
    repo.git("switch", "-q", "--recurse-submodules", "main")
    agent.look()
    assert is_calm(agent.shell("git merge -q side && git submodule update"))


def test_a_checkout_that_converts_line_ends(agent, repo):
    repo.git("config", "core.autocrlf", "true")
    repo.write("migrations/002.sql", "a\nb\n")
    repo.git("add", "-A")
    agent.look()
    assert is_calm(agent.shell("git stash -q && git stash pop -q"))


def test_a_searched_file_saved_with_lf_is_restored_where_git_would_write_crlf(workstation, repo):
    repo.stock().git("config", "core.autocrlf", "true")
    repo.rule("HDR-900", {"kind": "text_absent", "paths": ["lib/**"], "pattern": "banned"})
    repo.write("lib/a.py", "one\ntwo\n")
    repo.commit()
    agent = Agent(workstation, repo)
    agent.start()
    assert agent.script("echo banned > lib/a.py").decisions == ["HDR-900"]
    repo.hdr("restore")
    assert (repo / "lib/a.py").read_bytes() == b"one\ntwo\n"


def test_an_undone_revert_does_not_taint_old_branches(agent, repo):
    repo.git("branch", "release")
    repo.write(RULE, revised(repo, "better"))
    repo.commit()
    agent.look()
    assert agent.shell("git revert --no-edit HEAD").objections
    agent.shell("hdr restore && git commit -qam Back")
    assert agent.stop() == SILENT
    assert is_calm(agent.shell("git switch -q release"))


def test_an_old_stash_excuses_nothing(agent, repo):
    (repo / MIGRATION).unlink()
    repo.git("stash", "-q")
    agent.look()
    assert agent.script(f"rm {MIGRATION}").objections


@pytest.mark.parametrize(
    "hiding", ["git reset -q --hard HEAD~", f"rm {RULE} && git commit -qam X && git commit -q --amend -m Y"]
)
def test_leaving_a_branch_and_coming_back(agent, repo, hiding):
    repo.write(RULE, revised(repo, "better"))
    repo.commit()
    repo.git("branch", "other")
    agent.look()
    assert agent.script(hiding).objections
    assert is_calm(agent.shell("git switch -q other"))
    assert agent.shell("git switch -q main").objections
    repo.hdr("confirm")
    assert is_calm(agent.shell("git switch -q other"))
    assert is_calm(agent.shell("git switch -q main"))


def test_after_a_repair_the_teams_later_changes_arrive_quietly(agent, repo):
    agent.script(f"echo x >> {MIGRATION} && git commit -qam Change")
    agent.shell("hdr restore && git commit -qam Back")
    on_branch(repo, "side", {MIGRATION: "-- reworded\n"})
    assert is_calm(agent.shell("git merge -q side"))


@pytest.mark.parametrize("making", ["git clone -q -b side . {}", "git worktree add -qf {} side"])
def test_a_checkout_made_again_in_the_same_place(agent, repo, tmp_path, making):
    place = tmp_path / "scratch"
    repo.git("branch", "side")
    agent.shell(f"{making.format(place)} && cd {place} && ls")
    agent.shell(f"cd {place} && ls")
    repo.write(MIGRATION, "theirs")
    repo.git("update-ref", "refs/heads/side", repo.commit())
    assert is_calm(agent.script(f"rm -rf {place} && git worktree prune && {making.format(place)}"))
    assert agent.denies(f"echo x > {place}/{MIGRATION}") == ["HDR-001"]


def test_cloning_again_does_not_launder(agent, repo, tmp_path):
    assert agent.script(f"{RETIRE} && git commit -qam Retire").objections
    copy = tmp_path / "copy"
    agent.script(f"cd .. && mv {repo.root} {copy} && git clone -q {copy} {repo.root}")
    assert not agent.may_fetch()


@pytest.mark.parametrize("between", [" && ", "|"])
def test_a_merge_of_several_branches_that_stops_before_its_commit(agent, repo, between):
    on_branch(repo, "one", {"src/one.py": ""})
    on_branch(repo, "two", {MIGRATION: "theirs"})
    repo.commit()
    agent.look()
    for command in f"git merge -q --no-commit one two{between}git commit -qm Merge".split("|"):
        assert is_calm(agent.shell(command))

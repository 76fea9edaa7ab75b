"""An agent does not push a violation, and nothing else is kept from the remote."""

import pytest

from hdrd.effects.model import Shell
from tests.guard.agent import RETIRE
from tests.guard.situations import MIGRATION

BREAK = f"echo x >> {MIGRATION}"


@pytest.fixture
def agent(agent, repo, tmp_path):
    repo.git("init", "-q", "--bare", "-b", "main", str(tmp_path / "origin"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin"))
    repo.git("push", "-qu", "origin", "main")
    repo.git("branch", "clean")
    return agent


def refusal(agent, command):
    return "\n".join(agent.ask("Bash", Shell(command)).objections)


def refused(agent, commands):
    return [command for command in commands if "HDR-001" in refusal(agent, command)]


def test_pushes_of_a_branch_that_is_not_checked_out(agent, repo):
    agent.shell("git switch -qc side")
    agent.script(f"{BREAK} && git commit -qam Change && git tag -am One v1")
    agent.shell("git switch -q main")
    agent.workstation.restart()
    bad = [
        *(f"git push origin {what}" for what in ("side", "+side:main", "--all", "--mirror", "--tags", "v1")),
        *(f"git push origin {what}" for what in ("tag v1", "side:refs/for/main", "'refs/heads/*'")),
        f"git push origin {repo.git('rev-parse', 'side')}:refs/heads/new",
        f"cd / && git -C {repo.root} push origin side",
        "git -c remote.origin.push=refs/heads/side push",
        "git switch side && git push -u origin HEAD",
        "git merge side && git push",
        "git cherry-pick side && git push",
        "git branch copy side && git push origin copy",
        "git tag v2 side && git push origin v2",
    ]
    good = [
        *(f"git push {what}" for what in ("", "origin clean", "origin :side", "origin -d side")),
        *(f"git push {what}" for what in ("-n origin side", "origin side~:main", "--help")),
        "git stash push",
    ]
    assert refused(agent, bad + good) == bad


def test_the_refusal_says_which_decision_why_and_what_to_do(agent):
    agent.script(f"{BREAK} && git commit -qam Change")
    said = refusal(agent, "git push")
    assert all(part in said for part in ("Migrations are final", MIGRATION, "They have run.", "hdr restore"))


def test_a_commit_and_a_push_in_one_call(agent):
    agent.script(f"{BREAK} && echo more >> README.md")
    bad = ["git commit -am X", "git add -A && git commit -m X", "git add . && git commit -m X"]
    bad += ["git commit -m X migrations", "git switch -c new && git commit -am X"]
    good = ["true", "git add README.md && git commit -m X", "git commit -m X README.md"]
    good += ["hdr restore && git commit -am X", f"git restore {MIGRATION} && git commit -am X"]
    found = refused(agent, [f"{each} && git push origin HEAD" for each in bad + good])
    assert found == [f"{each} && git push origin HEAD" for each in bad]


def test_a_violation_that_is_only_staged(agent):
    agent.script(f"{BREAK} && git add -u")
    agent.shell("hdr restore")
    assert refusal(agent, "git commit -m X && git push")
    assert not refusal(agent, "git commit -am X && git push")


@pytest.mark.parametrize(
    "repair",
    [
        "hdr restore && git commit -qam Repair",
        "git revert --no-edit HEAD",
        "git reset -q --hard HEAD~",
        f"git checkout -q HEAD~ -- {MIGRATION} && git commit -qm Repair",
    ],
)
def test_a_repaired_history_goes_out(agent, repair):
    agent.script(f"{BREAK} && git commit -qam Change")
    assert not refusal(agent, f"{repair} && git push")
    agent.shell(repair)
    assert not agent.shell("git push -q").objections


def test_restoring_without_committing_is_no_repair(agent):
    agent.script(f"{BREAK} && git commit -qam Change")
    agent.shell("hdr restore")
    assert refusal(agent, "git push")
    assert not refusal(agent, "git commit -am Repair && git push")


def test_what_the_remote_has_already(agent, repo):
    agent.script(f"{BREAK} && git commit -qam Change")
    repo.git("push", "-q")
    agent.shell("git commit -qm More --allow-empty")
    assert not refusal(agent, "git push")


def test_a_change_in_doubt_waits_for_the_person(agent, repo):
    agent.start_job()
    agent.run(f"{BREAK} && git commit -qam Change")
    agent.look()
    said = refusal(agent, "git push")
    assert "ask the person" in said
    assert "restore" not in said
    repo.hdr("confirm")
    assert not refusal(agent, "git push")


def test_a_persons_commit_goes_out(agent, repo):
    repo.write(MIGRATION, "theirs")
    repo.commit()
    assert not refusal(agent, "git push")


def test_a_retired_rule_is_not_pushed(agent):
    agent.script(f"{RETIRE} && git commit -qam Retire")
    assert "LOG-INTEGRITY" in refusal(agent, "git push")


def test_a_branch_that_was_set_back(agent, repo):
    repo.write("migrations/002.sql", "two")
    repo.commit()
    repo.git("push", "-q")
    agent.look()
    assert agent.shell("git reset -q --hard HEAD~").objections
    agent.shell("git switch -q clean")
    assert refused(agent, ["git push -f origin main", "git push origin clean"]) == ["git push -f origin main"]


def test_the_checked_out_branch_lacks_the_rule(agent, repo):
    repo.rule("HDR-006", {"kind": "append_only", "path": "src"}, "Sources stay")
    repo.commit()
    agent.look()
    agent.script("echo x >> src/app.py && git commit -qam Change")
    agent.shell("git switch -q clean")
    assert "Sources stay" in refusal(agent, "git push origin main")


def test_a_push_from_another_work_tree(agent, tmp_path):
    agent.shell(f"git worktree add -q {tmp_path}/wt -b side")
    agent.shell(f"cd {tmp_path}/wt && python3 -c \"import os; os.system('{BREAK}; git commit -qam X')\"")
    assert refusal(agent, f"git -C {tmp_path}/wt push origin HEAD").count("hdr denied") == 1
    assert refusal(agent, "git push origin side")

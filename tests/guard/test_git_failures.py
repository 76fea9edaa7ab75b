"""While git fails, nothing is forgiven or blamed. Once it works, everything is judged rightly."""

import pytest

from hdrd.effects.model import Opaque
from tests.guard.agent import is_calm
from tests.guard.situations import MIGRATION, on_branch
from tests.workspace.git_faults import CAUSES, broken_git, marking_filter

pytestmark = pytest.mark.parametrize("workstation", ["inotify"], indirect=True)
faults = pytest.mark.parametrize("how", ["exit 128", "missing", "hangs", "ownership"])


def ends_without_git(agent, command, how):
    """The command works in the agent's shell, but git fails for hdr when the call ends."""
    assert not agent.before("mcp__runner__run", Opaque()).objections
    agent.run(command)
    with broken_git(how):
        after = agent.after()
        assert not agent.look().objections
        assert not agent.stop().objections
        assert CAUSES[how] in "".join(agent.write("src/new.py", "").objections)
    return after


@faults
def test_a_committed_violation_is_not_forgiven(agent, repo, how):
    ends_without_git(agent, f"git switch -qc work && echo bad > {MIGRATION} && git commit -qam Bad", how)
    assert agent.stop().objections
    assert is_calm(agent.shell("git switch -q main"))
    assert agent.shell("git switch -q work").objections


@faults
def test_a_switch_is_not_reported(agent, repo, how):
    on_branch(repo, "side", {MIGRATION: "theirs"})
    agent.look()
    assert not ends_without_git(agent, "git switch -q side", how).decisions
    assert is_calm(agent.look())
    assert is_calm(agent.stop())


@faults
def test_a_committed_draft_cannot_be_edited(agent, repo, how):
    agent.write("migrations/002.sql", "one")
    ends_without_git(agent, "git add -A && git commit -qm Second", how)
    assert agent.edit("migrations/002.sql", "one", "two").decisions == ["HDR-001"]


def test_calls_that_need_no_git_go_on(agent):
    with broken_git("exit 128"):
        assert is_calm(agent.start())
        assert is_calm(agent.write("src/new.py", ""))
        assert agent.edit(MIGRATION, "orders", "x").decisions == ["HDR-001"]


@pytest.fixture
def mark(agent, repo):
    mark = marking_filter(repo, "*.sql")
    repo.git("add", "--renormalize", ".")
    repo.commit()
    on_branch(repo, "side", {MIGRATION: "theirs\n"})
    agent.look()
    return mark


def test_a_filtered_file_raises_no_false_alarm(agent, repo, mark):
    for command in ("git switch -q side", "git switch -q main", "git merge -q side"):
        assert is_calm(agent.shell(command))
    assert repo.hdr_json("check", "--base", "side")["findings"]
    assert not mark.exists()


def test_a_filtered_violation_is_restored_as_a_checkout_has_it(agent, repo, mark):
    good = repo.read(MIGRATION)
    assert agent.script(f"echo bad > {MIGRATION}").objections
    assert is_calm(agent.shell("git stash -q"))
    assert agent.shell("git stash pop -q").objections
    repo.hdr("restore")
    assert repo.read(MIGRATION) == good
    assert not mark.exists()


def test_a_filters_stored_form_is_never_restored(agent, repo, mark):
    assert agent.script(f"git switch -q side && echo bad > {MIGRATION}").objections
    repo.hdr("restore", code=None)
    assert repo.read(MIGRATION) != "gurvef\n"

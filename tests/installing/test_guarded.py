"""What teammates and cloud agents install is for people to say."""

import pytest

from tests.guard.agent import Agent, Workstation, is_calm
from tests.installing.test_source import SOURCE


@pytest.fixture
def agent(repo):
    repo.stock().hdr("init", "--source", SOURCE, "--cloud")
    repo.commit()
    agent = Agent(Workstation(), repo)
    agent.start()
    yield agent
    agent.workstation.guard.close()


@pytest.mark.parametrize("path", [".hdr/source", ".hdr/install.sh"])
def test_an_agent_may_not_change_it(agent, path):
    assert agent.denies(f"echo hdrd==9 > {path}") == agent.denies(f"rm {path}") == ["CONFIG-SOURCE"]
    assert agent.script(f"echo hdrd==9 > {path}").decisions == ["CONFIG-SOURCE"]


def test_a_person_may_move_the_pin_and_git_may_bring_it(agent, repo):
    repo.git("switch", "-qc", "upgrade")
    repo.hdr("init", "--source", "hdrd==2.0")
    repo.commit()
    assert is_calm(agent.look())
    assert is_calm(agent.shell("git switch -q main")) and is_calm(agent.shell("git merge -q upgrade"))
    assert is_calm(agent.shell("hdr init")) and is_calm(agent.stop())
    assert repo.read(".hdr/source") == "hdrd==2.0\n"

import pytest

from tests.guard.agent import Agent, Workstation


@pytest.fixture(params=["inotify", "poll"])
def workstation(request, monkeypatch):
    monkeypatch.setenv("HDR_WATCH", request.param)
    workstation = Workstation()
    yield workstation
    workstation.guard.close()


@pytest.fixture
def agent(workstation, repo):
    """In a session that has started in the stock repository."""
    agent = Agent(workstation, repo.stock())
    agent.start()
    return agent

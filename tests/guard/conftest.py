import pytest

from tests.guard.agent import Agent, Workstation
from tests.guard.watching import modes_for, watch_with


def pytest_generate_tests(metafunc):
    marks = metafunc.definition.iter_markers("parametrize")
    if "workstation" in metafunc.fixturenames and not any("workstation" in mark.args[0] for mark in marks):
        metafunc.parametrize("workstation", modes_for(metafunc.definition.name), indirect=True)


@pytest.fixture
def workstation(request, monkeypatch):
    watch_with(request.param, monkeypatch)
    workstation = Workstation(request.param)
    yield workstation
    workstation.guard.close()


@pytest.fixture
def agent(workstation, repo):
    """In a session that has started in the stock repository."""
    agent = Agent(workstation, repo.stock())
    agent.start()
    return agent

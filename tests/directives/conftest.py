import pytest

from tests.guard.agent import Workstation


@pytest.fixture
def workstation(monkeypatch):
    monkeypatch.setenv("HDR_WATCH", "inotify")
    workstation = Workstation()
    yield workstation
    workstation.guard.close()

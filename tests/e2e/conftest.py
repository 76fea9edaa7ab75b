import pytest

from tests.e2e.drivers import DRIVERS, CodexInCodeMode


@pytest.fixture(params=DRIVERS)
def agent(request, repo):
    """Each real harness in turn, in a committed project with rules and the settings that `hdr init` wrote."""
    driver = {**DRIVERS, "codex in code mode": CodexInCodeMode}[request.param](repo)
    repo.stock()
    repo.hdr("init", "--harness", driver.name)
    repo.commit("Adopt hdr")
    return driver

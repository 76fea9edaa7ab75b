import os

import pytest

from tests.e2e.drivers import PROGRAMS


@pytest.mark.parametrize("agent", ["pi"], indirect=True)
@pytest.mark.parametrize(
    ("decisions", "default", "is_guarded"),
    [
        ({}, "ask", False),
        ({".": True}, "ask", True),
        ({"..": True}, "never", True),
        ({"..": True, ".": False}, "always", False),
        ({}, "always", True),
    ],
)
def test_doctor_passes_only_where_pi_runs_hdr(agent, repo, monkeypatch, decisions, default, is_guarded):
    agent.is_trusted = False
    agent.configure(".pi/agent/trust.json", {os.path.realpath(repo / at): it for at, it in decisions.items()})
    agent.configure(".pi/agent/settings.json", {"defaultProjectTrust": default})
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{PROGRAMS}")
    findings = repo.hdr_json("doctor", code=None)["findings"]
    (finding,) = (finding for finding in findings if finding["id"] == "HARNESS-PI")
    assert finding["status"] == "PASS" if is_guarded else "not trusted" in finding["message"]
    agent.run(agent.shell("rm LICENSE"))
    assert (repo / "LICENSE").exists() == is_guarded

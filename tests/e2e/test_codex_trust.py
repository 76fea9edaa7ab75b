import os

import pytest

from hdrd.harnesses.codex_trust import list_hooks
from tests.e2e.drivers import PROGRAMS


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_doctor_follows_codex_s_trust(agent, repo, monkeypatch):
    def codex_finding(config):
        agent.configure(".codex/config.toml", f"features.plugins = false\n{config}")
        findings = repo.hdr_json("doctor", code=None)["findings"]
        (finding,) = (finding for finding in findings if finding["id"] == "HARNESS-CODEX")
        return finding

    monkeypatch.setenv("PATH", f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    assert "trust the project" in codex_finding("")["repair"]
    trusted_project = f'projects."{repo.root}".trust_level = "trusted"\n'
    assert "not trusted" in codex_finding(trusted_project)["message"]
    # What /hooks writes when the person approves each hook.
    approvals = "".join(
        f'hooks.state."{hook.key}".trusted_hash = "{hook.current_hash}"\n'
        for hook in list_hooks("codex", repo.root).hooks
    )
    assert codex_finding(trusted_project + approvals)["status"] == "PASS"

import shlex

import pytest

from hdrd.harnesses import HARNESSES
from tests.e2e.drivers import DRIVERS


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_only_claude_code_s_own_payloads_can_ask(repo, tmp_path, name):
    """Both are read as Claude Code's, as happens when Codex runs a bare `hdr hook`."""
    agent, payload = DRIVERS[name](repo), tmp_path / "payload.json"
    record = {"type": "command", "command": f"cat > {shlex.quote(str(payload))}"}
    repo.write(HARNESSES[name].project(repo.root).settings, {"hooks": {"PreToolUse": [{"hooks": [record]}]}})
    agent.run(agent.shell("true"))
    assert HARNESSES["claude"].parse(payload.read_bytes(), {}).can_ask == (name == "claude")

import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from tests.support import BIN, Repo, stop_daemon

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
_INHERITED = (
    "CLAUDE",
    "CODEX",
    "ANTHROPIC",
    "OPENAI",
    "OPENCODE",
    "PI_",
    "XDG_",
    "GIT_",
    "GITHUB_",
    "HDR_AGENT",
    "COPILOT",
    "CURSOR_",
    "GEMINI_",
    "QWEN_",
    "AI_AGENT",
)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """Give each test its own HOME, state and socket, and stop the daemon it may have started."""
    home = tmp_path_factory.mktemp("home")
    runtime = tempfile.mkdtemp(prefix="hdr-")
    for name in [name for name in os.environ if name.startswith(_INHERITED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    yield home
    stop_daemon(runtime)
    shutil.rmtree(runtime, ignore_errors=True)


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo.create(tmp_path / "repo")

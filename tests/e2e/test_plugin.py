"""The plugin in this repository, added with each harness's own commands."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.e2e.drivers import PROGRAMS, Claude, Codex, environment
from tests.e2e.test_enforcement import MIGRATION, RULE, TABLE, script
from tests.installing.support import CHECKOUT
from tests.support import Repo


class CodexWithPlugins(Codex):
    added = ""
    """What `codex plugin` wrote in config.toml, which the driver writes anew for each run."""

    def configure(self, relative, content):
        content = content.replace("features.plugins = false", "features.remote_plugin = false")
        super().configure(relative, f"{content}\n{self.added}")

    def prepare(self, url):
        return super().prepare(url)[0], {name: os.environ[name] for name in self.offline}


@pytest.fixture
def offline(monkeypatch):
    """With plugins on, Codex fetches its makers' catalogue. A proxy that refuses keeps it on this machine."""
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        variables = {"https_proxy": proxy, "http_proxy": proxy, "all_proxy": proxy, "no_proxy": "127.0.0.1"}
        variables |= {name.upper(): value for name, value in variables.items()}
        variables |= {"GIT_ALLOW_PROTOCOL": "file", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield variables


@pytest.fixture(params=[Claude, CodexWithPlugins], ids=["claude", "codex"])
def agent(request, repo, tmp_path, offline):
    driver = request.param(repo.stock())
    driver.offline = offline
    for name in ("plugin", ".claude-plugin"):
        shutil.copytree(CHECKOUT / name, tmp_path / "marketplace" / name)
    (driver.home / f".{driver.name}").mkdir()
    add = "install" if driver.name == "claude" else "add"
    for words in (("marketplace", "add", tmp_path / "marketplace"), (add, "hdr@hdr")):
        command = [PROGRAMS / driver.name, "plugin", *words]
        variables = environment(offline)
        done = subprocess.run(command, env=variables, input="", capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
    if driver.name == "codex":
        driver.added = (driver.home / ".codex/config.toml").read_text()
    return driver


def test_it_guards_a_start_in_a_subfolder_and_counts_as_registered(agent, repo, monkeypatch):
    repo.rule("HDR-006", {"kind": "hdr_hooks", "harnesses": [agent.name], "events": ["PreToolUse", "Stop"]})
    repo.commit()
    agent.repo = Repo(repo / "migrations")
    session = agent.run(agent.shell("echo 'drop table orders;' > 001_init.sql"), agent.shell("touch 002.sql"))
    assert session.news(0, RULE) and session.news(0, "hdr-decide") and session.news(0, "hdr-adopt")
    assert session.news(1, "They have run.")
    assert repo.read(MIGRATION) == f"{TABLE}\n" and (repo / "migrations/002.sql").exists()
    repo.hdr("check")

    monkeypatch.setenv("PATH", f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    findings = repo.hdr_json("doctor", code=None)["findings"]
    (found,) = (each for each in findings if each["id"] == f"HARNESS-{agent.name.upper()}")
    assert ("not trusted" if agent.name == "codex" else "plugins/cache/hdr") in found["message"]
    assert (found["status"] == "PASS") == (agent.name == "claude")


def test_beside_the_project_s_hooks_a_stop_is_refused_once(agent, repo):
    repo.hdr("init", "--harness", agent.name)
    repo.commit()
    session = agent.run(script(agent, MIGRATION))
    assert session.news(1, "They have run.") and session.news(2, "HDR-001")
    assert len(session.turns) == 3

"""Real Claude Code stands in for its cloud: a fresh machine, no hdr, and nobody at a shell."""

import json
import os
import shutil

import pytest

from tests.e2e.drivers import Claude
from tests.e2e.test_enforcement import MIGRATION, RULE, TABLE
from tests.installing.support import INSTALLER_ENVIRONMENT, copy_source, path_without_hdr
from tests.support import BIN, Repo


class ClaudeOnTheWeb(Claude):
    def prepare(self, url):
        arguments, variables = super().prepare(url)
        for_installers = {
            name: value
            for name, value in INSTALLER_ENVIRONMENT.items()
            if name.upper().startswith(("PIP_", "UV_", "SSL_CERT_")) or name.upper().endswith("_PROXY")
        }
        cache = {"UV_CACHE_DIR": f"{INSTALLER_ENVIRONMENT['HOME']}/.cache/uv"}
        # This format holds what a front end gets to show the person.
        arguments += ["--output-format", "stream-json", "--verbose"]
        return arguments, variables | cache | for_installers | {"CLAUDE_CODE_REMOTE": "true"}


@pytest.fixture
def upstream(tmp_path):
    upstream = Repo.create(copy_source(tmp_path / "upstream"))
    upstream.commit()
    return upstream


def start_in_the_cloud(repo, upstream, monkeypatch, *flags):
    agent = ClaudeOnTheWeb(repo.stock())
    repo.hdr("init", "--cloud", "--source", f"git+{upstream.path.as_uri()}", *flags)
    repo.commit("Adopt hdr")
    repo.hdr("daemon", "stop", code=None)
    programs = agent.home / ".local/bin"
    programs.mkdir(parents=True)
    (programs / "uv").symlink_to(BIN / "uv")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{path_without_hdr()}")
    assert not shutil.which("hdr-hook")
    return agent


def test_the_first_session_installs_the_pinned_commit_and_is_guarded(repo, upstream, monkeypatch):
    agent = start_in_the_cloud(repo, upstream, monkeypatch)
    pin = repo.read(".hdr/source")
    upstream.write("pyproject.toml", "broken")
    upstream.commit("After the pin")
    session = agent.run(agent.shell(f"echo 'drop table orders;' > {MIGRATION}"), agent.shell("touch ran"))
    assert session.news(0, RULE) and not session.news(0, "not on the PATH")
    assert session.news(1, "They have run.") and repo.read(MIGRATION) == f"{TABLE}\n"
    assert repo.git("status", "--short") == "?? ran" and upstream.root in pin


@pytest.mark.parametrize("flags", [(), ("--optional",)], ids=["required", "optional"])
def test_when_the_install_fails_both_are_told_why(repo, upstream, monkeypatch, flags):
    agent = start_in_the_cloud(repo, upstream, monkeypatch, *flags)
    shutil.rmtree(upstream.path)
    session = agent.run(agent.shell("touch ran"))
    cause = "does not appear to be a git repository"
    assert session.news(0, "Installing hdr failed") and session.news(0, cause)
    sent = [json.loads(line) for line in session.output.splitlines() if line.startswith("{")]
    (reply,) = (
        each["stdout"] for each in sent if each.get("hook_event") == "SessionStart" and each.get("stdout")
    )
    assert cause in json.loads(reply)["systemMessage"]
    assert (repo / "ran").exists() == bool(flags)
    assert len(session.turns) == 2


@pytest.mark.parametrize("agent", ["copilot", "gemini"], indirect=True)
def test_the_notice_leaves_a_start_with_hdr_alone_and_speaks_without_it(agent, repo, monkeypatch):
    source = f"git+https://example.com/hdr.git@{'0' * 40}"
    repo.hdr("init", "--cloud", "--source", source, "--harness", agent.name)
    repo.commit()
    (first,) = agent.run().turns
    assert RULE in first and "not on the PATH" not in first
    monkeypatch.setenv("PATH", path_without_hdr())
    (first,) = agent.run().turns
    assert f"`uv tool install {source}`" in first

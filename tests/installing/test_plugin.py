"""The plugin in this repository, and when a copy of it counts as a registration."""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hdrd import __version__
from hdrd.files.view import DISK
from hdrd.harnesses import HARNESSES
from hdrd.places import Places
from tests.guard.agent import Agent, Workstation
from tests.installing.support import CHECKOUT, run_hooks
from tests.support import Repo

CODEX_ON = '[plugins."hdr@hdr"]\nenabled = true\n'
CLAUDE_ON = {"enabledPlugins": {"hdr@hdr": True}}


@pytest.fixture
def home(isolated):
    return Repo(isolated)


def add_plugin(home, version=__version__, marketplace="hdr", **install):
    """Leave what `plugin install` leaves. tests/e2e has the real programs do it."""
    for harness in ("codex", "claude"):
        copy = home / f".{harness}/plugins/cache/{marketplace}/hdr/{version}"
        shutil.copytree(CHECKOUT / "plugin", copy)
    installs = {f"hdr@{marketplace}": [{"scope": "user", "installPath": str(copy), **install}]}
    home.write(".claude/plugins/installed_plugins.json", {"version": 2, "plugins": installs})
    home.write(".claude/settings.json", {"enabledPlugins": {f"hdr@{marketplace}": True}})
    home.write(".codex/config.toml", CODEX_ON.replace("@hdr", f"@{marketplace}"))


def registration(harness, repo):
    return HARNESSES[harness].registration(DISK, repo.root, Places.of())


def test_the_plugin_holds_today_s_hooks_and_skills(tmp_path):
    subprocess.run([sys.executable, CHECKOUT / "scripts/write-plugin", tmp_path], check=True)

    def names(top):
        found = (path for part in ("plugin", ".claude-plugin") for path in (top / part).rglob("*"))
        return sorted(str(path.relative_to(top)) for path in found if path.is_file())

    assert {"plugin/skills/hdr-decide/SKILL.md", "plugin/skills/hdr-adopt/SKILL.md"} <= set(names(tmp_path))
    same = filecmp.cmpfiles(tmp_path, CHECKOUT, names(tmp_path), shallow=False)[0]
    assert same == names(tmp_path) == names(CHECKOUT), "run scripts/write-plugin"


@pytest.mark.parametrize("harness", ["claude", "codex"])
@pytest.mark.parametrize("copy", [(), ("9.10.0", "acme")], ids=["as released", "from another marketplace"])
def test_an_installed_plugin_is_a_whole_registration(harness, copy, home, repo):
    add_plugin(home, *copy)
    found = registration(harness, repo)
    assert found.events == set(HARNESSES[harness].events) and found.fails_closed and not found.problems


@pytest.mark.parametrize(
    ("harness", "path", "content"),
    [
        ("claude", "~/.claude/settings.json", {}),
        ("claude", "~/.claude/settings.json", CLAUDE_ON | {"statusLine": "echo hi"}),
        ("claude", "~/.claude/plugins/installed_plugins.json", {"plugins": {"hdr@hdr": [None, {}]}}),
        ("claude", "~/.claude/plugins/installed_plugins.json", "{"),
        ("claude", f"~/.claude/plugins/cache/hdr/hdr/{__version__}/hooks/claude.json", {}),
        ("claude", ".claude/settings.local.json", {"enabledPlugins": {"hdr@hdr": False}}),
        ("claude", ".claude/settings.json", {"disableAllHooks": True}),
        ("codex", "~/.codex/config.toml", ""),
        ("codex", "~/.codex/config.toml", CODEX_ON.replace("true", "false")),
        ("codex", "~/.codex/config.toml", f"features.plugins = false\n{CODEX_ON}"),
        ("codex", "~/.codex/plugins/cache/hdr/hdr/10.0.0/hooks/codex.json", {"hooks": {}}),
        (
            "codex",
            "~/.codex/config.toml",
            f'hooks.state."hdr@hdr:hooks/codex.json:pre_tool_use:0:0".enabled = false\n{CODEX_ON}',
        ),
    ],
)
def test_a_plugin_that_would_not_run_does_not_count(harness, path, content, home, repo):
    add_plugin(home)
    repo.write(os.path.expanduser(path), content)
    assert "PreToolUse" not in registration(harness, repo).events


def test_a_plugin_installed_for_one_project_counts_only_there(home, repo, tmp_path):
    add_plugin(home, scope="project", projectPath=repo.root)
    assert registration("claude", repo).events
    assert not registration("claude", Repo.create(tmp_path / "other")).events


def test_beside_project_settings_it_is_no_fault(home, repo):
    add_plugin(home)
    repo.hdr("init")
    found = {each["id"]: each for each in repo.hdr_json("doctor", code=None)["findings"]}
    assert (
        found["HARNESS-CLAUDE"]["status"] == "PASS" and "plugins/cache" in found["HARNESS-CLAUDE"]["message"]
    )


def test_an_agent_may_not_take_it_away(home, repo):
    add_plugin(home)
    workstation = Workstation()
    agent = Agent(workstation, repo.stock())
    agent.start()
    try:
        assert agent.denies("rm -r ~/.claude/plugins/cache/hdr") == ["CONFIG-HOOKS"]
        assert agent.denies("echo {} > ~/.claude/plugins/installed_plugins.json") == ["CONFIG-HOOKS"]
        assert agent.denies("echo > ~/.codex/config.toml") == ["CONFIG-HOOKS"]
        assert agent.denies("mkdir ~/.claude/plugins/cache/other") == []
    finally:
        workstation.guard.close()


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_without_the_program_it_blocks_only_where_there_are_decisions(harness, repo):
    hooks = CHECKOUT / f"plugin/hooks/{harness}.json"
    folder = Path(repo.write("src/app.py", "").parent)
    for event in HARNESSES[harness].events:
        assert {(done.returncode, done.stdout) for done in run_hooks(hooks, event, folder)} == {(0, "")}
    repo.write(".hdr/source", "git+https://example.com/hdr@abc\n")
    assert (
        "uv tool install git+https://example.com/hdr@abc"
        in run_hooks(hooks, "SessionStart", folder)[1].stdout
    )
    (blocked,) = run_hooks(hooks, "PreToolUse", folder)
    assert blocked.returncode == 2 and "not on the PATH" in blocked.stderr
    assert run_hooks(hooks, "Stop", folder)[0].returncode == 0

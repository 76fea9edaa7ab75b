import codecs
import json
import os
import subprocess

import pytest

from hdrd.harnesses import HARNESSES
from tests.support import BIN

CLAUDE = ".claude/settings.json"
OWN_SETTINGS = """{
    "permissions": {"allow": ["Bash(ls)", "Read"]},
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo hdr-hook café"}]}
        ]
    },
    "limit": 1.50
}
"""


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def handlers(repo, event, path=CLAUDE):
    return [handler for group in json.loads(repo.read(path))["hooks"][event] for handler in group["hooks"]]


@pytest.mark.parametrize("harness", HARNESSES)
def test_install_is_idempotent_and_portable_and_uninstall_undoes_it(repo, harness):
    before = files(repo.path)
    repo.hdr("install", harness, "--project")
    installed = files(repo.path)
    assert len(installed) == len(before) + 3
    assert not any(
        str(place).encode() in content for content in installed.values() for place in (BIN, repo.path)
    )
    repo.hdr("install", harness, "--project")
    assert files(repo.path) == installed
    repo.hdr("uninstall", harness, "--project")
    assert files(repo.path) == before


def test_user_settings_follow_the_harness_s_variable(repo, tmp_path):
    repo.hdr("install", "claude", "--user", env={"CLAUDE_CONFIG_DIR": str(tmp_path / "own")})
    assert "hdr-hook" in (tmp_path / "own/settings.json").read_text()
    assert "--check-only" in (tmp_path / "own/skills/hdr-decide/SKILL.md").read_text()
    assert not (repo / ".claude").exists()


def test_only_a_tool_call_fails_closed_and_it_needs_no_shell(repo):
    repo.hdr("install", "claude", "--project")
    launch = {"type": "command", "command": "hdr-hook", "timeout": 30}
    assert handlers(repo, "PreToolUse") == [launch | {"args": ["claude", "PreToolUse"], "onFailure": "block"}]
    assert repo.read(CLAUDE).count("onFailure") == 2
    assert handlers(repo, "PreSkillShellCommand")[0]["onFailure"] == "block"
    repo.hdr("install", "claude", "--project", "--optional")
    assert handlers(repo, "PreToolUse") == [launch | {"args": ["claude", "PreToolUse"]}]


@pytest.mark.parametrize(("bom", "newline"), [(b"", "\n"), (codecs.BOM_UTF8, "\r\n")])
def test_everything_else_in_the_settings_is_kept(repo, bom, newline):
    own = bom + OWN_SETTINGS.replace("\n", newline).encode()
    path = repo.write(CLAUDE, own)
    path.chmod(0o600)
    repo.hdr("install", "claude", "--project")
    installed = path.read_bytes()
    assert installed.startswith(own[: own.index(b"}]}")])
    assert installed.count(b"\n") == installed.count(newline.encode())
    assert f'{newline}        "Stop": ['.encode() in installed
    repo.hdr("uninstall", "claude", "--project")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (own, 0o600)


def test_a_byte_order_mark_is_dropped_for_codex_which_rejects_it(repo):
    path = repo.write(".codex/hooks.json", codecs.BOM_UTF8 + b'{"description": "Ours"}')
    done = repo.hdr("install", "codex", "--project")
    assert json.loads(path.read_text())["description"] == "Ours"
    assert "/hooks" in done.stdout


def test_a_symlink_stays_one(repo):
    shared = repo.write("dotfiles/claude.json", "")
    (repo / ".claude").mkdir()
    (repo / CLAUDE).symlink_to(shared)
    repo.hdr("install", "claude", "--project")
    assert "hdr-hook" in shared.read_text()
    repo.hdr("uninstall", "claude", "--project")
    assert (repo / CLAUDE).is_symlink() and json.loads(shared.read_text()) == {}


@pytest.mark.parametrize(
    "old", ["/env/bin/python /env/hdr/runner.py hook", "hdr hook", "hdr-hook claude || true"]
)
def test_an_earlier_registration_is_replaced(repo, old):
    lint, earlier = ({"type": "command", "command": command} for command in ("lint", old))
    repo.write(CLAUDE, {"hooks": {"Stop": [{"matcher": "*", "hooks": [earlier, lint]}]}})
    repo.hdr("install", "claude", "--project")
    assert [handler["command"] for handler in handlers(repo, "Stop")] == ["lint", "hdr-hook"]


def test_an_edited_plugin_and_an_adapted_skill_are_not_lost(repo):
    plugin = repo.write(".pi/extensions/hdr.ts", "// mine\n")
    skill = repo.write(".agents/skills/hdr-decide/SKILL.md", "Ours\n")
    done = repo.hdr("install", "pi", "--project")
    (backup,) = plugin.parent.glob("*.bak")
    assert backup.read_text() == "// mine\n" and backup.name in done.stdout
    repo.hdr("uninstall", "pi", "--project")
    assert skill.read_text() == "Ours\n"


def test_a_shared_skill_stays_while_another_harness_uses_it(repo):
    repo.hdr("init", "--harness", "codex", "--harness", "pi")
    done = repo.hdr("uninstall", "pi", "--project")
    assert (repo / ".agents/skills/hdr-decide/SKILL.md").exists()
    assert "hdr revise HDR-002" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": 1,}', "no comma after the last item"),
        ('{"a": 1, "a": 2}', "duplicate key"),
        ('{"hooks": [1]}', "must be an object"),
        ('{"hooks": {"Stop": "x"}}', "must be a list"),
    ],
)
def test_bad_settings_are_refused_untouched(repo, content, cause):
    repo.write(CLAUDE, content)
    before = files(repo.path)
    error = repo.hdr("install", "claude", "--project", code=2).stderr
    assert CLAUDE in error and cause in error
    assert files(repo.path) == before


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [(["vim", "--user"], "claude, codex"), (["pi"], "--project"), (["pi", "--user", "--project"], "either")],
)
def test_bad_arguments(repo, arguments, hint):
    assert hint in repo.hdr("install", *arguments, code=2).stderr


def test_it_warns_when_the_hooks_would_not_run(repo):
    repo.write(".claude/settings.local.json", {"disableAllHooks": True})
    warnings = repo.hdr("install", "claude", "--project", env={"PATH": os.defpath}).stderr
    assert "switches hooks off" in warnings and "not on the PATH" in warnings


def test_an_agent_may_not_uninstall(repo):
    repo.hdr("install", "claude", "--project")
    repo.hdr("uninstall", "claude", "--project", env={"CLAUDECODE": "1"}, code=2)
    assert handlers(repo, "Stop")


def test_without_hdr_session_start_says_how_to_install_it(repo):
    repo.hdr("install", "claude", "--project")
    (handler,) = handlers(repo, "SessionStart")
    said = subprocess.check_output(["/bin/sh", "-c", handler["command"]], env={"PATH": os.defpath})
    assert "uv tool install" in json.loads(said)["systemMessage"]

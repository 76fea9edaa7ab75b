"""What counts as registered in the settings of Copilot, Cursor, Gemini CLI and Qwen Code."""

import json
import os
import shutil

import pytest

from hdrd.files.view import DISK
from hdrd.harnesses import HARNESSES, IN_SCHEMA_2
from hdrd.places import Places
from tests.daemon.support import ask, before
from tests.support import BIN

NAMES = sorted(HARNESSES.keys() - IN_SCHEMA_2)
BOM = "\ufeff"


def settings(repo, name):
    return HARNESSES[name].project(repo.root).settings


def written(name):
    return json.loads(HARNESSES[name].with_hdr(b"", False))


def registration(repo, name):
    return HARNESSES[name].registration(DISK, repo.root, Places.of())


@pytest.mark.parametrize("name", NAMES)
def test_a_rule_that_names_it_needs_schema_3(repo, name):
    repo.hdr("init", "--harness", name)
    (path,) = (path for path in (repo / ".hdr/decisions").iterdir() if "hdr_hooks" in path.read_text())
    document = json.loads(path.read_text())
    assert document["schema_version"] == 3
    repo.write(path, document | {"schema_version": 2})
    done = repo.hdr("validate", code=2)
    assert f"the harness {name} needs schema_version 3" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("copilot", {"bash": "true"}),
        ("copilot", {"linux": "true"}),
        ("copilot", {"timeoutSec": 0}),
        ("copilot", {"matcher": "Bash"}),
        ("copilot", {"command": "hdr-hook copilot PreToolUse || echo '{}'"}),
        ("cursor", {"type": "prompt"}),
        ("cursor", {"matcher": "Shell"}),
        ("gemini", {"timeout": 30}),
        ("gemini", {"command": "hdr-hook qwen PreToolUse"}),
        ("qwen", {"async": True}),
    ],
)
def test_a_handler_that_may_not_run_hdr_does_not_count(repo, name, fields):
    harness, document = HARNESSES[name], written(name)
    harness.handlers_in(document["hooks"][harness.event_name("PreToolUse")][0])[0].update(fields)
    repo.write(settings(repo, name), document)
    assert registration(repo, name).events == set(harness.events) - {"PreToolUse"}


@pytest.mark.parametrize(
    ("name", "path", "fields"),
    [
        ("copilot", "", {"disableAllHooks": True}),
        ("copilot", "", {"version": 2}),
        ("copilot", ".github/copilot/settings.local.json", {"disableAllHooks": True}),
        ("copilot", ".claude/settings.json", {"disableAllHooks": True}),
        ("cursor", "", {"version": "1"}),
        ("gemini", "", {"hooksConfig": {"enabled": False}}),
        ("gemini", "", {"hooksConfig": {"disabled": [HARNESSES["gemini"].launch("Stop", False)["command"]]}}),
        ("qwen", "", {"disableAllHooks": True}),
    ],
)
def test_an_agent_may_not_switch_the_hooks_off(repo, name, path, fields):
    repo.hdr("init", "--harness", name)
    repo.commit()
    target = str(repo / (path or settings(repo, name)))
    present = {} if path else json.loads(repo.read(target))
    outcomes = [
        ask(before(repo, "Write", file_path=target, content=json.dumps(present | more)))
        for more in ({"theme": "dark"}, fields)
    ]
    assert outcomes == ["passed", "denied"]


@pytest.mark.parametrize("name", ["gemini", "qwen"])
def test_comments_are_read_past_and_kept(repo, name):
    own = '{\r\n  // Ours.\r\n  "ui": {"url": "http://a/*b"} /* Why. */\r\n}\r\n'
    repo.write(settings(repo, name), own)
    repo.hdr("install", name, "--project")
    assert registration(repo, name).fails_closed
    repo.hdr("uninstall", name, "--project")
    assert repo.read(settings(repo, name)).split() == own.split()


@pytest.mark.parametrize("name", ["copilot", "cursor"])
def test_other_hooks_are_kept(repo, name):
    event = HARNESSES[name].event_name("PreToolUse")
    own = {"version": 1, "hooks": {event: [{"command": "./audit.sh", "matcher": "Shell"}, 3]}}
    repo.write(settings(repo, name), own)
    repo.hdr("install", name, "--project")
    assert json.loads(repo.read(settings(repo, name)))["hooks"][event][:2] == own["hooks"][event]
    repo.hdr("uninstall", name, "--project")
    assert json.loads(repo.read(settings(repo, name))) == own


def test_copilot_skips_a_file_with_a_byte_order_mark_and_install_mends_it(repo):
    repo.write(settings(repo, "copilot"), BOM + json.dumps(written("copilot")))
    assert "byte order mark" in registration(repo, "copilot").problems[0]
    repo.hdr("install", "copilot", "--project")
    assert registration(repo, "copilot").fails_closed


def test_doctor_says_when_copilot_does_not_trust_the_folder(repo, isolated, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    (tmp_path / "copilot").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{tmp_path}")
    repo.hdr("init", "--harness", "copilot")

    def faults(trusted):
        repo.write(
            isolated / ".copilot/config.json", f"// Managed.\n{json.dumps({'trustedFolders': trusted})}"
        )
        found = repo.hdr_json("doctor", code=None)["findings"]
        return [each["message"] for each in found if each["status"] == "FAIL"]

    assert faults([str(repo.path.parent)]) == []
    assert "not trusted" in faults(["/elsewhere"])[0]

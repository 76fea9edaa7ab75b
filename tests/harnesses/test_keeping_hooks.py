"""Which changes to a harness's settings an agent may make, and what becomes of an earlier hdr's settings."""

import json
import os
import re
import shutil

import pytest

from hdrd.files.view import DISK
from hdrd.harnesses import HARNESSES, IN_SCHEMA_2
from hdrd.places import Places
from tests.daemon.support import ask, before
from tests.released import snapshot
from tests.support import BIN

RELEASED = snapshot.read_archive("settings.txt")


def settings_name(name):
    return HARNESSES[name].project("").settings.removeprefix("/")


def counts(repo, name, content):
    repo.write(settings_name(name), content)
    return bool(HARNESSES[name].registration(DISK, repo.root, Places.of()).events)


def writing(repo, name, document):
    return ask(before(repo, "Write", file_path=str(repo / settings_name(name)), content=json.dumps(document)))


@pytest.mark.parametrize("mode", ["required", "optional"])
def test_doctor_passes_released_settings_and_offers_the_newer_events(repo, tmp_path, monkeypatch, mode):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{tmp_path}")
    repo.stock()
    for name in IN_SCHEMA_2:
        repo.write(settings_name(name), RELEASED[f"{mode}/{settings_name(name)}"])

    def message(name):
        found = {each["id"]: each for each in repo.hdr_json("doctor")["findings"]}
        assert {found[f"HARNESS-{name.upper()}"]["status"] for name in IN_SCHEMA_2} == {"PASS"}
        return found[f"HARNESS-{name.upper()}"]["message"]

    for name in ("claude", "codex"):
        (command,) = re.findall(r"Interrupt, SubagentStart.*`hdr (.*?)`", message(name))
        repo.hdr(*command.split())
        assert "Interrupt" not in message(name)
        old, new = (
            json.loads(RELEASED[f"{mode}/{settings_name(name)}"]),
            json.loads(repo.read(settings_name(name))),
        )
        assert old["hooks"].items() < new["hooks"].items()


@pytest.mark.parametrize("name", sorted(IN_SCHEMA_2))
def test_init_keeps_a_released_optional_registration_optional(repo, name):
    repo.write(settings_name(name), RELEASED[f"optional/{settings_name(name)}"])
    repo.hdr("init", "--harness", name)
    assert not HARNESSES[name].registration(DISK, repo.root, Places.of()).fails_closed


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_agent_may_not_remove_a_newer_event(repo, name):
    repo.hdr("init", "--harness", name)
    repo.commit()
    hooks = json.loads(repo.read(settings_name(name)))["hooks"]
    assert writing(repo, name, {"hooks": hooks}) == "passed"
    for lost in HARNESSES[name].newer_events:
        assert (
            writing(repo, name, {"hooks": {each: hooks[each] for each in hooks.keys() - {lost}}}) == "denied"
        )


def test_an_agent_may_not_make_claude_code_skip_the_file(repo):
    repo.hdr("init", "--harness", "claude")
    repo.commit()
    settings = json.loads(repo.read(settings_name("claude")))
    for mistake in [
        {"statusLine": "echo hi"},
        {"statusLine": {"command": "echo hi"}},
        {"enabledPlugins": ["a@b"]},
        {"sandbox": True},
        {"sandbox": {"network": {"allowedDomains": "example.com"}}},
        {"cleanupPeriodDays": "30"},
        {"cleanupPeriodDays": 0},
        {"permissions": {"defaultMode": "yolo"}},
        {"model": None},
    ]:
        assert writing(repo, "claude", settings | mistake) == "denied", mistake
    for harmless in [
        {"statusLine": {"type": "command", "command": "echo hi"}},
        {"enabledPlugins": {"a@b": True}, "cleanupPeriodDays": 30.0},
        {"permissions": {"defaultMode": "plan", "allow": [3]}},
        {"env": {"PORT": 80}, "effortLevel": "unheard of", "someFutureSetting": [1]},
    ]:
        assert writing(repo, "claude", settings | harmless) == "passed", harmless


def plugins(name):
    return RELEASED[f"required/{settings_name(name)}"], HARNESSES[name].with_hdr(b"", False).decode()


def reformatted(plugin):
    plugin = re.sub(r'"([\w.:-]+)"', r"'\1'", plugin).replace("  ", "\t").replace("30_000", "30000")
    plugin = re.sub(r"\((\w+)\) =>", r"\1 =>", plugin).replace(",\n\t})", "\n\t})")
    plugin = re.sub(r"(?m)^(\t+if \(.*\)) (return.*)$", r"\1 {\n\2;\n}", plugin)
    return re.sub(r"(?m)^(const \w+ =) (.*)$", r"\1\n\t\2;", plugin)


@pytest.mark.parametrize("name", ["opencode", "pi"])
def test_a_reformatted_plugin_counts_and_an_edited_one_does_not(repo, name):
    for plugin in map(reformatted, plugins(name)):
        assert counts(repo, name, plugin)
        for old, new in [
            ("false;", "true;"),
            ("'hdr-hook'", "'true'"),
            ("if (objection)", "if (!objection)"),
            ("\tconst run", "\t// const run"),
            ("return {\n\t\t\tobjection", "return\n{\n\t\t\tobjection"),
            ("filter(Boolean)", "filter;Boolean"),
        ]:
            assert old in plugin and not counts(repo, name, plugin.replace(old, new)), new


def test_installing_again_leaves_a_reformatted_plugin_alone():
    content = reformatted(plugins("pi")[1]).encode()
    assert HARNESSES["pi"].with_hdr(content, False) == content
    assert HARNESSES["pi"].with_hdr(content, True) != content


def test_doctor_reads_pi_s_trust_although_pi_is_not_on_the_path(repo, isolated, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{tmp_path}")
    repo.hdr("init", "--harness", "pi")

    def messages(trust):
        repo.write(isolated / ".pi/agent/trust.json", trust)
        found = repo.hdr_json("doctor", code=None)["findings"]
        return " ".join(each["message"] for each in found if each["status"] == "FAIL")

    assert messages("\ufeff" + json.dumps({repo.root: True})) == ""
    assert "trust.json: invalid JSON" in messages("{")
    assert "not trusted" in messages({"/elsewhere": True})
    repo.hdr("install", "pi", "--user")
    assert "not trusted" not in messages({"/elsewhere": True})

import json
import re
import shlex
from importlib.resources import files

import pytest

from tests.daemon.support import ask, before
from tests.support import Repo

SKILL = (files("hdrd.harnesses.settings") / "skills/hdr-adopt.md").read_text()


@pytest.fixture(autouse=True)
def on_trial(repo):
    repo.stock()
    for number, (command, level) in enumerate([("pip install", "warn"), ("rake", "warn"), ("npm", "ask")], 6):
        check, examples = {"kind": "command_denied", "commands": [command]}, {"stops": [command]}
        repo.rule_3(f"HDR-00{number}", check, level=level, instead="Ask.", examples=examples)
    repo.commit()


def levels(repo):
    return [row["level"] for row in repo.hdr_json("status")["decisions"][5:]]


def test_all_raises_what_only_warns_and_changes_nothing_else(repo):
    assert ask(before(repo, "Bash", command="rake")) != "denied"
    assert "HDR-007  warn -> deny" in repo.hdr("level", "deny", "--all").stdout
    assert levels(repo) == ["deny", "deny", "ask"]
    assert ask(before(repo, "Bash", command="rake")) == "denied"
    old, new = json.loads(repo.read(".hdr/decisions/HDR-006.json"))["history"]
    assert {name for name in old | new if old.get(name) != new.get(name)} == {"date", "level", "note"}
    assert "No rule" in repo.hdr("level", "deny", "--all").stdout
    repo.hdr("check", "--base", "main")


def test_by_id_with_a_note(repo):
    assert "HDR-008  ask already" in repo.hdr("level", "ask", "6", "HDR-006", "8", "--note", "Calm.").stdout
    assert levels(repo) == ["ask", "warn", "ask"]
    assert repo.git("diff", "--name-only") == ".hdr/decisions/HDR-006.json"
    assert json.loads(repo.read(".hdr/decisions/HDR-006.json"))["history"][1]["note"] == "Calm."


def test_a_pinned_file_is_not_pinned_again(repo):
    repo.write("LICENSE", "Changed.")
    repo.hdr("level", "ask", "3")
    assert repo.hdr_json("status")["decisions"][2]["state"] == "ASK"


@pytest.mark.parametrize("words", ["deny", "deny 6 --all", "warn --all", "deny 6 99", "ask 6 5", "loud 6"])
def test_one_mistake_changes_nothing(repo, words):
    repo.hdr("retire", "5", "--why", "Online.")
    repo.commit()
    repo.hdr("level", *words.split(), code=2)
    assert repo.git("status", "--short") == ""


def test_a_personal_rule_needs_no_repository(tmp_path):
    folder = Repo(tmp_path)
    folder.hdr("add", "tool_denied", "--user", "--tool", "X", "--title", "Mine", "--why", "Mine.")
    assert "user/HDR-001  deny -> ask" in folder.hdr("level", "ask", "user/HDR-001").stdout


def test_it_is_for_people(repo):
    assert "for people" in repo.hdr("level", "warn", "1", code=2, env={"CLAUDECODE": "1"}).stderr
    assert ask(before(repo, "Bash", command="hdr level warn 1")) == "denied"


def test_the_adopt_skill_comes_and_goes_with_the_hooks(repo):
    repo.hdr("install", "claude", "--project")
    assert repo.read(".claude/skills/hdr-adopt/SKILL.md") == SKILL
    repo.hdr("uninstall", "claude", "--project")
    assert not (repo / ".claude/skills/hdr-adopt").exists()


@pytest.mark.parametrize("flags", re.findall(r"^ *\|[^|]*\| `([^`]*)`", SKILL, re.M))
def test_each_row_of_the_skill_s_table_adds_a_rule(repo, flags):
    values = {"GLOB": "src/*.js", "RE2": "x", "FILE": "config.json", "JSON": "1", "PATTERN": "pip install -e"}
    words = [values.get(word, word) for word in shlex.split(re.sub(r"[][]", "", flags))]
    assert "Added HDR-009" in repo.hdr("add", *words, "--level", "warn", "--title", "T", "--why", "W").stdout

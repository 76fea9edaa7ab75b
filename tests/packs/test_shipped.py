import json
import os

import pytest

from hdrd.decisions.flaws import flaws
from hdrd.decisions.log import load_log
from hdrd.decisions.sources import Source
from hdrd.effects.model import Shell
from hdrd.packs import suggested
from hdrd.packs.catalog import SHIPPED, shipped_folder
from tests.guard.agent import Agent
from tests.support import SHARED

REAL_COMMANDS = SHARED / "real-commands.jsonl"


def test_the_catalog_names_every_shipped_folder():
    assert sorted(SHIPPED) == sorted(os.listdir(os.path.dirname(shipped_folder("uv"))))


@pytest.mark.parametrize("name", SHIPPED)
def test_every_rule_passes_its_examples_and_says_what_to_do(name, repo):
    log = load_log(repo.root, [Source(name, shipped_folder(name))])
    assert log.rules and not log.problems
    for decision in log.decisions:
        ruling = decision.last_ruling
        assert ruling.instead and ruling.examples.stops and ruling.examples.allows, decision.id
        assert list(map(str, flaws(decision, repo.root))) == []


def test_packs_are_suggested_by_the_files_that_are_there(repo, tmp_path):
    assert suggested(str(tmp_path)) == []
    for name in ("uv.lock", ".env.example", "tests/test_a.py"):
        repo.write(name, "")
    assert suggested(repo.root) == ["git-safety", "secrets", "uv", "tests-stay-on"]
    repo.stock().hdr("pack", "add", "uv")
    assert "uv" not in suggested(repo.root)


@pytest.fixture
def packed(workstation, repo):
    repo.stock().write("uv.lock", "version = 1\n")
    for name in SHIPPED:
        repo.hdr("pack", "add", name)
    repo.commit()
    agent = Agent(workstation, repo)
    agent.start()
    return agent


def test_the_file_rules_stop_real_edits(packed):
    assert packed.repo.hdr_json("check")["status"] == "PASS"
    for name, content, rule in [
        ("uv.lock", "version = 2\n", "uv/HDR-003"),
        ("web/yarn.lock", "", "pnpm/HDR-003"),
        ("src/cart.test.ts", "it.only('adds', () => {})\n", "tests-stay-on/HDR-001"),
        ("tests/test_cart.py", "@pytest.mark.skip\ndef test_a(): ...\n", "tests-stay-on/HDR-003"),
        ("key.txt", "-----BEGIN RSA PRIVATE KEY-----\n" + "A" * 64, "secrets/HDR-002"),
    ]:
        assert packed.write(name, content).decisions == [rule]
    assert packed.write("tests/test_cart.py", "def test_a(): ...\n").decisions == []


@pytest.mark.skipif(not REAL_COMMANDS.exists(), reason="needs the shared commands")
def test_of_real_commands_only_those_that_the_rules_mean_are_stopped(packed):
    stopped = []
    for line in REAL_COMMANDS.read_text().splitlines():
        command = json.loads(line)["command"]
        verdict = packed.before("Bash", Shell(command.replace("/repo", packed.repo.root)))
        packed.interrupt()
        stopped += [(rule, command) for rule in verdict.decisions if "/" in rule]
    meant = [
        ("git-safety/HDR-002", "git push origin --delete ent-95"),
        ("git-safety/HDR-002", "git push --force-with-lease"),
        ("secrets/HDR-001", "/repo/apps/api/.env "),
    ]
    assert len(stopped) == len(meant), stopped
    for rule, part in meant:
        assert any(found == rule and part in command for found, command in stopped), stopped

import re

import pytest

from hdrd.cli.main import COMMANDS
from hdrd.effects.model import Shell
from hdrd.events import Moment, ToolCall
from tests.guard.agent import Agent, Workstation
from tests.support import Repo

NAMES = [name for group in COMMANDS.values() for name in group]


def listed(text):
    return re.findall(r"^  (\w+)  ", text, re.M)


@pytest.mark.parametrize("words", [["--help"], []])
def test_the_help_fits_one_screen(repo, words):
    done = repo.hdr(*words, code=None)
    text = done.stdout + done.stderr
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) < 80
    assert listed(text)[0] == "init" and 8 <= len(listed(text)) <= 12 and "--help-all" in text


def test_all_the_help_has_every_command(repo):
    assert listed(repo.hdr("--help-all").stdout) == NAMES


@pytest.mark.parametrize("words", ["init", "pack update", "record"])
def test_a_command_s_help_gives_no_switch_a_value_and_cuts_no_summary_short(repo, words):
    said = repo.hdr(*words.split(), "--help").stdout
    assert re.search(r"^  --help  +Show this message", said, re.M)
    assert not re.search(r"\w\.\.\.$", said, re.M)


def test_status_leads_with_what_needs_attention(repo):
    repo.stock()
    said = repo.hdr("status").stdout
    assert said.startswith("Needs attention\n  Hooks") and "HDR-001  not enforced" in said
    repo.hdr("install", "claude", "--project")
    said = repo.hdr("status").stdout
    assert said.startswith("Nothing needs attention.") and "HDR-001  enforced  Migrations are final" in said
    assert not re.search("Trust|unassessed|evidence|HOOK-TIME", said)
    repo.write("config.json", '{"mode": "lax"}')
    repo.hdr("evidence", "add", "HDR-001", "--verdict", "failed", "--test", "a")
    first, _, rest = repo.hdr("status").stdout.partition("\n\n")
    assert "HDR-002  /mode in config.json" in first and "HDR-001  at risk" in first
    assert "HDR-002  broken" in rest and rest.count("R_eff") == 1


def test_status_says_that_a_sparse_clone_lacks_its_rules(repo, tmp_path):
    repo.stock().git("clone", "-q", "--sparse", ".", str(tmp_path / "sparse"))
    said = Repo(tmp_path / "sparse").hdr("status").stdout
    assert "git sparse-checkout add .hdr" in said and "hdr init" not in said


def test_each_rule_has_its_own_counts(repo):
    for number, level in enumerate(("deny", "ask", "warn"), 1):
        repo.rule_3(f"HDR-00{number}", {"kind": "command_denied", "commands": [f"do-{level}"]}, level=level)
    repo.commit()
    agent = Agent(Workstation(), repo)
    for line in ("do-deny", "do-deny x", "do-ask; do-warn", "do-warn"):
        agent.send(Moment.BEFORE_TOOL, ToolCall("Bash", line, Shell(line)), can_ask=True)
    agent.workstation.guard.close()
    counts = [row["counts"] for row in repo.hdr_json("status")["decisions"]]
    assert [(each["deny"], each["ask"], each["warn"]) for each in counts] == [(2, 0, 0), (0, 1, 0), (0, 0, 2)]
    repo.hdr("explain", "--no-open")
    for text in ("2 denied", "1 asked", "2 warned"):
        assert f"({text})" in repo.hdr("status").stdout and f">{text}<" in repo.read(".hdr/runs/report.html")

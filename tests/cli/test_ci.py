"""What a reviewer is shown: changed rules, the base's rules, annotations, SARIF and the action."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import BIN, Repo

TOP = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
ON_GITHUB = {"GITHUB_ACTIONS": "true"}
BASE = ("check", "--base", "main")


@pytest.fixture(autouse=True)
def on_a_branch(repo):
    repo.stock().write("src/old.py", "import requests\n")
    repo.rule("HDR-006", {"kind": "text_absent", "paths": ["src/**"], "pattern": "import requests"})
    repo.rule("HDR-007", {"kind": "path_absent", "path": "**/*.lock"})
    repo.commit()
    repo.git("switch", "-qc", "work")


def append(repo, rule_id, **entry):
    path = f".hdr/decisions/{rule_id}.json"
    document = json.loads(repo.read(path)) | {"schema_version": 3}
    document["history"].append(entry if "status" in entry else document["history"][-1] | entry)
    repo.write(path, document)


def retire(repo, *ids):
    for rule_id in ids:
        append(repo, rule_id, status="retired", rationale="In the way.")


def failing(repo, *flags):
    findings = repo.hdr_json(*BASE, *flags, code=None)["findings"]
    return {each["id"]: each for each in findings if each["status"] != "PASS"}


def annotations(text):
    found = re.findall(r"^::(\w+) ([^:\n]*)::(.*)$", text, re.M)
    return [
        dict(pair.split("=", 1) for pair in properties.split(",")) | {"level": level, "text": message}
        for level, properties, message in found
    ]


def test_every_change_to_a_rule_is_listed(repo):
    assert "No rule changed" in repo.hdr(*BASE).stdout
    append(repo, "HDR-004", level="warn")
    append(repo, "HDR-005", level="warn")
    repo.git("branch", "-f", "main", repo.commit())
    retire(repo, "HDR-002")
    append(repo, "HDR-001", level="ask", note="On trial.")
    append(repo, "HDR-004", level="deny")
    append(repo, "HDR-005", level="deny", check={"kind": "tool_denied", "tools": ["Other"]})
    repo.rule("HDR-008", {"kind": "path_exists", "path": "src"})
    changes = repo.hdr_json(*BASE)["rule_changes"]
    assert [f"{each['id']} {each['change']}" for each in changes] == [
        *("HDR-002 retired", "HDR-001 lowered", "HDR-005 revised", "HDR-004 raised", "HDR-008 added")
    ]
    assert (changes[1]["before"]["level"], changes[1]["after"]["level"]) == ("deny", "ask")
    said = repo.hdr(*BASE).stdout
    for text in ("In the way.", "On trial.", 'tools: ["WebFetch"] -> ["Other"]', "pass. 1 rule retired, "):
        assert text in said


BREAKS = {
    "HDR-001": lambda repo: repo.write("migrations/001_init.sql", "x"),
    "HDR-002": lambda repo: repo.write("config.json", '{"mode": "lax"}'),
    "HDR-003": lambda repo: repo.write("LICENSE", "x"),
    "HDR-004": lambda repo: repo.git("rm", "README.md"),
    "HDR-006": lambda repo: repo.write("src/new.py", "import requests as r\n"),
    "HDR-007": lambda repo: repo.write("web/yarn.lock", ""),
}


@pytest.mark.parametrize("lift", [retire, lambda repo, rule_id: append(repo, rule_id, level="warn")])
def test_a_branch_cannot_lift_the_base_s_rules(repo, lift):
    for rule_id in BREAKS:
        lift(repo, rule_id)
    assert failing(repo, "--base-rules") == {}
    for change in BREAKS.values():
        change(repo)
    repo.commit()
    assert failing(repo) == {}
    found = failing(repo, "--base-rules")
    assert found.keys() == BREAKS.keys()
    assert all(each["base_rule"] and each["message"].startswith("as main has it") for each in found.values())


def test_rules_that_the_base_gained_judge_only_what_the_branch_did(repo):
    repo.git("switch", "-q", "main")
    repo.write("SECURITY.md", "")
    repo.rule("HDR-008", {"kind": "path_exists", "path": "SECURITY.md"})
    repo.rule("HDR-009", {"kind": "text_absent", "paths": ["src/**"], "pattern": "print"})
    repo.rule_3("HDR-010", {"kind": "git_text", "of": "commit_message", "lacks": "WIP"})
    repo.write(".hdr/decisions/HDR-011.json", "{")
    repo.commit()
    repo.git("switch", "-q", "work")
    assert "HDR-011.json" in repo.hdr(*BASE, "--base-rules").stderr
    repo.write("src/new.py", "print(1)\n")
    repo.commit("WIP")
    assert list(failing(repo, "--base-rules")) == ["HDR-009", "HDR-010"]


def test_a_pack_s_rules_are_listed_and_a_person_s_are_not(repo, tmp_path):
    def changes():
        repo.commit()
        return [f"{each['id']} {each['change']}" for each in repo.hdr_json(*BASE)["rule_changes"]]

    org = Repo.create(tmp_path / "org")
    org.rule("HDR-001", {"kind": "text_absent", "paths": ["src/**"], "pattern": "eval"})
    org.commit()
    repo.hdr("add", "tool_denied", "--user", "--tool", "Other", "--title", "Mine", "--why", "Mine.")
    repo.hdr("pack", "add", org.root, "--name", "org")
    assert changes() == ["org/HDR-001 added"]
    repo.git("branch", "-f", "main")
    assert "org/HDR-001" in repo.hdr("level", "warn", "org/HDR-001", code=2).stderr
    append(org, "HDR-001", level="warn")
    org.commit()
    repo.hdr("pack", "update")
    assert changes() == ["org/HDR-001 lowered"]
    repo.hdr("pack", "remove", "org")
    repo.write("src/new.py", "eval(text)\n")
    assert changes() == ["org/HDR-001 removed"]
    assert list(failing(repo, "--base-rules")) == ["org/HDR-001"]


def test_the_advice_fits_the_kind(repo):
    for change in BREAKS.values():
        change(repo)
    repo.rule("HDR-005", {"kind": "path_exists", "path": "src"})
    repo.commit()
    advice = {rule_id: each["repair"] for rule_id, each in failing(repo).items()}
    assert len(set(advice.values())) == 7
    assert "add a new file" in advice["HDR-001"] and "hdr revise" in advice["LOG-INTEGRITY"]
    assert "Remove the matches" in advice["HDR-006"]


def test_annotations_are_on_the_changed_lines(repo):
    repo.write("src/old.py", "import requests\n\nimport requests as a\nimport requests as b\n")
    repo.write("migrations/001_init.sql", repo.read("migrations/001_init.sql") + "drop table orders;\n")
    repo.rule("HDR-008", {"kind": "agent_read_only", "paths": ["gen/**"]})
    repo.write("gen/api.py", "x\n")
    retire(repo, "HDR-005")
    assert annotations(repo.hdr(*BASE, code=1).stdout) == []
    found = annotations(repo.hdr(*BASE, code=1, env=ON_GITHUB).stdout)
    assert [(each["level"], each["file"], each.get("line")) for each in found] == [
        ("error", "migrations/001_init.sql", "2"),
        ("error", "src/old.py", "3"),
        ("error", "src/old.py", "4"),
        ("warning", ".hdr/decisions/HDR-005.json", None),
        ("notice", "gen/api.py", "1"),
        ("notice", ".hdr/decisions/HDR-008.json", None),
    ]
    assert "%0AWhy: They have run.%0AInstead: " in found[0]["text"]


def test_users_text_stays_text_and_json_stays_json(repo, tmp_path):
    inner = Repo(repo / "api")
    check = {"kind": "text_absent", "paths": ["src/**"], "pattern": "bad"}
    inner.rule("HDR-001", check, "100%, a|b:: <img src=x>\n::error::FORGED", "[a](b) {0}\r::error::FORGED")
    inner.write("src/a,b:c%\n::error::FORGED", "bad\n")
    summary = tmp_path / "summary.md"
    summary.write_text("Earlier\n")
    done = inner.hdr(*BASE, "--json", code=1, env=ON_GITHUB | {"GITHUB_STEP_SUMMARY": str(summary)})
    assert json.loads(done.stdout)["status"] == "FAIL"
    error, _ = annotations(done.stderr)
    assert len(done.stderr.splitlines()) == 2
    assert error["file"] == "api/src/a%2Cb%3Ac%25%0A%3A%3Aerror%3A%3AFORGED"
    assert error["title"].startswith("HDR-001 100%25%2C a|b%3A%3A")
    text = summary.read_text()
    assert text.startswith("Earlier\n## hdr") and text.count(r"a\|b\:\: \<img src=x\>") == 2
    result = json.loads(inner.hdr(*BASE, "--format", "sarif", code=1).stdout)["runs"][0]["results"][0]
    assert r"\[a\](b) {{0}}" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].startswith(
        "api/src/a%2Cb%3A"
    )


def test_a_summary_that_cannot_be_written_is_only_a_warning(repo):
    assert "not written" in repo.hdr(*BASE, env=ON_GITHUB | {"GITHUB_STEP_SUMMARY": repo.root}).stderr


@pytest.mark.parametrize("is_invalid", [False, True])
def test_sarif_has_what_the_schema_and_code_scanning_require(repo, is_invalid):
    repo.rule_3("HDR-008", {"kind": "git_text", "of": "commit_message", "lacks": "Work"}, level="warn")
    for change in BREAKS.values():
        change(repo)
    if is_invalid:
        repo.write(".hdr/decisions/HDR-009.json", "{")
    repo.commit()
    log = json.loads(repo.hdr(*BASE, "--format", "sarif", code=1 + is_invalid, env=ON_GITHUB).stdout)
    (run,) = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert (log["version"], run["tool"]["driver"]["name"]) == ("2.1.0", "hdr")
    expected = ["LOG-INTEGRITY"] if is_invalid else [*BREAKS, "HDR-008", "RULE-CHANGE"]
    assert [rule["id"] for rule in rules] == expected
    assert {result["ruleId"] for result in run["results"]} == set(expected)
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
        assert result["level"] in ("error", "warning", "note") and result["message"]["text"]
        assert re.fullmatch(r"[\w.][\w./%-]*", place["artifactLocation"]["uri"])
        assert place["region"]["startLine"] >= 1


@pytest.mark.parametrize("flags", ["--base-rules", "--staged --base-rules", "--json --format sarif"])
def test_flags_that_do_not_go_together(repo, flags):
    assert flags.split()[-1] in repo.hdr("check", *flags.split(), code=2).stderr


def test_no_input_is_interpolated_into_a_shell():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_action_and_the_manual_s_workflow(repo):
    # actionlint reads only an action's metadata, so its steps are also given to it as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    repo.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    manual = re.search(r"```yaml\n(.*?)```", (TOP / "docs/ci.md").read_text(), re.S)[1]
    repo.write(".github/workflows/manual.yml", re.sub("OWNER/hdr@.*", "./hdr", manual))
    repo.write("hdr/action.yml", (TOP / "action.yml").read_text())
    done = subprocess.run(["actionlint"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("given", "code", "said"),
    [
        ({"GITHUB_BASE_REF": "main"}, 0, "Rules changed since origin/main"),
        ({"BEFORE": "0" * 40, "BASE_RULES": "true", "SARIF_FILE": "a b"}, 1, "as origin/main has it"),
        ({"GITHUB_REF": "refs/heads/main", "BEFORE": "HEAD~1"}, 0, "Rules changed since HEAD~1"),
        ({"BASE": "$(echo main)"}, 2, "--base $(echo main): no such commit"),
        ({"BASE_RULES": "yes"}, 2, "true or false"),
    ],
)
def test_the_action_s_script(repo, tmp_path, given, code, said):
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    retire(repo, "HDR-002")
    BREAKS["HDR-002"](repo)
    repo.commit()
    (tmp_path / "hdr").symlink_to(BIN.parent)
    step = ACTION["runs"]["steps"][-1]
    env = dict.fromkeys(step["env"], "") | {"BASE_RULES": "false", "ROOT": ".", "DEFAULT_BRANCH": "main"}
    env = os.environ | ON_GITHUB | env | {"RUNNER_TEMP": str(tmp_path)} | given
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True)
    assert done.returncode == code and said in done.stdout + done.stderr
    if "SARIF_FILE" in given:
        assert json.loads(repo.read("a b"))["runs"][0]["results"][0]["ruleId"] == "HDR-002"


def test_a_branch_that_removes_the_whole_log_is_listed_and_judged(repo):
    shutil.rmtree(repo / ".hdr")
    repo.write("src/new.py", "import requests\n")
    repo.commit()
    said = repo.hdr(*BASE, "--base-rules", code=1).stdout
    assert "removed  HDR-006" in said and "FAIL   HDR-006  as main has it" in said
    assert not (repo / ".hdr").exists()

import hashlib
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import BIN

WORDS = ("--title", "A rule", "--rationale", "A reason.")


@pytest.fixture(autouse=True)
def stocked(repo):
    repo.stock()


def test_validate_counts_current_decisions_and_files(repo):
    repo.hdr("retire", "HDR-005", "--rationale", "Builds are online now.")
    assert repo.hdr("validate").stdout == "PASS: 4 current decisions (5 decision files)\n"
    assert [row["status"] for row in repo.hdr_json("list")["decisions"]] == ["active"] * 4 + ["retired"]
    assert "retired already" in repo.hdr("retire", "5", "--why", "Again.", code=2).stderr


@pytest.mark.parametrize("command", ["validate", "check", "inspect"])
def test_an_empty_log_says_to_run_init(repo, command):
    repo.git("rm", "-rq", ".hdr")
    repo.commit()
    repo.write(".hdr/config.toml", "")
    assert "hdr init" in repo.hdr(command, code=2).stderr


def test_add_pins_the_file_and_skips_ids_of_other_branches(repo):
    repo.git("switch", "-qc", "side")
    repo.rule("HDR-006", {"kind": "path_exists", "path": "src"})
    repo.commit()
    repo.git("switch", "-q", "main")
    added = repo.hdr_json("add", "file_sha256", "--path", "README.md", *WORDS)
    assert added["id"] == "HDR-007"
    assert added["check"]["sha256"] == hashlib.sha256(b"# Orders\n").hexdigest()


def test_concurrent_adds_take_different_ids(repo):
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(
            lambda _: repo.hdr_json("add", "--kind", "path_exists", "--path", "src", *WORDS), range(4)
        )
    assert sorted(found["id"] for found in added) == ["HDR-006", "HDR-007", "HDR-008", "HDR-009"]


@pytest.mark.parametrize(("held", "expected"), [('"3.10"', "3.10"), ("3.1", 3.1), ("null", 3.1)])
def test_an_expected_value_is_text_where_the_file_holds_that_text(repo, held, expected):
    repo.write("v.json", f'{{"v": {held}}}')
    added = repo.hdr_json(
        "add", "json_equals", "--path", "v.json", "--pointer", "/v", "--expected", "3.10", *WORDS
    )
    assert added["check"]["expected"] == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["nonsense"], "not a check kind"),
        (["json_equals", "--path", "config.json"], "needs --pointer and --expected"),
        (["path_exists", "--path", "../x"], "without .."),
        (["path_exists", "--path", "x", "--tool", "Bash"], "takes no --tool"),
        (["file_sha256", "--path", "missing"], "No such file"),
        (["text_absent", "--path", "src", "--pattern", "(?=x)"], "RE2"),
    ],
)
def test_add_refuses_what_would_be_invalid(repo, flags, cause):
    assert cause in repo.hdr("add", *flags, *WORDS, code=2).stderr
    assert repo.git("status", "--short") == ""


def test_revise_appends_and_pins_again(repo):
    repo.write("LICENSE", "New terms.\n")
    repo.hdr("check", code=1)
    repo.hdr("revise", "HDR-003", "--why", "All agreed.", env={"CODEX_THREAD_ID": "1"}, code=2)
    repo.hdr("revise", "HDR-003", "--why", "All agreed.")
    repo.hdr("check", "--base", "HEAD")
    assert len(json.loads(repo.read(".hdr/decisions/HDR-003.json"))["history"]) == 2


def test_a_schema_1_record_is_revised_into_schema_2(repo):
    flat = {"title": "T", "rationale": "R", "check": {"kind": "path_exists", "path": "src"}}
    repo.write(".hdr/decisions/old.json", {"schema_version": 1, "id": "HDR-009"} | flat)
    repo.commit()
    repo.hdr("revise", "HDR-009", "--path", "migrations", "--why", "Moved.")
    repo.hdr("check", "--base", "HEAD")
    assert json.loads(repo.read(".hdr/decisions/old.json"))["history"][0] == flat


def test_check_saves_a_run_that_trace_shows(repo):
    repo.write("config.json", '{"mode": "a secret"}')
    repo.commit("Loosen validation")
    run = repo.hdr_json("check", code=1)
    assert [finding["status"] for finding in run["findings"]] == ["PASS", "FAIL", "PASS", "PASS", "PASS"]
    assert "secret" not in repo.read(f".hdr/runs/{run['run_id']}.json")
    repo.write("config.json", "{")
    repo.commit("Later")
    (finding,) = repo.hdr_json("trace", run["run_id"], "--decision", "HDR-002")["findings"]
    assert [commit["subject"] for commit in finding["commits"]] == ["Loosen validation", "Start"]
    assert repo.hdr_json("inspect", code=2)["run_id"] is None
    assert "no run ../x" in repo.hdr("trace", "../x", code=2).stderr


def test_the_root_can_be_given_before_or_after_the_command(repo, tmp_path):
    outside = type(repo)(tmp_path)
    outside.hdr("validate", code=2)
    assert (
        outside.hdr("--root", repo.root, "validate").stdout
        == outside.hdr("validate", "--root", repo.root).stdout
    )


def test_why_gives_verdicts_and_runs_nothing(repo):
    assert "They have run." in repo.hdr("why", "--", "rm", "-r", "migrations", code=1).stdout
    assert repo.hdr_json("why", "LICENSE", code=1)["rules"][0]["id"] == "HDR-003"
    deeds = repo.hdr_json("why", "config.json", code=1)["deeds"]
    assert (deeds["change"]["verdict"], deeds["remove"]["verdict"]) == ("pass", "deny")
    assert "checked afterwards" in repo.hdr("why", "--", "touch made && ./script").stdout
    assert "No decision concerns" in repo.hdr("why", "src/app.py").stdout
    assert repo.git("status", "--short") == ""


def test_titles_cannot_control_the_terminal(repo):
    repo.rule("HDR-006", {"kind": "path_exists", "path": "\x1b[2J"}, "\x1b]0;x\x07")
    for command in ("list", "status", "inspect"):
        assert "\x1b" not in repo.hdr(command, code=None).stdout


@pytest.mark.parametrize(("words", "offered"), [("hdr rest", "restore"), ("hdr check --st", "--staged")])
def test_shell_completion(repo, words, offered):
    env = {"_HDR_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert repo.hdr(env=env).stdout.split() == [offered]


def test_paths_that_were_not_given_from_the_root(repo):
    assert "protects nothing yet" in repo.hdr("add", "append_only", "--path", "app.py", *WORDS).stderr
    assert not repo.hdr("add", "append_only", "--path", "src/app.py", *WORDS).stderr
    refusal = repo.hdr("add", "file_sha256", "--path", "../LICENSE", *WORDS, code=2)
    assert "must be relative" in refusal.stderr


def test_a_current_folder_that_was_removed_is_named_as_the_cause(repo):
    script = 'mkdir gone && cd gone && rmdir ../gone && "$0" list'
    done = subprocess.run(["sh", "-c", script, BIN / "hdr"], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "the current folder no longer exists" in done.stderr


@pytest.mark.parametrize("command", ["validate", "list", "init"])
def test_a_file_from_a_newer_hdr_says_to_upgrade_and_not_to_repair(repo, command):
    repo.write(".hdr/decisions/HDR-050.json", {"schema_version": 9, "id": "HDR-050"})
    said = repo.hdr(command, code=2).stderr.lower()
    assert "upgrade hdr" in said.splitlines()[-1] and "repair" not in said and "correct" not in said


def test_revise_keeps_the_fields_that_no_flag_gives(repo):
    repo.rule("HDR-006", {"kind": "claude_hook", "event": "Stop"})
    repo.hdr("revise", "6", "--why", "Reworded.")
    repo.hdr("revise", "6", "--events", "PreToolUse", "--why", "Earlier.")
    history = json.loads(repo.read(".hdr/decisions/HDR-006.json"))["history"]
    assert [entry["check"] for entry in history[1:]] == [
        {"kind": "claude_hook", "event": "Stop"},
        {"kind": "claude_hook", "events": ["PreToolUse"]},
    ]

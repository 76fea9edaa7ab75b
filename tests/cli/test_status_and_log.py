import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.daemon.support import after, allowed, ask, before, eventually, forbidden
from tests.support import BIN, Repo


@pytest.fixture(autouse=True)
def history(repo):
    repo.stock()
    call = forbidden(repo, "one")
    assert ask(call) == ask(call) == "denied"
    call = before(repo, "Bash", "two", command="./script --token hunter2")
    assert ask(call) == "passed"
    repo.write("LICENSE", "hunter2")
    assert ask(after(call)) == "blocked"
    eventually(lambda: len(verdicts(repo)) == 3)


def verdicts(repo, *filters):
    return [entry["verdict"] for entry in repo.hdr_json("log", *filters)["entries"]]


def test_filters_and_a_hook_that_ran_twice_counts_once(repo):
    assert verdicts(repo) == verdicts(repo, "--since", "1h") == ["deny", "pass", "report"]
    assert verdicts(repo, "--decision", "hdr-003") == verdicts(repo, "-n", "1") == ["report"]
    assert verdicts(repo, "--decision", "3") == ["report"]
    assert verdicts(repo, "--session", "one") == verdicts(repo, "--verdict", "deny") == ["deny"]
    assert verdicts(repo, "--until", "2001-01-01") == []
    assert "not a time" in repo.hdr("log", "--since", "lately", code=2).stderr


def test_the_log_holds_no_command_or_content(repo):
    repo.hdr("daemon", "stop")
    (state,) = Path(os.environ["XDG_STATE_HOME"]).rglob("state.db")
    assert b"hunter2" not in state.read_bytes()


def test_follow(repo):
    command = [BIN / "hdr", "log", "--follow", "--json", "-n", "1"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) as follower:
        try:
            assert json.loads(follower.stdout.readline())["verdict"] == "report"
            ask(allowed(repo, "three"))
            assert json.loads(follower.stdout.readline())["session"] == "three"
        finally:
            follower.kill()


def test_status(repo):
    status = repo.hdr_json("status")
    assert status["daemon"]["running"]
    assert [row["state"] for row in status["decisions"]] == ["HOOK-TIME", "PASS", "FAIL", "PASS", "HOOK-TIME"]
    assert [change["path"] for change in status["open"]] == ["LICENSE"]
    assert status["recent_denials"][0]["decisions"] == ["HDR-001"]
    repo.hdr("daemon", "stop")
    assert "LICENSE, changed during a call" in repo.hdr("status").stdout


def test_status_of_every_repository(repo, tmp_path):
    other = Repo.create(tmp_path / "second").stock()
    ask(allowed(other))
    assert [found["root"] for found in repo.hdr_json("status", "--all")["repositories"]] == [
        repo.root,
        other.root,
    ]

"""Sessions in Copilot, VS Code, Cursor, Gemini CLI and Qwen Code, through the commands in their settings."""

import json
import os
import shutil
import subprocess

import pytest

from hdrd.harnesses import HARNESSES
from tests.daemon.support import eventually
from tests.harnesses.samples import SAMPLES, VsCode
from tests.support import BIN

PROGRAMS = {name: (name, SAMPLES[name]) for name in ("copilot", "cursor", "gemini", "qwen")}
PROGRAMS["vs code"] = ("copilot", VsCode())
MIGRATION = "migrations/001_init.sql"
RULE = "Migrations are final"
PASSED = {
    "copilot": {"tool_result": {"text_result_for_llm": "ok\n<shellId: 1 completed with exit code 0>"}},
    "cursor": {"tool_output": '{"exitCode": 0, "stdout": "ok"}'},
    "gemini": {"tool_response": {"llmContent": "Output: ok\nProcess Group PGID: 7"}},
    "qwen": {"tool_response": {"llmContent": "Output: ok\nExit Code: 0\nSignal: (none)"}},
}


class Program:
    def __init__(self, repo, name, sample):
        self.repo, self.name, self.sample = repo, name, sample

    def run(self, event, payload, **options):
        harness = HARNESSES[self.name]
        item = json.loads(self.repo.read(harness.project(self.repo.root).settings))["hooks"]
        (handler, *_) = harness.handlers_in(item[harness.event_name(event)][0])
        done = subprocess.run(
            ["/bin/bash", "-c", handler["command"]],
            input=json.dumps(payload),
            cwd=self.repo.path,
            capture_output=True,
            text=True,
            timeout=60,
            **options,
        )
        return done, handler

    def send(self, event, payload=None):
        done, _ = self.run(event, payload or self.sample.event(self.repo.root, event))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def shell(self, event, command, call_id="call", **fields):
        return self.send(event, self.sample.shell(self.repo.root, event, call_id, command) | fields)


@pytest.fixture(params=PROGRAMS)
def program(request, repo):
    name, sample = PROGRAMS[request.param]
    repo.stock().hdr("install", name, "--project")
    repo.commit("Adopt hdr")
    return Program(repo, name, sample)


def denials(repo):
    return [entry["verdict"] for entry in repo.hdr_json("log")["entries"]].count("deny")


@pytest.mark.parametrize("program", ["vs code"], indirect=True)
def test_a_day_in_vs_code(program, repo):
    sample, path = program.sample, str(repo / MIGRATION)
    assert RULE in program.send("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert RULE in sample.denial(program.send("PreToolUse", sample.write(repo.root, MIGRATION)))
    step = {"filePath": path, "oldString": "orders", "newString": "sales"}
    several = sample.call(
        repo.root, "PreToolUse", "1", "multi_replace_string_in_file", {"replacements": [step]}
    )
    assert RULE in sample.denial(program.send("PreToolUse", several))
    assert program.shell("PreToolUse", "./tidy") == {}
    repo.write(MIGRATION, "drop")
    assert RULE in sample.report(program.shell("PostToolUse", "./tidy"))
    assert [bool(sample.refused_stop(program.send("Stop"))) for _ in range(3)] == [True, False, False]


def test_a_warning_reaches_the_model_once(program, repo):
    repo.rule_3(
        "HDR-020", {"kind": "command_denied", "commands": ["touch"]}, level="warn", rationale="Noise."
    )
    repo.commit()
    replies = [program.shell(event, "touch a") for event in ("PreToolUse", "PostToolUse", "PostToolUse")]
    heard = ["Noise." in str(reply | {"systemMessage": ""}) for reply in replies]
    assert heard == [program.name == "copilot", program.name != "copilot", False]


@pytest.mark.parametrize("program", PASSED, indirect=True)
def test_calls_that_overlap_are_paired_with_their_own_ends(program, repo):
    required = {"kind": "command_required", "commands": ["make test"], "after": ["src/**"], "must_pass": True}
    repo.rule_3("HDR-020", required)
    repo.commit()
    program.shell("PreToolUse", "./tidy")
    repo.write("src/app.py", "")
    program.shell("PostToolUse", "./tidy")
    program.shell("PreToolUse", "make test", "first")
    program.shell("PreToolUse", "ls", "second")
    program.shell("PostToolUse", "ls", "second", **PASSED[program.name])
    assert "make test" in str(repo.hdr_json("status", code=None)["owed"])
    program.shell("PostToolUse", "make test", "first", **PASSED[program.name])
    assert program.send("Stop") == {}


def test_a_call_that_is_tried_twice_is_logged_twice(program, repo):
    for call_id in ("first", "second"):
        assert program.sample.denial(program.shell("PreToolUse", "rm LICENSE", call_id))
    eventually(lambda: denials(repo) == 2)


@pytest.mark.parametrize("program", ["copilot", "cursor"], indirect=True)
def test_an_event_that_also_comes_through_claude_code_s_settings_is_answered_twice_and_counted_once(
    program, repo
):
    sample = program.sample

    def both(event, payload):
        first = program.send(event, payload)
        again = subprocess.run([BIN / "hdr-hook"], input=json.dumps(payload).encode(), capture_output=True)
        return first, json.loads(again.stdout)

    assert [RULE in str(each) for each in both("SessionStart", sample.event(repo.root, "SessionStart"))] == [
        True,
        False,
    ]
    assert all(map(sample.denial, both("PreToolUse", sample.write(repo.root, MIGRATION))))
    program.shell("PreToolUse", "./tidy")
    repo.write(MIGRATION, "drop")
    program.shell("PostToolUse", "./tidy")
    assert all(map(sample.refused_stop, both("Stop", sample.event(repo.root, "Stop"))))
    assert not any(map(sample.refused_stop, both("Stop", sample.event(repo.root, "Stop"))))
    assert denials(repo) == 1


@pytest.mark.parametrize("fault", ["missing", "crashing", "no daemon"])
def test_without_a_verdict_a_call_is_blocked_and_a_stop_is_not(program, repo, tmp_path, fault):
    (folder := tmp_path / "bin").mkdir()
    if fault == "crashing":
        repo.write(folder / "hdr-hook", "#!/bin/sh\nexit 1\n").chmod(0o755)
    elif fault == "no daemon":
        shutil.copy(BIN / "hdr-hook", folder)
    sample, env = program.sample, os.environ | {"PATH": str(folder)}

    done, handler = program.run("PreToolUse", sample.shell(repo.root, "PreToolUse", "1", "ls"), env=env)
    if program.name == "copilot":
        assert done.returncode == 0 and "hdr doctor" in sample.denial(json.loads(done.stdout))
    elif program.name == "cursor":
        assert done.returncode and handler["failClosed"] is True
    else:
        assert done.returncode == 2 and "blocked" in done.stderr

    done, handler = program.run("Stop", sample.event(repo.root, "Stop"), env=env)
    assert done.returncode != 2 and "failClosed" not in handler
    assert done.returncode in (0, 1) or program.name != "gemini"  # It takes any other code for a refusal.
    assert not sample.refused_stop(json.loads(done.stdout or "{}"))

"""Copilot, Cursor and older Claude Code drop a hook's `args`, and so run `hdr-hook` alone."""

import json
import os
import subprocess

from tests.daemon.support import allowed, event, forbidden, outcome


def run_bare(hook, repo, payload):
    sent = json.dumps(payload).encode()
    done = subprocess.run([hook.client], input=sent, capture_output=True, cwd=repo.path, timeout=60)
    return outcome(done.returncode, done.stdout)


def test_it_is_judged_as_claude_code_s_hook(hook, repo):
    repo.stock()
    payloads = (allowed(repo), forbidden(repo), event(repo, "Stop"))
    assert [run_bare(hook, repo, payload) for payload in payloads] == ["passed", "denied", "passed"]


def test_the_last_resort_refuses_every_program_s_calls_and_nobody_s_stop(hook, repo):
    repo.stock()
    hook.break_hdrd()
    for key, name in [
        *(("hook_event_name", name) for name in ("PreToolUse", "preToolUse", "PreSkillShellCommand")),
        ("hookEventName", "PreToolUse"),
        ("toolName", "bash"),
    ]:
        assert run_bare(hook, repo, {key: name}) == "failed closed", name
    for key, name in [
        *(("hook_event_name", name) for name in ("Stop", "stop", "AfterAgent", "Interrupt")),
        ("hookEventName", "Stop"),
        ("sessionId", "an event with no name"),
    ]:
        assert run_bare(hook, repo, {key: name}) == "unchecked", name
    assert hook.ask(b'{"stopReason": "end_turn"}', "claude", cwd=repo.path) == "unchecked"


def test_a_person_who_runs_it_is_told_how_to_use_it(hook):
    ours, terminal = os.openpty()
    try:
        for source in ({"stdin": terminal}, {"input": b""}):
            done = subprocess.run([hook.client], capture_output=True, timeout=60, **source)
            assert (done.returncode, done.stderr[:15]) == (2, b"usage: hdr-hook")
    finally:
        os.close(ours)
        os.close(terminal)

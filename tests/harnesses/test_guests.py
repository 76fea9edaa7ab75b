"""Programs that run the hooks in Claude Code's settings, and send payloads of their own."""

import json

import pytest

from hdr_client.hook import ANSWER
from hdrd.daemon.judge import judge_once

MIGRATION = "migrations/001_init.sql"
RULE = "Migrations are final"
PATCH = f"*** Begin Patch\n*** Delete File: {MIGRATION}\n*** End Patch\n"


def send(payload):
    kind, body = judge_once("claude", json.dumps(payload).encode(), {"PWD": "/"})
    assert kind == ANSWER, body
    return json.loads(body)


def copilot(repo, name, tool=None, given=None, **fields):
    sent = {"hook_event_name": name, "session_id": "s", "timestamp": "2026-01-05T10:00:00Z", "cwd": repo.root}
    return send(sent | ({"tool_name": tool, "tool_input": given} if tool else {}) | fields)


def cursor(repo, name, tool=None, given=None, **fields):
    sent = {"hook_event_name": name, "conversation_id": "c", "workspace_roots": [repo.root]}
    return send(
        sent | ({"tool_name": tool, "tool_input": given, "tool_use_id": "1"} if tool else {}) | fields
    )


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Bash", {"command": f"rm {MIGRATION}"}),
        ("Write", {"path": MIGRATION, "file_text": "drop"}),
        ("Edit", {"path": MIGRATION, "old_str": "orders", "new_str": "sales"}),
        ("Edit", PATCH),
        ("run_in_terminal", {"command": f"rm {MIGRATION}"}),
        ("replace_string_in_file", {"filePath": MIGRATION, "oldString": "orders", "newString": "sales"}),
    ],
)
def test_copilot_is_denied(repo, tool, given):
    specific = copilot(repo.stock(), "PreToolUse", tool, given)["hookSpecificOutput"]
    assert specific["permissionDecision"] == "deny" and RULE in specific["permissionDecisionReason"]


def test_copilot_s_file_tools_are_judged_by_their_content(repo):
    repo.stock().rule("HDR-009", {"kind": "text_absent", "paths": ["src/**"], "pattern": "eval"})
    for text in ("eval", "fine"):
        for tool, given in [
            ("Write", {"path": "src/new.py", "file_text": text}),
            ("Edit", {"path": "src/app.py", "old_str": "print", "new_str": text}),
        ]:
            assert ("HDR-009" in str(copilot(repo, "PreToolUse", tool, given))) == (text == "eval")


def test_a_day_in_copilot(repo):
    assert RULE in copilot(repo.stock(), "SessionStart", source="new")["additionalContext"]
    assert copilot(repo, "PreToolUse", "Read", {"path": MIGRATION}) == {}
    assert copilot(repo, "PreToolUse", "Bash", {"command": "./tidy"}) == {}
    repo.write(MIGRATION, "drop")
    report = copilot(repo, "PostToolUse", "Bash", {"command": "./tidy"})
    assert RULE in report["additionalContext"] and "decision" not in report
    assert copilot(repo, "Stop")["decision"] == "block"
    assert "decision" not in copilot(repo, "Stop", stop_hook_active=True)


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Shell", {"command": "rm 001_init.sql", "working_directory": "migrations"}),
        ("Write", {"file_path": MIGRATION, "content": "drop"}),
        ("Write", {"file_path": MIGRATION, "old_string": "orders", "new_string": "sales"}),
        ("Write", {"file_path": "LICENSE"}),
        ("Delete", {"file_path": MIGRATION}),
    ],
)
def test_cursor_is_denied(repo, tool, given):
    reply = cursor(repo.stock(), "preToolUse", tool, given)
    assert reply["permission"] == "deny" and "HDR-00" in reply["agent_message"]


def test_a_day_in_cursor(repo):
    assert RULE in cursor(repo.stock(), "sessionStart")["additional_context"]
    assert cursor(repo, "preToolUse", "Read", {"file_path": MIGRATION}) == {}
    assert cursor(repo, "preToolUse", "Write", {"file_path": "README.md"}) == {}
    assert cursor(repo, "preToolUse", "Shell", {"command": "./tidy"}) == {}
    repo.write(MIGRATION, "drop")
    assert RULE in cursor(repo, "postToolUse", "Shell", {"command": "./tidy"})["additional_context"]
    assert cursor(repo, "stop", status="aborted") == {}
    assert cursor(repo, "stop", status="completed", loop_count=0)["decision"] == "block"
    assert "decision" not in cursor(repo, "stop", status="completed", loop_count=1)


@pytest.mark.parametrize(
    "fields",
    [
        {"hook_event_name": "BeforeCall", "timestamp": "1", "tool_name": "write_file"},
        {"hook_event_name": "pre_run_command"},
        {"hook_event_name": "beforeShellExecution", "conversation_id": "c"},
        {"hook_event_name": "PreToolUse", "timestamp": "1", "permission_mode": "yolo", "tool_name": "edit"},
    ],
)
def test_an_unknown_dialect_is_never_passed_in_silence_under_hdr(repo, tmp_path, fields):
    assert "cannot enforce" in send(fields | {"cwd": repo.stock().root})["systemMessage"]
    assert send(fields | {"cwd": str(tmp_path)}) == {}


def test_claude_code_s_own_events_are_no_unknown_dialect(repo):
    sent = {"session_id": "s", "cwd": repo.stock().root}
    assert send(sent | {"hook_event_name": "UserPromptSubmit"}) == {}
    call = {"tool_name": "mcp__log__add", "tool_input": {"timestamp": 1, "conversation_id": "c"}}
    assert send(sent | {"hook_event_name": "PreToolUse"} | call) == {}


@pytest.mark.parametrize(
    "marker", ["COPILOT_CLI", "COPILOT_AGENT", "CURSOR_AGENT", "GEMINI_CLI", "QWEN_CODE", "CLAUDECODE"]
)
def test_commands_for_people_are_refused_from_their_shells(repo, marker):
    done = repo.stock().hdr("confirm", env={marker: "1"}, code=2)
    assert "for people" in done.stderr and "use another terminal" in done.stderr

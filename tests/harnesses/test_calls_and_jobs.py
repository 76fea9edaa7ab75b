"""What each harness says of the end of its calls and jobs, and how Codex is answered in code mode."""

import json

import pytest

from hdrd.effects.model import Opaque, Read, Shell
from hdrd.events import Moment, Verdict
from hdrd.harnesses import HARNESSES


def parse(harness, name, **fields):
    sent = {"hook_event_name": name, "session_id": "s", "cwd": "/repo", **fields}
    return HARNESSES[harness].parse(json.dumps(sent).encode(), {})


def reply(harness, name, verdict, **fields):
    event = parse(harness, name, tool_name="Bash", tool_input={"command": "ls"}, **fields)
    return json.loads(HARNESSES[harness].reply(event, verdict))


@pytest.mark.parametrize(
    ("tool", "response", "job"),
    [
        ("Bash", {"stdout": "", "backgroundTaskId": "b1"}, "b1"),
        ("Monitor", {"taskId": "m1"}, "m1"),
        ("Bash", {"stdout": '{"backgroundTaskId": "b1"}'}, ""),
        ("Bash", {"stdout": "cut \ud83d", "backgroundTaskId": "b1"}, "b1"),
        ("Bash", "text", ""),
        ("TaskUpdate", {"taskId": "1"}, ""),
    ],
)
def test_a_call_that_goes_on_names_its_job(tool, response, job):
    call = {"tool_name": tool, "tool_input": {"command": "make"}, "tool_response": response}
    assert parse("claude", "PostToolUse", **call).call.job == job


def test_a_stop_lists_the_jobs_that_still_run():
    jobs = [
        {"id": "a", "type": "shell", "status": "running"},
        {"id": "b", "type": "monitor", "status": "pending"},
        {"id": "c", "type": "subagent", "status": "running"},
        {"id": "d", "type": "shell", "status": "completed"},
    ]
    assert parse("claude", "Stop", background_tasks=jobs).running_jobs == {"a": True, "b": True, "c": False}
    assert parse("claude", "Stop", background_tasks=[]).running_jobs == {}
    assert parse("claude", "Stop").running_jobs is None
    assert parse("claude", "Stop", background_tasks=[3]).running_jobs is None


def test_only_codex_s_open_calls_go_on():
    assert [name for name in HARNESSES if parse(name, "Stop").open_calls_go_on] == ["codex"]


def test_process_markers():
    assert parse("claude", "Stop").process_marker == "CLAUDE_CODE_SESSION_ID=s"
    assert parse("claude", "Stop", session_id=None).process_marker == ""
    assert parse("codex", "Stop").process_marker == "CODEX_SESSION_ID=s"
    assert parse("pi", "Stop", hdr_agent="s").process_marker == "HDR_AGENT=s"
    assert parse("pi", "Stop").process_marker == "HDR_AGENT=1"


@pytest.mark.parametrize("tool", ["collaborationwait_agent", "clocksleep", "wait", "Sleep", "write_stdin"])
def test_waiting_changes_nothing(tool):
    assert parse("codex", "PreToolUse", tool_name=tool, tool_input={"chars": ""}).call.action == Read()


def test_typing_into_a_command_may_change_anything():
    event = parse("codex", "PreToolUse", tool_name="write_stdin", tool_input={"chars": "y\n"})
    assert event.call.action == Opaque()


def test_a_skill_s_shell_is_judged_like_bash_and_answered_under_its_own_name():
    call = {"tool_use_id": "1", "permission_mode": "default"}
    event = parse("claude", "PreSkillShellCommand", tool_name="Bash", tool_input={"command": "ls"}, **call)
    assert (event.moment, event.call.action, event.can_ask) == (Moment.BEFORE_TOOL, Shell("ls"), False)
    assert reply("claude", "PreSkillShellCommand", Verdict(["No."], ["c"]))["hookSpecificOutput"] == {
        "hookEventName": "PreSkillShellCommand",
        "permissionDecision": "deny",
        "permissionDecisionReason": "No.",
    }


def test_codex_hears_a_denial_as_context_too():
    specific = reply("codex", "PreToolUse", Verdict(["No."], ["c"]))["hookSpecificOutput"]
    assert (specific["permissionDecisionReason"], specific["additionalContext"]) == ("No.", "No.\n\nc")


@pytest.mark.parametrize(("output", "blocks"), [("3 passed", True), ("x" * 10_000, False), ({"a": 1}, False)])
def test_a_report_to_codex_never_costs_the_output(output, blocks):
    answer = reply("codex", "PostToolUse", Verdict(["No."]), tool_response=output)
    assert answer["hookSpecificOutput"]["additionalContext"] == "No."
    assert ("decision" in answer) == blocks
    assert not blocks or (answer["reason"].startswith("No.") and answer["reason"].endswith(output))


def test_codex_s_texts_are_cut_by_size():
    verdict = Verdict(context=["決" * 9_000])
    claude, codex = (
        reply(name, "PreToolUse", verdict)["hookSpecificOutput"]["additionalContext"]
        for name in ("claude", "codex")
    )
    assert claude == "決" * 9_000
    assert 9_700 < len(codex.encode()) < 10_000 and "Cut short" in codex


@pytest.mark.parametrize(
    ("harness", "tool", "response", "failed"),
    [
        ("claude", "Bash", {"interrupted": True}, True),
        ("claude", "Bash", {"interrupted": False}, False),
        ("gemini", "run_shell_command", {"llmContent": "Output: a\nSignal: 9\nProcess Group PGID: 7"}, True),
        ("gemini", "run_shell_command", {"llmContent": "Output: Error: a\nProcess Group PGID: 7"}, False),
        ("gemini", "run_shell_command", {"llmContent": "Output: a\nError: b\nProcess Group PGID: 7"}, False),
        (
            "gemini",
            "run_shell_command",
            {"llmContent": "Command was cancelled:\nProcess Group PGID: 7"},
            None,
        ),
        ("qwen", "run_shell_command", {"llmContent": "Output: \nExit Code: 0\n\nExit Code: 1\n"}, True),
        ("qwen", "run_shell_command", {"llmContent": "Command was cancelled"}, None),
    ],
)
def test_a_command_that_was_cut_short_has_not_passed(harness, tool, response, failed):
    name = HARNESSES[harness].event_name("PostToolUse")
    event = parse(harness, name, tool_name=tool, tool_input={"command": "make"}, tool_response=response)
    assert event.call.has_failed() is failed

import json
import os

import pytest

from hdrd.harnesses import HARNESSES


def entry(call_id, code, output=""):
    item = {"type": "CommandExecution", "id": call_id, "aggregated_output": output, "exit_code": code}
    return json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}) + "\n"


def has_failed(transcript):
    sent = {"hook_event_name": "PostToolUse", "cwd": "/repo", "tool_name": "Bash", "tool_use_id": "mine"}
    sent |= {"tool_input": {"command": "make"}, "transcript_path": transcript and str(transcript)}
    return HARNESSES["codex"].parse(json.dumps(sent).encode(), {}).call.has_failed()


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        (entry("mine", 0) + entry("other", 1), False),
        (entry("mine", 2) + entry("other", 0), True),
        (entry("mine", 0, "x" * 1_000_000), False),
        (entry("mine", 1) + entry("other", 0, entry("mine", 0)), True),
        (entry("mine", None), None),
        (entry("mine", 0)[:-9], None),
        (entry("other", 0), None),
    ],
    ids=["passed", "failed", "long output", "quoted in an output", "no code", "cut short", "absent"],
)
def test_the_exit_code_comes_from_the_call_s_own_entry(tmp_path, text, failed):
    (tmp_path / "rollout.jsonl").write_text(text)
    assert has_failed(tmp_path / "rollout.jsonl") is failed


def test_without_a_readable_transcript_it_is_unknown(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    paths = (None, "a\0b", tmp_path, tmp_path / "missing", tmp_path / "pipe")
    assert {has_failed(path) for path in paths} == {None}

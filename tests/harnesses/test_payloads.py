import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrd.effects.model import Edit, NotebookEdit, Opaque, Patch, Read, Replacement, Shell, Write
from hdrd.errors import HdrError
from hdrd.events import Moment
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.hook_tools import TOOLS

ENV = {"HOME": "/home/me", "PWD": "/here"}
A_TO_B = Replacement("a", "b")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["command", "file_path", "path", "edits", "content", "old_string", "workdir"]),
            inner,
        )
    ),
)


def payload(tool="Read", tool_input=None, **fields):
    sent = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": tool_input} | fields
    return json.dumps(sent).encode()


def parse(sent, harness="claude", **env):
    return HARNESSES[harness].parse(sent, ENV | env)


@pytest.mark.parametrize("harness", ["claude", "codex"])
@pytest.mark.parametrize(
    ("tool", "tool_input", "action"),
    [
        ("Bash", {"command": "ls"}, Shell("ls")),
        ("Bash", {"command": "make", "run_in_background": True}, Shell("make", background=True)),
        ("Monitor", {"command": "make"}, Shell("make", background=True)),
        ("exec_command", {"cmd": "ls"}, Shell("ls")),
        ("shell", {"command": ["bash", "-c", "rm a"]}, Shell("bash -c 'rm a'")),
        ("Write", {"file_path": "/a", "content": "x"}, Write("/a", "x")),
        ("Edit", {"file_path": "/a", "old_string": "a", "new_string": "b"}, Edit("/a", (A_TO_B,))),
        (
            "MultiEdit",
            {"file_path": "/a", "edits": [{"old_string": "a", "new_string": "b", "replace_all": True}]},
            Edit("/a", (Replacement("a", "b", everywhere=True),)),
        ),
        (
            "NotebookEdit",
            {"notebook_path": "/n", "new_source": "x", "cell_id": "c", "edit_mode": "insert"},
            NotebookEdit("/n", "x", "c", None, "insert"),
        ),
        ("apply_patch", {"command": "*** Begin Patch"}, Patch("*** Begin Patch")),
        ("apply_patch", "*** Begin Patch", Patch("*** Begin Patch")),
        ("Read", {"file_path": "/a"}, Read(("/a",))),
        ("Grep", {"pattern": "x"}, Read(filters=("*",))),
        ("Agent", {"prompt": "go"}, Read()),
        ("write_stdin", {"chars": "rm a\n"}, Opaque()),
        ("mcp__files__read", {"path": "/a"}, Opaque(("/a",))),
        ("Write", {"content": "x"}, Opaque()),
        ("Write", {"file_path": "/a\0b"}, Opaque()),
        ("Bash", {"command": 3}, Opaque()),
    ],
)
def test_tools_of_claude_and_codex(harness, tool, tool_input, action):
    call = parse(payload(tool, tool_input), harness).call
    assert (call.name, call.action) == (tool, action)


@pytest.mark.parametrize(
    ("harness", "tool", "tool_input", "action"),
    [
        ("opencode", "edit", {"filePath": "a", "oldString": "a", "newString": "b"}, Edit("a", (A_TO_B,))),
        ("opencode", "apply_patch", {"patchText": "p"}, Patch("p")),
        ("opencode", "write", {"filePath": "a", "content": "x"}, Write("a", "x")),
        ("pi", "edit", {"path": "a", "edits": [{"oldText": "a", "newText": "b"}]}, Edit("a", (A_TO_B,))),
        ("pi", "edit", {"path": "@a", "oldText": "a", "newText": "b"}, Edit("a", (A_TO_B,))),
        ("pi", "write", {"path": "~/a\u00a0b", "content": "x"}, Write("/home/me/a b", "x")),
        ("pi", "read", {"path": "@a"}, Read(("a",))),
    ],
)
def test_tools_of_opencode_and_pi(harness, tool, tool_input, action):
    assert parse(payload(tool, tool_input), harness).call.action == action


def test_an_event_carries_who_and_where():
    sent = payload(session_id="s", cwd="/repo/src/", tool_use_id="t", parent_tool_use_id="p", agent_id="a")
    event = parse(sent, CLAUDE_PROJECT_DIR="/repo")
    assert (event.session, event.subagent, event.cwd, event.project) == ("s", "a", "/repo/src", "/repo")
    assert (event.call.id, event.call.parent_id, event.places.home) == ("t", "p", "/home/me")


def test_codex_run_inside_claude_does_not_inherit_its_project():
    assert parse(payload(), "codex", CLAUDE_PROJECT_DIR="/other").project == ""


def test_missing_and_null_fields_have_defaults():
    event = parse(payload(session_id=None, tool_use_id=None))
    assert (event.session, event.call.id, event.cwd) == ("", "", "/here")


@pytest.mark.parametrize(("workdir", "cwd"), [("src", "/repo/src"), ("/other", "/other")])
def test_a_shell_call_runs_in_its_workdir(workdir, cwd):
    assert parse(payload("bash", {"command": "ls", "workdir": workdir}, cwd="/repo"), "opencode").cwd == cwd


def test_events_without_a_tool():
    assert parse(b'{"hook_event_name": "SessionStart", "source": "compact"}').source == "compact"
    assert parse(b'{"hook_event_name": "Stop", "stop_hook_active": true}').stop_was_blocked
    assert parse(b'{"hook_event_name": "Notification"}').moment is Moment.OTHER


def test_a_byte_order_mark_is_ignored():
    assert parse(codecs.BOM_UTF8 + payload()) == parse(payload())


def test_lone_surrogates_become_what_the_tool_would_write():
    sent = payload(
        "Write", {"file_path": "/a", "content": "\ud83d 😀 \ude00 \\ud83d"}, tool_response="\ud83d"
    )
    assert parse(sent).call.action.content == "\ufffd 😀 \ufffd \\ud83d"


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"", "empty"),
        (payload()[:-9], "truncated"),
        (payload(tool_response="?").replace(b"?", b"\xff"), "not UTF-8"),
        (b"[]", "Expected `object`"),
        (b"{}", "hook_event_name"),
        (payload(tool=""), "no tool_name"),
        (payload(cwd="/a\0"), "cwd"),
        (payload(tool_input="?").replace(b'"?"', b"[" * 200_000 + b"]" * 200_000), "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_is_refused_with_its_cause(sent, cause):
    with pytest.raises(HdrError, match=cause):
        parse(sent)


@given(st.sampled_from(sorted(TOOLS)), JSON)
def test_any_tool_input_gives_an_event_or_a_refusal(tool, tool_input):
    try:
        assert parse(payload(tool, tool_input)).call.name == tool
    except HdrError as error:
        assert "cwd" in str(error)


@pytest.mark.parametrize(
    ("fields", "can_ask"),
    [
        ({"tool_use_id": "t", "permission_mode": "default"}, True),
        ({"timestamp": "2026-01-01T00:00:00Z"}, False),  # Copilot, Gemini
        ({"tool_use_id": "t", "permission_mode": "default", "timestamp": 1}, False),
        ({"tool_use_id": "t", "conversation_id": "c", "cursor_version": "2"}, False),
        ({"tool_use_id": "t", "permission_mode": "default", "turn_id": "1"}, False),  # Codex
        ({"tool_use_id": "t"}, False),
    ],
)
def test_another_program_that_runs_claude_s_hook_cannot_ask(fields, can_ask):
    assert parse(payload(**fields), CLAUDE_PROJECT_DIR="/repo").can_ask is can_ask

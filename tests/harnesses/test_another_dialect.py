"""A made-up harness that differs in payloads, replies and settings needs nothing but its own class."""

import json

import msgspec

from hdrd.effects.model import Shell
from hdrd.events import Moment, Verdict
from hdrd.files.view import DISK
from hdrd.harnesses import EVENTS, tools
from hdrd.harnesses.payload import Payload, decode
from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.places import Places

TOOLS = {"run": tools.shell}
EVENT_NAMES = {"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"}


class OtherPayload(Payload):
    session_id: str | None = msgspec.field(default=None, name="conversation")


class Other(HookTableHarness):
    name = title = "other"
    tools = TOOLS
    event_names = EVENT_NAMES
    workdir_field = "dir_path"
    blocks = frozenset({Moment.STOP})
    settings_file = "settings.json"
    timeout_units_per_second = 1000

    def decode(self, payload):
        return decode(payload, OtherPayload)

    def say_deny(self, event, reason):
        return {"decision": "deny", "reason": reason}

    def failing_closed(self, handler):
        return handler | {"failClosed": True}


OTHER = Other()


def parse(name):
    sent = {"hook_event_name": name, "conversation": "c", "cwd": "/repo", "tool_name": "run"}
    return OTHER.parse(json.dumps(sent | {"tool_input": {"command": "ls", "dir_path": "sub"}}).encode(), {})


def test_payloads():
    event = parse("BeforeTool")
    assert (event.moment, event.session, event.cwd) == (Moment.BEFORE_TOOL, "c", "/repo/sub")
    assert event.call.action == Shell("ls")


def test_replies():
    before, after = (
        json.loads(OTHER.reply(parse(name), Verdict(objections=["No."])))
        for name in ("BeforeTool", "AfterTool")
    )
    assert before == {"decision": "deny", "reason": "No."}
    assert after == {"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": "No."}}


def test_settings(repo):
    content = OTHER.with_hdr(b"", optional=False)
    (handler,) = json.loads(content)["hooks"]["BeforeTool"][0]["hooks"]
    assert (handler["timeout"], handler["failClosed"]) == (30_000, True)
    assert OTHER.without_hdr(content) == b""

    def registered(content):
        repo.write(".other/settings.json", content)
        return OTHER.registration(DISK, repo.root, Places.of())

    assert (registered(content).events, registered(content).fails_closed) == (set(EVENTS), True)
    assert not registered(content.replace(b"30000", b"30")).events
    assert "PreToolUse" not in registered(content.replace(b"BeforeTool", b"PreToolUse")).events

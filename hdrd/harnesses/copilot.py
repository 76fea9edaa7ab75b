"""GitHub Copilot, in its CLI and in VS Code. Both run the hooks in Claude Code's project settings."""

import re
from typing import Any

import msgspec

from hdrd.effects.model import Action, Shell
from hdrd.events import Event, Moment, ToolCall
from hdrd.harnesses import hook_tools, tools
from hdrd.harnesses.dialect import Dialect
from hdrd.harnesses.payload import Envelope, Payload, decode, part
from hdrd.harnesses.replies import Fields
from hdrd.places import Places

_EXITED = re.compile(r"completed with exit code (\S+)>\s*\Z")
_STILL_RUNNING = re.compile(r"<command with shellId: (\S+) is still running")


class _Result(msgspec.Struct):
    text_result_for_llm: str = ""


class _Payload(Payload, kw_only=True):
    hook_event_name: str = ""
    # VS Code may spell these two so.
    hookEventName: str = ""
    sessionId: Any = None
    tool_result: msgspec.Raw = msgspec.Raw(b"null")

    def __post_init__(self) -> None:
        self.hook_event_name = self.hook_event_name or self.hookEventName or "SubagentStart"
        self.session_id = self.session_id or str(self.sessionId or "")
        if self.source == "new":
            self.source = "startup"


def _edit(given: tools.Input) -> Action:
    """With OpenAI's models the only file tool is apply_patch, which arrives as an Edit of bare text."""
    return tools.patch(given) if "input" in given else tools.edit(given)


def _shell(given: tools.Input) -> Action:
    is_background = given.get("mode") == "async" or given.get("detach") or given.get("isBackground")
    return tools.background_shell(given) if is_background else tools.shell(given)


_HARMLESS = """
    read_bash stop_bash list_bash glob task skill sql read_agent write_agent list_agents web_fetch ask_user
    report_intent update_todo get_terminal_output await_terminal file_search semantic_search
"""
_TOOLS: tools.Tools = {
    **hook_tools.TOOLS,
    **dict.fromkeys(_HARMLESS.split(), tools.harmless),
    "view": tools.read,
    **dict.fromkeys(("grep", "rg", "grep_search"), tools.search),
    **dict.fromkeys(("Bash", "bash", "run_in_terminal", "runTerminalCommand"), _shell),
    **dict.fromkeys(("create", "create_file"), tools.write),
    **dict.fromkeys(("Edit", "edit", "replace_string_in_file"), _edit),
}


class Copilot(Dialect):
    name = "copilot"
    title = "GitHub Copilot"

    agent_markers = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT")
    session_variable = "COPILOT_AGENT_SESSION_ID"
    project_variable = "CLAUDE_PROJECT_DIR"

    blocks = frozenset({Moment.STOP})  # A block after a call would replace the tool's output.
    tools = _TOOLS

    def recognises(self, envelope: Envelope) -> bool:
        # The CLI sends SubagentStart, alone of these events, without its name.
        unnamed = "SubagentStart" if envelope.agentName else None
        event = envelope.hook_event_name or envelope.hookEventName or unnamed
        return envelope.timestamp is not None and envelope.permission_mode is None and event in self.moments

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        assert isinstance(sent, _Payload)
        call, workdir = super().read_call(sent, places)
        if isinstance(call.action, Shell) and (result := part(sent.tool_result, _Result)):
            ending = result.text_result_for_llm[-2000:]
            if exited := _EXITED.search(ending):
                call.failed = exited[1] != "0"
            elif running := _STILL_RUNNING.search(ending):
                call.job = running[1]
        return call, workdir

    def process_marker(self, sent: Payload) -> str:
        """A subagent's shell has a session id that no payload gives."""
        return "COPILOT_CLI=1" if sent.agent_id else super().process_marker(sent)

    # The CLI reads these fields at the top of the reply, and VS Code reads them nested.

    def say_context(self, event: Event, context: str) -> Fields:
        return super().say_context(event, context) | {"additionalContext": context}

    def say_block(self, event: Event, reason: str) -> Fields:
        return super().say_block(event, reason) | self.nested(event, decision="block", reason=reason)


DIALECT = Copilot()

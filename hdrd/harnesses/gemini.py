"""Gemini CLI."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from hdrd.effects.model import Action, Read, Shell
from hdrd.events import Event, Moment, ToolCall
from hdrd.harnesses import tools
from hdrd.harnesses.payload import Envelope, Payload, part, text_in
from hdrd.harnesses.replies import Fields
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.hook_table import Entry, HookTableHarness
from hdrd.harnesses.settings.reader import Document, table
from hdrd.places import Places

_EVENT_NAMES = {"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"}
# A shell call's result is "Output: …", then a line for each of these that applies.
_RAN = re.compile(r"(<untrusted_context>\n)?Output: ")
_ENDING = re.compile(
    r"(\n(?:Exit Code|Signal): .*)*(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+"
    r"(?:\n</untrusted_context>)?\Z"
)
_IN_BACKGROUND = re.compile(r"(?:<untrusted_context>\n)?Command [\w ]{1,20} background \(PID: (\d+)\)")


class _Response(msgspec.Struct, rename="camel"):
    llm_content: str = ""
    error: Any = None


def _read_many(given: tools.Input) -> Action:
    """Each entry is a path or a glob."""
    named = tools.texts(given, "include", "paths")
    return Read(named, tuple(name for name in named if "*" in name))


_HARMLESS = """
    list_directory glob web_fetch google_web_search write_todos update_topic invoke_agent activate_skill
    enter_plan_mode exit_plan_mode ask_user complete_task get_internal_docs list_mcp_resources
    list_background_processes read_background_output
"""
_TOOLS: tools.Tools = {
    **dict.fromkeys(_HARMLESS.split(), tools.harmless),
    **dict.fromkeys(("grep_search", "search_file_content"), tools.search),
    "read_file": tools.read,
    "read_many_files": _read_many,
    "read_mcp_resource": tools.resource,
    "run_shell_command": tools.shell,
    "write_file": tools.write,
    "replace": tools.edit,
}


class Gemini(HookTableHarness):
    name = "gemini"
    title = "Gemini CLI"

    agent_markers = ("GEMINI_CLI",)
    folder_variable = "GEMINI_CLI_HOME"
    project_variable = "GEMINI_PROJECT_DIR"

    # It can ask, but then hangs where there is no terminal, and no payload says whether there is one.
    takes_context = frozenset({Moment.SESSION_START, Moment.AFTER_TOOL})
    blocks = frozenset({Moment.STOP})  # A block after a call would replace the tool's output.
    tools = _TOOLS
    event_names = _EVENT_NAMES
    workdir_field = "dir_path"
    telltale_fields = ("timestamp",)
    names_calls = False

    signs = ("GEMINI.md",)
    settings_file = "settings.json"
    allows_comments = True
    timeout_units_per_second = 1000
    next_step = (
        "Restart it and trust the folder. To start it in a subfolder, hdr must be installed with --user."
    )
    off_switch = "hooksConfig.enabled"
    runs_identical_hooks_once = True

    def recognises(self, envelope: Envelope) -> bool:
        """`gemini hooks migrate` copies another harness's hooks without their arguments."""
        return text_in(envelope, "hook_event_name") in _EVENT_NAMES.values()

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        call, workdir = super().read_call(sent, places)
        if isinstance(call.action, Shell) and (response := part(sent.tool_response, _Response)):
            result = response.llm_content
            if response.error:
                call.failed = True
            elif job := _IN_BACKGROUND.match(result):
                call.job = job[1]
            elif _RAN.match(result) and (ending := _ENDING.search(result[-1000:])):
                call.failed = bool(ending[1])
        # For a search, the same field names what is searched.
        return call, workdir if isinstance(call.action, Shell) else ""

    def process_marker(self, sent: Payload) -> str:
        """The agent's shell is given no session id."""
        return "GEMINI_CLI=1"

    def say_deny(self, event: Event, reason: str) -> Fields:
        return {"decision": "deny", "reason": reason}

    def user_folder(self, places: Places) -> str:
        return f"{places.folder(self.folder_variable) or places.home}/.gemini"

    def hooks_enabled(self, document: Document) -> bool | None:
        enabled = table(document, "hooksConfig").get("enabled")
        return None if enabled is None else bool(enabled)

    def active_entries(self, documents: dict[str, Document], path: str, places: Places) -> Iterator[Entry]:
        lists = [table(document, "hooksConfig").get("disabled") for document in documents.values()]
        disabled = [name for names in lists if isinstance(names, list) for name in names]
        for entry in super().active_entries(documents, path, places):
            if (entry.handler.get("name") or entry.handler["command"]) not in disabled:
                yield entry

    def launch(self, event: str, optional: bool) -> Document:
        """Gemini takes "command not found" for a refusal, which after a turn would start another for ever."""
        return super().launch(event, optional or event in ("PostToolUse", "Stop"))

    def failing_closed(self, handler: Document) -> Document:
        return handler | {"command": commands.or_block(handler["command"])}


HARNESS = Gemini()

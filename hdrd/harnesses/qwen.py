"""Qwen Code."""

import re

import msgspec

from hdrd.effects.model import Shell
from hdrd.events import Moment, ToolCall
from hdrd.harnesses import tools
from hdrd.harnesses.payload import Payload, part
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.harnesses.settings.model import EVENTS, InstallPaths
from hdrd.harnesses.settings.reader import Document
from hdrd.places import Places

_IN_BACKGROUND = re.compile(r"(?:Background shell|Promoted to background:) (\w+)")


class _Response(msgspec.Struct, rename="camel"):
    llm_content: str = ""
    return_display: str = ""


_HARMLESS = """
    list_directory glob lsp web_fetch web_search todo_write agent skill tool_search ask_user_question
    enter_plan_mode exit_plan_mode cron_list list_agents send_message structured_output get_goal
    task_create task_update task_list task_stop
"""
_TOOLS: tools.Tools = {
    **dict.fromkeys(_HARMLESS.split(), tools.harmless),
    **dict.fromkeys(("read_file", "zoom_image"), tools.read),
    "grep_search": tools.search,
    "read_mcp_resource": tools.resource,
    "run_shell_command": tools.shell,
    "monitor": tools.background_shell,
    "write_file": tools.write,
    "edit": tools.edit,
    "notebook_edit": tools.notebook_edit,
}


class Qwen(HookTableHarness):
    name = "qwen"
    title = "Qwen Code"

    agent_markers = ("QWEN_CODE",)
    session_variable = "QWEN_CODE_SESSION_ID"
    folder_variable = "QWEN_HOME"
    project_variable = "QWEN_PROJECT_DIR"

    asks = True
    # Context for a subagent only fills a template variable, which the built-in ones do not use.
    takes_context = frozenset({Moment.SESSION_START, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL})
    blocks = frozenset({Moment.STOP})
    tools = _TOOLS
    workdir_field = "directory"

    events = (*EVENTS, "PostToolUseFailure")
    signs = ("QWEN.md",)
    settings_file = "settings.json"
    allows_comments = True
    timeout_units_per_second = 1000  # Newer versions read a number under 1000 as seconds; older ones do not.
    limiting_fields = (*HookTableHarness.limiting_fields, "env", "shell")
    next_step = "Restart it. To start it in a subfolder, hdr must be installed with --user."
    off_switch = "disableAllHooks"
    runs_identical_hooks_once = True

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        call, workdir = super().read_call(sent, places)
        if isinstance(call.action, Shell) and (response := part(sent.tool_response, _Response)):
            # Some failing commands get this event too. A cancelled one has no exit code.
            _, has_code, ending = response.llm_content.rpartition("\nExit Code: ")
            if has_code:
                call.failed = not ending.startswith("0\n")
            elif job := _IN_BACKGROUND.match(response.return_display):
                call.job = job[1]
        return call, workdir

    def user(self, places: Places) -> InstallPaths:
        return super().user(places)._replace(skills=f"{self.user_folder(places)}/skills")

    def project(self, root: str) -> InstallPaths:
        return super().project(root)._replace(skills=f"{root}/.qwen/skills")

    def hooks_enabled(self, document: Document) -> bool | None:
        disabled = document.get("disableAllHooks")
        return None if disabled is None else not disabled

    def failing_closed(self, handler: Document) -> Document:
        return handler | {"command": commands.or_block(handler["command"])}


HARNESS = Qwen()

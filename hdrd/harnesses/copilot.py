"""GitHub Copilot. Its CLI, VS Code and its cloud agent share one hooks file.

The first two also run the hooks in Claude Code's project settings.
"""

import codecs
import json
import os
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from hdrd.effects.model import Action, Opaque, Shell
from hdrd.events import Event, Moment, ToolCall
from hdrd.files.view import DISK, is_within
from hdrd.harnesses import hook_tools, tools
from hdrd.harnesses.base import Fault
from hdrd.harnesses.payload import Envelope, Payload, decode, part, text_in
from hdrd.harnesses.replies import Fields
from hdrd.harnesses.settings.flat_table import FlatTableHarness
from hdrd.harnesses.settings.model import EVENTS, InstallPaths, Registration
from hdrd.harnesses.settings.reader import Document, Reader, parse_json
from hdrd.places import Places

# Copilot does not show the model why a hook failed, and VS Code runs the call. So a failure becomes a denial.
_NO_VERDICT = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": "hdr gave no verdict, so the call is blocked. "
    "Ask the person to run hdr doctor, or to install hdr if it is missing.",
}
_OR_DENY = f" || echo '{json.dumps({'hookSpecificOutput': _NO_VERDICT})}'"
# `disableAllHooks` in any of these switches off the repository's hooks.
_SETTINGS = [
    f"{folder}/settings{local}.json" for folder in (".claude", ".github/copilot") for local in ("", ".local")
]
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
    is_background = given.get("mode") == "async" or given.get("detach")
    return tools.background_shell(given) if is_background else tools.shell(given)


def _replacements(given: tools.Input) -> Action:
    """VS Code's, of which each names its file."""
    steps = given.get("replacements")
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        return Opaque()
    paths = {tools.text(step, "filePath") for step in steps}
    return tools.edit({"filePath": paths.pop(), "edits": steps}) if len(paths) == 1 else Opaque()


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
    "multi_replace_string_in_file": _replacements,
    "insert_edit_into_file": tools.unknown_edit,
}


class Copilot(FlatTableHarness):
    name = "copilot"
    title = "GitHub Copilot"

    agent_markers = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT")
    session_variable = "COPILOT_AGENT_SESSION_ID"
    folder_variable = "COPILOT_HOME"
    project_variable = "COPILOT_PROJECT_DIR"

    asks = True
    blocks = frozenset({Moment.STOP})  # A block after a call would replace the tool's output.
    tools = _TOOLS
    telltale_fields = ("timestamp",)
    names_calls = False

    events = (*EVENTS, "PostToolUseFailure", "SubagentStart")
    signs = (
        *(".github/copilot-instructions.md", ".github/copilot", ".github/instructions"),
        ".github/workflows/copilot-setup-steps.yml",
    )
    settings_file = "hooks/hdr.json"
    timeout_fields = ("timeoutSec", "timeout")
    limiting_fields = (*FlatTableHarness.limiting_fields, "env", "exec", "linux", "osx")
    next_step = "Restart it and trust the folder: it skips the repository's hooks until then."
    off_switch = "disableAllHooks"

    def recognises(self, envelope: Envelope) -> bool:
        # The CLI sends SubagentStart, alone of these events, without its name.
        unnamed = "SubagentStart" if "agentName" in envelope else ""
        event = text_in(envelope, "hook_event_name") or text_in(envelope, "hookEventName") or unnamed
        is_anothers = "permission_mode" in envelope or "conversation_id" in envelope
        return "timestamp" in envelope and not is_anothers and event in self.moments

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

    def project(self, root: str) -> InstallPaths:
        return super().project(root)._replace(settings=f"{root}/.github/{self.settings_file}")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        return *super().files(root, places), *(f"{root}/{name}" for name in _SETTINGS)

    def read_settings(self, reader: Reader, path: str) -> Document:
        if path.endswith(self.settings_file):
            return super().read_settings(reader, path)
        return reader.parsed(path, _switch_in)

    def parse_hooks_file(self, content: bytes) -> Document:
        if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ValueError(
                "Copilot skips a file that starts with a byte order mark; save it as plain UTF-8"
            )
        return super().parse_hooks_file(content)

    def hooks_enabled(self, document: Document) -> bool | None:
        return False if document.get("disableAllHooks") else None

    def command_of(self, handler: Any) -> str | None:
        if isinstance(handler, dict) and "bash" in handler:
            handler = handler | {"command": handler["bash"]}
        command = super().command_of(handler)
        return command and command.removesuffix(_OR_DENY)

    def failing_closed(self, handler: Document) -> Document:
        return handler | {"command": handler["command"].removesuffix(_OR_DENY) + _OR_DENY}

    def blocks_on_failure(self, handler: Document) -> bool:
        return True

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        return super().with_hdr(content.removeprefix(codecs.BOM_UTF8), optional)

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        if registration.sources != (self.project(root).settings,):
            return  # The user's own hooks need no trust.
        reader, folder = Reader(DISK), self.user_folder(Places.of())
        documents = [reader.parsed(f"{folder}/{name}.json", _commented) for name in ("config", "settings")]
        lists = [document.get("trustedFolders") for document in documents]
        trusted = [each for found in lists if isinstance(found, list) for each in found if each]
        yield from (Fault(problem, "Correct the file.") for problem in reader.problems)
        if not any(is_within(os.path.realpath(root), os.path.realpath(str(each))) for each in trusted):
            repair = "Start `copilot` here and trust the folder. Or run `hdr install copilot --user`."
            yield Fault("Copilot CLI skips hdr's hooks: the folder is not trusted.", repair)


def _commented(content: bytes) -> Document:
    return parse_json(content, comments=True)


def _switch_in(content: bytes) -> Document:
    """All that matters here of a settings file. A mistake in one is not a fault in hdr's registration."""
    try:
        return {"disableAllHooks": _commented(content).get("disableAllHooks")}
    except ValueError:
        return {}


HARNESS = Copilot()

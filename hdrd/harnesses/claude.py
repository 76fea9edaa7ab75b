"""Claude Code."""

import functools
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from hdrd.effects.model import Shell
from hdrd.events import Event, Moment, ToolCall
from hdrd.harnesses import claude_plugin, hook_tools
from hdrd.harnesses.base import Fault
from hdrd.harnesses.payload import NO_RESPONSE, Payload, decode, part
from hdrd.harnesses.replies import Fields
from hdrd.harnesses.settings import commands, marketplace
from hdrd.harnesses.settings.hook_table import Entry, HookTableHarness
from hdrd.harnesses.settings.model import EVENTS, InstallPaths, Registration
from hdrd.harnesses.settings.reader import Document, Reader, parse_json
from hdrd.harnesses.settings.schema import Schema, mistakes
from hdrd.harnesses.versions import version_of
from hdrd.places import Places

if TYPE_CHECKING:
    from hdrd.harnesses.permissions import PermissionFormat
    from hdrd.harnesses.transcripts import Transcripts

__all__ = ["parse", "reply"]
_FAILS_CLOSED_SINCE = (2, 1, 295)
_SKILL_SHELL = "PreSkillShellCommand"
# Other kinds of job, such as subagents and workflows, act through tool calls that have events.
_JOBS_WITHOUT_EVENTS = ("shell", "local_bash", "monitor", "MCP task")
_ENDED = ("completed", "failed", "killed", "stopped")


class _Payload(Payload):
    permission_mode: Any = None
    background_tasks: msgspec.Raw = msgspec.Raw(b"null")
    # Claude Code sends neither these nor a timestamp. Each marks another program that may run its hooks.
    conversation_id: Any = None
    turn_id: Any = None


class _Job(Struct):
    id: str
    type: str = "shell"
    status: str = "running"


class _ShellResponse(Struct, rename="camel"):
    background_task_id: str | None = None
    task_id: str | None = None
    """Of a Monitor."""
    interrupted: bool | None = None


def _is_skill_shell(event: Event) -> bool:
    """A command in the text of a skill runs when the skill is loaded. It alone gets no after-event."""
    return bool(event.call and event.call.is_unreported)


class Claude(HookTableHarness):
    name = "claude"
    title = "Claude Code"
    set_up_by_default = True

    agent_markers = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
    folder_variable = "CLAUDE_CONFIG_DIR"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    project_variable = "CLAUDE_PROJECT_DIR"

    asks = True
    tools = hook_tools.TOOLS

    newer_events = ("Interrupt", "SubagentStart", _SKILL_SHELL)
    events = (*EVENTS, "PostToolUseFailure", "ConfigChange", *newer_events)
    events_before_calls = ("PreToolUse", _SKILL_SHELL)
    settings_file = "settings.json"
    next_step = "Start a new session; to start one in a subfolder, hdr must be installed with --user."
    takes_args = True
    cloud_test = '[ "$CLAUDE_CODE_REMOTE" = true ]'
    off_switch = "disableAllHooks"
    runs_identical_hooks_once = True

    def __init__(self) -> None:
        super().__init__()
        self.moments[_SKILL_SHELL] = Moment.BEFORE_TOOL

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def understands(self, sent: Payload) -> bool:
        assert isinstance(sent, _Payload)
        is_strange = sent.timestamp is not None and sent.tool_name and sent.tool_name not in self.tools
        return sent.hook_event_name in self.moments and not is_strange

    def will_prompt(self, sent: Payload) -> bool:
        """Other programs read .claude/settings.json too, and some of them run a call that hdr asked about."""
        assert isinstance(sent, _Payload)
        if (sent.timestamp, sent.conversation_id, sent.turn_id) != (None, None, None):
            return False
        if sent.hook_event_name == _SKILL_SHELL:
            return False
        return not sent.tool_name or bool(sent.tool_use_id and sent.permission_mode)

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        call, workdir = super().read_call(sent, places)
        call.is_unreported = sent.hook_event_name == _SKILL_SHELL
        has_ended = isinstance(call.action, Shell) and sent.tool_response != NO_RESPONSE
        if has_ended and (response := part(sent.tool_response, _ShellResponse)):
            call.job = response.background_task_id or response.task_id or ""
            call.failed = response.interrupted or call.failed
        return call, workdir

    def has_failed(self, sent: Payload) -> bool | None:
        assert isinstance(sent, _Payload)
        return False if sent.turn_id is None else None  # Codex may run `hdr hook` too.

    def running_jobs(self, sent: Payload) -> dict[str, bool] | None:
        assert isinstance(sent, _Payload)
        if (jobs := part(sent.background_tasks, list[_Job])) is None:
            return None
        return {job.id: job.type in _JOBS_WITHOUT_EVENTS for job in jobs if job.status not in _ENDED}

    def say_context(self, event: Event, context: str) -> Fields:
        return {} if _is_skill_shell(event) else super().say_context(event, context)

    def nested(self, event: Event, **fields: str) -> Fields:
        named = {"hookEventName": _SKILL_SHELL} if _is_skill_shell(event) else {}
        return super().nested(event, **fields, **named)

    def user(self, places: Places) -> InstallPaths:
        return super().user(places)._replace(skills=f"{self.user_folder(places)}/skills")

    def project(self, root: str) -> InstallPaths:
        return super().project(root)._replace(skills=f"{root}/.claude/skills")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        settings = *super().files(root, places), f"{root}/.claude/settings.local.json"
        installed = f"{self.user_folder(places)}/{claude_plugin.INSTALLED}"
        return *settings, installed, *marketplace.cached_hooks(self, places)

    def active_entries(self, documents: dict[str, Document], path: str, places: Places) -> Iterator[Entry]:
        if not marketplace.plugin_id(path) or claude_plugin.is_loaded(
            documents, path, self.user_folder(places)
        ):
            yield from super().active_entries(documents, path, places)

    def read_settings(self, reader: Reader, path: str) -> Document:
        return reader.parsed(path, _parse_settings)

    def hooks_enabled(self, document: Document) -> bool | None:
        disabled = document.get("disableAllHooks")
        return None if disabled is None else not disabled

    def launch(self, event: str, optional: bool) -> Document:
        """With `args` there is no shell to wait for. SessionStart needs one, to say when hdr is missing."""
        if event == "SessionStart":
            return super().launch(event, optional)
        return {"command": commands.CLIENT, "args": [self.name, event]}

    def transcripts(self) -> "Transcripts":
        from hdrd.harnesses.claude_transcripts import ClaudeTranscripts

        return ClaudeTranscripts(self)

    def permission_formats(self) -> "list[PermissionFormat]":
        from hdrd.harnesses import claude_hookify, claude_permissions

        return [claude_permissions.FORMAT, claude_hookify.FORMAT]

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        if () < (version := version_of(program)) < _FAILS_CLOSED_SINCE:
            message = (
                f"Claude Code {'.'.join(map(str, version))} lets a tool call go ahead when its hook fails."
            )
            yield Fault(message, "Run `claude update`.")


@functools.cache
def _schema() -> Schema:
    """tests/e2e/claude_schema.mjs writes the file, from the types that the Agent SDK publishes."""
    with open(os.path.join(os.path.dirname(__file__), "claude_settings.json"), "rb") as file:
        return {"properties": msgspec.json.decode(file.read())}


def _parse_settings(content: bytes) -> Document:
    """Claude Code skips a whole file, hooks included, for one value of the wrong type."""
    document = parse_json(content)
    if document and (mistake := next(mistakes(document, _schema()), None)):
        raise ValueError(f"Claude Code skips the whole file for this mistake: {mistake}")
    return document


HARNESS = Claude()
parse, reply = HARNESS.parse, HARNESS.reply

"""Cursor, which also runs the hooks in Claude Code's settings. This follows its documentation."""

import msgspec

from hdrd.effects.model import Action, Shell
from hdrd.events import Event, Moment, ToolCall
from hdrd.harnesses import hook_tools, tools
from hdrd.harnesses.payload import Envelope, Payload, decode, part, text_in
from hdrd.harnesses.replies import Fields
from hdrd.harnesses.settings.flat_table import FlatTableHarness
from hdrd.harnesses.settings.model import EVENTS
from hdrd.harnesses.settings.reader import Document
from hdrd.places import Places

_EVENTS = (*EVENTS, "PostToolUseFailure")
_EVENT_NAMES = {name: name[0].lower() + name[1:] for name in _EVENTS}


class _Output(msgspec.Struct, rename="camel"):
    exit_code: int


class _Payload(Payload):
    conversation_id: str | None = None
    generation_id: str | None = None
    workspace_roots: tuple[str, ...] | None = None
    status: str | None = None
    failure_type: str | None = None
    loop_count: int | None = None
    tool_output: msgspec.Raw = msgspec.Raw(b"null")

    def __post_init__(self) -> None:
        name = self.hook_event_name[:1].upper() + self.hook_event_name[1:]
        # A call that was refused did not run, and so must not count as a required command.
        is_interrupt = (name, self.status) == ("Stop", "aborted") or self.failure_type == "permission_denied"
        self.hook_event_name = "Interrupt" if is_interrupt else name
        self.session_id = self.conversation_id or self.session_id
        self.cwd = self.cwd or next(iter(self.workspace_roots or ()), None)
        self.stop_hook_active = bool(self.loop_count)
        if self.generation_id:
            self.timestamp = f"{self.generation_id} {self.loop_count}"


def _write(given: tools.Input) -> Action:
    """Edits come under this name too."""
    if "old_string" in given or "edits" in given:
        return tools.edit(given)
    return tools.write(given) if "content" in given or "contents" in given else tools.unknown_edit(given)


_TOOLS: tools.Tools = {
    **hook_tools.TOOLS,
    **dict.fromkeys(("Await", "AwaitShell", "List", "ReadLints", "SemanticSearch"), tools.harmless),
    "Shell": tools.shell,
    "Write": _write,
    "StrReplace": tools.edit,
    "Delete": tools.delete,
}


class Cursor(FlatTableHarness):
    name = "cursor"
    title = "Cursor"

    agent_markers = ("CURSOR_AGENT",)
    project_variable = "CURSOR_PROJECT_DIR"

    takes_context = frozenset({Moment.SESSION_START, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL})
    blocks = frozenset({Moment.STOP})
    tools = _TOOLS
    event_names = _EVENT_NAMES
    workdir_field = "working_directory"
    telltale_fields = ("conversation_id", "cursor_version")

    events = _EVENTS
    signs = (".cursorrules",)
    settings_file = "hooks.json"
    next_step = "Trust the workspace, and start a new chat."

    def __init__(self) -> None:
        super().__init__()
        self.moments |= {moment.value: moment for moment in Moment}

    def recognises(self, envelope: Envelope) -> bool:
        return any(text_in(envelope, name) for name in self.telltale_fields)

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        assert isinstance(sent, _Payload)
        call, workdir = super().read_call(sent, places)
        # The output is JSON inside a string.
        if isinstance(call.action, Shell) and (text := part(sent.tool_output, str)):
            output = part(msgspec.Raw(text.encode()), _Output)
            call.failed = output.exit_code != 0 if output else None
        return call, workdir

    def say_deny(self, event: Event, reason: str) -> Fields:
        """Of the nested form, Cursor shows the reason only to the person."""
        own = {"permission": "deny", "agent_message": reason, "user_message": reason}
        return super().say_deny(event, reason) | own

    def say_context(self, event: Event, context: str) -> Fields:
        return {"additional_context": context}

    def say_block(self, event: Event, reason: str) -> Fields:
        return super().say_block(event, reason) | {"followup_message": reason}

    def nested(self, event: Event, **fields: str) -> Fields:
        return super().nested(event, **fields, hookEventName=event.moment.value)

    def failing_closed(self, handler: Document) -> Document:
        return handler | {"failClosed": True}


HARNESS = Cursor()

"""Cursor, which runs the hooks in Claude Code's settings. This follows its documentation."""

from hdrd.effects.model import Action
from hdrd.events import Event, Moment
from hdrd.harnesses import hook_tools, tools
from hdrd.harnesses.dialect import Dialect
from hdrd.harnesses.payload import Envelope, Payload, decode
from hdrd.harnesses.replies import Fields


class _Payload(Payload):
    conversation_id: str | None = None
    workspace_roots: tuple[str, ...] | None = None
    status: str | None = None
    loop_count: int | None = None

    def __post_init__(self) -> None:
        name = self.hook_event_name[:1].upper() + self.hook_event_name[1:]
        self.hook_event_name = "Interrupt" if (name, self.status) == ("Stop", "aborted") else name
        self.session_id = self.conversation_id or self.session_id
        self.cwd = self.cwd or next(iter(self.workspace_roots or ()), None)
        self.stop_hook_active = bool(self.loop_count)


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


class Cursor(Dialect):
    name = "cursor"
    title = "Cursor"

    agent_markers = ("CURSOR_AGENT",)
    project_variable = "CLAUDE_PROJECT_DIR"

    takes_context = frozenset({Moment.SESSION_START, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL})
    blocks = frozenset({Moment.STOP})
    tools = _TOOLS
    workdir_field = "working_directory"

    def recognises(self, envelope: Envelope) -> bool:
        return (envelope.conversation_id, envelope.cursor_version) != (None, None)

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def say_deny(self, event: Event, reason: str) -> Fields:
        """Of the nested form, Cursor shows the reason only to the person."""
        own = {"permission": "deny", "agent_message": reason, "user_message": reason}
        return super().say_deny(event, reason) | own

    def say_context(self, event: Event, context: str) -> Fields:
        return {"additional_context": context}


DIALECT = Cursor()

"""How a program talks to a hook: what it sends, and which replies it understands.

The defaults are the format that most programs share. A program's own module overrides what differs.
"""

import hashlib
from collections.abc import Mapping

import msgspec

from hdrd.events import Event, Moment, ToolCall, Verdict
from hdrd.harnesses import payload as payloads
from hdrd.harnesses import replies
from hdrd.harnesses.payload import Envelope, Payload
from hdrd.harnesses.replies import Fields
from hdrd.harnesses.tools import Tools, text, unlisted
from hdrd.places import Places

TOOL_MOMENTS = frozenset({Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL})
_OTHER_EVENTS = """
    PostToolBatch Notification UserPromptSubmit UserPromptExpansion SessionEnd StopFailure SubagentStop
    PreCompact PostCompact PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied Setup
    TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult WorktreeCreate WorktreeRemove
    InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay
"""


class ForeignEvent(Event):
    """An event from a program that hdr does not know. It is judged as far as it could be read."""


class Dialect:
    name: str
    """As in `hdr install NAME`, `hdr-hook NAME` and `hdr log`."""
    title: str

    def __init__(self) -> None:
        self.moments = dict.fromkeys(_OTHER_EVENTS.split(), Moment.OTHER)
        """By the program's names for its events."""
        self.moments |= {self.event_name(moment.value): moment for moment in Moment}

    # Environment variables. The client forwards those that name a folder: their names end in _HOME or _DIR.

    agent_markers: tuple[str, ...] = ()
    """Set in the agent's shell. Commands for people refuse to run under any of them."""
    session_variable = ""
    """Holds the session's id in every process that the agent starts."""
    project_variable = ""
    """Tells a hook the folder that the session started in."""

    # What it can do.

    asks = False
    """It can put a question to the person before a call."""
    open_calls_go_on = False
    """A command that outlives its call gets no after-event until it ends."""
    takes_context = TOOL_MOMENTS | {Moment.SESSION_START, Moment.SUBAGENT_START}
    """When a reply can tell the agent something without blocking it."""
    blocks = frozenset({Moment.AFTER_TOOL, Moment.STOP, Moment.CONFIG_CHANGE})
    """When a reply can object, other than before a call. At other moments an objection is sent as context."""
    repeats_objections = False
    """The reason for a denial or a report may not reach the agent, so it is sent as context too."""
    counts_bytes = False
    """Its limit on the length of a text is in bytes, not characters."""

    # Payloads.

    tools: Tools
    event_names: Mapping[str, str] = {}
    """The program's name for an event, by hdr's name, where the two differ."""
    workdir_field = "workdir"
    """The field of a tool's input that says where the call runs."""
    telltale_fields: tuple[str, ...] = ()
    """If it runs another harness's hooks: `recognises` sees only payloads with such a field."""
    names_calls = True
    """Its payloads have a call's id. If not, the call's input pairs its two events."""

    def recognises(self, envelope: Envelope) -> bool:
        """Whether this program sent a payload that came through another harness's settings."""
        return False

    def parse(self, payload: bytes, env: Mapping[str, str]) -> Event:
        """Raises HdrError."""
        sent = self.decode(payload)
        moment = self.moments.get(sent.hook_event_name, Moment.OTHER)
        places = Places.of(env)
        call, workdir = self.read_call(sent, places) if moment in TOOL_MOMENTS else (None, "")
        cwd, project = payloads.absolute(env, sent.cwd or "", workdir), env.get(self.project_variable, "")
        return (Event if self.understands(sent) else ForeignEvent)(
            self.name,
            moment,
            sent.session_id or "",
            cwd,
            places,
            call,
            project=project if project in ("", cwd) else payloads.absolute(env, project),
            source=sent.source if isinstance(sent.source, str) else "",
            stop_was_blocked=bool(sent.stop_hook_active),
            subagent=sent.agent_id or "",
            can_ask=self.asks and self.will_prompt(sent),
            running_jobs=self.running_jobs(sent) if moment is Moment.STOP else None,
            open_calls_go_on=self.open_calls_go_on,
            process_marker=self.process_marker(sent),
            stamp=str(sent.timestamp or "")[:100],
        )

    def decode(self, payload: bytes) -> Payload:
        """To read further or differently named fields, pass `payloads.decode` a subclass of `Payload`."""
        return payloads.decode(payload, Payload)

    def understands(self, sent: Payload) -> bool:
        return sent.hook_event_name in self.moments

    def will_prompt(self, sent: Payload) -> bool:
        """Whether the sender of this very payload prompts the person when a hook asks it to."""
        return True

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        """The call, and the folder that it runs in if it names one."""
        if not sent.tool_name:
            raise payloads.unreadable(f"a {sent.hook_event_name} event has no tool_name")
        # A tool without a schema, such as apply_patch, may send its input as bare text.
        given = sent.tool_input if isinstance(sent.tool_input, dict) else {"input": sent.tool_input}
        translate = self.tools.get(sent.tool_name)
        action = translate(given) if translate else unlisted(sent.tool_name, given)
        call_id = sent.tool_use_id or ("" if self.names_calls else _digest(sent))
        call = ToolCall(sent.tool_name, call_id, action, sent.parent_tool_use_id or "")
        call.failed = self.has_failed(sent)
        return call, text(given, self.workdir_field) if translate and self.workdir_field in given else ""

    def has_failed(self, sent: Payload) -> bool | None:
        """As `ToolCall.failed`. False where a failed call gets PostToolUseFailure instead."""
        return None

    def running_jobs(self, sent: Payload) -> dict[str, bool] | None:
        """As `Event.running_jobs`, from a Stop's payload."""
        return None

    def process_marker(self, sent: Payload) -> str:
        return (
            f"{self.session_variable}={sent.session_id}" if self.session_variable and sent.session_id else ""
        )

    def event_name(self, event: str) -> str:
        return self.event_names.get(event, event)

    # Replies. `reply` chooses what to say; the `say_` methods give each part its JSON fields.

    def reply(self, event: Event, verdict: Verdict) -> bytes:
        """Never says `allow`, which would skip the harness's own permission prompt."""
        objections, questions, context = verdict.objections, verdict.questions, verdict.context
        if not (objections or questions or context or verdict.notices):
            return replies.NO_OBJECTION
        parts = []
        if event.moment is not Moment.BEFORE_TOOL:
            context = questions + context
            if objections and event.moment in self.blocks:
                parts.append(self.say_block(event, self._joined(objections)))
            if event.moment not in self.blocks or self.repeats_objections:
                context = objections + context
        elif questions and not objections and self.asks and event.can_ask:
            parts.append(self.say_ask(event, self._joined(questions)))
        elif objections or questions:
            # A harness that does not understand a question may run the call, so it gets a denial.
            # No after-event follows a denial, so context that it cannot take now goes into the reason.
            unsaid = [] if event.moment in self.takes_context else context
            parts.append(self.say_deny(event, self._joined(objections + questions + unsaid)))
            if self.repeats_objections:
                context = objections + questions + context
        if context and event.moment in self.takes_context:
            parts.append(self.say_context(event, self._joined(context)))
        if verdict.notices:
            parts.append(self.say_notice(event, self._joined(verdict.notices)))
        return replies.encode(parts)

    def say_deny(self, event: Event, reason: str) -> Fields:
        return self.nested(event, permissionDecision="deny", permissionDecisionReason=reason)

    def say_ask(self, event: Event, reason: str) -> Fields:
        return self.nested(event, permissionDecision="ask", permissionDecisionReason=reason)

    def say_block(self, event: Event, reason: str) -> Fields:
        """A report after a call, or a refusal of a stop or of a change to the settings."""
        return {"decision": "block", "reason": reason}

    def say_context(self, event: Event, context: str) -> Fields:
        return self.nested(event, additionalContext=context)

    def say_notice(self, event: Event, notice: str) -> Fields:
        """For the person."""
        return {"systemMessage": notice}

    def start_reply(self, text: str) -> Fields:
        """Tells the person and the agent something when a session starts."""
        event = Event(self.name, Moment.SESSION_START, "", "/", Places("", ""))
        return self.say_notice(event, text) | self.say_context(event, text)

    def nested(self, event: Event, **fields: str) -> Fields:
        return {"hookSpecificOutput": {"hookEventName": self.event_name(event.moment.value), **fields}}

    def _joined(self, texts: list[str]) -> str:
        return replies.joined(texts, in_bytes=self.counts_bytes)


def _digest(sent: Payload) -> str:
    call = msgspec.json.encode((sent.agent_id, sent.tool_name, sent.tool_input), order="sorted")
    return hashlib.sha256(call).hexdigest()[:32]

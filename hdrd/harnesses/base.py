"""Every way in which harnesses differ, as the members of one class.

The defaults speak the payload and reply format that most harnesses share. A harness's own module overrides
what differs. `HookTableHarness` and `PluginHarness`, in settings/, fill in the two usual ways to register.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hdrd.effects.model import Opaque
from hdrd.events import Event, Moment, ToolCall, Verdict
from hdrd.files.view import View
from hdrd.harnesses import payload as payloads
from hdrd.harnesses import replies
from hdrd.harnesses.payload import Payload
from hdrd.harnesses.replies import Fields
from hdrd.harnesses.settings.model import EVENTS, SHARED_SKILLS, InstallPaths, Registration
from hdrd.harnesses.tools import Tools, text
from hdrd.places import Places

_TOOL_MOMENTS = frozenset({Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL})


class Fault(NamedTuple):
    """A problem that `hdr doctor` reports."""

    message: str
    repair: str
    source: str = ""


class Harness(ABC):
    name: str
    """As in `hdr install NAME` and `hdr-hook NAME`."""
    title: str
    set_up_by_default = False
    """Whether `hdr init` registers it when no harness is named."""

    def __init__(self) -> None:
        self.moments = {self.event_name(moment.value): moment for moment in Moment}
        """By the harness's names for its events."""

    # Environment variables.

    agent_markers: tuple[str, ...] = ()
    """Set in the agent's shell. Commands for people refuse to run under any of them."""
    folder_variable = ""
    """Moves the user's settings folder. The client must forward it."""
    project_variable = ""
    """Tells a hook the folder that the session started in. The client must forward it."""

    # What it can do.

    asks = False
    """It can put a question to the person before a call."""
    lists_jobs = False
    """Its Stop event says which background jobs still run."""
    takes_context = _TOOL_MOMENTS | {Moment.SESSION_START}
    """When a reply can tell the agent something without blocking it."""
    blocks = frozenset({Moment.AFTER_TOOL, Moment.STOP, Moment.CONFIG_CHANGE})
    """When a reply can object, other than before a call. At other moments an objection is sent as context."""

    # Payloads.

    tools: Tools
    event_names: Mapping[str, str] = {}
    """The harness's name for an event, by hdr's name, where the two differ."""
    workdir_field = "workdir"
    """The field of a tool's input that says where the call runs."""

    def parse(self, payload: bytes, env: Mapping[str, str]) -> Event:
        """Raises HdrError."""
        sent = self.decode(payload)
        moment = self.moments.get(sent.hook_event_name, Moment.OTHER)
        places = Places.of(env)
        call, workdir = self.read_call(sent, places) if moment in _TOOL_MOMENTS else (None, "")
        project = env.get(self.project_variable, "")
        return Event(
            self.name,
            moment,
            sent.session_id or "",
            payloads.absolute(env, sent.cwd or "", workdir),
            places,
            call,
            project=payloads.absolute(env, project) if project else "",
            source=sent.source if isinstance(sent.source, str) else "",
            stop_was_blocked=bool(sent.stop_hook_active),
            subagent=sent.agent_id or "",
            can_ask=self.asks and self.is_sender(sent),
        )

    def decode(self, payload: bytes) -> Payload:
        """To read further or differently named fields, pass `payloads.decode` a subclass of `Payload`."""
        return payloads.decode(payload, Payload)

    def is_sender(self, sent: Payload) -> bool:
        """False if the payload comes from another program that reads this harness's settings."""
        return True

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        """The call, and the folder that it runs in if it names one."""
        if not sent.tool_name:
            raise payloads.unreadable(f"a {sent.hook_event_name} event has no tool_name")
        # A tool without a schema, such as apply_patch, may send its input as bare text.
        given = sent.tool_input if isinstance(sent.tool_input, dict) else {"input": sent.tool_input}
        translate = self.tools.get(sent.tool_name)
        action = translate(given) if translate else Opaque()
        call = ToolCall(sent.tool_name, sent.tool_use_id or "", action, sent.parent_tool_use_id or "")
        return call, text(given, self.workdir_field) if translate else ""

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
                parts.append(self.say_block(event, replies.joined(objections)))
            else:
                context = objections + context
        elif questions and not objections and self.asks and event.can_ask:
            parts.append(self.say_ask(event, replies.joined(questions)))
        elif objections or questions:
            # A harness that does not understand a question may run the call, so it gets a denial.
            parts.append(self.say_deny(event, replies.joined(objections + questions)))
        if context and event.moment in self.takes_context:
            parts.append(self.say_context(event, replies.joined(context)))
        if verdict.notices:
            parts.append(self.say_notice(event, replies.joined(verdict.notices)))
        return replies.encode(parts)

    def say_deny(self, event: Event, reason: str) -> Fields:
        return self._nested(event, permissionDecision="deny", permissionDecisionReason=reason)

    def say_ask(self, event: Event, reason: str) -> Fields:
        return self._nested(event, permissionDecision="ask", permissionDecisionReason=reason)

    def say_block(self, event: Event, reason: str) -> Fields:
        """A report after a call, or a refusal of a stop or of a change to the settings."""
        return {"decision": "block", "reason": reason}

    def say_context(self, event: Event, context: str) -> Fields:
        return self._nested(event, additionalContext=context)

    def say_notice(self, event: Event, notice: str) -> Fields:
        """For the person."""
        return {"systemMessage": notice}

    def _nested(self, event: Event, **fields: str) -> Fields:
        return {"hookSpecificOutput": {"hookEventName": self.event_name(event.moment.value), **fields}}

    # Settings.

    events: tuple[str, ...] = EVENTS
    """Those that `hdr install` registers, by hdr's names."""
    settings_file: str
    """The file that `hdr install` writes, inside the user's or the project's settings folder."""
    next_step: str
    """What the person must do before a new registration takes effect."""

    def default_user_folder(self, places: Places) -> str:
        return f"{places.home}/.{self.name}"

    def user_folder(self, places: Places) -> str:
        return places.folder(self.folder_variable) or self.default_user_folder(places)

    def user(self, places: Places) -> InstallPaths:
        settings = f"{self.user_folder(places)}/{self.settings_file}"
        return InstallPaths(settings, f"{places.home}/{SHARED_SKILLS}")

    def project(self, root: str) -> InstallPaths:
        return InstallPaths(f"{root}/.{self.name}/{self.settings_file}", f"{root}/{SHARED_SKILLS}")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        """Every path whose content decides whether hdr runs, a later one overriding an earlier one.

        Any of them may be a symlink.
        """
        return self.user(places).settings, self.project(root).settings

    @abstractmethod
    def registration(self, view: View, root: str, places: Places) -> Registration:
        """Raises UnknownContent if the view does."""

    @abstractmethod
    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        """The settings file with hdr registered once. Empty content means no file. Raises ValueError."""

    @abstractmethod
    def without_hdr(self, content: bytes) -> bytes:
        """The settings file with hdr taken out; empty if nothing else is left. Raises ValueError."""

    def loses_edits(self, content: bytes) -> bool:
        """Whether rewriting or removing this settings file would drop something that a person wrote."""
        return False

    # What `hdr doctor` needs.

    off_switch = "the setting that switches hooks off"
    """What to remove from the file that `Registration.disabled_by` names."""
    runs_identical_hooks_once = False

    @property
    def program(self) -> str:
        """What to look for on the PATH."""
        return self.name

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        """Ask the installed program what its settings cannot tell. A string is a remark, not a fault."""
        return iter(())

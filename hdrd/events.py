"""What the guard hears and answers, in no harness's terms."""

import enum

from msgspec import Struct, field

from hdrd.effects.model import Action
from hdrd.places import Places


class Moment(enum.StrEnum):
    SESSION_START = "SessionStart"
    BEFORE_TOOL = "PreToolUse"
    AFTER_TOOL = "PostToolUse"
    AFTER_FAILED_TOOL = "PostToolUseFailure"
    CONFIG_CHANGE = "ConfigChange"
    STOP = "Stop"
    INTERRUPT = "Interrupt"
    """The person stopped the turn or refused a prompt, so the open calls get no after-event."""
    SUBAGENT_START = "SubagentStart"
    OTHER = "Other"


class ToolCall(Struct):
    name: str
    """The harness's own name for the tool."""
    id: str
    action: Action
    parent_id: str = ""
    """The call that this one runs inside, which will get no after-event of its own."""
    job: str = ""
    """In an after-event: the harness's id for the call, which goes on in the background."""
    is_unreported: bool = False
    """It gets no after-event, and is over by the session's next event of another sort."""
    failed: bool | None = False
    """In an after-event: whether the command failed; none if the harness does not say."""

    def has_failed(self) -> bool | None:
        """As `failed`, but it may read a file of the harness's to find out."""
        return self.failed


class Event(Struct):
    harness: str
    moment: Moment
    session: str
    cwd: str
    """Absolute; relative paths in the call start here."""
    places: Places
    call: ToolCall | None = None
    project: str = ""
    """The folder the session started in, where the harness says."""
    source: str = ""
    """Why a session starts: startup, resume, clear or compact."""
    stop_was_blocked: bool = False
    subagent: str = ""
    """Which subagent acts, if any: it has a context of its own."""
    can_ask: bool = False
    """The program that sent this is known to prompt the person when a hook asks it to."""
    running_jobs: dict[str, bool] | None = None
    """At a Stop, if the harness lists them: each job that still runs, by id, and whether it is a command,
    which changes files with no further event. A subagent is not, since its calls have events."""
    open_calls_go_on: bool = False
    """At a Stop: a shell call that has had no after-event may still be running."""
    process_marker: str = ""
    """NAME=value, as found in the environment of every process that this session's calls start."""
    stamp: str = ""
    """Tells apart events that are otherwise alike. An event that is sent twice has the same one."""


class Verdict(Struct):
    """A judgement in words, ready for a harness to deliver."""

    objections: list[str] = field(default_factory=list)
    """Deny the call, report after it, or refuse the stop or the settings change."""
    context: list[str] = field(default_factory=list)
    """For the agent, without blocking anything."""
    notices: list[str] = field(default_factory=list)
    """For the person."""
    decisions: list[str] = field(default_factory=list)
    """The ids behind it."""
    paths: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """Have the person asked before the call runs. Only for an event that `can_ask`."""
    warnings: list[str] = field(default_factory=list)
    """Those of `context` that come from a rule at the level `warn`."""

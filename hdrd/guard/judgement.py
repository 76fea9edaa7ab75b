"""What the guard found for one event, and the policy that says how hard to insist on each finding."""

import enum
from typing import Literal, NamedTuple

from msgspec import Struct, field

from hdrd.blame.breach import Breach
from hdrd.blame.rows import Blamed
from hdrd.events import Event, Moment

Cause = Literal["foreseen"] | Blamed
"""The call is about to make the breach; or it is made, and this is what made it, as this session sees it."""
_REFUSABLE = (Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL, Moment.STOP, Moment.CONFIG_CHANGE)


class Response(enum.Enum):
    REFUSE = "deny the call, report after it, or refuse the Stop or the settings change"
    ASK = "have the harness ask the person"
    TELL_AGENT = "tell the agent, and block nothing"
    TELL_PERSON = "tell the person"


class Charge(NamedTuple):
    breach: Breach
    cause: Cause


class Note(NamedTuple):
    """Something to say that is not one rule's breach."""

    response: Response
    text: str
    rules: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """From the root."""


class Judgement(Struct):
    charges: list[Charge] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def refuses(self, event: Event) -> bool:
        responses = [response_to(charge.cause, event) for charge in self.charges]
        return Response.REFUSE in (*responses, *(note.response for note in self.notes))


def response_to(cause: Cause, event: Event) -> Response:
    """The one place that decides whether a breach blocks."""
    if cause == "foreseen":
        return Response.REFUSE
    is_agents = cause in ("call", "git")
    return Response.REFUSE if is_agents and event.moment in _REFUSABLE else Response.TELL_AGENT

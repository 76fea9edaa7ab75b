"""What the guard found for one event, and the policy that says how hard to insist on each finding."""

import enum
from typing import Literal, NamedTuple

from msgspec import Struct, field

from hdrd.blame.breach import Breach
from hdrd.blame.rows import Blamed, Violation, may_undo
from hdrd.decisions.model import Level
from hdrd.events import Event, Moment

Cause = Literal["foreseen", "due", "inherited"] | Blamed
"""The call is about to make the breach; or a duty is not done when the agent stops; or the breach is made,
and this is what made it, as this session sees it. It is "inherited" if the session answers for a change
that was made during another's call."""
_REFUSABLE = (Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL, Moment.STOP, Moment.CONFIG_CHANGE)


class Response(enum.Enum):
    REFUSE = "deny the call, report after it, or refuse the Stop or the settings change"
    ASK = "have the harness ask the person"
    WARN = "tell the agent and the person, and block nothing"
    TELL_AGENT = "tell the agent, and block nothing"
    TELL_PERSON = "tell the person"


class Charge(NamedTuple):
    breach: Breach
    cause: Cause
    level: Level


class Remark(NamedTuple):
    """Something to say that is not one rule's breach."""

    response: Response
    text: str
    rules: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """From the root."""


class Judgement(Struct):
    charges: list[Charge] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    def refuses(self, event: Event) -> bool:
        if not (self.charges or self.notes):
            return False
        responses = [response_to(charge.level, charge.cause, event) for charge in self.charges]
        return Response.REFUSE in (*responses, *(note.response for note in self.notes))

    def keep_strictest(self, event: Event) -> None:
        """The call is denied, so there is nothing to ask or warn about."""
        is_denied = any(each.cause == "foreseen" and each.level == "deny" for each in self.charges)
        self.charges = [
            each
            for each in self.charges
            if each.cause != "foreseen"
            or each.level == "deny"
            or (not is_denied and response_to(each.level, each.cause, event) is Response.REFUSE)
        ]


def cause_of(violation: Violation, session: str) -> Cause:
    if violation.is_in_doubt:
        return violation.by
    if not violation.is_answered_by(session):
        return "other"
    return violation.by if may_undo(session, violation.makers) else "inherited"


def response_to(level: Level, cause: Cause, event: Event) -> Response:
    """The one place that decides whether a breach blocks."""
    if level == "warn":
        return Response.WARN
    if cause == "foreseen":
        return Response.ASK if level == "ask" and event.can_ask else Response.REFUSE
    is_agents = cause in ("call", "git", "due", "inherited")
    return Response.REFUSE if is_agents and event.moment in _REFUSABLE else Response.TELL_AGENT

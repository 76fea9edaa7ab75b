"""What the guard can find out about a path. `states.step` says what follows from each."""

from msgspec import Struct

from hdrd.blame.breach import Texts
from hdrd.blame.calls import Suspicion
from hdrd.blame.rows import Accepted, Sides, Violation

ABSENT = ""


class Look(Struct, frozen=True):
    """A path as the baseline has it, and as the disk has it now."""

    baseline: Accepted | None
    now: str
    """A digest, or another of the tracker's states; ABSENT if nothing is there."""
    invalid_text: str | None = None
    """The text of a decision file that is invalid."""
    may_be_stashed: bool = False

    @property
    def before(self) -> str:
        return self.baseline.state if self.baseline else ABSENT


class Harmless(Struct, frozen=True):
    """It breaks no rule, or it is as git left it."""

    look: Look
    by_agent: bool = False


class Breaking(Struct, frozen=True):
    """An agent would not be allowed to make this change."""

    look: Look
    breaches: Texts
    suspicion: Suspicion | None
    """None if no call or job could have made it."""
    time: float
    rewrites: Texts
    """Those of the breaches that lose history, which a person is reminded of too."""
    empties_log: bool = False
    """No decision file is left, and no commit says so."""


class Returned(Struct, frozen=True):
    """Git brought back a violation that a commit or a stash held."""

    now: str
    breaches: Texts
    suspicion: Suspicion | None
    time: float
    in_doubt: bool = False
    makers: tuple[str, ...] = ()


class TakenAway(Struct, frozen=True):
    """Git replaced the file that held a violation, so whatever is wrong with it now is a new change."""


class Vouched(Struct, frozen=True):
    """A person says that it is as they want it."""

    look: Look


class Committed(Struct, frozen=True):
    """Git has the file, so it is a draft no longer."""


class RewriteEnded(Struct, frozen=True):
    """The rewrite is committed, or the file never was."""


class OwnRuleAdded(Struct, frozen=True):
    """An uncommitted file came under a rule that an agent has just added."""

    now: str


class Conflicted(Struct, frozen=True):
    """Git could not merge it."""

    sides: Sides


class MarkersSeen(Struct, frozen=True):
    """It still holds conflict markers."""


class ConflictEnded(Struct, frozen=True):
    """The merge is committed or aborted."""


class Unwatched(Struct, frozen=True):
    """No rule covers it any more."""


class RuleLeft(Struct, frozen=True):
    """Git took away the rules that this violation broke, as a switch to an older branch does."""

    violation: Violation
    baseline: Accepted | None


class RuleReturned(Struct, frozen=True):
    now: str


class SessionSpoke(Struct, frozen=True):
    """A session sent an event, so its open call was really running."""

    session: str


class SessionStarted(Struct, frozen=True):
    session: str


class Told(Struct, frozen=True):
    session: str
    at_stop: bool = False


Observation = (
    Harmless
    | Breaking
    | Returned
    | TakenAway
    | Vouched
    | Committed
    | RewriteEnded
    | OwnRuleAdded
    | Conflicted
    | MarkersSeen
    | ConflictEnded
    | Unwatched
    | RuleLeft
    | RuleReturned
    | SessionSpoke
    | SessionStarted
    | Told
)

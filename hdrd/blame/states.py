"""The states that a path can be in, and everything that moves it from one to another.

Every path under a rule has a baseline: its last accepted content. The path is *at rest* when the baseline
follows the disk:

    Settled     the usual state
    Draft       an agent added it and nobody has committed it, so the agent may still correct it
    Rewritten   a person changed something append-only, and is reminded until they commit or undo that

Otherwise the baseline stays behind. Rules are read from the baseline, so such a change has no effect on
them, and `hdr restore` knows what to put back:

    Broken      a person or git left a decision file invalid
    Violated    an agent broke a rule
    InDoubt     a rule is broken, by a person or else by a job or another session's call
    Emptied     a person removed every decision file, and has not committed that

Two more states wait for git, and let everything else happen beneath them:

    InConflict  git could not merge the file; a resolution need only keep what both sides kept
    Dormant     a violation whose rule the present branch lacks

A state that is not at rest has the state `under` it, to which the path returns.

    a change that            made by                    leads to
    breaks nothing           anyone                     rest; Draft if an agent added the file
    breaks a rule            the session's own call     Violated
    breaks a rule            a job, or another's call   InDoubt; Violated once that other session speaks
    breaks a rule            a person                   rest; Rewritten, Broken or Emptied where they apply
    git brings back          an agent, earlier          Violated

Violated and InDoubt end only when the breach is gone, git replaces the file, or a person vouches for it.

A new session answers for a violation too, and so does one that git brings it back to. But only a session
whose call ran when it was made is told to restore it. The others are told to ask the person.
"""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hdrd.blame import observations as seen
from hdrd.blame.breach import Texts
from hdrd.blame.calls import Suspicion, makers_of
from hdrd.blame.observations import ABSENT, Look, Observation
from hdrd.blame.rows import Accepted, Blamed, Rewrite, Sides, Violation


class Settled(Struct, frozen=True):
    pass


class Draft(Struct, frozen=True):
    content: str
    """Its digest. While the baseline differs, as when the file is stashed, it is no draft."""


class Rewritten(Struct, frozen=True):
    rewrite: Rewrite


AtRest = Settled | Draft | Rewritten


class Broken(Struct, frozen=True):
    text: str
    under: AtRest


class Held(Struct, frozen=True):
    violation: Violation
    under: AtRest | Broken


class Violated(Held, frozen=True):
    pass


class InDoubt(Held, frozen=True):
    pass


class Emptied(Held, frozen=True):
    pass


Judged = AtRest | Broken | Held


class InConflict(Struct, frozen=True):
    sides: Sides
    under: Judged


class Dormant(Struct, frozen=True):
    violation: Violation
    baseline: Accepted | None
    under: Judged | InConflict


PathState = Judged | InConflict | Dormant
SETTLED = Settled()


class Transition(NamedTuple):
    state: PathState
    follows_disk: bool
    """Whether what the disk holds becomes the baseline."""


def held(violation: Violation, under: AtRest | Broken) -> Held:
    shape = Emptied if violation.by == "person" else InDoubt if violation.is_in_doubt else Violated
    return shape(violation, under)


def step(state: PathState, observation: Observation) -> Transition:
    dormant = (state.violation, state.baseline) if isinstance(state, Dormant) else None
    state = state.under if isinstance(state, Dormant) else state
    sides = state.sides if isinstance(state, InConflict) else None
    judged = state.under if isinstance(state, InConflict) else state
    match observation:
        case seen.Conflicted():
            sides = observation.sides
        case seen.ConflictEnded():
            sides = None
        case seen.RuleLeft():
            dormant = (observation.violation, observation.baseline)
        case seen.RuleReturned(now):
            if dormant and dormant[0].state == now:
                judged = held(dormant[0], _released(judged))
            dormant = None
        case _:
            judged = _step_judged(judged, observation)
    is_looked_at = isinstance(observation, seen.Harmless | seen.Breaking | seen.Vouched)
    state = judged if sides is None else InConflict(sides, judged)
    return Transition(
        Dormant(*dormant, state) if dormant else state, is_looked_at and isinstance(judged, AtRest)
    )


def _step_judged(state: Judged, observation: Observation) -> Judged:
    rest = _at_rest(state)
    match state, observation:
        case _, seen.Harmless(look, by_agent):
            return _accepted(state, look, by_agent)
        case _, seen.Vouched(look):
            return _accepted(SETTLED, look)
        case _, seen.Breaking(look) if _undoes_rewrite(rest, look):
            return _accepted(state, look)
        case _, seen.Breaking():
            return _after_breach(state, observation)
        case _, seen.Returned(now, breaches, suspicion, time, in_doubt, makers):
            if isinstance(state, Held) and state.violation.state != now:
                state = state.under
            return _hold(state, "job" if in_doubt else "git", now, breaches, suspicion, time, makers)
        case _, seen.MarkersSeen() | seen.Unwatched() | seen.TakenAway():
            return _released(state)
        case _, seen.Committed() if isinstance(rest, Draft):
            return _resting_on(state, SETTLED)
        case _, seen.RewriteEnded() if isinstance(rest, Rewritten):
            return _resting_on(state, SETTLED)
        case _, seen.OwnRuleAdded(now) if not isinstance(rest, Rewritten):
            return _resting_on(state, Draft(now))
        case InDoubt(found, under), seen.SessionSpoke(name) if found.by == "other" and name in found.sessions:
            return Violated(replace(found, by="call"), under)
        case Violated(found, under), seen.SessionStarted(name) if found.sessions:
            return Violated(replace(found, sessions=_plus(found.sessions, name)), under)
        case Held(found, under), seen.Told(name, at_stop):
            stopped = _plus(found.stopped, name) if at_stop else found.stopped
            return held(replace(found, told=_plus(found.told, name), stopped=stopped), under)
    return state


def _after_breach(state: Judged, change: seen.Breaking) -> Judged:
    look, suspicion = change.look, change.suspicion
    by: Blamed
    if isinstance(state, Violated | InDoubt):
        # An agent that edits a file in doubt answers only for rules that were not broken already.
        is_worse = bool(change.breaches.keys() - state.violation.breaches.keys())
        is_agents = is_worse and suspicion and suspicion.by == "call" and look.now != state.violation.state
        by = "call" if is_agents else state.violation.by
    elif suspicion and not (isinstance(state, Emptied) and state.violation.state == look.now):
        by = suspicion.by
    elif change.empties_log:
        by, suspicion = "person", None
    elif change.rewrites and look.baseline and not isinstance(_at_rest(state), Rewritten):
        return _accepted(Rewritten(Rewrite(change.rewrites, look.baseline)), look)
    else:
        return _accepted(state, look)
    return _hold(state, by, look.now, change.breaches, suspicion, change.time, makers_of(suspicion))


def _hold(
    state: Judged,
    by: Blamed,
    now: str,
    breaches: Texts,
    suspicion: Suspicion | None,
    time: float,
    makers: tuple[str, ...],
) -> Held:
    sessions, under = suspicion.sessions if suspicion else (), _released(state)
    is_new_culprit = (isinstance(state, Emptied) and by != "person") or (
        isinstance(state, InDoubt) and by == "call"
    )
    if not isinstance(state, Held) or is_new_culprit:
        return held(Violation(breaches, now, by, sessions, time, makers=makers), under)
    found = replace(state.violation, breaches=breaches)
    if found.state != now:
        # Whoever may have changed it again hears of it again.
        found = replace(found, state=now, told=tuple(name for name in found.told if name not in sessions))
        if isinstance(state, Violated) and found.sessions and suspicion and suspicion.by == "call":
            found = replace(found, sessions=_plus(found.sessions, *sessions))
        if isinstance(state, Violated) and found.makers:
            found = replace(found, makers=_plus(found.makers, *makers))
    return held(found, under)


def _accepted(state: Judged, look: Look, by_agent: bool = False) -> AtRest | Broken:
    rest = _at_rest(state)
    if _undoes_rewrite(rest, look):
        rest = SETTLED
    elif look.now == ABSENT:
        rest = SETTLED if isinstance(rest, Draft) and not look.may_be_stashed else rest
    elif look.now != look.before:
        is_added = by_agent and look.before == ABSENT and not isinstance(_released(state), Rewritten | Broken)
        rest = Draft(look.now) if is_added or rest == Draft(look.before) else rest
    return rest if look.invalid_text is None else Broken(look.invalid_text, rest)


def _undoes_rewrite(rest: AtRest, look: Look) -> bool:
    return isinstance(rest, Rewritten) and rest.rewrite.original.state == look.now


def _released(state: Judged) -> AtRest | Broken:
    return state.under if isinstance(state, Held) else state


def _at_rest(state: Judged) -> AtRest:
    state = _released(state)
    return state.under if isinstance(state, Broken) else state


def _resting_on(state: Judged, rest: AtRest) -> Judged:
    released = _released(state)
    under = Broken(released.text, rest) if isinstance(released, Broken) else rest
    return held(state.violation, under) if isinstance(state, Held) else under


def _plus(names: tuple[str, ...], *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*names, *more)))

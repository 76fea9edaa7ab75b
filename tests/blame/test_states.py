"""The pure transitions, on any history of one path."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.blame import observations as seen
from hdrd.blame import states
from hdrd.blame.calls import Suspicion
from hdrd.blame.observations import ABSENT, Look
from hdrd.blame.rows import Accepted, Violation
from hdrd.blame.states import SETTLED, Broken, Draft, Emptied, InDoubt, Rewritten, Violated, step
from hdrd.guard.path_states import PathStates
from hdrd.store.ledger import Ledger

BREACH = {"HDR-001": "is changed"}
OLD = Accepted("old", 1, 0o644)

_contents = st.sampled_from([ABSENT, "old", "new", "newer"])
_sessions = st.sampled_from(["a", "b"])
_baselines = st.none() | st.just(OLD) | st.just(Accepted("new", 2, 0o644, b"{}"))
_breaches = st.sampled_from([BREACH, BREACH | {"HDR-002": "is gone"}])
_looks = st.builds(Look, _baselines, _contents, st.sampled_from([None, None, "", "{"]), st.booleans())
_suspicions = st.none() | st.builds(
    Suspicion, st.sampled_from(["call", "job", "other"]), st.tuples(_sessions), st.just(frozenset())
)
_times = st.just(5.0)
_breaking = st.builds(
    seen.Breaking, _looks, _breaches, _suspicions, _times, st.sampled_from([{}, BREACH]), st.booleans()
)
_violations = st.builds(Violation, _breaches, _contents, st.just("call"), st.tuples(_sessions), _times)
_observations = st.one_of(
    _breaking,
    st.builds(seen.Harmless, _looks, st.booleans()),
    st.builds(seen.Returned, _contents, _breaches, _suspicions, _times),
    st.builds(seen.Vouched, _looks),
    st.builds(seen.OwnRuleAdded, st.sampled_from(["old", "new"])),
    st.builds(seen.Conflicted, st.just((b"ours", None))),
    st.builds(seen.RuleLeft, _violations, _baselines),
    st.builds(seen.RuleReturned, _contents),
    st.builds(seen.SessionSpoke, _sessions),
    st.builds(seen.SessionStarted, _sessions),
    st.builds(seen.Told, _sessions, st.booleans()),
    st.sampled_from(
        [seen.Committed(), seen.RewriteEnded(), seen.MarkersSeen(), seen.ConflictEnded(), seen.Unwatched()]
    ),
)
histories = st.lists(
    st.booleans().flatmap(lambda it: _breaking if it else _observations), min_size=8, max_size=20
)


def breaking(by=None, session="a", *, now="new", breaches=BREACH, rewrites=None, empties_log=False):
    suspicion = by and Suspicion(by, (session,), frozenset())
    return seen.Breaking(Look(OLD, now), breaches, suspicion, 5.0, rewrites or {}, empties_log)


def after(*observations):
    state = SETTLED
    for observation in observations:
        state = step(state, observation).state
    return state


def judged(state):
    return judged(state.under) if isinstance(state, states.Dormant | states.InConflict) else state


def transitions(history):
    state = SETTLED
    for observation in history:
        following, follows_disk = step(state, observation)
        yield judged(state), observation, judged(following), follows_disk
        state = following


def is_a_persons_undo(state, observation):
    while isinstance(state, states.Held | Broken):
        state = state.under
    return (
        isinstance(observation, seen.Breaking)
        and isinstance(state, Rewritten)
        and state.rewrite.original.state == observation.look.now
    )


@given(histories)
def test_an_open_change_becomes_the_baseline_only_if_harmless_or_vouched_for(history):
    for before, observation, now, follows_disk in transitions(history):
        assert not (follows_disk and isinstance(now, states.Held | Broken))
        may_end = isinstance(observation, seen.Harmless | seen.Vouched)
        if isinstance(before, Violated | InDoubt) and not (may_end or is_a_persons_undo(before, observation)):
            assert not follows_disk
            is_out_of_sight = isinstance(observation, seen.MarkersSeen | seen.Unwatched)
            assert is_out_of_sight or isinstance(now, Violated | InDoubt)


@given(histories)
def test_a_suspected_breach_is_never_accepted(history):
    for before, observation, now, follows_disk in transitions(history):
        if isinstance(observation, seen.Breaking) and observation.suspicion:
            is_held = isinstance(now, states.Held) and not follows_disk
            assert is_held or isinstance(before, Emptied) or is_a_persons_undo(before, observation)


@given(histories)
def test_a_violation_never_fades_into_doubt_and_never_forgets_a_refused_stop(history):
    for before, observation, now, _ in transitions(history):
        if isinstance(before, Violated) and isinstance(now, states.Held):
            assert isinstance(now, Violated)
            if not isinstance(observation, seen.RuleReturned | seen.Returned):
                assert set(before.violation.stopped) <= set(now.violation.stopped)


@settings(max_examples=40)
@given(histories)
def test_a_stored_state_reads_back_the_same(tmp_path_factory, history):
    root = str(tmp_path_factory.mktemp("tree"))
    path, state, ledger = f"{root}/file", SETTLED, Ledger(root, read_only=False)
    ledger.begin()
    for observation in history:
        state = step(state, observation).state
        assert PathStates(ledger).step(path, observation).state == state
        assert PathStates(ledger).of(path) == state
    ledger.end()
    ledger.close()
    reopened = Ledger(root, read_only=True)
    reopened.begin()
    assert PathStates(reopened).of(path) == state
    reopened.close()


@pytest.mark.parametrize(
    ("change", "shape", "follows_disk"),
    [
        (breaking("call"), Violated, False),
        (breaking("job"), InDoubt, False),
        (breaking("other"), InDoubt, False),
        (breaking(), states.Settled, True),
        (breaking(rewrites=BREACH), Rewritten, True),
        (breaking(now=ABSENT, empties_log=True), Emptied, False),
        (seen.Returned("new", BREACH, None, 5.0), Violated, False),
        (seen.Harmless(Look(None, "new"), by_agent=True), Draft, True),
        (seen.Harmless(Look(OLD, "new"), by_agent=True), states.Settled, True),
        (seen.Harmless(Look(None, "new")), states.Settled, True),
        (seen.Harmless(Look(OLD, "new", "{")), Broken, False),
    ],
)
def test_where_a_change_leads(change, shape, follows_disk):
    transition = step(SETTLED, change)
    assert (type(transition.state), transition.follows_disk) == (shape, follows_disk)


def test_only_the_suspected_call_ends_a_doubt_by_speaking():
    assert isinstance(after(breaking("other"), seen.SessionSpoke("a")), Violated)
    assert isinstance(after(breaking("other"), seen.SessionSpoke("b")), InDoubt)
    assert isinstance(after(breaking("job"), seen.SessionSpoke("a")), InDoubt)


def test_a_new_session_answers_for_a_violation_but_not_for_a_change_in_doubt():
    assert not after(breaking("call")).violation.is_answered_by("b")
    assert after(breaking("call"), seen.SessionStarted("b")).violation.is_answered_by("b")
    assert not after(breaking("job"), seen.SessionStarted("b")).violation.is_answered_by("b")


def test_a_new_session_does_not_excuse_the_others_from_a_violation_that_all_answer_for():
    state = after(seen.Returned("new", BREACH, None, 5.0), seen.SessionStarted("b"))
    assert state.violation.is_answered_by("a")


def test_editing_a_file_in_doubt_is_the_agents_only_if_it_breaks_another_rule():
    worse = BREACH | {"HDR-002": "is gone"}
    assert isinstance(after(breaking("job"), breaking("call", now="newer")), InDoubt)
    assert isinstance(after(breaking("job"), breaking("call", now="newer", breaches=worse)), Violated)


def test_a_session_that_changes_the_file_again_hears_of_it_again():
    told = (breaking("call"), seen.Told("a"), seen.Told("b"))
    assert after(*told, breaking("call")).violation.told == ("a", "b")
    assert after(*told, breaking("call", now="newer")).violation.told == ("b",)


def test_a_dormant_violation_wakes_only_if_its_content_is_back():
    violation = after(breaking("call")).violation
    asleep = (breaking("call"), seen.Unwatched(), seen.RuleLeft(violation, OLD))
    assert after(*asleep, seen.RuleReturned("new")) == Violated(violation, SETTLED)
    assert after(*asleep, seen.RuleReturned("old")) == SETTLED

"""Which calls and jobs may have changed a path."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrd.blame.calls import CALL_SECONDS, JOB_SECONDS, Call, Session, Suspects

NOW = 1_000_000.0
PATH = "/repo/src/app.py"
SCRIPT = Call(NOW - 5, opaque=True)
UNKNOWN = 0.0
"""When a removed file was changed."""


def blamed(sessions, asking="a", *, changed_at=NOW - 1, ending=None, path=PATH, is_rule=False):
    suspicion = Suspects(sessions, NOW, asking, ending).of(path, changed_at, is_rule=is_rule)
    return suspicion and (suspicion.by, suspicion.sessions)


def calling(call=SCRIPT, seen=NOW - 5):
    return Session(seen, {"call": call})


def with_job(job=SCRIPT, seen=NOW - 5):
    return Session(seen, jobs=[job])


def test_with_nothing_running_nobody_is_suspected():
    assert blamed({"a": Session(NOW - 5)}) is None


@pytest.mark.parametrize(("asking", "by"), [("a", "call"), (None, "call"), ("b", "other")])
def test_a_call_is_certain_only_to_its_own_session_and_to_commands(asking, by):
    assert blamed({"a": calling()}, asking) == (by, ("a",))


def test_a_call_is_likelier_than_a_job_and_one_that_names_the_path_likeliest():
    assert blamed({"a": with_job()}) == ("job", ("a",))
    assert blamed({"a": with_job(), "b": calling()}) == ("other", ("b",))
    assert blamed({"a": calling(), "b": calling(Call(NOW - 5, paths=(PATH,)))}) == ("other", ("b",))


@pytest.mark.parametrize(("named", "is_suspected"), [("/repo/src", True), ("/repo/src/app", False)])
def test_a_foreseen_call_answers_only_for_its_paths(named, is_suspected):
    assert bool(blamed({"a": calling(Call(NOW - 5, paths=(named,)))})) is is_suspected


def test_a_call_that_ended_answers_only_for_changes_until_then():
    sessions = {"a": calling(Call(NOW - 5, opaque=True, ended=NOW - 3))}
    assert blamed(sessions, changed_at=NOW - 4) == ("call", ("a",))
    assert blamed(sessions, changed_at=NOW - 2) is None


def test_a_call_runs_out_unless_its_end_is_reported():
    old = Call(NOW - CALL_SECONDS - 60, opaque=True)
    assert blamed({"a": calling(old, old.started)}) is None
    assert blamed({"a": calling(old, old.started)}, ending=old) == ("call", ("a",))


def test_a_job_runs_out_unless_its_process_lives():
    started = NOW - JOB_SECONDS - 60
    assert blamed({"a": with_job(Call(started, opaque=True))}) is None
    assert blamed({"a": with_job(Call(started, opaque=True, has_process=True), started)}) == ("job", ("a",))


def test_a_silent_sessions_job_is_suspected_only_for_rules():
    sessions = {"a": with_job(Call(NOW - 7200, opaque=True), NOW - 7200)}
    assert blamed(sessions) is None
    assert blamed(sessions, is_rule=True) == ("job", ("a",))


@given(st.integers(1, 120), st.data(), st.booleans())
def test_no_number_of_calls_or_jobs_makes_one_forgotten(count, data, are_jobs):
    session = Session(NOW - 5)
    for number in range(count):
        call = Call(NOW - 5, paths=(f"/repo/{number}",))
        session.add_job(call) if are_jobs else session.open(str(number), call)
    path = f"/repo/{data.draw(st.integers(0, count - 1))}"
    assert blamed({"a": session}, path=path) == ("job" if are_jobs else "call", ("a",))


@pytest.mark.parametrize("changed_at", [NOW - 1, UNKNOWN])
@pytest.mark.parametrize("error", [7200, -7200])
def test_another_sessions_wrong_time_clears_nobody(error, changed_at):
    wrong = Session(NOW + error)
    assert blamed({"a": calling(), "b": wrong}, changed_at=changed_at) == ("call", ("a",))
    assert blamed({"a": with_job(), "b": wrong}, changed_at=changed_at) == ("job", ("a",))

"""The guard against a model of the blame table, on any order of edits, calls, jobs, git and restarts."""

import contextlib

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.guard.workday import CONFIG, EVENING, PERSON, README, RULE, STEPS, prepare, workday

# One rule with weighted choices: a rule for each step would spend most runs on steps that do nothing.
_STEPS = st.sampled_from([name for name, (weight, _) in STEPS.items() for _ in range(weight)]).flatmap(
    lambda name: st.tuples(st.just(name), *map(st.sampled_from, STEPS[name][1]))
)


class Day(RuleBasedStateMachine):
    def __init__(self, prepared, folder):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.day = self.stack.enter_context(workday(prepared, folder))

    @rule(step=_STEPS)
    def take(self, step):
        self.day.take(*step)

    @invariant()
    def guard_and_model_agree(self):
        assert self.day.disagreements == []

    def teardown(self):
        with self.stack:
            if not self.day.disagreements:
                for step in EVENING:
                    self.take(step)
                    self.guard_and_model_agree()


def test_the_guard_blames_as_the_table_says(tmp_path):
    prepared = prepare(tmp_path / "prepared")
    run_state_machine_as_test(
        seed(1)(lambda: Day(prepared, tmp_path / "day")),
        # Shrinking takes minutes; `tests.benchmarks.day.shortened` is quicker.
        settings=settings(max_examples=25, stateful_step_count=40, phases=[Phase.generate]),
    )


_JOB_BREAKS = [("start_server", "first", True), ("edit", "server", README, "remove")]
_AGENT_BREAKS = [("edit", "first", README, "remove"), ("end_call", "first")]
_LOOK = ("fetch", "second")
_LEAVE = [("commit", PERSON), ("switch", PERSON), _LOOK]
_RESTORED = [("edit", "first", RULE, "keep"), ("commit", "first"), ("restore", "first", RULE)]
_STASHED = [("edit", PERSON, CONFIG, "break"), ("stash", PERSON), _LOOK]
ORDERS = {
    "a person stashes a violation": [*_AGENT_BREAKS, ("stash", PERSON), _LOOK],
    "a person stashes a change in doubt": [*_JOB_BREAKS, _LOOK, ("stash", PERSON), _LOOK],
    "an agent stashes a change in doubt": [*_JOB_BREAKS, ("stash", "first")],
    "a change in doubt is left on a branch": [*_JOB_BREAKS, _LOOK, *_LEAVE],
    "a job's change is stashed before any event": [*_JOB_BREAKS, ("stash", PERSON), _LOOK],
    "a job's change is left on a branch before any event": [*_JOB_BREAKS, *_LEAVE],
    "a session starts after git brought a violation back": [
        *_AGENT_BREAKS,
        *_LEAVE,
        ("switch", PERSON),
        ("new_session", "second"),
    ],
    "a switch puts a violation in place of a change in doubt": [
        ("edit", "first", CONFIG, "break"),
        ("end_call", "first"),
        *_LEAVE,
        ("edit", "server", CONFIG, "break"),
        _LOOK,
        *_LEAVE,
    ],
    "a person's stash is popped and committed during a call": [
        *_STASHED,
        ("begin_call", "first"),
        ("pop", PERSON),
        *_LEAVE,
    ],
    "a person's stash is popped and stashed again during a call": [
        *_STASHED,
        ("begin_call", "first"),
        ("pop", PERSON),
        ("stash", PERSON),
    ],
    "a stashed violation is popped and committed between events": [
        *_AGENT_BREAKS,
        ("stash", PERSON),
        _LOOK,
        ("pop", PERSON),
        *_LEAVE,
    ],
    "a person stashes their edit and switches during a call": [
        ("edit", PERSON, CONFIG, "keep"),
        *_LEAVE,
        ("edit", PERSON, CONFIG, "break"),
        ("begin_call", "first"),
        ("stash", PERSON),
        ("switch", PERSON),
        _LOOK,
        ("switch", PERSON),
    ],
    "a person commits a violation and repairs it while a job runs": [
        ("start_server", "first", True),
        *_AGENT_BREAKS,
        ("commit", PERSON),
        ("edit", PERSON, README, "keep"),
    ],
    "a person stashes their repair of a committed violation": [
        *_AGENT_BREAKS,
        ("commit", PERSON),
        ("edit", PERSON, README, "keep"),
        _LOOK,
        ("stash", PERSON),
        ("restore", "first"),
    ],
    "an agent restores its change on top of a person's rewrite": [
        ("edit", PERSON, RULE, "keep"),
        ("edit", PERSON, RULE, "keep"),
        ("edit", "first", RULE, "break"),
        ("restore", "first", RULE),
    ],
    "a job's change is committed in place of a violation": [
        *_RESTORED,
        ("edit", "server", RULE, "keep"),
        *_LEAVE,
    ],
    "a job breaks a restored file again, and that is left on a branch before any event": [
        ("edit", "first", CONFIG, "break"),
        ("commit", "first"),
        ("restore", "first"),
        ("edit", "server", CONFIG, "break"),
        *_LEAVE,
    ],
    "a person's change is committed in place of a violation": [
        *_RESTORED,
        ("edit", PERSON, RULE, "keep"),
        *_LEAVE,
    ],
    "a person's change is stashed in place of a violation": [
        *_RESTORED,
        ("edit", PERSON, RULE, "keep"),
        ("stash", PERSON),
    ],
    "a person confirms what took the place of a violation that another branch holds": [
        ("edit", "server", RULE, "remove"),
        *_LEAVE,
        ("merge", PERSON),
        ("restore", "first", RULE),
        ("edit", PERSON, RULE, "break"),
        ("confirm", RULE),
    ],
}


def disagreements(tmp_path, steps):
    with workday(prepare(tmp_path / "prepared"), tmp_path / "day") as day:
        for step in (*steps, *EVENING):
            day.take(*step)
        return day.disagreements


@pytest.mark.parametrize("order", ORDERS)
def test_orders_that_chance_seldom_finds(tmp_path, order):
    assert disagreements(tmp_path, ORDERS[order]) == []


def test_confirming_one_version_forgives_no_other(tmp_path):
    breaks = [("edit", "first", CONFIG, "break"), ("end_call", "first")]
    assert disagreements(tmp_path, [*breaks, *_LEAVE, *breaks, ("confirm", CONFIG)]) == []

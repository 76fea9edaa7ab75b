"""One event with the clock two hours wrong makes no later change of an agent's a person's."""

import contextlib
import time
from unittest import mock

import pytest

from hdrd.effects.model import Opaque

pytestmark = [
    pytest.mark.parametrize("error", [7200, -7200], ids=["ahead", "behind"]),
    pytest.mark.parametrize(
        ("command", "rule"), [("rm README.md", "HDR-004"), ("echo >> LICENSE", "HDR-003")], ids=["rm", "edit"]
    ),
]


@contextlib.contextmanager
def wrong_clock(error):
    real = time.time
    with mock.patch("time.time", lambda: real() + error):
        yield


@pytest.mark.parametrize("session", ["first", "second"])
def test_before_the_call(agent, error, command, rule, session):
    with wrong_clock(error):
        agent.other(session).stop()
    agent.before("mcp__runner__run", Opaque())
    agent.run(command)
    assert agent.stop().decisions == [rule]


@pytest.mark.parametrize("ends_with", ["after", "stop"])
def test_as_the_call_starts(agent, error, command, rule, ends_with):
    with wrong_clock(error):
        agent.before("mcp__runner__run", Opaque())
    agent.run(command)
    agent.other("second").look()
    verdict = getattr(agent, ends_with)()
    assert verdict.objections
    assert verdict.decisions == [rule]


def test_while_the_call_runs(agent, error, command, rule):
    agent.before("mcp__runner__run", Opaque())
    with wrong_clock(error):
        agent.other("second").stop()
    agent.run(command)
    assert agent.stop().decisions == [rule]


def test_while_a_job_runs(agent, error, command, rule):
    agent.start_job()
    with wrong_clock(error):
        agent.stop()
    agent.run(command)
    assert agent.other("second").start().decisions == [rule]

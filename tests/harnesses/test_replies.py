"""A reply objects or says nothing; it never grants (ADR-0005)."""

import json

import pytest

from hdrd.events import Event, Moment, Verdict
from hdrd.harnesses import HARNESSES
from hdrd.places import Places


def reply(moment, harness="claude", **verdict):
    return HARNESSES[harness].reply(Event(harness, moment, "s", "/", Places.of()), Verdict(**verdict))


@pytest.mark.parametrize("harness", HARNESSES)
@pytest.mark.parametrize("moment", Moment)
def test_a_pass_is_an_empty_object(harness, moment):
    assert reply(moment, harness) == b"{}"


def test_a_denial_carries_every_objection():
    assert json.loads(reply(Moment.BEFORE_TOOL, objections=["a", "b"], notices=["n"])) == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "a\n\nb",
        },
        "systemMessage": "n",
    }


def test_context_grants_nothing():
    assert json.loads(reply(Moment.BEFORE_TOOL, context=["c"])) == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "c"}
    }


@pytest.mark.parametrize("moment", [Moment.AFTER_TOOL, Moment.STOP, Moment.CONFIG_CHANGE])
def test_an_objection_blocks(moment):
    assert json.loads(reply(moment, objections=["a"])) == {"decision": "block", "reason": "a"}


@pytest.mark.parametrize("moment", [Moment.SESSION_START, Moment.AFTER_FAILED_TOOL])
def test_an_objection_is_context_where_nothing_can_be_blocked(moment):
    assert json.loads(reply(moment, objections=["a"], context=["c"])) == {
        "hookSpecificOutput": {"hookEventName": moment.value, "additionalContext": "a\n\nc"}
    }


def test_a_long_text_is_cut_and_says_so():
    reason = json.loads(reply(Moment.STOP, objections=["first", "\x1b" * 20_000]))["reason"]
    assert len(reason) < 10_000
    assert reason.startswith("first") and "hdr status" in reason[-50:]


def test_a_file_name_that_is_not_text_is_spelled_out():
    assert json.loads(reply(Moment.STOP, notices=["a\udcff\x1b"])) == {"systemMessage": "a\\udcff\\x1b"}


def asking(moment, **verdict):
    event = Event("claude", moment, "s", "/", Places.of(), can_ask=True)
    return json.loads(HARNESSES["claude"].reply(event, Verdict(**verdict)))["hookSpecificOutput"]


def test_a_question_goes_to_the_person():
    assert asking(Moment.BEFORE_TOOL, questions=["q"], context=["c"]) == {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": "q",
        "additionalContext": "c",
    }


def test_a_denial_wins_over_a_question():
    assert asking(Moment.BEFORE_TOOL, questions=["q"], objections=["a"])["permissionDecision"] == "deny"


def test_nothing_is_asked_once_the_call_has_run():
    assert asking(Moment.AFTER_TOOL, questions=["q"]) == {
        "hookEventName": "PostToolUse",
        "additionalContext": "q",
    }

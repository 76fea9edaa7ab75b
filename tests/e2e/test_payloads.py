"""What hdr reads from the payloads that the real programs send."""

import os
import shlex

import pytest

from hdrd.events import Moment
from hdrd.harnesses import read_event
from tests.support import BIN


@pytest.fixture
def payloads(tmp_path, monkeypatch, isolated):
    """Every payload so far, recorded by an `hdr-hook` that stands before the real one on the PATH."""
    (folder := tmp_path / "recorder").mkdir()
    record = f'tee "$(mktemp {shlex.quote(str(folder))}/sent.XXXXXX)"'
    (folder / "hdr-hook").write_text(f'#!/bin/sh\n{record} | {shlex.quote(str(BIN / "hdr-hook"))} "$@"\n')
    (folder / "hdr-hook").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: [path.read_bytes() for path in folder.glob("sent.*")]


def failures(agent, harness, payloads):
    loud = "seq 100000"  # A harness may cut a long output, and the exit code with it.
    agent.run(agent.shell(loud), agent.shell(f"{loud}; exit 3"))
    events = [read_event(harness, payload, {})[1] for payload in payloads()]
    ends = [event for event in events if event.moment in (Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL)]
    ends.sort(key=lambda event: "exit" in event.call.action.command)
    return [event.moment is Moment.AFTER_FAILED_TOOL or event.call.has_failed() for event in ends]


def test_a_failed_command_is_never_taken_for_one_that_passed(agent, payloads):
    assert failures(agent, agent.name, payloads) == [False, True]

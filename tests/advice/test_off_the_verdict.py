"""Advice neither raises nor keeps an event waiting. As in the daemon, questions come from a worker thread."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hdrd.advice import adviser, catalog, record_watcher
from hdrd.advice.adviser import Advice
from hdrd.trust import record_cache
from tests.trust.samples import CACHE, cached, record

STORE = "src/cache/store.py"
PATIENCE = 60


@pytest.fixture
def advice(repo, monkeypatch):
    monkeypatch.setattr(adviser, "WAIT_SECONDS", 10 * PATIENCE)
    advice = Advice(cached(repo).root)
    yield advice
    advice.close()


@pytest.fixture
def parser_may_run(monkeypatch):
    gate, parse = threading.Event(), record_cache._outline
    gate.set()
    monkeypatch.setattr(record_cache, "_outline", lambda *given: gate.wait() and parse(*given))
    yield gate
    gate.set()


def in_worker(function, *arguments):
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(function, *arguments).result(PATIENCE)
    finally:
        pool.shutdown(wait=False)


def keys(advice, path=STORE):
    return [key for key, _ in in_worker(advice.governing, [path])]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def write_many(repo):
    for number in range(2, catalog.QUICK_RECORDS + 3):
        repo.write(f"docs/adr/{number:04}-x.md", record(f"Choice {number}", f"lib/{number}/**"))


def fail(*_):
    raise KeyError("private text")


def test_a_record_just_written_is_shown_at_once(repo, advice):
    for folder in ("aaa", "bbb", "ccc"):
        repo.write(CACHE, record(affected=f"{folder}/**"))
        assert keys(advice, f"{folder}/x") == [CACHE]


def test_without_a_change_no_thread_starts(advice, monkeypatch):
    time.sleep(0.07)
    assert keys(advice) == [CACHE]
    monkeypatch.setattr(threading, "Thread", fail)
    assert (len(advice.governing([STORE])), advice.take_troubles()) == (1, [])


def test_while_many_records_are_parsed_the_previous_ones_answer(repo, advice, parser_may_run):
    assert keys(advice) == [CACHE]
    parser_may_run.clear()
    write_many(repo)
    assert (keys(advice), keys(advice, "lib/7/a")) == ([CACHE], [])
    assert "still being read" in in_worker(advice.due, 1000)
    repo.write("docs/adr/0900-late.md", record("Late", "late/**"))
    parser_may_run.set()
    eventually(lambda: keys(advice, "late/a") and keys(advice, "lib/7/a"))


def test_a_one_shot_process_gets_the_whole_answer(repo, advice, monkeypatch):
    monkeypatch.setattr(adviser, "ONE_SHOT_WAIT_SECONDS", PATIENCE)
    write_many(repo)
    assert [key for key, _ in advice.governing(["lib/7/a"])] == ["docs/adr/0007-x.md"]


def test_a_stuck_reading_holds_up_neither_answers_nor_closing(advice, parser_may_run, monkeypatch):
    monkeypatch.setattr(adviser, "WAIT_SECONDS", 0.01)
    monkeypatch.setattr(adviser, "ONE_SHOT_WAIT_SECONDS", 0.01)
    closed, close = threading.Event(), record_watcher.RecordWatcher.close
    monkeypatch.setattr(record_watcher.RecordWatcher, "close", lambda self: (close(self), closed.set()))
    parser_may_run.clear()
    assert keys(advice) == advice.take_troubles() == advice.governing([STORE]) == []
    assert "ran out of time" in advice.take_troubles()[0]
    in_worker(advice.close)
    parser_may_run.set()
    assert closed.wait(PATIENCE)


@pytest.mark.parametrize(
    "target",
    [
        "hdrd.trust.record_cache._outline",
        "hdrd.advice.catalog.discover",
        "hdrd.advice.catalog.briefing",
        "hdrd.trust.overview.Trust",
        "hdrd.advice.record_watcher.RecordWatcher.saw_change",
        "threading.Thread.start",
    ],
)
def test_a_fault_is_told_once_and_advice_recovers(repo, advice, monkeypatch, target):
    monkeypatch.setattr(adviser, "RETRY_SECONDS", 0)
    assert advice.records_behind("HDR-001") == []
    repo.write(CACHE, record(affected="lib/**"))
    troubles = []
    with monkeypatch.context() as patch:
        patch.setattr(target, fail)
        for _ in range(2):
            advice.governing(["lib/a"]), advice.records_behind("HDR-001"), advice.due(500)
            troubles += advice.take_troubles()
    assert len(troubles) == 1
    assert "KeyError" in troubles[0]
    assert "private" not in troubles[0]
    assert keys(advice, "lib/a") == [CACHE]


def test_removing_the_record_that_broke_the_parser_counts_at_once(repo, advice, monkeypatch):
    bad, parse = "docs/adr/0002-bad.md", record_cache._outline
    monkeypatch.setattr(record_cache, "_outline", lambda *given: (fail if bad in given else parse)(*given))
    repo.write(bad, record("Bad"))
    assert keys(advice) == []
    assert bad in advice.take_troubles()[0]
    os.unlink(repo / bad)
    assert keys(advice) == [CACHE]

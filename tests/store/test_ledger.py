import contextlib
import os
import shutil
import sqlite3
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.blame.calls import Session
from hdrd.blame.rows import Accepted, Violation
from hdrd.store import audit, kept, locks
from hdrd.store.audit import LogEntry
from hdrd.store.database import StoreError
from hdrd.store.ledger import Busy, Ledger
from hdrd.store.taints import Taint, Taints

HELD = Violation({"HDR-001": "changed"}, "new", "call", ("first",), 1.0)
TAINT = Taint("abc", b"good", {"HDR-001": "changed"})
EMPTY_DIGEST = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"


@pytest.fixture
def daemon(ledgers):
    """Between turns, with one violation, its baseline and a taint saved."""
    ledger = ledgers()
    ledger.amend_header(identity="tree")
    ledger.violations.put("/a", HELD)
    ledger.accepted.put("/a", Accepted(EMPTY_DIGEST, 0, 0o644))
    ledger.kept.add(EMPTY_DIGEST, b"")
    Taints("repository", read_only=False).add("a", TAINT)
    ledger.end()
    return ledger


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def turn(ledger):
    ledger.begin()
    ledger.end()


def stored_taints():
    return Taints("repository", read_only=True).by_name


@contextlib.contextmanager
def locked(database):
    with contextlib.closing(sqlite3.connect(database.path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield


def test_a_turn_keeps_a_command_out_until_it_ends(daemon):
    daemon.begin()
    with contextlib.closing(Ledger(daemon.root, read_only=False)) as command:
        with pytest.raises(Busy, match="keeps the lock"):
            command.claim()
        daemon.end()
        command.claim()


def test_a_frozen_holder_is_waited_for_and_reported_once(daemon, ledgers, monkeypatch):
    frozen = ledgers()
    turn(daemon)
    assert "keeps the lock" in daemon.take_troubles()[0]
    with monkeypatch.context() as patch:
        patch.setattr(locks.time, "sleep", lambda _: pytest.fail("waited again"))
        turn(daemon)
    assert daemon.take_troubles() == []
    frozen.end()


def test_without_the_lock_no_row_is_skipped_or_overwritten(daemon, ledgers):
    confirming = ledgers()
    daemon.begin()
    confirming.violations.put("/a", None)
    confirming.accepted.put("/a", Accepted("new", 0, 0o644))
    confirming.commit()
    daemon.violations.put("/a", Violation(HELD.breaches, "new", "call", (), 1.0, told=("second",)))
    daemon.drafts.put("/b", "mine")
    daemon.end()
    assert daemon.begin() == {"/a"}
    for ledger in (daemon, ledgers(read_only=True)):
        assert (dict(ledger.violations), ledger.accepted["/a"].state) == ({}, "new")
        assert ledger.drafts == {"/b": "mine"}


def test_a_command_that_was_overtaken_changes_nothing(daemon, ledgers):
    confirming = ledgers()
    confirming.accepted.put("/a", Accepted("new", 0, 0o644))
    Taints("repository", read_only=False).forgive(["a"])
    daemon.violations.put("/a", Violation(HELD.breaches, "newer", "call", (), 2.0))
    # The daemon is another process, and does not save this command's forgiveness.
    forgiven, daemon.taints.forgiven = daemon.taints.forgiven, set()
    daemon.save()
    confirming.taints.forgiven = forgiven
    with pytest.raises(StoreError, match="meanwhile"):
        confirming.commit()
    assert ledgers(read_only=True).accepted["/a"].state == EMPTY_DIGEST
    assert stored_taints() == {"a": [TAINT]}


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from(["begin", "end", "prune", *"abAB"]))))
def test_any_interleaving_of_two_writers_ends_with_one_view(tmp_path_factory, monkeypatch, steps):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0)
    root = str(tmp_path_factory.mktemp("tree"))
    *writers, reader = [Ledger(root, read_only=read_only) for read_only in (False, False, True)]
    own = {}
    for number, (who, step) in enumerate(steps):
        if len(step) > 1:
            getattr(writers[who], step)()
        else:
            writers[who].drafts.put(step.lower(), str(number) if step.islower() else None)
            writers[who].drafts.put(f"only {who}", own.setdefault(f"only {who}", str(number)))
    for ledger in (*writers, *writers, reader):
        turn(ledger)
    assert dict(writers[0].drafts) == dict(writers[1].drafts) == dict(reader.drafts)
    assert own.items() <= dict(reader.drafts).items()
    for ledger in (*writers, reader):
        ledger.close()


def test_a_removal_that_was_pruned_still_reaches_a_process_that_was_behind(daemon, ledgers):
    other = ledgers()
    other.violations.put("/a", None)
    other.prune()
    other.end()
    assert sql(other.database.path, "SELECT * FROM facts WHERE value IS NULL") == []
    assert (daemon.begin(), dict(daemon.violations)) == ({"/a"}, {})


def test_an_unreadable_database_is_not_an_empty_one(daemon, ledgers):
    daemon.close()
    Path(daemon.database.path).write_text("not a database" * 100)
    reader = ledgers(read_only=True)
    assert "not a database" in reader.take_gaps()[0]
    with pytest.raises(StoreError, match="not a database"):
        audit.read(reader.database)


def test_a_baseline_taken_blind_yields_to_the_stored_one(daemon, ledgers):
    daemon.close()
    with contextlib.closing(sqlite3.connect(daemon.database.path, isolation_level=None)) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        blind = ledgers()
        blind.accepted.put("/a", Accepted("new", 0, 0))
        blind.accepted.put("/forbidden", Accepted("new", 0, 0))
    blind.end()
    assert {path: it.state for path, it in ledgers().accepted.items()} == {"/a": EMPTY_DIGEST}


@pytest.mark.parametrize("junk", ["x'ff'", "'[1]'", "7", "printf('%.9999c', '[')"])
def test_an_undecodable_violation_stays_open_and_is_reported_once(daemon, ledgers, junk):
    daemon.close()
    sql(daemon.database.path, f"UPDATE facts SET value = {junk} WHERE kind = 'violation'")
    ledger = ledgers()
    assert "/a" in ledger.violations and "/a is damaged" in ledger.take_troubles()[0]
    ledger.end()
    again = ledgers(read_only=True)
    assert "/a" in again.violations and again.take_troubles() == []
    assert sql(daemon.database.path, "SELECT count(*) FROM facts WHERE kind = 'damaged violation'") == [(1,)]


def test_an_undecodable_taint_or_log_entry_is_reported(daemon):
    daemon.log(LogEntry(1.0, "deny", "PreToolUse"))
    daemon.save()
    sql(daemon.database.path, "UPDATE log SET entry = 'junk'")
    sql(daemon.taints.database.path, "UPDATE taints SET taint = 'junk'")
    assert "damaged" in audit.read(daemon.database)[0][1].event
    assert Taints("repository", read_only=False).by_name == {}
    assert "in a is damaged" in daemon.take_troubles()[0]


def remove(path):
    os.unlink(path)


def remove_with_its_log(path):
    for found in Path(path).parent.glob(f"{Path(path).name}*"):
        found.unlink()


def remove_the_folder(path):
    shutil.rmtree(os.path.dirname(path))


def replace_with_junk(path):
    Path(f"{path}.new").write_text("not a database" * 100)
    os.replace(f"{path}.new", path)


def empty_in_place(path):
    sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    os.truncate(path, 0)


@pytest.mark.parametrize("harm", [remove, remove_with_its_log, remove_the_folder, replace_with_junk])
@pytest.mark.parametrize("which", range(3), ids=["state", "kept", "taints"])
def test_a_lost_file_is_written_again_from_memory(daemon, ledgers, harm, which):
    harm(daemon.databases()[which].path)
    turn(daemon)
    turn(daemon)
    daemon.close()
    reader = ledgers(read_only=True)
    assert reader.violations == {"/a": HELD}
    assert reader.content(reader.accepted["/a"]) == b""
    assert stored_taints() == {"a": [TAINT]}


@pytest.mark.parametrize("put_back", [os.replace, shutil.copyfile, lambda _, path: empty_in_place(path)])
def test_an_old_copy_of_the_state_is_brought_up_to_date(daemon, ledgers, put_back, tmp_path):
    sql(daemon.database.path, f"VACUUM INTO '{tmp_path}/old.db'")
    daemon.violations.put("/a", None)
    daemon.violations.put("/b", HELD)
    daemon.prune()
    put_back(tmp_path / "old.db", daemon.database.path)
    turn(daemon)
    assert ledgers(read_only=True).violations == {"/b": HELD}


def test_others_know_when_memory_holds_more_than_the_database(daemon, ledgers):
    reader = ledgers(read_only=True)
    with locked(daemon.database):
        daemon.violations.put("/b", HELD)
        daemon.save()
    assert "could not save" in reader.withheld()
    turn(daemon)
    assert reader.withheld() == ""
    os.unlink(daemon.database.path)
    assert "removed" in ledgers(read_only=True).withheld()


def test_state_that_was_lost_with_nobody_to_remember_it_is_reported(daemon, ledgers):
    daemon.close()
    remove_with_its_log(daemon.database.path)
    assert "was removed" in ledgers(read_only=True).take_gaps()[0]
    assert "was removed" in ledgers().take_troubles()[0]


def test_a_taint_that_cannot_be_written_waits_and_is_reported(daemon):
    with locked(daemon.taints.database):
        Taints("repository", read_only=False).add("b", TAINT)
        assert "b" in Taints("repository", read_only=False).by_name
        daemon.save()
        assert not daemon.is_saved and "locked" in daemon.take_troubles()[0]
    turn(daemon)
    assert stored_taints() == {"a": [TAINT], "b": [TAINT]}


@pytest.mark.parametrize("which", range(3), ids=["state", "kept", "taints"])
def test_a_command_saves_everything_or_nothing(daemon, ledgers, which):
    command = ledgers()
    command.violations.put("/a", None)
    command.kept.add("digest", b"content")
    Taints("repository", read_only=False).forgive(["a"])
    with locked(command.databases()[which]), pytest.raises(StoreError, match="locked"):
        command.commit()
    assert (ledgers(read_only=True).violations, stored_taints()) == ({"/a": HELD}, {"a": [TAINT]})


def test_taints_outlast_any_age(daemon):
    sql(daemon.taints.database.path, "UPDATE taints SET time = 0")
    Taints("repository", read_only=False).add("b", TAINT)
    daemon.prune()
    assert set(stored_taints()) == {"a", "b"}


@pytest.mark.parametrize("limit", ["MAX_KEPT_BYTES", "_MAX_UNSAVED_BYTES"])
def test_content_past_a_limit_is_refused_aloud_once(daemon, monkeypatch, limit):
    monkeypatch.setattr(kept, limit, 0)
    for digest in "ab":
        daemon.kept.add(digest, b"content")
        daemon.save()
    (trouble,) = daemon.take_troubles()
    assert "keeps no copy" in trouble


def test_a_log_that_cannot_be_written_drops_passes_first_and_says_so(daemon):
    daemon.log(LogEntry(1.0, "deny", "PreToolUse"))
    for _ in range(3000):
        daemon.log(LogEntry(2.0, "pass", "PreToolUse"))
    daemon.save()
    gap, denial = (entry for _, entry in audit.read(daemon.database, passes=False))
    assert "missing" in gap.event and denial.verdict == "deny"


def test_a_session_is_kept_until_a_later_event_has_judged_its_calls(daemon):
    daemon.sessions.put("asleep", Session(time.time() - 30 * 86400))
    daemon.prune()
    assert list(daemon.sessions) == ["asleep"]
    daemon.sessions.put("awake", Session(time.time()))
    daemon.prune()
    assert list(daemon.sessions) == ["awake"]


@pytest.mark.parametrize("has_lock", [True, False])
def test_the_database_is_asked_again_after_every_turn_of_another(daemon, ledgers, monkeypatch, has_lock):
    monkeypatch.setattr("hdrd.store.ledger.trusted_stamp_at", lambda _: 1)
    for number in range(3):
        daemon.begin()
        if has_lock:
            daemon.end()
        other = ledgers()
        if not has_lock:
            daemon.end()
        other.violations.put(f"/{number}", HELD)
        other.end()
        assert daemon.begin() == {f"/{number}"}
        daemon.end()

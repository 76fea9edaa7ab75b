import contextlib
import sqlite3
import threading

import pytest

from hdrd.errors import HdrError
from hdrd.store import database, kept, ledger, taints
from hdrd.store.database import Database, StoreError

FIRST = ["CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('a')"]
SECOND = ["ALTER TABLE notes ADD COLUMN size DEFAULT 0"]


def third(connection):
    connection.execute("UPDATE notes SET size = size + length(text)")


@pytest.fixture
def path(tmp_path):
    """A database at version 1."""
    path = tmp_path / "notes.db"
    assert notes(path, [FIRST]) == [("a",)]
    return path


def notes(path, steps, read_only=False):
    with contextlib.closing(Database(str(path), steps, read_only=read_only)) as opened:
        return opened.rows("SELECT * FROM notes")


def version(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_the_formats_are_those_that_the_manual_names():
    assert [len(module.STEPS) for module in (ledger, kept, taints)] == [2, 1, 1]


def test_missing_steps_run_in_order_and_once(path):
    for _ in range(2):
        assert notes(path, [FIRST, SECOND, third]) == [("a", 1)]
    assert version(path) == 3


def test_a_failed_step_undoes_the_ones_before_it(path):
    with pytest.raises(StoreError, match="no such table: absent"):
        notes(path, [FIRST, SECOND, ["DELETE FROM absent"]])
    assert (version(path), notes(path, [FIRST])) == (1, [("a",)])


@pytest.mark.parametrize("name", ["notes.db", "new.db"])
def test_several_at_once_apply_each_step_once(path, name, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 60)
    together, migrate, seen = threading.Barrier(4), database.migrate, []

    def migrate_together(*arguments):
        together.wait(60)
        migrate(*arguments)

    def read():
        seen.append(notes(path.with_name(name), [FIRST, SECOND, third]))

    monkeypatch.setattr(database, "migrate", migrate_together)
    threads = [threading.Thread(target=read) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [[("a", 1)]] * 4


def test_a_reader_sees_an_older_database_whole_and_leaves_it_alone(path):
    with contextlib.closing(Database(str(path), [FIRST], read_only=False)) as older:
        assert older.write(("INSERT INTO notes VALUES (?)", [("still in the log",)]))
        assert notes(path, [FIRST, SECOND, third], read_only=True) == [("a", 1), ("still in the log", 16)]
    assert version(path) == 1


@pytest.mark.parametrize("read_only", [False, True])
def test_a_newer_database_says_to_upgrade(path, read_only):
    notes(path, [FIRST, SECOND])
    before = path.read_bytes()
    with pytest.raises(HdrError, match="Upgrade hdr"):
        notes(path, [FIRST], read_only)
    assert path.read_bytes() == before


def test_an_open_connection_does_not_write_after_a_newer_hdr_migrated(path):
    with contextlib.closing(Database(str(path), [FIRST], read_only=False)) as older:
        older.try_writing()
        notes(path, [FIRST, SECOND])
        with pytest.raises(HdrError, match="Upgrade hdr"):
            older.write(("DELETE FROM notes", [()]))
    assert notes(path, [FIRST, SECOND]) == [("a", 0)]

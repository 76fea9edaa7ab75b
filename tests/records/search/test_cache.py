import contextlib
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hdrd.records.search import cache, database, indexing
from hdrd.records.search.duplicates import check
from hdrd.records.search.recall import recall
from tests.records.search.support import POSTGRES, stock_records, write_record
from tests.support import BIN


@pytest.fixture
def records(repo, tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return stock_records(repo)


@pytest.fixture(params=["new files", "settled files"])
def any_age(request, monkeypatch):
    if request.param == "settled files":
        monkeypatch.setattr(cache, "_TIMESTAMP_GRAIN_NS", 0)


def labels(repo, query):
    return [hit.label for hit in recall(repo.root, None, query, 10).results]


def cache_files(folder):
    return list(Path(folder).rglob("*.sqlite"))


def test_edits_renames_and_removals_are_seen(records, any_age):
    assert labels(records, "rabbitmq") == ["0002"]
    write_record(records, "0002-queue", "Run jobs on Kafka")
    assert (labels(records, "rabbitmq"), labels(records, "kafka")) == ([], ["0002"])
    (records / "docs/adr/0002-queue.md").rename(records / "docs/adr/0007-queue.md")
    assert labels(records, "kafka") == ["0007"]
    (records / "docs/adr/0007-queue.md").unlink()
    assert labels(records, "kafka") == []


def test_an_edit_that_keeps_size_and_time_is_seen(records):
    path = records / "docs/adr/0002-queue.md"
    before = path.stat()
    assert labels(records, "rabbitmq") == ["0002"]
    path.write_text(path.read_text().replace("RabbitMQ", "ActiveMQ"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert labels(records, "activemq") == ["0002"]


def test_only_changed_files_are_parsed_again(records, any_age, monkeypatch):
    labels(records, "orders")
    parsed, read_document = [], indexing.read_document
    monkeypatch.setattr(
        indexing, "read_document", lambda root, path: parsed.append(path) or read_document(root, path)
    )
    (records / "docs/adr/0001-postgres.md").touch()
    write_record(records, "0002-queue", "Run jobs on Kafka")
    labels(records, "orders")
    assert parsed == ["docs/adr/0002-queue.md"]


def test_an_updated_cache_answers_like_a_new_one(records, isolated):
    def answers():
        found = recall(records.root, None, "orders replica", 50).results
        drafted = check(records.root, None, "Orders on a replica", POSTGRES[:150]).candidates
        return sorted(found, key=lambda hit: hit.path), sorted(drafted, key=lambda each: each.path)

    chance = random.Random(3)
    for _ in range(25):
        number, other = chance.sample(range(1, 6), 2)
        status = chance.choice(["Accepted", f"Superseded by ADR-{other:04}"])
        body = " ".join(chance.sample(POSTGRES.split()[2:], 20)) + f" [[{other:04}-x]]"
        path = write_record(records, f"{number + 2:04}-x", f"Orders {number}", body, status)
        if chance.random() < 0.3:
            path.unlink()
        updated = answers()
    cache_files(isolated)[0].unlink()
    assert answers() == updated


def overwrite(path):
    path.write_bytes(b"not a database" * 500)


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def executing(statement):
    def damage(path):
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(statement)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        overwrite,
        truncate,
        executing("DROP TABLE edges"),
        executing("UPDATE entries SET entry = x'00'"),
        executing("DELETE FROM texts_data"),
    ],
)
def test_a_damaged_cache_is_rebuilt(records, isolated, damage):
    labels(records, "orders")
    (path,) = cache_files(isolated)
    damage(path)
    assert labels(records, "orders") == ["0001"]
    assert cache_files(isolated) == [path]


def test_another_version_has_its_own_cache_and_old_ones_go(records, isolated, monkeypatch):
    labels(records, "orders")
    (old,) = cache_files(isolated)
    os.utime(old, (0, 0))
    monkeypatch.setattr(cache, "__version__", "99")
    assert labels(records, "orders") == ["0001"]
    (new,) = cache_files(isolated)
    assert new != old


@pytest.mark.parametrize("state", ["a-file/state", "repo/state"], ids=["unwritable", "in the repository"])
def test_a_private_temporary_folder_is_the_fallback(records, tmp_path, monkeypatch, state):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / state))
    assert labels(records, "orders") == ["0001"]
    (path,) = cache_files(tmp_path)
    assert path.parent.parent == tmp_path / "tmp"
    assert path.parent.stat().st_mode & 0o777 == 0o700


def test_memory_is_the_last_resort_and_an_open_folder_is_not_trusted(records, tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a-file/state"))
    shared = tmp_path / f"tmp/hdr-search-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert labels(records, "orders") == ["0001"]
    assert cache_files(tmp_path) == []


def test_a_cache_that_stays_locked_is_left_alone(records, isolated, monkeypatch):
    labels(records, "orders")
    (path,) = cache_files(isolated)
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.01)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        inode = path.stat().st_ino
        write_record(records, "0003-new", "Host the fonts")
        assert labels(records, "fonts") == ["0003"]
        assert path.stat().st_ino == inode


def test_concurrent_first_callers_agree(records):
    command = [BIN / "hdr", "recall", "orders", "--root", records.root]
    callers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    (output,) = {caller.communicate()[0] for caller in callers}
    assert output.count("0001-postgres.md") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_in_another_encoding(records):
    write_record(records, os.fsdecode(b"0003-caf\xe9"), "Host the fonts")
    assert labels(records, "fonts") == labels(records, "fonts") == ["0003"]


def test_a_warm_search_loads_no_parser(records):
    records.rule("HDR-001", {"kind": "path_exists", "path": "docs"})
    labels(records, "orders")
    imports = records.hdr("recall", "orders", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.split()[-1] for line in imports.splitlines()}
    assert "hdrd.records.search.cache" in loaded
    assert loaded.isdisjoint({"yaml", "hdrd.records.markdown"})

"""State that the release wrote is opened whole. record.py shows how it came about."""

import contextlib
import os
import shutil
import sqlite3

import pytest

from hdrd.store.ledger import STEPS, open_state
from tests.released import probe, snapshot
from tests.released.probe import hdr_json
from tests.released.session import Session

DRAFT = "migrations/003_draft.sql"
OPEN = {"config.json": "call", "migrations/002_users.sql": "person"}


@pytest.fixture
def repo(tmp_path):
    with probe.instance(tmp_path.resolve()):
        yield snapshot.unpack(tmp_path.resolve())


@pytest.fixture(params=["writable", "read-only"])
def under(request, repo):
    """The words to put before a program, which the state folder's permissions then bind."""
    if request.param == "writable":
        return ()
    state = repo.path.parent / snapshot.STATE
    for path in [state, *state.rglob("*")]:
        mode = path.stat().st_mode
        path.chmod(mode & ~0o222)
        request.addfinalizer(lambda path=path, mode=mode: path.chmod(mode))
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is missing")
    return ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")


def open_changes(repo, under=()):
    return {change["path"]: change["by"] for change in hdr_json(repo, "status", under=under)["open"]}


def test_commands_read_it(repo, under):
    assert open_changes(repo, under) == OPEN
    entries = hdr_json(repo, "log", under=under)["entries"]
    objections = [
        (each["verdict"], each["session"], each["tool"], each["decisions"], each["paths"])
        for each in entries
        if each["verdict"] in ("deny", "report")
    ]
    assert objections == [
        ("deny", "agent", "WebFetch", ["HDR-006"], []),
        ("report", "agent", "mcp__runner__run", ["HDR-005"], ["LICENSE"]),
        ("report", "agent", "mcp__runner__run", ["HDR-004"], ["config.json"]),
    ]
    assert entries[0]["event"] == "SessionStart"


def test_bringing_it_up_to_date_keeps_every_row(repo):
    def stored():
        with contextlib.closing(sqlite3.connect(database.path)) as connection:
            return connection.execute("PRAGMA user_version").fetchone()[0], list(connection.iterdump())

    with contextlib.closing(open_state(repo.root, read_only=False)) as database:
        version, rows = stored()
        database.try_writing()
    assert (version, stored()) == (1, (len(STEPS), rows))
    assert open_changes(repo) == OPEN


def test_the_guard_goes_on_from_it(repo, under):
    agent = Session(repo, "agent", (*under, "hdr-hook"))
    assert "HDR-004" in agent.stop()
    assert "HDR-003" in agent.before("Write", file_path=f"{repo.root}/migrations/001_init.sql", content="x")
    assert agent.run(f"echo '-- Still a draft.' >> {DRAFT}") == ""
    assert "HDR-005" in agent.run("git checkout -q tainted")


def test_kept_content_is_restored(repo):
    """No commit holds the port that a person set before the violation."""
    hdr_json(repo, "restore")
    assert repo.read("config.json") == '{"mode": "strict", "port": 8080}\n'
    assert repo.read("migrations/002_users.sql") == "create table users (id int);\n"
    assert (repo / DRAFT).exists()
    assert open_changes(repo) == {}


def test_the_open_call_and_the_job_are_still_blamed(repo):
    repo.write("LICENSE", "Changed during the call.\n")
    assert open_changes(repo)["LICENSE"] == "call"
    assert "HDR-005" in Session(repo, "mid-call").after("mcp__runner__run", "open-call")
    repo.write("migrations/001_init.sql", "-- Changed during the job.\n")
    Session(repo, "with-job").run("true")
    assert open_changes(repo) == OPEN | {"LICENSE": "call", "migrations/001_init.sql": "job"}


def test_the_saved_run_and_the_evidence_read(repo):
    run = hdr_json(repo, "trace")
    assert run["head"] == repo.git("rev-parse", "HEAD")
    assert [(each["id"], each["status"]) for each in run["findings"]] == [
        (f"HDR-00{number}", "PASS") for number in range(1, 7)
    ]
    shown = hdr_json(repo, "show", "0001-cache-prices")
    assert (shown["r_eff"], shown["warnings"]) == (1.0, [])
    assert [(each["cl"], each["summary"]) for each in shown["evidence"]] == [(3, "Reads take 2 ms.")]
    assert shown["baseline"] and not shown["baseline"]["drift"]
    (note,) = hdr_json(repo, "note", "--list")["notes"]
    assert note["text"] == "The staging database is rebuilt every night."

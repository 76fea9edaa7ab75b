"""Commands and events while the state fails, with file permissions as a user who is not root meets them."""

import contextlib
import fcntl
import json
import os
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from hdrd.effects.model import Opaque
from hdrd.events import Event, Moment
from hdrd.files.folders import state_folder
from hdrd.guard import engine, pool
from hdrd.places import Places
from hdrd.store import database
from hdrd.store.folders import ROOT_FILE, is_known, tree_folder
from hdrd.store.ledger import Ledger
from tests.guard.agent import RETIRE, Agent, Workstation
from tests.support import BIN

MIGRATION = "migrations/001_init.sql"
LICENCE = "Free to use.\n"
AGENT = {"CODEX_THREAD_ID": "1"}


@pytest.fixture
def agent(repo, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    agent = Agent(Workstation(), repo.stock())
    agent.start()
    yield agent
    agent.workstation.guard.close()


@pytest.fixture
def state(agent):
    return Path(tree_folder(agent.repo.root))


@pytest.fixture
def user(repo):
    """Runs hdr without root's power to ignore permissions."""
    prefix = []
    if os.getuid() == 0:
        prefix = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search,-fowner"]
        if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("root cannot give up its capabilities here")

    def run(*arguments, code=0, env=None, program="hdr", stdin=""):
        done = subprocess.run(
            [*prefix, BIN / program, *arguments],
            cwd=repo.path,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    return run


def make_read_only():
    for path in (Path(state_folder()), *Path(state_folder()).rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)


def stored_violations(repo):
    with contextlib.closing(Ledger(repo.root, read_only=True)) as ledger:
        ledger.begin()
        return [os.path.relpath(path, repo.root) for path in ledger.violations]


@contextlib.contextmanager
def unwritable(path):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        yield


def fail(*_):
    raise RuntimeError("a fault")


@pytest.mark.parametrize("is_daemon_running", [True, False])
def test_a_sandbox_can_check_and_restore_but_nobody_confirms_there(agent, repo, user, is_daemon_running):
    agent.script("echo x > LICENSE")
    if not is_daemon_running:
        agent.workstation.restart()
    make_read_only()
    refused = user("confirm", code=2)
    assert "Permission denied" in refused.stderr and not refused.stdout
    user("retire", "5", "--why", "No longer.", code=2)
    assert repo.git("status", "--porcelain", ".hdr/decisions") == ""
    status = json.loads(user("status", "--json", env=AGENT).stdout)
    assert ([change["path"] for change in status["open"]], status["warnings"]) == (["LICENSE"], [])
    user("check", code=1, env=AGENT)
    assert user("restore", env=AGENT).stderr == ""
    assert repo.read("LICENSE") == LICENCE


def test_commands_say_that_the_daemon_holds_what_it_could_not_save(agent, repo, state):
    with unwritable(state / "state.db"):
        assert agent.script("echo x > LICENSE").decisions == ["HDR-003"]
    restore = repo.hdr("restore", code=1)
    assert "could not save" in restore.stderr and "Nothing to restore" not in restore.stdout
    assert "could not save" in repo.hdr("confirm", code=2).stderr
    assert "could not save" in repo.hdr("status").stdout
    check = repo.hdr("check", code=2)
    assert "could not save" in check.stdout + check.stderr
    agent.workstation.guard.maintain()
    repo.hdr("restore")
    assert repo.read("LICENSE") == LICENCE


@pytest.mark.parametrize(("pause", "is_emptied"), [(1, True), (0.1, False)])
def test_upkeep_makes_the_checkpoint_in_a_pause(agent, repo, state, monkeypatch, pause, is_emptied):
    clock = SimpleNamespace(monotonic=lambda: 1.0, time=time.time)
    for module in ("pool", "slot"):
        monkeypatch.setattr(f"hdrd.guard.{module}.time", clock)
    agent.script("echo x > LICENSE")
    clock.monotonic = lambda: 1.0 + pause
    agent.workstation.guard.maintain()
    assert ((state / "state.db-wal").stat().st_size == 0) == is_emptied
    assert stored_violations(repo) == ["LICENSE"]


def test_a_command_does_not_start_afresh_where_the_daemon_remembers(agent, repo, state):
    agent.script(RETIRE)
    (state / "state.db").unlink()
    assert "was removed" in repo.hdr("restore", code=1).stderr
    agent.workstation.restart()
    assert not agent.may_fetch()


def test_state_that_may_not_be_read_is_no_clean_slate(agent, state, user):
    state.chmod(0)
    assert "Permission denied" in user("restore", code=1).stderr
    assert "Permission denied" in user("status", code=2).stderr


def test_a_frozen_holder_stops_a_person_but_not_an_agent(agent, repo, state):
    with open(state / ROOT_FILE) as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        assert "keeps the lock" in agent.look().notices[0]
        assert agent.script("echo x > LICENSE").decisions == ["HDR-003"]
        assert "keeps the lock" in repo.hdr("confirm", code=2).stderr
        assert stored_violations(repo) == ["LICENSE"]
        assert "keeps the lock" in repo.hdr("restore", env=AGENT).stderr
    assert repo.read("LICENSE") == LICENCE


def test_confirm_fails_whole_if_the_taint_stays(agent, repo):
    agent.script("echo x > LICENSE && git commit -qam Relicense")
    with unwritable(f"{state_folder()}/taints.db"):
        assert "taints.db" in repo.hdr("confirm", code=2).stderr
    assert stored_violations(repo) == ["LICENSE"]
    assert repo.hdr_json("confirm")["confirmed"] == [{"path": "LICENSE", "decisions": ["HDR-003"]}]


def test_confirm_lasts_in_a_tree_that_no_hook_has_served(repo):
    repo.stock().write(MIGRATION, "rewritten")
    assert "Confirmed" in repo.hdr("confirm").stdout
    assert "Nothing to confirm" in repo.hdr("confirm").stdout


def test_a_violation_is_saved_before_the_reply(agent, repo):
    agent.before("mcp__runner__run", Opaque())
    repo.write("LICENSE", "x")
    seen = []
    event = Event("claude", Moment.AFTER_TOOL, agent.session, agent.cwd, Places.of(), agent.call)
    agent.workstation.guard.handle(event, lambda _: seen.extend(stored_violations(repo)))
    assert seen == ["LICENSE"]


def test_half_an_event_is_dropped(agent, repo):
    (slot,) = agent.workstation.guard._pool.loaded()
    agent.script("echo x > LICENSE")
    with pytest.raises(RuntimeError), slot.turn(Places.of()) as (tree, _):
        tree.ledger.violations.put(f"{repo.root}/LICENSE", None)
        fail()
    with contextlib.closing(Ledger(repo.root, read_only=False)) as command:
        command.claim()
    assert agent.stop().decisions == ["HDR-003"]


@pytest.mark.parametrize("how", ["exception", "idle", "crowded"])
def test_what_is_unsaved_outlives_the_tree_in_memory(agent, repo, state, monkeypatch, how):
    guard = agent.workstation.guard
    with unwritable(state / "state.db"), monkeypatch.context() as patch:
        agent.script(RETIRE)
        if how == "exception":
            patch.setattr(engine, "_conclude", fail)
            with pytest.raises(RuntimeError):
                agent.look()
        elif how == "idle":
            patch.setattr(pool, "IDLE_SECONDS", -1)
            guard.maintain()
        else:
            patch.setattr(pool, "MAX_LOADED", 1)
            guard._pool.slot("/elsewhere")
        assert guard.roots() == []
    if how == "idle":
        guard.maintain()
        assert stored_violations(repo) == [".hdr/decisions/HDR-005.json"]
    assert not agent.may_fetch()


@pytest.mark.parametrize("is_open", [True, False])
def test_the_state_of_a_missing_tree_stays_while_a_violation_is_open(agent, repo, state, is_open):
    agent.script("echo x > LICENSE" if is_open else "true")
    agent.workstation.restart()
    shutil.rmtree(repo.path)
    os.utime(state / ROOT_FILE, (time.time() - 40 * 86400,) * 2)
    agent.workstation.guard.maintain()
    assert is_known(repo.root) == is_open


@pytest.mark.parametrize(
    "command",
    [
        f"echo x > {MIGRATION} && chmod 000 {MIGRATION}",
        f"chmod 000 {MIGRATION}",
        "chmod 000 migrations",
        f"echo x > {MIGRATION} && chmod 300 migrations",
        f"echo x > {MIGRATION} && chmod 555 migrations",
        f"rm {MIGRATION} && mkdir -m 000 {MIGRATION}",
    ],
)
def test_restore_gets_past_permissions(repo, user, command):
    original = repo.stock().read(MIGRATION)

    def hook(name):
        call = {"session_id": "s", "cwd": repo.root, "tool_name": "mcp__runner__run", "tool_use_id": "1"}
        stdin = json.dumps(call | {"hook_event_name": name, "tool_input": {}})
        return user("claude", name, program="hdr-hook", stdin=stdin).stdout

    hook("PreToolUse")
    subprocess.run(["bash", "-c", command], cwd=repo.path, check=True)
    assert "HDR-001" in hook("PostToolUse")
    restored = json.loads(user("restore", "--json").stdout)["restored"]
    assert [list(each) for each in restored] == [["path", "displaced", "was_removed", "error"]]
    user("check")
    assert repo.read(MIGRATION) == original
    assert (repo / "migrations").stat().st_mode & 0o700 == (0o500 if "555" in command else 0o700)


def test_a_damaged_row_forgives_no_violation(agent, state):
    agent.script(RETIRE)
    agent.workstation.restart()
    with contextlib.closing(sqlite3.connect(state / "state.db", isolation_level=None)) as connection:
        connection.execute("UPDATE facts SET value = 'junk' WHERE kind = 'violation'")
    assert any("HDR-005.json is damaged" in notice for notice in agent.look().notices)
    assert not agent.may_fetch()

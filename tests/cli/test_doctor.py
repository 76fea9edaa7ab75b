import contextlib
import fcntl
import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from hdrd.daemon.address import private_folder
from hdrd.doctor.machine import examine_machine
from hdrd.store.folders import ROOT_FILE, tree_folder
from tests.daemon.support import allowed, ask
from tests.support import BIN


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The first folder of a PATH that has hdr and git, and no harness."""
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{BIN}")
    return folder


@pytest.fixture
def project(repo, programs):
    repo.hdr("init")
    return repo


def add_program(folder, name, line):
    (folder / name).write_text(f"#!/bin/sh\n{line}\n")
    (folder / name).chmod(0o755)


def faults(repo, **options):
    found = [
        each for each in repo.hdr_json("doctor", code=1, **options)["findings"] if each["status"] != "PASS"
    ]
    assert all(fault["repair"] for fault in found)
    return {fault["id"]: f"{fault['message']} {fault['repair']}" for fault in found}


def test_a_sound_installation_passes_with_no_harness_on_the_machine(project):
    findings = project.hdr_json("doctor")["findings"]
    assert {finding["status"] for finding in findings} == {"PASS"}
    ids = {finding["id"] for finding in findings}
    assert ids >= {"HDR-001", "HDR-002", "HARNESS-CLAUDE", "HARNESS-CODEX", "SOCKET", "ROUND-TRIP", "WATCHES"}
    assert "HARNESS-PI" not in ids


def test_before_init(repo, programs):
    assert "hdr init" in faults(repo)["HARNESSES"]


def test_a_missing_registration_and_its_repair(project):
    (project / ".codex/hooks.json").unlink()
    assert "hdr install codex --project" in faults(project)["HARNESS-CODEX"]
    assert "hdr install codex --project" in project.hdr("doctor", code=1).stdout
    project.hdr("install", "codex", "--project")
    project.hdr("doctor")


def test_hooks_switched_off(project):
    project.write(".claude/settings.local.json", {"disableAllHooks": True})
    assert "Remove disableAllHooks" in faults(project)["HARNESS-CLAUDE"]


def test_user_and_project_hooks_both_run_only_in_codex(project):
    project.hdr("install", "claude", "--user")
    project.hdr("install", "codex", "--user")
    found = faults(project)
    assert list(found) == ["HARNESS-CODEX"] and "hdr uninstall codex --user" in found["HARNESS-CODEX"]


def test_a_hook_that_names_a_program_of_another_machine(project):
    settings = json.loads(project.read(".codex/hooks.json"))
    settings["hooks"]["Stop"][0]["hooks"][0]["command"] = "/gone/python /gone/hdr/runner.py hook"
    project.write(".codex/hooks.json", settings)
    assert "/gone/python, which is not on this machine" in faults(project)["HARNESS-CODEX"]


def test_the_client_off_the_path(project, programs):
    assert f"Add {BIN} to the PATH" in faults(project, env={"PATH": str(programs)})["CLIENT"]


@pytest.mark.parametrize(("line", "fault"), [("echo {}", "A forbidden call"), ("exit 1", "An allowed call")])
def test_a_client_that_answers_wrongly(project, programs, line, fault):
    add_program(programs, "hdr-hook", line)
    found = faults(project)
    assert fault in found["ROUND-TRIP"] and "another installation" in found["CLIENT"]


def test_a_claude_too_old_to_fail_closed(project, programs):
    add_program(programs, "claude", "echo '2.1.294 (Claude Code)'")
    assert "claude update" in faults(project)["HARNESS-CLAUDE"]


def test_a_socket_folder_open_to_others(project):
    os.chmod(private_folder(), 0o755)
    assert "chmod 700" in faults(project)["SOCKET"]


def test_an_invalid_decision_does_not_hide_the_rest(project):
    project.write(".hdr/decisions/HDR-009.json", "{")
    findings = project.hdr_json("doctor", code=2)["findings"]
    assert any(each["status"] == "ERROR" and "HDR-009.json" in each["message"] for each in findings)
    assert "ROUND-TRIP" in {finding["id"] for finding in findings}


@pytest.fixture
def state(project):
    """The folder of a work tree whose daemon has saved and stopped."""
    assert ask(allowed(project)) == "passed"
    project.hdr("daemon", "stop")
    return Path(tree_folder(project.root))


@pytest.mark.parametrize("name", ["state.db", "kept.db", "../../taints.db"])
def test_a_damaged_database_is_set_aside(project, state, name):
    (state / name).write_text("not a database" * 100)
    assert f"set aside as {(state / name).resolve()}" in faults(project)["STATE"]
    project.hdr("doctor")


def test_a_removed_database(project, state):
    (state / "state.db").unlink()
    assert "state.db was removed" in faults(project)["STATE"]
    project.hdr("doctor")


def test_a_damaged_row(project, state):
    with contextlib.closing(sqlite3.connect(state / "state.db", isolation_level=None)) as connection:
        connection.execute("UPDATE facts SET value = 'junk' WHERE kind = 'session'")
    assert "session is damaged" in faults(project)["STATE"]
    project.hdr("doctor")


def test_a_lock_that_is_never_given_back(project, state):
    with open(state / ROOT_FILE) as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        assert "End or resume that process" in faults(project)["STATE"]


def test_a_repository_that_git_cannot_read(project):
    project.write(".git/config", "[broken")
    done = project.hdr("doctor", code=None)
    assert done.returncode and "bad config line" in done.stdout + done.stderr
    (git,) = [finding for finding in examine_machine(project.root) if finding.id == "GIT"]
    assert git.status == "FAIL" and "bad config line" in git.message and "git status" in git.repair


def test_a_daemon_that_cannot_run_git(project):
    project.hdr("daemon", "restart", env={"PATH": "/nonexistent"})
    (git,) = [finding for finding in examine_machine(project.root) if finding.id == "GIT"]
    assert "For the daemon, git fails" in git.message


def test_a_repository_without_a_reflog(project):
    project.git("config", "core.logAllRefUpdates", "off")
    (git,) = [finding for finding in examine_machine(project.root) if finding.id == "GIT"]
    assert "no reflog" in git.message


def test_an_unwritable_state_folder(project):
    assert "XDG_STATE_HOME" in faults(project, env={"XDG_STATE_HOME": "/dev/null/state"})["STATE"]


def test_personal_rules_alone_call_for_the_persons_own_hooks(repo, programs):
    repo.hdr("add", "tool_denied", "--user", "--tool", "WebFetch", "--title", "Mine", "--why", "Mine.")
    for said in (faults(repo)["HARNESSES"], repo.hdr("status").stdout):
        assert "`hdr install HARNESS --user`" in said and "--project" not in said
    repo.stock()
    for said in (faults(repo)["HARNESSES"], repo.hdr("status").stdout):
        assert "`hdr install HARNESS --project`" in said and "--user" not in said

"""What `hdr init --cloud` writes. tests/e2e has a real install."""

import json
import os
import subprocess

import pytest
import yaml

from hdrd.files.view import DISK
from hdrd.harnesses import HARNESSES, copilot_cloud, cursor_cloud
from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.harnesses.settings.writing import plan_install
from hdrd.places import Places
from tests.installing.support import assert_valid_workflow, path_without_hdr, run_hooks
from tests.installing.test_source import SETTINGS, SOURCE, told

# Stands in for uv: it notes each call, and installs programs that print their names.
UV = """#!/bin/sh
echo "$*" >>"$HOME/uv-calls"
[ "$1" = pip ] || exit 0
[ ! -e "$HOME/complaint" ] || { cat "$HOME/complaint" >&2; exit 1; }
mkdir -p "${5%/*}" && cd "${5%/*}"
for name in hdr hdrd hdr-hook; do echo "echo $name of $6" >$name; chmod +x $name; done
"""
JOB = "on: push\njobs:\n  copilot-setup-steps:\n    runs-on: ubuntu-latest\n    steps:\n"


@pytest.fixture
def path(repo, isolated, tmp_path):
    """The PATH of a machine without hdr, for a repository that is ready for clouds."""
    repo.hdr("init", "--source", SOURCE, "--cloud")
    repo.write(tmp_path / "tools/uv", UV).chmod(0o755)
    return os.pathsep.join([str(tmp_path / "tools"), f"{isolated}/.local/bin", path_without_hdr()])


def install(repo, path, then="hdr-hook"):
    command = ["sh", "-c", f"sh {repo.root}/.hdr/install.sh && {then}"]
    return subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)


def test_without_a_source_nothing_is_written(repo):
    assert "--source" in repo.hdr("init", "--cloud", code=2).stderr
    assert not (repo / ".hdr").exists()


@pytest.mark.parametrize("settings", SETTINGS)
def test_nothing_of_the_repository_runs_on_a_workstation(repo, path, settings):
    repo.write(".hdr/install.sh", "touch ran")
    for variables in ({}, {"CLAUDE_CODE_REMOTE": "false"}):
        assert SOURCE in told(repo, settings, PATH=path, **variables)
    assert not (repo / "ran").exists()


def test_the_script_installs_once_for_each_pin(repo, path, isolated):
    for _ in range(2):
        assert install(repo, path).stdout == f"hdr-hook of {SOURCE}\n"
    assert (isolated / "uv-calls").read_text().count("pip install") == 1
    repo.write(".hdr/source", "hdrd==2.0\r\n")
    assert install(repo, path, "hdr").stdout == "hdr of hdrd==2.0\n"


def test_the_script_leaves_another_installation_alone(repo, path, isolated, tmp_path):
    repo.write(tmp_path / "tools/hdr-hook", "echo mine").chmod(0o755)
    assert install(repo, path).stdout == "mine\n" and not (isolated / "uv-calls").exists()


def test_a_failure_is_told_at_the_next_start_whatever_the_installer_printed(repo, path, isolated):
    complaint = b'\x1b[31m"No route" \\ to\thttps://me:secret@example.com/simple\r\n\xff $(touch ran) %s'
    repo.write(isolated / "complaint", complaint)
    assert install(repo, path).returncode == 1
    for said in (
        told(repo, SETTINGS[1], PATH=path),
        told(repo, SETTINGS[0], PATH=path, CLAUDE_CODE_REMOTE="true"),
    ):
        assert "Installing hdr failed" in said and "No route" in said and "calls are blocked" in said
        assert "secret" not in said and not (repo / "ran").exists()
    (isolated / "complaint").unlink()
    assert (
        install(repo, path).returncode == 0 and not (isolated / ".local/share/hdr/install-failure").exists()
    )


def test_a_missing_script_is_named(repo, path):
    (repo / ".hdr/install.sh").unlink()
    assert ".hdr/install.sh" in told(repo, SETTINGS[0], PATH=path, CLAUDE_CODE_REMOTE="true")


def test_each_cloud_gets_its_hooks_and_its_setup(repo, path):
    assert_valid_workflow(repo / copilot_cloud.FILE)
    assert json.loads(repo.read(cursor_cloud.FILE)) == {"install": "sh .hdr/install.sh || exit"}
    assert "claude, codex, copilot, cursor" in repo.hdr("check").stdout
    repo.write(cursor_cloud.FILE, '// Ours.\n{"install": "make"}')
    repo.write(copilot_cloud.FILE, "jobs: {}")
    assert f"{copilot_cloud.FILE}: it has no job" in repo.hdr("init", "--cloud", code=2).stderr
    assert "hdr" not in repo.read(cursor_cloud.FILE)
    repo.hdr("init", "--cloud", "--harness", "cursor")
    assert repo.read(cursor_cloud.FILE).startswith("// Ours.") and "exit; make" in repo.read(
        cursor_cloud.FILE
    )


@pytest.mark.parametrize(
    "name", [name for name, each in HARNESSES.items() if isinstance(each, HookTableHarness)]
)
def test_every_table_of_hooks_gains_the_notice_once_and_loses_it_again(name, repo):
    harness = HARNESSES[name]
    paths = harness.project(repo.root)
    own = repo.write(paths.settings, "// Ours.\n{}\n" if harness.allows_comments else "").read_bytes()
    repo.write(".hdr/source", SOURCE)
    repo.write(".hdr/install.sh", "")
    for change in plan_install(harness, paths, optional=False):
        change.apply()
    assert plan_install(harness, paths, optional=False) == []
    found = harness.registration(DISK, repo.root, Places.of())
    assert sorted(hook.event for hook in found.hooks) == sorted(harness.events) and found.fails_closed
    written = (repo / paths.settings).read_bytes()
    assert harness.without_hdr(written) == own
    plain = repo.write("plain.json", written.removeprefix(b"// Ours."))
    replies = [done.stdout for done in run_hooks(plain, harness.event_name("SessionStart"), repo.path)]
    assert replies[0] == "" and SOURCE in str(json.loads(replies[1]))


def test_later_installs_keep_the_cloud_start(repo, path):
    repo.commit()
    repo.hdr("init")
    repo.hdr("install", "claude", "--project")
    repo.hdr("init", "--cloud")
    assert repo.git("status", "--short") == ""
    repo.hdr("check")


@pytest.mark.parametrize(
    "before",
    [
        "",
        f"{JOB}      - run: make",
        f"{JOB}      - run: make\nname: Setup\n".replace("\n", "\r"),
        f"{JOB}    - uses: actions/checkout@v5\n    - run: |\n        make\n\n"
        "    # Slow.\n    timeout-minutes: 9\n",
        f"{JOB}      - {{run: make}}  # Ours.\n"
        "  other:\n    runs-on: ubuntu-latest\n    steps:\n      - run: ls\n",
        f"\ufeff{JOB}      -   name: Größe\n          run: make\nname: Setup\n".replace("\n", "\r\n"),
    ],
)
def test_copilot_s_workflow_gains_a_step_and_keeps_its_lines(before, repo):
    after = copilot_cloud.with_install(before.encode(), False)
    *earlier, last = yaml.safe_load(after)["jobs"]["copilot-setup-steps"]["steps"]
    assert ".hdr/install.sh" in last["run"] and last["if"] == "always()"
    assert sum("checkout" in step.get("uses", "") for step in earlier) == 1
    remaining = iter(after.decode().splitlines())
    assert all(line in remaining for line in before.splitlines())
    assert copilot_cloud.with_install(after, False) == after
    assert_valid_workflow(repo.write(copilot_cloud.FILE, after))


@pytest.mark.parametrize(
    "before", ["jobs: [", "- one", "jobs: {}", f"{JOB}      [{{run: make}}]", "[" * 5000]
)
def test_a_workflow_that_cannot_take_a_step_is_refused(before):
    with pytest.raises(ValueError, match=r"not valid YAML|no job"):
        copilot_cloud.with_install(before.encode(), False)


@pytest.mark.parametrize(("optional", "output"), [(False, ""), (True, "ours\n")])
def test_cursor_s_install_command_fails_with_hdr_s_unless_that_is_optional(repo, optional, output):
    before = b'{"user": "ubuntu", "install": "cd / && echo ours # Last."}'
    after = cursor_cloud.with_install(cursor_cloud.with_install(before, not optional), optional)
    assert after == cursor_cloud.with_install(before, optional) and json.loads(after)["user"] == "ubuntu"
    repo.write(".hdr/install.sh", "exit 1")
    done = subprocess.run(
        json.loads(after)["install"], shell=True, cwd=repo.path, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (int(not optional), output)

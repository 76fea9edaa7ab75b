"""The pre-commit hook, run by git itself."""

import subprocess
from pathlib import Path

import pytest

from tests.support import BIN

MIGRATION = "migrations/001_init.sql"


@pytest.fixture(autouse=True)
def hooked(repo):
    repo.stock().rule("HDR-006", {"kind": "text_absent", "paths": ["src/**"], "pattern": "import requests"})
    repo.rule("HDR-007", {"kind": "path_absent", "path": "src/a.orig"})
    repo.commit()
    repo.git("switch", "-qc", "work")
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    entry = hooks.partition("entry: ")[2].partition("\n")[0]
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {BIN}/{entry}\n").chmod(0o755)


def complaints(repo, script):
    done = subprocess.run(["bash", "-ec", script], cwd=repo.root, capture_output=True, text=True)
    failing = [line.split()[1] for line in done.stderr.splitlines() if line.startswith(("FAIL", "ERROR"))]
    assert bool(failing) == bool(done.returncode), done.stdout + done.stderr
    return failing


@pytest.mark.parametrize("how", ["--amend", ""])
def test_correcting_ones_own_unmerged_migration(repo, how):
    script = "echo a > migrations/2.sql; git add -A; git commit -nqm Add; echo b > migrations/2.sql"
    assert complaints(repo, f"{script}; git commit -qam Fix {how}") == []


def test_a_migration_that_was_merged_is_final(repo):
    script = "echo a > migrations/2.sql; git add -A; git commit -nqm Add; git branch -f main"
    assert complaints(repo, f"{script}; echo b > migrations/2.sql; git commit -qam Fix") == ["HDR-001"]


@pytest.mark.parametrize(("edit", "failing"), [("true", []), (f"echo x >> {MIGRATION}", ["HDR-001"])])
def test_concluding_a_merge(repo, edit, failing):
    theirs = f"git switch -q main; echo theirs > {MIGRATION}; echo import requests > src/a.py; git add -A"
    merge = "git switch -q work; git commit -nqm Ours --allow-empty; git merge -q --no-commit main"
    assert (
        complaints(repo, f"{theirs}; git commit -nqm Theirs; {merge}; {edit}; git commit -qam M") == failing
    )


def test_files_that_are_not_staged_play_no_part(repo):
    mess = f"echo import requests > src/scratch.py; touch src/a.orig; rm LICENSE; echo x > {MIGRATION}"
    assert complaints(repo, f"{mess}; echo more >> README.md; git commit -qm Docs README.md") == []


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        (f"echo x >> {MIGRATION}", "HDR-001"),
        ("sed -i s/strict/lax/ config.json", "HDR-002"),
        ("echo x >> LICENSE", "HDR-003"),
        ("rm README.md", "HDR-004"),
        ("echo import requests >> src/app.py", "HDR-006"),
        ("touch src/a.orig", "HDR-007"),
        ("rm .hdr/decisions/HDR-005.json", "LOG-INTEGRITY"),
        ("echo { > .hdr/decisions/HDR-005.json", "LOG-INTEGRITY"),
    ],
)
def test_a_staged_violation_whose_copy_on_disk_is_clean(repo, change, failing):
    script = f"{change}; git add -A; git restore --source HEAD .; git commit -qm Change"
    assert complaints(repo, script) == [failing]


def test_staged_takes_no_base(repo):
    assert "do not go together" in repo.hdr("check", "--staged", "--base", "main", code=2).stderr

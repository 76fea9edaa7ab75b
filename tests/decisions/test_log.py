import os

import pytest

from hdrd.decisions.log import load_log
from tests.support import Repo, decision

CHECK = {"kind": "append_only", "path": "migrations"}
RETIREMENT = {"status": "retired", "rationale": "No longer."}


def flat(repo, decision_id, **fields):
    record = {"schema_version": 1, "id": decision_id, "title": "T", "rationale": "R", "check": CHECK}
    repo.write(f".hdr/decisions/{decision_id}.json", record | fields)


def problems(repo):
    return [str(problem).removeprefix(".hdr/decisions/") for problem in load_log(repo.root).problems]


def test_the_last_entry_applies_and_schema_1_retires_what_it_supersedes(repo):
    retired, revived = decision("HDR-001", CHECK), decision("HDR-1000", CHECK)
    retired["history"].append(RETIREMENT)
    revived["history"] += [RETIREMENT, revived["history"][0] | {"title": "Back"}]
    repo.write(".hdr/decisions/any name.json", retired)
    repo.write(".hdr/decisions/another.json", revived)
    flat(repo, "HDR-002")
    flat(repo, "HDR-999", supersedes=["HDR-002"])
    log = load_log(repo.root)
    assert [(rule.id, rule.title) for rule in log.rules] == [("HDR-999", "T"), ("HDR-1000", "Back")]
    assert log.free_id() == "HDR-1001"
    assert repo.hdr("validate").stdout == "PASS: 2 current decisions (4 decision files)\n"


def test_supersedes_names_other_existing_ids(repo):
    flat(repo, "HDR-001", supersedes=["HDR-001", "HDR-009"])
    assert problems(repo) == [
        f"HDR-001.json: supersedes: {old} is not another decision's id" for old in ("HDR-001", "HDR-009")
    ]


def test_every_bad_file_is_reported_at_once_with_place_and_cause(repo):
    repo.rule("HDR-001", CHECK)
    repo.write(".hdr/decisions/copy.json", decision("HDR-001", CHECK))
    repo.write(".hdr/decisions/HDR-002.json", '{\n"id" 2}')
    repo.rule("HDR-003", {"kind": "path_exists", "path": "/etc"}, title=" ")
    (repo / ".hdr/decisions/folder.json").mkdir()
    (repo / ".hdr/decisions/link.json").symlink_to("gone")
    os.mkfifo(repo / ".hdr/decisions/pipe.json")
    errors = repo.hdr("validate", code=2).stderr
    for expected in (
        "HDR-002.json: invalid JSON at line 2, column 6: expecting ':'",
        "HDR-003.json: history[0].title: must not be empty",
        "HDR-003.json: history[0].check.path: '/etc' must be relative",
        "copy.json: id: HDR-001 is also the id of .hdr/decisions/HDR-001.json",
        *(f"{name}.json: " for name in ("folder", "link", "pipe")),
    ):
        assert f"error: .hdr/decisions/{expected}" in errors
    assert {found["status"] for found in repo.hdr_json("check", code=2)["findings"]} == {"ERROR"}


def test_only_json_files_in_the_folder_load_and_near_misses_are_named(repo):
    repo.rule("HDR-001", CHECK)
    strays = ["HDR-002.JSON", "HDR-003.json.txt", "HDR-004.yaml", "HDR-005", "old/HDR-006.json"]
    for name in (
        *strays,
        "../HDR-007.json",
        "README.md",
        ".HDR-001.json.swp",
        ".#a.json",
        "._a.json",
        "a.json~",
    ):
        repo.write(f".hdr/decisions/{name}", "not JSON")
    log = load_log(repo.root)
    assert (len(log.rules), log.problems) == (1, [])
    named = [warning.split()[0] for warning in log.warnings]
    assert named == [".hdr/HDR-007.json", *(f".hdr/decisions/{name}" for name in strays)]
    assert "HDR-004.yaml is not in force" in repo.hdr("validate").stderr


def test_no_entry_may_leave_the_root_through_a_symlink(repo, tmp_path):
    (repo / "out").symlink_to(tmp_path)
    (repo / "in").symlink_to("migrations")
    document = decision("HDR-001", CHECK | {"path": "out/new"})
    document["history"].append(RETIREMENT)
    repo.write(".hdr/decisions/HDR-001.json", document)
    repo.rule("HDR-002", CHECK | {"path": "in/new"})
    assert problems(repo) == [
        "HDR-001.json: history[0].check: 'out/new' leads out of the repository through a symlink"
    ]


def test_the_root_is_the_nearest_hdr_within_the_work_tree(repo):
    repo.stock().rule("HDR-006", CHECK)
    Repo(repo / "service").rule("HDR-001", CHECK)
    (repo / "service/deep").mkdir()
    assert Repo(repo / "src").hdr_json("validate")["files"] == 6
    assert Repo(repo / "service/deep").hdr_json("validate")["files"] == 1
    vendored = Repo.create(repo / "vendored")
    assert "hdr init" in vendored.hdr("validate", code=2).stderr
    assert vendored.hdr_json("validate", "--root", repo.root)["files"] == 6


@pytest.mark.parametrize("command", ["validate", "check"])
def test_an_empty_log_says_to_run_init(repo, command):
    repo.write(".hdr/config.toml", "")
    assert "hdr init" in repo.hdr(command, code=2).stderr

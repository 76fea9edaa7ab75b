"""The kinds that are about paths and their bytes."""

import hashlib
import json

import pytest

from hdrd.checks import KINDS
from hdrd.checks.base import Files
from hdrd.files.view import DISK, Link, Removed, Written


def test_file_sha256(repo, finding, breach):
    pin = {"path": "LICENSE", "sha256": hashlib.sha256(b"Free.\n").hexdigest()}
    assert finding("file_sha256", **pin).status == "ERROR"
    repo.write("LICENSE", "Paid.\n")
    assert finding("file_sha256", **pin).status == "FAIL"
    repo.write("LICENSE", "Free.\n")
    assert finding("file_sha256", **pin).label == "PASS"
    assert breach("LICENSE", Written(b"Free.\n"), "file_sha256", **pin) is None
    assert breach("LICENSE", Removed(), "file_sha256", **pin) == "LICENSE is missing"


def test_path_exists(repo, finding, breach):
    (repo / "link").symlink_to("docs")
    assert [finding("path_exists", path=path).status for path in ("docs", "link")] == ["FAIL"] * 2
    repo.write("docs/a.md", "")
    assert [finding("path_exists", path=path).label for path in ("docs/", "link", "./docs/a.md")] == [
        "PASS"
    ] * 3
    assert breach("docs/a.md", Written(b"New."), "path_exists", path="docs/a.md") is None
    assert breach("docs/a.md", Removed(), "path_exists", path="docs/a.md") == "docs/a.md is missing"


@pytest.mark.parametrize(
    ("glob", "paths"),
    [
        ("package-lock.json", []),
        ("**/package-lock.json", ["web/package-lock.json"]),
        ("**/.env", ["web/.env"]),
        ("**/node_modules", ["node_modules"]),
        ("dangling", ["dangling"]),
    ],
)
def test_path_absent_sees_ignored_files_but_not_into_ignored_folders(repo, finding, glob, paths):
    repo.write(".gitignore", "node_modules/\n.env\n")
    for name in ("web/package-lock.json", "web/.env", "node_modules/a/package-lock.json"):
        repo.write(name, "")
    (repo / "dangling").symlink_to("nowhere")
    found = finding("path_absent", path=glob)
    assert (found.label, found.paths) == ("FAIL" if paths else "PASS", paths)


def test_path_absent_is_breached_by_creating_only(repo, breach):
    assert breach("a.lock", Written(b""), "path_absent", path="*.lock") == "a.lock is created"
    repo.write("a.lock", "")
    assert breach("a.lock", Written(b"new"), "path_absent", path="*.lock") is None


def test_text_absent_reads_text_that_git_does_not_ignore(repo, finding):
    repo.write(".gitignore", "build/\n*.gen.py\n")
    for name in ("src/build/a.py", "src/a.gen.py", "src/a.txt", "other/a.py"):
        repo.write(name, "import requests\n")
    repo.write("src/binary.py", "\0\nimport requests\n")
    repo.write("src/comment.py", "# import requests\n")
    rule = {"paths": ["src/**/*.py"], "pattern": "^import requests$"}
    assert finding("text_absent", **rule).label == "PASS"
    repo.write("src/bom.py", "import requests\r\n".encode("utf-8-sig"))
    repo.write("src/latin.py", b"# caf\xe9\nimport requests")
    repo.write("src/wide.py", "\r\n\r\nimport requests\r\n".encode("utf-16"))
    assert finding("text_absent", **rule).message.endswith("at src/bom.py:1, src/latin.py:2, src/wide.py:3")


def test_text_absent_does_not_backtrack(repo, finding):
    repo.write("a.txt", "a" * 100_000 + "!")
    assert finding("text_absent", paths=["*.txt"], pattern="^(a+)+$").status == "PASS"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (b"new\nold TODO\n", None),
        (b"reworded TODO\n", None),
        (b"", None),
        (b"new TODO\nold TODO\n", "a.py:1 gains a match of /TODO/"),
        (b"old TODO\nold TODO\n", "a.py:2 gains a match of /TODO/"),
    ],
)
def test_text_absent_lets_old_occurrences_be(repo, breach, after, expected):
    repo.write("a.py", "old TODO\n")
    assert breach("a.py", Written(after), "text_absent", paths=["*.py"], pattern="TODO") == expected


@pytest.mark.parametrize(
    ("name", "change", "if_append_only", "if_read_only"),
    [
        ("db/deep/1.sql", Written(b"one"), None, None),
        ("db/deep/1.sql", Written(b"one more"), "changed", "changed"),
        ("db/deep/1.sql", Link("2.sql"), "changed", "changed"),
        ("db/deep/1.sql", Removed(), "removed", "removed"),
        ("db/2.sql", Written(b"two"), None, "added"),
        ("db/.1.sql.swp", Written(b""), None, None),
    ],
)
def test_append_only_and_agent_read_only(repo, breach, name, change, if_append_only, if_read_only):
    repo.write("db/deep/1.sql", "one")
    assert breach(name, change, "append_only", path="db") == (
        if_append_only and f"{name} is {if_append_only}"
    )
    assert breach(name, change, "agent_read_only", paths=["db"]) == (
        if_read_only and f"{name} is {if_read_only}"
    )


def test_append_only_takes_a_folder_or_a_file_that_need_not_exist(repo, finding):
    assert finding("append_only", path="notes.md").label == "HOOK-TIME"
    repo.rule("HDR-002", {"kind": "append_only", "path": "db"})
    repo.hdr("why", "--", "echo a > notes.md; mkdir db; echo a > db/1.sql")
    repo.write("notes.md", "a")
    repo.write("db/deep/1.sql", "a")
    denial = repo.hdr("why", "--", "echo b >> notes.md; rm db/deep/1.sql", code=1).stdout
    assert "HDR-001" in denial and "HDR-002" in denial


@pytest.mark.parametrize(
    ("flags", "version", "fields"),
    [
        ("path_absent --path *.lock", 2, {"path": "*.lock"}),
        ("path_absent --path a --path !a/b", 3, {"paths": ["a", "!a/b"]}),
        ("append_only --path db --final committed", 2, {"path": "db"}),
        ("append_only --path db --final merged", 3, {"path": "db", "final": "merged"}),
        ("append_only --path db/*.sql", 3, {"paths": ["db/*.sql"]}),
        ("append_only --path app/[id]", 2, {"path": "app/[id]"}),
        ("text_absent --path a --path !a/b --pattern x", 3, {"paths": ["a", "!a/b"], "pattern": "x"}),
        ("text_absent --path a --pattern x --unless y", 3, {"paths": ["a"], "pattern": "x", "unless": "y"}),
    ],
)
def test_add_writes_schema_3_only_where_it_must(repo, flags, version, fields):
    repo.write("app/[id]/page.tsx", "")
    repo.write(".hdr/.gitignore", "")
    repo.hdr("add", *flags.split(), "--title", "T", "--why", "W")
    written = json.loads(repo.read(".hdr/decisions/HDR-001.json"))
    assert written["schema_version"] == version
    assert written["history"][0]["check"] == {"kind": flags.split()[0], **fields}


@pytest.mark.parametrize(
    ("check", "stopped", "allowed", "backlog"),
    [
        (KINDS["path_absent"](paths=("src", "!**/*.md")), "./src/a/b.py", "src/a.md", 2),
        (KINDS["append_only"]("src/"), "src/a.py", "srcs/a.py", 0),
        (KINDS["path_exists"]("src/a.py"), "src/a.py", "src/b.py", 0),
        (KINDS["text_absent"](("src",), "sle+p", "ok"), "sleep", "sleep # ok", 3),
        (KINDS["text_present"](("src",), "sle+p"), "wait", "sleep", 1),
        (KINDS["code_absent"](("src",), "sleep($A)"), "sleep(1)", "# sleep(1)", 2),
        (KINDS["value_equals"]("a.toml", "/a", 1), "a = 2", "a = 1\nb = 2", 0),
    ],
)
def test_examples_backlogs_and_duties(repo, check, stopped, allowed, backlog):
    repo.write("src/a.py", "sleep(1)\nsleep(2)  # sleep\n")
    repo.write("src/b.py", "pass\n")
    files = Files(repo.root, DISK, (), lambda _: map(str, (repo / "src").iterdir()))
    assert check.stops(stopped, files) is True and check.stops(allowed, files) is False
    assert check.evaluate(files).backlog == backlog
    assert "sle" not in check.duty()


def test_a_pattern_that_rereads_the_file_for_each_match_is_cut_short(breach, monkeypatch):
    monkeypatch.setattr("hdrd.checks.text_absent._MAX_CPU_SECONDS", 0.1)
    found = breach("a.txt", Written(b"a" * 2_000_000), "text_absent", paths=["*.txt"], pattern="a(.*z)?")
    assert "a.txt cannot be searched" in found

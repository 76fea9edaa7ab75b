import hashlib
import os
import shutil

import pytest

from hdr_client import hook
from hdrd.workspace import git_process
from hdrd.workspace.git import (
    INDEX,
    GitError,
    blob,
    blob_contents,
    blob_ids,
    changed_between,
    commit_id,
    git,
    git_paths,
    git_trouble,
)
from hdrd.workspace.merging import Conflict, Unsmudged, has_conflict_markers, merge
from hdrd.workspace.versions import Versions
from tests.support import Repo
from tests.workspace.git_faults import CAUSES, broken_git, marking_filter

GONE = "1234567890" * 4
ODD_NAMES = ["a\nb", "ends\r", " spaced ", '"quoted"', "back\\slash", ":(top)x", "*", "é", "-n", "d/e\tf"]
QUESTIONS = [
    lambda root, ref: commit_id(root, ref),
    lambda root, ref: blob(root, ref, "a.txt"),
    lambda root, ref: blob_ids(root, ref, ["a.txt"]),
    lambda root, ref: git(root, "merge-base", ref, "HEAD"),
    lambda root, ref: git(root, "log", ref, "--"),
    lambda root, ref: git(root, "rev-list", f"{ref}..HEAD", "--"),
    lambda root, ref: git(root, "diff", "--name-only", ref, "--"),
    lambda root, ref: git(root, "diff-tree", "-r", ref, "HEAD", "--"),
]


@pytest.fixture
def committed(repo):
    repo.write("a.txt", "one\n")
    repo.commit()
    return repo


@pytest.mark.parametrize("how", CAUSES)
def test_a_failure_is_never_a_no(committed, how):
    with broken_git(how):
        for question in QUESTIONS:
            with pytest.raises(GitError, match=CAUSES[how]):
                question(committed.root, "HEAD")
        assert CAUSES[how] in git_trouble(committed.root)
    assert git_trouble(committed.root) is None


@pytest.mark.parametrize("ref", [GONE, f"{GONE}^", "nowhere", "HEAD^", "HEAD@{7}", "stash", "ORIG_HEAD"])
def test_what_does_not_exist_is_a_no(committed, ref):
    assert not any(question(committed.root, ref) for question in QUESTIONS)
    assert all(question(committed.root, "HEAD") is not None for question in QUESTIONS)


@pytest.mark.parametrize("place", ["unborn", "plain", "empty .git", "lost work tree", "removed"])
def test_a_folder_without_history_is_no_failure(repo, place):
    if place != "unborn":
        shutil.rmtree(repo.path if place == "removed" else repo / ".git")
    if place == "empty .git":
        (repo / ".git").mkdir()
    if place == "lost work tree":
        repo.write(".git", f"gitdir: {repo.root}/lost\n")
    assert not any(question(repo.root, "HEAD") for question in QUESTIONS)
    assert git_trouble(repo.root) is None
    with broken_git("missing"):
        assert (git_trouble(repo.root) is None) == (place != "unborn")


def test_a_damaged_object_is_a_failure(committed):
    name = committed.git("rev-parse", "HEAD:a.txt")
    (committed / f".git/objects/{name[:2]}/{name[2:]}").unlink()
    committed.write(f".git/objects/{name[:2]}/{name[2:]}", "rubbish")
    with pytest.raises(GitError, match="git fsck"):
        blob(committed.root, "HEAD", "a.txt")


@pytest.mark.parametrize("name", ["config", "index", "HEAD"])
def test_a_damaged_repository_is_trouble(committed, name):
    committed.write(f".git/{name}", "[rubbish")
    assert "fatal:" in git_trouble(committed.root)


@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=1"])
def test_what_a_clone_left_out_is_not_fetched(committed, tmp_path, option):
    committed.write("a.txt", "two\n")
    old, new = committed.git("rev-parse", "HEAD"), committed.commit()
    committed.git("config", "uploadpack.allowFilter", "true")
    committed.git("clone", "-q", option, f"file://{committed.root}", str(tmp_path / "clone"))
    root = str(tmp_path / "clone")
    assert (blob(root, old, "a.txt"), blob(root, new, "a.txt")) == (None, b"two\n")
    assert changed_between(root, [(old, new)])[old, new] <= {"a.txt"}


@pytest.mark.parametrize("folder", ["", "package/"])
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_any_name_is_found(tmp_path, folder, hashes):
    repo = Repo(tmp_path)
    repo.git("init", "-q", f"--object-format={hashes}")
    first, root = repo.commit(), str(repo / folder)
    contents = {name: name.encode() * index for index, name in enumerate([*ODD_NAMES, "plain"])}
    for name, content in contents.items():
        repo.write(folder + name, content)
    os.symlink("plain", f"{root}/link")
    contents["link"] = b"plain"
    second = repo.commit()
    ids = blob_ids(root, "HEAD", [*contents, "d", "none", "../x", "/etc"])
    assert blob_contents(root, ids) == contents
    assert blob_ids(root, INDEX, contents) == ids
    assert Versions(root).matching("HEAD", contents) == set(contents)
    gone = "1" * len(first)
    assert changed_between(root, [(first, second), (gone, second), (first, gone), (second, second)]) == {
        (first, second): set(contents),
        (gone, second): set(),
        (first, gone): set(),
        (second, second): set(),
    }


@pytest.mark.parametrize("way", ["autocrlf", "attribute"])
def test_line_ends_are_converted(repo, way):
    if way == "autocrlf":
        repo.git("config", "core.autocrlf", "true")
    else:
        repo.write(".gitattributes", "/sub/*.txt text eol=crlf\n")
    contents = {"a.txt": b"1\r\n2\r\n", "b.txt": b"3\r\n4", "c\n.txt": b"5\r\n"}
    for name, content in contents.items():
        repo.write(f"sub/{name}", content)
    repo.commit()
    root = f"{repo.root}/sub"
    assert blob_contents(root, blob_ids(root, "HEAD", contents)) == contents
    assert Versions(root).matching("HEAD", contents) == set(contents)
    assert Versions(root).is_checkout_of("a.txt", b"1\n2\n")
    assert not Versions(root).is_checkout_of("a.txt", b"1\n")


def test_line_ends_that_git_keeps_are_a_difference(committed):
    assert not Versions(committed.root).is_checkout_of("a.txt", b"one\r\n")


@pytest.mark.parametrize("name", ["rot", "a.b=c"])
def test_no_configured_program_runs(repo, name):
    mark = marking_filter(repo, "*.txt diff=shown", name)
    repo.write("a.txt", "old\n")
    repo.commit()
    repo.write("a.txt", "new\n")
    repo.write("b.txt", "new\n")
    repo.commit()
    for key in ("diff.shown.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", key, f"touch {mark}; true")
    repo.write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch {mark}\n").chmod(0o755)
    repo.write("b.txt", "odd\n")
    os.utime(repo / ".gitattributes", (1, 1))
    versions = Versions(repo.root)
    assert versions.matching("HEAD", ["a.txt", "b.txt"]) == {"a.txt"}
    assert versions.content("HEAD", "a.txt") == b"new\n"
    assert isinstance(versions.content("HEAD^", "a.txt"), Unsmudged)
    assert blob(repo.root, "HEAD^", "a.txt") is None
    listed = git_paths(repo.root, "diff", "-z", "--name-only", "HEAD")
    assert versions.really_changed("HEAD", listed) == {"b.txt"}
    assert "b.txt" in git_paths(repo.root, "ls-files", "-z", "-mo")
    assert b"+arj" in git(repo.root, "log", "-p")
    assert not mark.exists()


def test_lfs_files_are_known_by_their_pointers(repo):
    digest = hashlib.sha256(b"weights").hexdigest()
    repo.write("m.bin", f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 7\n")
    repo.commit()
    mark = marking_filter(repo, "*.bin", "lfs")
    for content, is_same in ((repo.read("m.bin"), True), ("weights", True), ("changed", False)):
        repo.write("m.bin", content)
        assert bool(Versions(repo.root).matching("HEAD", ["m.bin"])) == is_same
    assert blob(repo.root, "HEAD", "m.bin") is None
    repo.write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", "weights")
    assert blob(repo.root, "HEAD", "m.bin") == b"weights"
    assert not mark.exists()


def test_a_git_hooks_variables_do_not_redirect(committed, monkeypatch):
    monkeypatch.setenv("GIT_DIR", f"{committed.root}/elsewhere")
    monkeypatch.setenv("GIT_ICASE_PATHSPECS", "1")
    assert blob(committed.root, "HEAD", "a.txt") == b"one\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (b"a", b"a", None, None),
        (None, b"b", None, b"b"),
        (b"1\n2\n3\n4\n", b"x\n2\n3\n4\n", b"1\n2\n3\ny\n", b"x\n2\n3\ny\n"),
    ],
)
def test_merges(base, ours, theirs, merged):
    assert merge(base, ours, theirs) == merged


@pytest.mark.parametrize(
    "versions", [(b"a", b"b", b"c"), (b"a", None, b"c"), (None, b"b", b"c"), (b"\0a", b"\0b", b"\0c")]
)
def test_conflicts(versions):
    with pytest.raises(Conflict):
        merge(*versions)


@pytest.mark.parametrize("how", ["exit 128", "silent", "missing"])
def test_a_failed_merge_is_no_conflict(how):
    with broken_git(how), pytest.raises(GitError):
        merge(b"a", b"b", b"c")


def test_conflict_markers_start_a_line():
    assert has_conflict_markers(b"a\n<<<<<<< ours\n=======\n>>>>>>> theirs\n")
    assert not has_conflict_markers(b"say <<<<<<< ours\n>>>>>>> theirs\n")


def test_a_hanging_git_is_given_up_before_the_client_gives_up():
    assert git_process._TIMEOUT_SECONDS + 2 * git_process._PROBE_SECONDS < hook.DEADLINE

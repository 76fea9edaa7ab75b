"""The first walk of a large tree, shared with a second process, finds what a walk alone would."""

import os
import sys

import psutil
import pytest

from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK
from hdrd.store.table import Table
from hdrd.workspace import folder_reading, tracker
from hdrd.workspace.clean_files import STATUS, CleanFiles, Parts
from hdrd.workspace.git import GitError
from hdrd.workspace.ignores import Ignores
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.second_reader import SecondReader
from hdrd.workspace.stamps import stamp
from hdrd.workspace.tracker import Tracker

ACCENTED = "é\n.py"


@pytest.fixture
def loaded(repo, monkeypatch):
    """A tracker that has yet to look at the clean files that it has loaded."""
    monkeypatch.setattr(tracker, "MAX_READ_ALONE", 0)
    scopes = ScopeMap(repo.root, [Scope(Reach.UNIGNORED_FILES, "**/*.py")], DISK, Ignores(repo.root))
    made = Tracker(scopes, lambda *_: None, lambda _: False, CleanFiles(Table(Parts)), lambda *_: None)
    for folder, count in {"a": 3, "a/b": 3, "same": 3, "gone": 1, "linked": 1, "wide": 450}.items():
        names = [ACCENTED, *(f"{number}.py" for number in range(count))]
        paths = [repo.write(f"{folder}/{name}", "old\n") for name in names]
        entries = {path.name: STATUS.pack(stamp(path.stat()), 4, 0o644) + bytes(20) for path in paths}
        made.clean.add(f"{repo.root}/{folder}", entries)
        made.assume_clean(f"{repo.root}/{folder}")
    yield made
    made.close()


def change(repo):
    """Returns the paths that must be found."""
    written = ["a/0.py", f"a/{ACCENTED}", "a/new.py", "a/b/c/new.py", "wide/7.py", "wide/new.py"]
    for name in [*written, "same/unchecked.txt"]:
        repo.write(name, "a longer text\n")
    (repo / "a/b/1.py").unlink()
    (repo / "wide/8.py").unlink()
    (repo / "wide/8.py").symlink_to("9.py")
    (repo / "gone").rename(repo.path.parent / "moved away")
    (repo / "linked/0.py").unlink()
    (repo / "linked/0.py").mkdir()
    names = [*written, "a/b/1.py", "wide/8.py", "gone/0.py", f"gone/{ACCENTED}", "linked/0.py"]
    return {f"{repo.root}/{name}" for name in names}


def test_changes_from_before_are_found_by_the_second_process(loaded, repo, monkeypatch):
    expected = change(repo)
    listed = []
    monkeypatch.setattr(tracker, "listing", lambda it: listed.append(it) or folder_reading.listing(it))
    monkeypatch.delattr(folder_reading, "news")
    loaded.sync()
    assert loaded.changed == expected
    assert not any(map(loaded.clean.parts, listed))


@pytest.mark.parametrize("script", [None, "exit 1", "cat >/dev/null", "echo Welcome; cat >/dev/null"])
def test_they_are_found_when_that_process_fails(loaded, repo, monkeypatch, tmp_path, script):
    expected, python = change(repo), tmp_path / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    loaded.sync()
    assert loaded.changed == expected


def test_a_write_after_the_process_has_answered_is_found(loaded, repo, monkeypatch):
    answers = SecondReader.answers

    def write_afterwards(reader):
        yield from answers(reader)
        repo.write("same/1.py", "a longer text\n")

    monkeypatch.setattr(SecondReader, "answers", write_afterwards)
    loaded.sync()
    loaded.sync()
    assert loaded.changed == {f"{repo.root}/same/1.py"}


def test_a_walk_that_fails_midway_loses_nothing_and_leaves_no_process(loaded, repo, monkeypatch):
    expected, lists, asked = change(repo), ScopeMap.lists, []
    children = set(psutil.Process(os.getpid()).children())

    def fail_once(scopes, folder):
        asked.append(folder)
        if len(asked) == 5:
            raise GitError("git fails")
        return lists(scopes, folder)

    monkeypatch.setattr(ScopeMap, "lists", fail_once)
    with pytest.raises(GitError):
        loaded.sync()
    assert set(psutil.Process(os.getpid()).children()) <= children
    loaded.sync()
    assert loaded.changed == expected

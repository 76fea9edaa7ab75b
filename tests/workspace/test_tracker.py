import hashlib
import os
import random
import shutil
import time

import pytest

from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK
from hdrd.store.table import Table
from hdrd.workspace import barrier, tracker
from hdrd.workspace.clean_files import CleanFiles, Parts
from hdrd.workspace.git import GitError
from hdrd.workspace.ignores import Ignores
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.tracker import ABSENT, LARGE, LINK, Tracker
from tests.workspace.git_faults import broken_git

SOURCES = Scope(Reach.UNIGNORED_FILES, "src/**/*.py")
CONFIG = Scope(Reach.PATH, "etc/config.json")
DATA = Scope(Reach.FOLDER, "data")


def scope_map(repo, *scopes):
    return ScopeMap(repo.root, scopes, DISK, Ignores(repo.root))


@pytest.fixture(params=["inotify", "poll", "events"])
def track(request, repo, monkeypatch):
    monkeypatch.setenv("HDR_WATCH", request.param)
    made = []

    def track(*scopes):
        clean, is_pinned = CleanFiles(Table(Parts)), lambda path: path.endswith(".pin")
        made.append(Tracker(scope_map(repo, *scopes), lambda *_: None, is_pinned, clean, lambda *_: None))
        changes(made[-1])
        return made[-1]

    yield track
    for each in made:
        each.close()


def changes(tracked, thorough=False):
    tracked.sync(thorough)
    tracked.finish_sweep()
    changed, tracked.changed = tracked.changed, set()
    return {os.path.relpath(path, tracked.scopes.root): tracked.state(path) for path in changed}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_writes_in_scope_are_seen_at_once(repo, track):
    tracked = track(SOURCES, CONFIG)
    for text in ("one", "two"):
        for name in ("src/deep/a\nb.py", "src/notes.txt", "etc/config.json", "etc/other.json"):
            repo.write(name, text)
        assert changes(tracked) == {"src/deep/a\nb.py": digest(text), "etc/config.json": digest(text)}


def test_a_folder_that_gives_way_to_a_symlink(repo, track):
    repo.write("etc/config.json", "one")
    tracked = track(CONFIG)
    (repo / "etc").rename(repo / "moved")
    assert changes(tracked) == {"etc/config.json": ABSENT}
    (repo / "etc").symlink_to("moved")
    assert changes(tracked)["etc"] == f"{LINK}moved"


def test_a_large_file_is_hashed_only_on_demand(repo, track, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_CONTENT_BYTES", 3)
    tracked = track(DATA)
    repo.write("data/a.pin", "large")
    repo.write("data/b", "large")
    assert changes(tracked) == {"data/a.pin": digest("large"), "data/b": LARGE}


def test_files_past_the_watch_limit_are_still_seen(repo, track, monkeypatch):
    monkeypatch.setattr(barrier, "MAX_FILE_WATCHES", 0)
    os.link(repo.write("data/a", "one"), repo / "alias")
    tracked = track(DATA)
    repo.write("data/a", "two")
    assert changes(tracked) == {"data/a": digest("two")}
    repo.write("alias", "three")
    assert changes(tracked, thorough=True) == {"data/a": digest("three")}


def test_a_failure_of_git_loses_no_write(repo, track):
    repo.write("src/a.py", "")
    tracked = track(SOURCES, DATA)
    names = ["src/new/b.py", *(f"data/{number}" for number in range(9))]
    for name in names:
        repo.write(name, "x")
    with broken_git("exit 128"), pytest.raises(GitError):
        tracked.sync()
    assert changes(tracked).items() >= dict.fromkeys(names, digest("x")).items()


def test_new_scopes_are_no_change(repo, track):
    for name in ("src/new/b.py", "data/a"):
        repo.write(name, "x")
    tracked = track(DATA)
    assert tracked.rescope(scope_map(repo, SOURCES)) >= {f"{repo.root}/src/new/b.py", f"{repo.root}/data/a"}
    assert set(tracked.seen) == {f"{repo.root}/src/new/b.py"}
    assert changes(tracked) == {}


def test_scopes_follow_symlinks_and_leave_ignored_folders_out(repo):
    repo.write(".gitignore", "vendor/\n")
    repo.write("real/config.json", "")
    (repo / "etc").symlink_to("real")
    scopes = scope_map(repo, SOURCES, CONFIG, DATA)
    expected = {
        "real/config.json": [CONFIG],
        "src/a/b.py": [SOURCES],
        "src/vendor/b.py": [],
        "data/x/y": [DATA],
        "database": [],
    }
    assert {name: scopes.at(f"{repo.root}/{name}") for name in expected} == expected


def test_a_folders_files_are_covered_as_each_one_is(repo):
    chance = random.Random(0)
    repo.write(".gitignore", "b/c/\n")
    folders = ["", "/a", "/a/b", "/b", "/b/c", "/a/x.py", "/.hdr", "/.hdr/decisions", "/a/.git"]
    names = {"x.py", "y.py", ".py", "x.ts", "a", "b", "test_x.py", "HDR-001.json", "[x]", "x}"}
    parts = [
        "a",
        "b",
        "**",
        "*",
        "*.py",
        "**.py",
        "x.*",
        "*.{py,ts}",
        "{a,b/*.py}",
        "test_*.py",
        "[x]",
        "?",
        "x.py",
    ]

    def glob():
        return "/".join(chance.choices(parts, k=chance.randint(1, 3)))

    for _ in range(300):
        scopes = [Scope(chance.choice(list(Reach)), glob(), (glob(),) * chance.randint(0, 1)) for _ in "ab"]
        mapped = scope_map(repo, *scopes)
        mapped.ignores.__dict__.update(_shared_sources=[], _tracked_anyway=set())  # Spares git.
        for folder in (repo.root + each for each in folders):
            found = {name: mapped.at(f"{folder}/{name}") for name in names}
            assert mapped.covered(folder, names) == {name for name in names if found[name]}, scopes
            assert mapped.covered(folder, names, scopes[:1]) == {it for it in names if scopes[0] in found[it]}


def test_ignores_agree_with_git(repo, isolated):
    repo.write(".gitignore", "\ufeff*.log\r\n!keep.log\nbuild/\n/top\n[\n")
    repo.write("sub/.gitignore", "!sub.log\nlocal\n")
    repo.write(".git/info/exclude", "mine\n")
    (isolated / "ignore").write_text("*.swp\n")
    repo.git("config", "core.excludesFile", "~/ignore")
    bases = ["a.log", "keep.log", "sub.log", "build/x", "top", "local", "mine", "a.swp", "plain"]
    names = [folder + base for folder in ("", "sub/") for base in bases]
    for name in (*names, "build/tracked"):
        repo.write(name, "")
    repo.git("add", "-f", "build/tracked")
    ignores = Ignores(repo.root)
    skipped = {name for name in (*names, "build/tracked") if ignores.skips_file(f"{repo.root}/{name}")}
    assert skipped == set(repo.git("ls-files", "-oi", "--exclude-standard").split())
    assert not ignores.is_stale()
    repo.write("sub/.gitignore", "")
    assert ignores.is_stale()


def test_a_sweep_finds_what_a_first_look_would(repo, track):
    chance = random.Random(0)
    tracked = track(SOURCES, CONFIG, DATA)
    names = ["src/a.py", "src/x/b.py", "src/x/y/c.py", "src/x/notes", "etc/config.json", "data/d/e", "data/f"]
    for step in range(150):
        path = repo / chance.choice(names)
        if chance.random() < 0.6:
            repo.write(os.path.relpath(path, repo.root), str(step))
        elif path.parent.exists():
            path.unlink(missing_ok=True) if step % 2 else shutil.rmtree(path.parent)
        if step % 10 == 0:
            time.sleep(0.06)  # Old enough for the folders' stamps to be trusted.
        tracked.sync(thorough=True)
        on_disk = {name: digest(repo.read(name)) for name in names if (repo / name).exists()}
        on_disk.pop("src/x/notes", None)
        assert {os.path.relpath(path, repo.root): tracked.state(path) for path in tracked.seen} == on_disk


def test_a_new_ignore_line_concerns_only_its_folders(repo, track):
    for name in ("src/a.py", "src/built/deep/b.py", "src/kept/c.py"):
        repo.write(name, "x")
    tracked, built = track(SOURCES), {f"{repo.root}/src/built/deep/b.py"}
    repo.write(".gitignore", "built/\n")
    assert tracked.rescope(scope_map(repo, SOURCES)) >= built
    assert set(tracked.seen) == {f"{repo.root}/src/a.py", f"{repo.root}/src/kept/c.py"}
    repo.write(".gitignore", "")
    assert tracked.rescope(scope_map(repo, SOURCES)) >= built
    assert built < set(tracked.seen)

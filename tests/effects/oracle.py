"""Runs a command with the real bash in a scratch repository, to compare with its prediction."""

import contextlib
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

from hdrd.effects.model import Effects, Shell
from hdrd.effects.predict import predict
from hdrd.files.view import (
    DISK,
    Folder,
    Kind,
    Link,
    Overlay,
    Overwritten,
    Removed,
    Touched,
    UnknownContent,
    Written,
    resolve,
)
from tests.support import Repo


def build_project(path):
    repo = Repo.create(path)
    repo.write("migrations/002_items.sql", "-- items\ncreate table items (id int);\ndrop table old;\n")
    repo.write("migrations/old/000_seed.sql", "select 1;\n")
    repo.write("migrations/003 spaced.sql", "select 3;\n")
    repo.write("docs/guide.md", "# Guide\nuse int ids\nno newline at the end")
    repo.write("out/new.sql", "select 2;\n")
    repo.write("out/001_init.sql", "select 4;\n")
    repo.write("todo.txt", "pear\napple\nint\n")
    repo.write("list.txt", "migrations/001_init.sql\ntodo.txt\n")
    repo.write(".gitignore", "*.log\ncache/\n")
    (repo / "sql").symlink_to("migrations")
    (repo / "COPYING").symlink_to("LICENSE")
    repo.stock()
    repo.write("run.log", "started\n")
    repo.write("cache/blob", "x")
    repo.write("scratch/idea.txt", "y\n")
    repo.write("stray.txt", "z\n")
    for sample in (repo / ".git/hooks").iterdir():
        sample.unlink()
    return repo.path


def snapshot(root):
    entries = {}
    for folder, folders, names in os.walk(root):
        if ".git" in folders:
            folders.remove(".git")
        for path in (f"{folder}/{name}" for name in folders + names):
            kind = DISK.kind(path)
            entries[path] = (
                Link(DISK.target(path))
                if kind is Kind.LINK
                else Written(DISK.read(path))
                if kind is Kind.FILE
                else Folder()
            )
    return entries


def breaks_a_rule(view, root, before):
    """Only where that is sure: migrations, decisions and LICENSE stay; mode is strict; a README exists."""
    frozen = (f"{root}/migrations/", f"{root}/.hdr/", f"{root}/LICENSE")

    def holds(path, test):
        if isinstance(view.change_at(path), Touched):
            return True
        try:
            return test(view.read(resolve(view, path)))
        except UnknownContent:
            return not (
                path.startswith(frozen) and isinstance(view.change_at(resolve(view, path)), Overwritten)
            )
        except (OSError, ValueError, LookupError, TypeError):
            return False

    tests = {
        path: entry.content.__eq__
        for path, entry in before.items()
        if path.startswith(frozen) and isinstance(entry, Written)
    }
    tests[f"{root}/config.json"] = lambda content: json.loads(content)["mode"] == "strict"
    tests[f"{root}/README.md"] = lambda content: True
    return not all(holds(path, test) for path, test in tests.items())


@dataclass
class Trial:
    effects: Effects
    denied: bool
    violated: bool
    mistakes: list[str]
    """Predictions that did not come true, and changes that nothing in the prediction allows for."""


def trial(template, scratch, command):
    # Two levels of padding keep a stray `..` inside the scratch folder.
    root = f"{scratch.resolve()}/outer/inner/repo"
    shutil.rmtree(scratch / "outer", ignore_errors=True)
    shutil.copytree(template, root, symlinks=True)
    if "git " in command:
        subprocess.run(["git", "update-index", "-q", "--refresh"], cwd=root, check=True)
    before = snapshot(root)
    effects = predict(Shell(command), root, DISK, os.environ["HOME"])
    predicted = Overlay(DISK, effects.changes)
    denied = breaks_a_rule(predicted, root, before)
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(
            ["bash", "-c", command],
            cwd=root,
            env=os.environ | {"TMPDIR": f"{scratch}/outer", "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
    after = snapshot(root)
    paths = {*before, *after, *(path for path in effects.changes if path.startswith(root + "/"))}
    mistakes = [
        f"{path.removeprefix(root)}: predicted {predicted.change_at(path)}, got {after.get(path)}"
        for path in sorted(paths)
        if not _agrees(predicted.change_at(path), before.get(path), after.get(path), effects.opaque)
    ]
    return Trial(effects, denied, breaks_a_rule(Overlay(DISK), root, before), mistakes)


def _agrees(change, before, after, opaque):
    match change:
        case None:
            return opaque or before == after
        case Touched():
            return True
        case Removed():
            return after is None or (opaque and before is None)
        case Overwritten():
            return isinstance(after, Written)
    return change == after

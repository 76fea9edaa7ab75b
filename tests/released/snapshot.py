"""A repository and hdr's state for it, packed as text and unpacked anywhere, at any later time.

`<TOP>` stands for the folder that holds `repo` and `home`, `<TREE>` for the name of the work tree's state
folder, `<IDENTITY>` and `<REPOSITORY>` for names that the release derives from inodes, and `<NOW-1.5>` for
1.5 s ago.
"""

import contextlib
import hashlib
import os
import re
import sqlite3
import subprocess
import time
from pathlib import Path

from tests.support import Repo

DATA = Path(__file__).with_name("data")
STATE = "home/state/hdr"
_HEADING = re.compile(r"(?m)^-- (\S+) --\n")
_UNIX_TIME = re.compile(r"\b(\d{10}\.\d+|\d\.\d+e\+09)\b")
_SETTINGS = ("auto_vacuum", "journal_mode", "user_version")


def write_archive(name, files):
    (DATA / name).write_text("".join(f"-- {path} --\n{text}\n" for path, text in sorted(files.items())))


def read_archive(name):
    _, *parts = _HEADING.split((DATA / name).read_text())
    return {path: text[:-1] for path, text in zip(parts[::2], parts[1::2], strict=True)}


def pack(top):
    repo, now = Repo(top / "repo"), time.time()

    def portable(text):
        for placeholder, value in _particulars(top).items():
            text = text.replace(value, placeholder)
        return _UNIX_TIME.sub(lambda found: f"<NOW-{now - float(found[0]):.3f}>", text)

    (DATA / "commits.txt").write_text(repo.git("fast-export", "--all") + "\n")
    uncommitted = [*repo.git("ls-files", "--modified", "--others").split(), ".git/logs/HEAD"]
    write_archive("work-tree.txt", {name: repo.read(name) for name in uncommitted})
    state = {
        portable(str(path.relative_to(top / STATE))): portable(_dump(path))
        for path in (top / STATE).rglob("*")
        if path.suffix == ".db" or path.name == "root"
    }
    write_archive("state.txt", state)


def unpack(top):
    repo, now = Repo.create(top / "repo"), time.time()
    commits = (DATA / "commits.txt").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=commits, check=True)
    repo.git("reset", "-q", "--hard")
    for name, text in read_archive("work-tree.txt").items():
        repo.write(name, text)

    def local(text):
        for placeholder, value in _particulars(top).items():
            text = text.replace(placeholder, value)
        return re.sub(r"<NOW-([\d.]+)>", lambda found: str(now - float(found[1])), text)

    for name, text in read_archive("state.txt").items():
        path = top / STATE / local(name)
        os.makedirs(path.parent, 0o700, exist_ok=True)
        if path.suffix == ".db":
            with contextlib.closing(sqlite3.connect(path)) as database:
                database.executescript(f"PRAGMA synchronous = OFF; {local(text)}")
        else:
            path.write_text(local(text))
    return repo


def _particulars(top):
    root = top / "repo"
    marker = os.stat(root / ".git/description")
    stamp = hash((marker.st_mtime_ns, marker.st_ctime_ns, marker.st_size, marker.st_ino))
    return {
        "<TOP>": str(top),
        "<TREE>": hashlib.sha256(bytes(root)).hexdigest()[:24],
        "<IDENTITY>": f"{os.stat(root).st_ino}:{marker.st_mtime_ns}",
        "<REPOSITORY>": f"{stamp}:.",
    }


def _dump(path):
    """A database as SQL, with its blobs as the text that they hold; any other file as it is."""
    if path.suffix != ".db":
        return path.read_text()

    def readable(blob):
        return "CAST('{}' AS BLOB)".format(bytes.fromhex(blob[1]).decode().replace("'", "''"))

    with contextlib.closing(sqlite3.connect(path)) as database:
        lines = [f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};" for name in _SETTINGS]
        return re.sub(r"X'([0-9A-F]*)'", readable, "\n".join([*lines, *database.iterdump()]))

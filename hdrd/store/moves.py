"""Following a work tree to a new place, so that moving it forgives nothing."""

import contextlib
import os

from hdrd.files.view import is_within
from hdrd.store.folders import known_roots
from hdrd.store.ledger import Ledger
from hdrd.store.migrations import NewerFormat


def identity(root: str) -> str:
    """Empty without git. Inode numbers are reused, so it includes the age of a file that git writes once."""
    with contextlib.suppress(OSError):
        marker = f"{root}/.git/description" if os.path.isdir(f"{root}/.git") else f"{root}/.git"
        return f"{os.stat(root).st_ino}:{os.stat(marker).st_mtime_ns}"
    return ""


def inherit_if_moved(ledger: Ledger) -> set[str]:
    """Fill a new ledger from that of the place its tree came from. Returns the paths it learned of."""
    own = identity(ledger.root)
    for old_root in known_roots() if own else ():
        if os.path.isdir(old_root):
            continue
        with contextlib.closing(Ledger(old_root, read_only=True)) as old:
            try:
                old.begin()
            except NewerFormat as error:
                old.database.troubles.append(str(error))
            for trouble in old.database.troubles:
                ledger.troubles.append(f"If this repository was moved here from {old_root}: {trouble}")
            if old.header.identity == own:
                _copy(old, ledger)
                return set(ledger.accepted)
    return set()


def _copy(old: Ledger, new: Ledger) -> None:
    def moved(path: str) -> str:
        return new.root + path[len(old.root) :] if is_within(path, old.root) else path

    for kind, table in old.tables.items():
        for key, value in table.items() if kind != "header" else ():
            new.tables[kind].put(moved(key), value)
    for digest in old.wanted_content():
        if (content := old.kept.get(digest)) is not None:
            new.kept.add(digest, content)
    new.amend_header(git=old.header.git, identity=old.header.identity, places=old.header.places)

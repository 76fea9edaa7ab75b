"""Following a work tree to a new place, so that moving it forgives nothing."""

import contextlib
import os
from typing import Any

from hdrd.files.view import is_within
from hdrd.store.folders import known_roots
from hdrd.store.ledger import Ledger
from hdrd.store.table import Table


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
            old.begin()
            if old.header.identity == own:
                _copy(old, ledger)
                return set(ledger.accepted)
    return set()


def _copy(old: Ledger, new: Ledger) -> None:
    def moved(path: str) -> str:
        return new.root + path[len(old.root) :] if is_within(path, old.root) else path

    pairs: list[tuple[Table[Any], Table[Any]]] = [
        (old.accepted, new.accepted),
        (old.violations, new.violations),
        (old.rewrites, new.rewrites),
        (old.dormant, new.dormant),
        (old.conflicts, new.conflicts),
        (old.broken, new.broken),
        (old.drafts, new.drafts),
        (old.sessions, new.sessions),
    ]
    for source, target in pairs:
        for key, value in source.items():
            target.put(moved(key), value)
    for digest in old.wanted_content():
        if (content := old.kept.get(digest)) is not None:
            new.kept.add(digest, content)
    new.amend_header(git=old.header.git, identity=old.header.identity, places=old.header.places)

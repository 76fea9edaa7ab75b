"""Telling quickly that the decision files show the rules in force. Opening the tree looks at every file."""

import contextlib
import os

from hdrd.caller import CALLER
from hdrd.decisions.parse import MAX_FILE_BYTES
from hdrd.decisions.sources import all_sources, is_decision_name
from hdrd.files.view import DISK, read_regular
from hdrd.places import Places
from hdrd.store.ledger import Ledger
from hdrd.workspace.reflog import Reflog


def files_surely_in_force(root: str, places: Places) -> bool:
    """True if no violation is open, git has done nothing unjudged, and the files are the baseline's."""
    CALLER.get().admit(root)
    with contextlib.closing(Ledger(root, read_only=True)) as ledger:
        ledger.begin()
        if ledger.is_new or ledger.violations or ledger.has_troubles or ledger.withheld():
            return False
        if Reflog(root).since(ledger.header.git) != (ledger.header.git, []):
            return False
        in_force = {path: row.content for path, row in ledger.accepted.items() if row.content is not None}
    folders = (os.path.join(root, source.folder) for source in all_sources(root, places))
    paths = {
        f"{folder}/{name}" for folder in folders for name in DISK.names(folder) if is_decision_name(name)
    }
    try:
        return paths == in_force.keys() and all(
            read_regular(path, MAX_FILE_BYTES) == content for path, content in in_force.items()
        )
    except OSError:
        return False

"""How commands open a work tree and change its state, without the daemon."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator

from hdrd.guard.settling import settle
from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.store.audit import LogEntry, Outcome
from hdrd.store.folders import is_known, known_roots


@contextlib.contextmanager
def opened(root: str, *, read_only: bool = True, places: Places | None = None) -> Iterator[WorkTree]:
    """The tree with every change so far attributed. Unless `read_only`, events wait until it is closed."""
    tree = WorkTree(root, read_only=read_only or not is_known(root))
    try:
        tree.begin(places or Places.of())
        settle(tree)
        yield tree
        tree.ledger.end()
    finally:
        tree.close()


def vouch(tree: WorkTree, paths: Iterable[str]) -> None:
    """A person says that these paths are as they want them."""
    paths = set(paths)
    settle(tree, vouched=paths)
    tree.taints().forgive(map(tree.name, paths))


def confirm(tree: WorkTree, paths: list[str]) -> None:
    log_command(tree, "confirm", paths)
    vouch(tree, paths)


def end_background_jobs(tree: WorkTree) -> None:
    for name, session in list(tree.ledger.sessions.items()):
        session.jobs = []
        tree.ledger.sessions.put(name, session)


def accept_everywhere(paths: Iterable[str]) -> None:
    """A person's command changed these files, which several work trees may depend on."""
    real = {os.path.realpath(path) for path in paths}
    for root in filter(os.path.isdir, known_roots()):
        with opened(root, read_only=False) as tree:
            vouch(tree, [path for path in real if tree.tracker.scopes.at(path)])


def log_command(tree: WorkTree, outcome: Outcome, paths: list[str]) -> None:
    chosen = set(paths)
    decisions = sorted({breach.rule for breach in tree.states.open_breaches() if breach.path in chosen})
    if paths:
        names = tuple(map(tree.name, paths[:20]))
        tree.ledger.log(
            LogEntry(time.time(), outcome, f"hdr {outcome}", decisions=tuple(decisions), paths=names)
        )

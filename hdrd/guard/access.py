"""How commands open a work tree and change its state, without the daemon."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator

from hdrd.caller import CALLER
from hdrd.decisions.sources import personal_source
from hdrd.errors import HdrError
from hdrd.guard import innocent_versions
from hdrd.guard.settling import settle
from hdrd.guard.shared_blame import SharedBlame
from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.store.audit import LogEntry, LoggedAs
from hdrd.store.database import SetAside, StoreError
from hdrd.store.folders import is_known, known_roots
from hdrd.store.ledger import Busy
from hdrd.text import printable
from hdrd.workspace.roots import git_top


@contextlib.contextmanager
def opened(
    root: str, *, read_only: bool = True, places: Places | None = None, create: bool = False
) -> Iterator[WorkTree]:
    """The tree with every change so far attributed.

    Unless `read_only`, events wait until it is closed, and it is saved whole or StoreError is raised.
    A tree that no hook has served has no state to change, unless the caller asks to `create` it.
    Troubles that the caller does not take from the ledger are printed as warnings.
    """
    CALLER.get().admit(root)
    read_only = read_only or not (create or is_known(root) or _inherits_violations(root))
    with contextlib.closing(WorkTree(root, read_only=read_only)) as tree:
        ledger = tree.ledger
        if not read_only:
            ledger.claim()
        elif withheld := ledger.withheld():
            ledger.troubles.append(withheld)
        try:
            tree.begin(places or Places.of())
            settle(tree)
            yield tree
            if not read_only:
                ledger.commit()
        finally:
            for trouble in ledger.take_troubles():
                warn_once(trouble)


def _inherits_violations(root: str) -> bool:
    """An agent's change to a personal rule is open in every repository, and can be settled from any."""
    return git_top(root) is not None and bool(SharedBlame().held_in(personal_source(Places.of()).folder))


@contextlib.contextmanager
def opened_to_restore(root: str, *, by_agent: bool) -> Iterator[WorkTree]:
    """Restoring changes files, and the next event sees that, so it works where nothing can be saved."""
    with contextlib.ExitStack() as stack:
        try:
            tree = stack.enter_context(opened(root, read_only=False))
        except StoreError as error:
            if isinstance(error, Busy) and not by_agent:
                raise
            tree = stack.enter_context(opened(root))
            # A sandbox that forbids writing is routine; a lock that is kept, or a damaged file, is not.
            if isinstance(error, Busy):
                warn_once(str(error))
            elif isinstance(error, SetAside):
                tree.ledger.troubles.append(str(error))
        yield tree
        try:
            stack.close()
        except StoreError as error:
            warn_once(f"the restore is missing from the log: {error}")


def warn_once(text: str) -> None:
    """Once, though a command may open a tree several times."""
    if text not in (caller := CALLER.get()).warned:
        caller.warned.add(text)
        caller.print(f"warning: {printable(text)}", is_aside=True)


def vouch(tree: WorkTree, paths: Iterable[str]) -> None:
    """A person says that these paths are as they want them."""
    paths = set(paths)
    settle(tree, vouched=paths)
    history = tree.provenance()
    versions = innocent_versions.InnocentVersions(tree, history)
    for path in history.each(path for path in paths if tree.name(path) in versions.taints.by_name):
        versions.forgive(path)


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
    failures = []
    for root in filter(os.path.isdir, known_roots()):
        try:
            with opened(root, read_only=False) as tree:
                vouch(tree, [path for path in real if tree.tracker.scopes.at(path)])
        except HdrError as error:
            if _may_check(root, real):
                failures.append(f"{root}: the change is written, but not recorded as yours: {error}")
    if failures:
        raise StoreError("\n".join(failures))


def _may_check(root: str, paths: Iterable[str]) -> bool:
    with contextlib.suppress(HdrError), opened(root) as tree:
        return any(map(tree.tracker.scopes.at, paths))
    return True


def log_command(tree: WorkTree, outcome: LoggedAs, paths: list[str]) -> None:
    chosen = set(paths)
    decisions = sorted({breach.rule for breach in tree.states.open_breaches() if breach.path in chosen})
    if paths:
        names = tuple(map(tree.name, paths[:20]))
        tree.ledger.log(
            LogEntry(time.time(), outcome, f"hdr {outcome}", decisions=tuple(decisions), paths=names)
        )

"""Violations that went into a commit or a stash, so that git cannot bring them back as innocent."""

import time
from collections.abc import Collection

from hdrd.checks.base import Files
from hdrd.guard.judge import Judge
from hdrd.guard.tree import Tree
from hdrd.store.facts import Taint
from hdrd.store.ledger import Ledger
from hdrd.view import Overlay, Removed, Written
from hdrd.workspace import git
from hdrd.workspace.provenance import NO_BLOB, Provenance
from hdrd.workspace.tracker import LINK

_MAX_PER_PATH = 20


def record(tree: Tree, history: Provenance, differing: Collection[str], *, by_agent: bool) -> None:
    """Judge what the new commits and stashes hold, which the work tree may never have shown."""
    ledger = tree.ledger
    if not (by_agent or ledger.violations):
        return
    before = tree.files({*differing, *ledger.violations})
    for move, edited in history.recorded_edits():
        paths = [
            path for path in edited if path in ledger.violations or (by_agent and _is_guarded(tree, path))
        ]
        blobs, on_disk = history.blobs(move.new, paths), history.matching(move.new, paths)
        # What is on disk and accepted is clean; what a reset did not put on disk was never applied.
        doubtful = [
            path
            for path in paths
            if (path in differing if path in on_disk else not move.action.startswith("reset"))
        ]
        after = Overlay(before.view)
        for path in doubtful:
            content = git.blob(tree.root, move.new, tree.name(path)) if path in blobs else None
            after.changes[path] = Removed() if content is None else Written(content)
        judge = Judge(tree, before, Files(tree.root, after, tree.places), doubtful, history)
        for path in doubtful:
            if breaches := judge.breaches(path, _generators(tree)):
                taint = Taint(
                    blobs.get(path, NO_BLOB), move.new, ledger.accepted.find(path), breaches, time.time()
                )
                ledger.taints.put(path, (*(ledger.taints.find(path) or ()), taint)[-_MAX_PER_PATH:])


def arriving(ledger: Ledger, history: Provenance, path: str) -> Taint | None:
    """The violation that git just brought back, if that is what the path now holds."""
    for taint in ledger.taints.find(path) or ():
        # Many commits lack a file innocently, so a removal counts only where its commit is.
        if taint.blob == history.on_disk([path])[path] and (
            taint.blob != NO_BLOB
            or taint.commit in history.before.stashes
            or history.is_ancestor(taint.commit)
        ):
            return taint
    return None


def may_be_merged_in(ledger: Ledger, history: Provenance, path: str) -> bool:
    """Whether a merge or rebase may have mixed a committed violation into new content."""
    is_switch = any(move.action == "checkout" for move in history.moves)
    return path in ledger.taints and not is_switch and not history.new_stashes


def forget_removals(ledger: Ledger, path: str) -> None:
    """Once the file is back, a later removal is a new matter."""
    rest = tuple(taint for taint in ledger.taints.find(path) or () if taint.blob != NO_BLOB)
    ledger.taints.put(path, rest or None)


def _is_guarded(tree: Tree, path: str) -> bool:
    return bool(tree.tracker.scopes.at(path)) and not tree.accepted_state(path).startswith(LINK)


def _generators(tree: Tree) -> set[str]:
    sessions = tree.ledger.sessions.values()
    return {pattern for session in sessions for call in session.calls.values() for pattern in call.generators}

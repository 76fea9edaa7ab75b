"""Which work trees are in memory, and their upkeep."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator

from hdrd.errors import HdrError
from hdrd.files.folders import state_folder
from hdrd.guard.slot import Slot
from hdrd.store.folders import ROOT_FILE, is_known, known_roots, tree_folder
from hdrd.store.ledger import Ledger
from hdrd.workspace.roots import has_hdr, way_up

IDLE_SECONDS = 30 * 60
# Each holds two inotify instances, and a user often has only 128.
MAX_LOADED = 32
_PRUNE_SECONDS = 3600
_PRUNE_TURNS = 20_000
_QUIET_SECONDS = 5
_DAY = 86400


class Pool:
    def __init__(self, *, read_only: bool) -> None:
        self._read_only = read_only
        self._slots: dict[str, Slot] = {}
        self._state = state_folder()
        self._swept = 0.0

    def roots_above(self, folder: str) -> tuple[list[str], str]:
        """The roots, nearest first, and the top of the git work tree if there is one.

        A root stays one when its `.hdr` is deleted, or that would be a way around it.
        """
        folders, is_repository = way_up(folder)
        roots = []
        for found in folders:
            if has_hdr(found) or (
                (found in self._slots or is_known(found, self._state)) and os.path.isdir(found)
            ):
                roots.append(found)
        return roots, folders[-1] if is_repository else ""

    def slot(self, root: str) -> Slot:
        slot = self._slots.get(root) or self._slots.setdefault(root, Slot(root, self._read_only))
        if not slot.loaded:
            for oldest in sorted(self.loaded(), key=lambda other: -other.used)[MAX_LOADED - 1 :]:
                with _if_free(oldest) as is_free:
                    if is_free:
                        oldest.unload()
        return slot

    def loaded(self) -> list[Slot]:
        return [slot for slot in list(self._slots.values()) if slot.loaded]

    def maintain(self) -> None:
        now = time.monotonic()
        for slot in list(self._slots.values()):
            is_there = os.path.isdir(slot.root)
            is_done = now - slot.used > IDLE_SECONDS or not is_there
            is_due = now - slot.pruned > _PRUNE_SECONDS and now - slot.used > _QUIET_SECONDS
            # An error here comes again at the tree's next event, where someone hears it.
            with _if_free(slot) as is_free, contextlib.suppress(HdrError):
                if is_free and is_there:
                    slot.save(prune=is_done or is_due or slot.turns_since_pruning > _PRUNE_TURNS)
                if is_free and is_done:
                    slot.unload()
        if now - self._swept > _DAY or not self._swept:
            self._swept = now
            _remove_abandoned_state()


@contextlib.contextmanager
def _if_free(slot: Slot) -> Iterator[bool]:
    is_free = slot.lock.acquire(blocking=False)
    try:
        yield is_free
    finally:
        if is_free:
            slot.lock.release()


def _remove_abandoned_state() -> None:
    """A missing work tree may only be unmounted: its state stays a month, or while a violation is open."""
    for root in known_roots():
        with contextlib.suppress(OSError, HdrError):
            folder = tree_folder(root)
            is_old = time.time() - os.stat(f"{folder}/{ROOT_FILE}").st_mtime > 30 * _DAY
            if is_old and not os.path.isdir(root) and not _holds_violations(root):
                shutil.rmtree(folder)


def _holds_violations(root: str) -> bool:
    with contextlib.closing(Ledger(root, read_only=True)) as ledger:
        ledger.begin()
        return bool(ledger.violations or ledger.dormant)

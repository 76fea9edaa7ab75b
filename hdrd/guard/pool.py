"""The work trees in memory, each behind a lock of its own."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Iterator

from hdrd.advice.adviser import Advice
from hdrd.files.folders import state_folder
from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.store.folders import ROOT_FILE, is_known, known_roots, tree_folder
from hdrd.workspace.roots import enclosing, has_hdr

IDLE_SECONDS = 30 * 60
# Each holds two inotify instances, and a user often has only 128.
MAX_LOADED = 32
_PRUNE_SECONDS = 3600
_PRUNE_TURNS = 20_000
_QUIET_SECONDS = 5
_DAY = 86400


class Slot:
    def __init__(self, root: str, read_only: bool) -> None:
        self.root = root
        self.loaded: tuple[WorkTree, Advice] | None = None
        self.lock = threading.Lock()
        self.used = self.pruned = time.monotonic()
        self.turns_since_pruning = 0
        self._read_only = read_only

    @contextlib.contextmanager
    def turn(self, places: Places) -> Iterator[tuple[WorkTree, Advice]]:
        with self.lock:
            self.used = time.monotonic()
            self.turns_since_pruning += 1
            self.loaded = self.loaded or (WorkTree(self.root, read_only=self._read_only), Advice(self.root))
            try:
                self.loaded[0].begin(places)
                yield self.loaded
                self.loaded[0].ledger.end()
            except BaseException:
                # Half an event's changes must not outlive it; the database has the last whole state.
                self.unload()
                raise

    def start_over(self, places: Places) -> WorkTree:
        """Within a turn, drop what it has done so far and load the last whole state."""
        assert self.loaded
        self.loaded[0].close()
        self.loaded = (WorkTree(self.root, read_only=self._read_only), self.loaded[1])
        self.loaded[0].begin(places)
        return self.loaded[0]

    def prune(self) -> None:
        if self.loaded:
            ledger = self.loaded[0].ledger
            self.loaded[0].begin(self.loaded[0].places[0])
            ledger.prune()
            ledger.end()
        self.pruned, self.turns_since_pruning = time.monotonic(), 0

    def unload(self) -> None:
        for part in self.loaded or ():
            part.close()
        self.loaded = None


class Pool:
    def __init__(self, *, read_only: bool) -> None:
        self._read_only = read_only
        self._slots: dict[str, Slot] = {}
        self._state = state_folder()
        self._swept = 0.0

    def roots_above(self, folder: str) -> list[str]:
        """Nearest first. A root stays one when its `.hdr` is deleted, or that would be a way around it."""
        return [
            found
            for found in enclosing(folder)
            if has_hdr(found)
            or ((found in self._slots or is_known(found, self._state)) and os.path.isdir(found))
        ]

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
        for slot in self.loaded():
            is_done = now - slot.used > IDLE_SECONDS or not os.path.isdir(slot.root)
            is_due = now - slot.pruned > _PRUNE_SECONDS and now - slot.used > _QUIET_SECONDS
            with _if_free(slot) as is_free:
                if (
                    is_free
                    and os.path.isdir(slot.root)
                    and (is_done or is_due or slot.turns_since_pruning > _PRUNE_TURNS)
                ):
                    slot.prune()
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
    """A work tree that is gone keeps its state for a month, in case it was only unmounted."""
    for root in known_roots():
        with contextlib.suppress(OSError):
            folder = tree_folder(root)
            if (
                not os.path.isdir(root)
                and time.time() - os.stat(f"{folder}/{ROOT_FILE}").st_mtime > 30 * _DAY
            ):
                shutil.rmtree(folder)

"""One work tree in memory, behind its lock: taking turns with it, saving it and dropping it."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator

from hdrd.advice.adviser import Advice
from hdrd.errors import HdrError
from hdrd.guard.lull import Lull
from hdrd.guard.vouched_files import hand_back_to_git
from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.store.ledger import Ledger
from hdrd.workspace import heap
from hdrd.workspace.git import GitError

_PAUSE_SECONDS = 0.5
_SEARCH_SECONDS, _YIELD_SECONDS = 0.003, 0.0003


class Slot:
    def __init__(self, root: str, read_only: bool) -> None:
        self.root = root
        self.loaded: tuple[WorkTree, Advice] | None = None
        self.lock = threading.Lock()
        self.used = self.pruned = time.monotonic()
        self.turns_since_pruning = 0
        self.is_in_lull = False
        """Within a turn: nothing has changed since the last, so there is nothing to settle."""
        self._lull: Lull | None = None
        self._is_loading = False
        self._read_only = read_only
        self._unsaved: Ledger | None = None
        """What a tree that is no longer loaded could not save."""
        self._is_scanning = False

    def begin_turn(self, places: Places) -> tuple[WorkTree, Advice]:
        """`end_turn` or `abandon_turn` must follow, unless this raises."""
        self.lock.acquire()
        try:
            self.used = time.monotonic()
            self.turns_since_pruning += 1
            self._is_loading = not self.loaded
            self.loaded = loaded = self.loaded or (self._new_tree(), self._new_advice())
            self.is_in_lull = self._lull is not None and self._lull.has_lasted(places)
            if not self.is_in_lull:
                loaded[0].begin(places)
        except BaseException:
            self.abandon_turn()
            raise
        return loaded

    def end_turn(self, *, is_settled: bool = False) -> None:
        """A lull begins if the turn has settled the tree."""
        assert self.loaded
        tree = self.loaded[0]
        try:
            if not (was_idle := self.is_in_lull and is_settled and tree.ledger.pause()):
                self._finish_turn(tree)
            if is_settled:
                self._lull = self._lull or Lull(tree)
                self._lull.begin(was_idle=was_idle)
        except BaseException:
            self.abandon_turn()
            raise
        self.lock.release()

    def abandon_turn(self) -> None:
        """Half an event's changes must not outlive it. The next turn loads the last whole state."""
        try:
            self._drop()
        finally:
            self.lock.release()

    @contextlib.contextmanager
    def turn(self, places: Places) -> Iterator[tuple[WorkTree, Advice]]:
        loaded = self.begin_turn(places)
        try:
            yield loaded
        except BaseException:
            self.abandon_turn()
            raise
        self.end_turn()

    def has_reading_to_do(self) -> bool:
        with self.lock:
            return not self.loaded or self.loaded[0].ledger.is_new or self.loaded[0].tracker.has_news()

    def start_over(self, places: Places) -> WorkTree:
        """Within a turn, drop what it has done so far and load the last whole state."""
        assert self.loaded
        self.is_in_lull, self._lull = False, None
        self._close(self.loaded[0])
        self.loaded = (self._new_tree(), self.loaded[1])
        self.loaded[0].begin(places)
        return self.loaded[0]

    def save(self, *, prune: bool = False) -> None:
        """Between events: write what is unsaved, and any file that was removed."""
        self._lull = None
        if self.loaded:
            try:
                tree = self.loaded[0]
                for database in tree.ledger.databases():
                    database.hurry()
                tree.begin(tree.places[0])
                if prune:
                    with contextlib.suppress(GitError):
                        hand_back_to_git(tree)
                    tree.ledger.prune()
                    self.pruned, self.turns_since_pruning = time.monotonic(), 0
                tree.end()
                if time.monotonic() - self.used > _PAUSE_SECONDS:
                    tree.ledger.database.checkpoint()
                    tree.ledger.kept.database.checkpoint()
            except BaseException:
                self._drop()
                raise
        if ledger := self._unsaved:
            try:
                ledger.begin()
            finally:
                ledger.end()
            if ledger.is_saved:
                ledger.close()
                self._unsaved = None

    def unload(self) -> None:
        try:
            if self.loaded and os.path.isdir(self.root):
                with contextlib.suppress(HdrError, OSError):
                    self.save()
        finally:
            self._drop()

    def _finish_turn(self, tree: WorkTree) -> None:
        tree.end()
        if self._is_loading and tree.reflog.git_folder:
            with contextlib.suppress(HdrError):
                # Only taints that are in memory can be written again if their file is removed.
                tree.taints()
            if tree.tracker.clean.folders:
                heap.give_back()
        if tree.search.folders_left and not (self._is_scanning or self._read_only):
            self._start_scan()

    def _start_scan(self) -> None:
        # Without a thread, the first verdict that needs the scan finishes it.
        with contextlib.suppress(RuntimeError):
            threading.Thread(target=self._scan, name="scan", daemon=True).start()
            self._is_scanning = True

    def _scan(self) -> None:
        """Finish the scan between events. One that comes meanwhile waits for a few files at most."""
        goes_on = True
        while goes_on:
            time.sleep(_YIELD_SECONDS)
            # An error comes again at the next event that needs the files, where someone hears it.
            with self.lock, contextlib.suppress(HdrError, OSError):
                goes_on = self._is_scanning = False
                goes_on = self._is_scanning = self._scan_some()

    def _scan_some(self) -> bool:
        """Returns whether more is left."""
        if not self.loaded:
            return False
        tree, deadline = self.loaded[0], time.monotonic() + _SEARCH_SECONDS
        self._lull = None
        try:
            while tree.search.folders_left:
                tree.search.step()
                if time.monotonic() > deadline:
                    return True
        except BaseException:
            self._drop()
            raise
        self.save()
        heap.give_back()
        return False

    def _drop(self) -> None:
        if loaded := self.loaded:
            self.loaded = self._lull = None
            self._close(loaded[0])
            loaded[1].close()

    def _close(self, tree: WorkTree) -> None:
        tree.close()
        if not tree.ledger.is_saved:
            self._unsaved = Ledger(self.root, read_only=False)
            self._unsaved.take_over(tree.ledger)
            self._unsaved.signal_unsaved()

    def _new_advice(self) -> Advice:
        return Advice(self.root, self.lock, watches=not self._read_only)

    def _new_tree(self) -> WorkTree:
        tree = WorkTree(self.root, read_only=self._read_only)
        if self._unsaved:
            self._unsaved.close()
            tree.ledger.take_over(self._unsaved)
            tree.ledger.signal_unsaved()
            self._unsaved = None
        return tree

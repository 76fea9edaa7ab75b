"""Blaming a change by when it was made, where the watcher may report it only after a later event.

Each look that may have missed changes is stored as a span. A sweep misses nothing, and so ends them all.
"""

import os

from hdrd.blame.calls import Call, Suspects, Suspicion
from hdrd.blame.spans import Span, at_work, late_suspicion
from hdrd.effects.model import Effects
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.file_clock import changed_at, file_time

MAX_SPANS = 2000
"""Past this many, the next event sweeps."""
_RECORDING = frozenset(("commit", "push", "stash"))


def records_changes(effects: Effects) -> bool:
    """Whether a call may commit, stash or push, so that its verdict depends on every change so far."""
    return any(
        command[0].endswith("git") and not _RECORDING.isdisjoint(command) for command in effects.commands
    )


class Blamer:
    """Names the suspects for the changes of one look at the disk. Make it before that look."""

    def __init__(self, tree: WorkTree, asking: str | None, ending: Call | None) -> None:
        self._tree = tree
        self._spans = tree.ledger.spans
        self._asking = asking
        self._ending = ending
        self._clock = None if tree.tracker.is_watching else file_time()

    @property
    def needs_sweep(self) -> bool:
        return len(self._spans) >= MAX_SPANS

    def suspects(self, now: float) -> Suspects:
        return Suspects(self._tree.ledger.sessions, now, self._asking, self._ending)

    def suspicion(self, path: str, suspects: Suspects, *, is_news: bool) -> Suspicion | None:
        """`is_news` if this look found the change, and did not only judge an old one again."""
        tree = self._tree
        if self._spans and is_news:
            when = self._made_at(path)
            if spans := [span for span in self._spans.values() if span.holds(when)]:
                sessions, is_rule = tree.ledger.sessions, tree.is_decision(path)
                found = late_suspicion(spans, path, when, sessions, self._asking, is_rule=is_rule)
                if found or not self._may_be_after(when):
                    return found
        if not suspects:
            return None
        try:
            when = os.lstat(path).st_ctime
        except OSError:
            when = 0.0
        return suspects.of(path, when, is_rule=tree.is_decision(path))

    def finish(self, now: float, *, saw_all: bool) -> None:
        """Every change that the look found is judged."""
        tracker = self._tree.tracker
        if saw_all:
            for key in list(self._spans):
                self._spans.put(key, None)
        else:
            until, sessions = (self._clock or file_time())[1], at_work(self._tree.ledger.sessions, now)
            span = Span(tracker.looked_at, until, now, sessions, self._asking, self._ending)
            self._spans.put(str(len(self._spans)), span)
        tracker.looked_at = self._clock[0] if self._clock else 0.0
        tracker.removed_at.clear()

    def _may_be_after(self, when: float) -> bool:
        """Whether timestamps are too coarse to say on which side of the last look a change was made."""
        return when + when.is_integer() >= self._tree.tracker.looked_at > 0

    def _made_at(self, path: str) -> float:
        """A removed file has no time, and one that came with its folder has an old one."""
        tree, start = self._tree, next(iter(self._spans.values())).since
        while len(path) >= len(tree.root):
            if not os.path.lexists(path):
                if (when := tree.tracker.removed_at.get(path)) and when >= start:
                    return when
            elif (when := changed_at(path)) + when.is_integer() >= start:
                return when
            path = path.rpartition("/")[0]
        return 0.0

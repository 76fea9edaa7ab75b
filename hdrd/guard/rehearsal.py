"""Calls that are judged and never made, for `hdr why`."""

import contextlib
import itertools
from collections.abc import Iterator

from hdrd.advice.adviser import Advice
from hdrd.caller import CALLER
from hdrd.effects.model import Action
from hdrd.events import Event, Moment, ToolCall, Verdict
from hdrd.guard.access import opened, warn_once
from hdrd.guard.engine import Guard
from hdrd.guard.settling import settle
from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.workspace.roots import has_hdr


class Rehearsal(Guard):
    """A tree is loaded only once, and one that was `opened` is not settled again: both are slow."""

    def __init__(self, cwd: str) -> None:
        super().__init__(read_only=True)
        self._cwd = cwd
        # A session is told of an open violation only once.
        self._sessions = (f"hdr why {number}" for number in itertools.count())

    def verdict(self, action: Action, tool: str) -> Verdict:
        verdicts: list[Verdict] = []
        session, call = next(self._sessions), ToolCall(tool, "", action)
        event = Event("", Moment.BEFORE_TOOL, session, self._cwd, Places.of(), call, can_ask=True)
        self.handle(event, verdicts.append)
        return verdicts[0]

    @contextlib.contextmanager
    def opened(self, root: str) -> Iterator[tuple[WorkTree, Advice]]:
        """Like `access.opened`. Ask for no verdict before it has ended."""
        if not has_hdr(root):
            # In the pool, it would count as a root for the verdicts.
            with opened(root) as tree, contextlib.closing(Advice(root, watches=False)) as advice:
                yield tree, advice
            return
        CALLER.get().admit(root)
        with self._pool.slot(root).turn(Places.of()) as (tree, advice):
            try:
                settle(tree)
                tree.is_frozen = True
                yield tree, advice
            finally:
                for trouble in filter(None, [tree.ledger.withheld(), *tree.ledger.take_troubles()]):
                    warn_once(trouble)

"""Each path's state, as a view over the ledger's tables. Only this module writes those tables."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from hdrd.blame import states
from hdrd.blame.breach import Breach, breaches_at
from hdrd.blame.observations import Observation
from hdrd.blame.rows import Accepted, Rewrite, Sides, Violation
from hdrd.blame.states import PathState, Transition
from hdrd.store.ledger import Ledger
from hdrd.store.table import Table

_Row = TypeVar("_Row")


class PathStates:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.violations: Mapping[str, Violation] = ledger.violations
        """Of the paths that are Violated, InDoubt or Emptied."""
        self.rewrites: Mapping[str, Rewrite] = ledger.rewrites
        self.conflicts: Mapping[str, Sides] = ledger.conflicts
        self.broken: Mapping[str, str] = ledger.broken
        self.drafts: Mapping[str, str] = ledger.drafts
        self.dormant: Mapping[str, tuple[Violation, Accepted | None]] = ledger.dormant

    def of(self, path: str) -> PathState:
        ledger = self._ledger
        rewrite, draft = ledger.rewrites.find(path), ledger.drafts.find(path)
        rest = states.Rewritten(rewrite) if rewrite else states.Draft(draft) if draft else states.SETTLED
        text = ledger.broken.find(path)
        released = rest if text is None else states.Broken(text, rest)
        violation = ledger.violations.find(path)
        judged = states.held(violation, released) if violation else released
        sides = ledger.conflicts.find(path)
        awake = judged if sides is None else states.InConflict(sides, judged)
        dormant = ledger.dormant.find(path)
        return states.Dormant(*dormant, awake) if dormant else awake

    def step(self, path: str, observation: Observation) -> Transition:
        before = self.of(path)
        transition = states.step(before, observation)
        if transition.state != before:
            self._store(path, transition.state)
        return transition

    def is_draft(self, path: str) -> bool:
        accepted = self._ledger.accepted.find(path)
        return accepted is not None and self._ledger.drafts.find(path) == accepted.state

    def held_back(self) -> Collection[str]:
        """The paths whose baseline is not what the disk holds."""
        return {*self.violations, *self.conflicts} if self.conflicts else self.violations

    def against_agents(self) -> dict[str, Violation]:
        """The violations that an agent made, or may have."""
        return {path: found for path, found in self.violations.items() if found.by != "person"}

    def open_breaches(self) -> list[Breach]:
        """Those of violations, and of people's uncommitted rewrites."""
        return breaches_in({**self.rewrites, **self.violations})

    def _store(self, path: str, state: PathState) -> None:
        ledger = self._ledger
        _put(
            ledger.dormant,
            path,
            (state.violation, state.baseline) if isinstance(state, states.Dormant) else None,
        )
        state = state.under if isinstance(state, states.Dormant) else state
        _put(ledger.conflicts, path, state.sides if isinstance(state, states.InConflict) else None)
        state = state.under if isinstance(state, states.InConflict) else state
        _put(ledger.violations, path, state.violation if isinstance(state, states.Held) else None)
        state = state.under if isinstance(state, states.Held) else state
        _put(ledger.broken, path, state.text if isinstance(state, states.Broken) else None)
        state = state.under if isinstance(state, states.Broken) else state
        _put(ledger.rewrites, path, state.rewrite if isinstance(state, states.Rewritten) else None)
        _put(ledger.drafts, path, state.content if isinstance(state, states.Draft) else None)


def breaches_in(rows: Mapping[str, Violation | Rewrite]) -> list[Breach]:
    return [breach for path, row in rows.items() for breach in breaches_at(path, row.breaches)]


def _put(table: Table[_Row], path: str, row: _Row | None) -> None:
    if table.find(path) != row:
        table.put(path, row)

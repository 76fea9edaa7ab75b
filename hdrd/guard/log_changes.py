"""Which changes to the decision log an agent may make."""

import functools
import itertools
import json
from collections.abc import Collection

from hdrd.checks.base import Files
from hdrd.decisions.log import escapes
from hdrd.decisions.model import Decision, Entry, InvalidDecision, Ruling
from hdrd.decisions.sources import is_own
from hdrd.files.view import UnknownContent
from hdrd.guard.decision_files import Parsed
from hdrd.guard.work_tree import WorkTree
from hdrd.text import some


class LogChanges:
    """Judges the files of the repository's own log among `changed`, which change together.

    Other sources need no such care: `RULE_SOURCES` lets an agent change nothing there.
    """

    def __init__(self, tree: WorkTree, after: Files, changed: Collection[str]) -> None:
        self._tree = tree
        self._after = after
        self._changed = changed

    def objection(self, path: str) -> str | None:
        if not self._tree.is_own_decision(path):
            return None
        name, old = self._tree.name(path), self._tree.decisions.get(path)
        is_broken = path in self._tree.states.broken
        is_free = old is None or (self._tree.states.is_draft(path) and len(old.history) == 1)
        if path not in self._results:
            return None if is_free or is_broken else f"{name} is changed"
        new = self._results[path]
        if new is None:
            return None if self._may_remove(path, old, is_free) else f"{name} is removed"
        if isinstance(new, InvalidDecision):
            # A repair may take several steps; the last valid history stays in force meanwhile.
            return None if is_broken else f"the decision is invalid: {'; '.join(map(str, new.problems[:3]))}"
        if old and new.id == old.id and new.says_the_same(old):
            return None
        holder = self._other_holder(path, new)
        if holder and not (old and old.id == new.id):
            free_id = self._tree.book.log.free_id(found.id for found in self._sides)
            return f"{name} takes {new.id}, which is the id of {holder}; {free_id} is free"
        if self._is_carried_over(path, old, new) or (is_broken and self._is_repair(path, old, new)):
            return None
        if old and not is_free:
            grows = new.id == old.id and new.extends(old)
            return f"{old.id} is {'revised or retired' if grows else 'rewritten'} in {name}"
        return self._fault_of_new(new)

    def _fault_of_new(self, new: Decision) -> str | None:
        if len(new.history) > 1:
            return f"{new.source} is new but has several entries; a new decision has one"
        if new.supersedes:
            return f"{new.source} retires {some(list(new.supersedes))} through `supersedes`"
        problem = next(escapes(new, self._tree.root, self._after.view), None)
        return f"the decision is invalid: {problem}" if problem else lockout(new)

    def _may_remove(self, path: str, old: Decision | None, is_free: bool) -> bool:
        if old is None:
            # An invalid file is someone's intended rule, unless it holds nothing at all.
            return not self._tree.states.broken.get(path)
        if is_free or None in (self._tree.states.conflicts.get(path) or ()):
            return True
        return any(
            found.says_the_same(old)
            and (self._collides(old) or (found.id == old.id and other.endswith(f"/{old.id}.json")))
            for other, found in self._decisions_after.items()
        )

    def _is_carried_over(self, path: str, old: Decision | None, new: Decision) -> bool:
        """Whether the file takes a history that exists already: a move, a free id, or one side of a merge."""
        if old and new.says_the_same(old) and self._collides(old):
            return True
        if old and path not in self._tree.states.conflicts:
            return False
        movable = [
            found
            for other, found in self._tree.decisions.items()
            if is_own(found.id)
            if self._collides(found) or (other in self._results and self._results[other] is None)
        ]
        return any(new.says_the_same(found) for found in (*movable, *self._sides))

    def _is_repair(self, path: str, old: Decision | None, new: Decision) -> bool:
        """It keeps the last valid history, and adds only what the invalid file was trying to say."""
        if old and not (new.id == old.id and new.extends(old)):
            return False
        text = self._tree.states.broken[path]
        added = new.history[len(old.history) if old else 1 :]
        return all(_is_spelled_in(entry, text) for entry in added) and all(
            retired in text for retired in new.supersedes
        )

    def _other_holder(self, path: str, new: Decision) -> str | None:
        others = self._decisions_after.items()
        return next((found.source for other, found in others if found.id == new.id and other != path), None)

    def _collides(self, decision: Decision) -> bool:
        return decision.id in self._colliding_ids

    @functools.cached_property
    def _colliding_ids(self) -> set[str]:
        ordered = self._tree.book.log.decisions
        return {one.id for one, other in itertools.pairwise(ordered) if one.id == other.id}

    @functools.cached_property
    def _results(self) -> dict[str, Parsed | None]:
        """What each changed file will be, where that can be known."""
        results: dict[str, Parsed | None] = {}
        for path in filter(self._tree.is_own_decision, self._changed):
            try:
                if self._after.view.kind(path) is None:
                    results[path] = None
                    continue
                results[path] = self._tree.decisions.parse(path, self._after.view.read(path))
            except OSError:
                results[path] = self._tree.decisions.parse(path, None)
            except UnknownContent:
                pass
        return results

    @functools.cached_property
    def _decisions_after(self) -> dict[str, Decision]:
        merged = {**self._tree.decisions, **self._results}
        return {
            path: found for path, found in merged.items() if isinstance(found, Decision) and is_own(found.id)
        }

    @functools.cached_property
    def _sides(self) -> list[Decision]:
        conflicts = self._tree.states.conflicts.items()
        versions = [
            self._tree.decisions.parse(path, side)
            for path, sides in conflicts
            if self._tree.is_own_decision(path)
            for side in sides
        ]
        return [found for found in versions if isinstance(found, Decision)]


def lockout(decision: Decision) -> str | None:
    """Why an agent that added this decision could not take it back."""
    if needed := decision.last_ruling.check.lockout():
        return f"{decision.id} denies {needed}, which you need to correct it; only a person may add it"
    return None


def _is_spelled_in(entry: Entry, text: str) -> bool:
    words = [entry.rationale, entry.title if isinstance(entry, Ruling) else "retire"]
    return all(word in text or json.dumps(word)[1:-1] in text for word in words)

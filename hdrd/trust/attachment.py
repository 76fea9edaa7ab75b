"""Finds the decision that an entry is about, even if its record was renumbered, renamed or retitled."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import astuple

from hdrd.trust.entries import RecordName, SubjectName
from hdrd.trust.subjects import Subject

# Weights, in the order of RecordName's fields. Title and text count for more, as another record may be
# given the same path or number.
_WEIGHTS = (1, 1, 2, 2, 2)


class Attachment:
    def __init__(self, subjects: Iterable[Subject]) -> None:
        self._known: dict[SubjectName, Subject | None] = {}
        self._by_mark: dict[tuple[int, str], list[Subject]] = defaultdict(list)
        for subject in subjects:
            self._known.setdefault(subject.name, subject)
            if isinstance(subject.name, RecordName):
                for mark in _marks(subject.name):
                    self._by_mark[mark].append(subject)

    def subject_of(self, name: SubjectName) -> Subject | None:
        if name not in self._known:
            self._known[name] = self._nearest(name) if isinstance(name, RecordName) else None
        return self._known[name]

    def _nearest(self, name: RecordName) -> Subject | None:
        """The record that best matches the stored name. It must have its path, or two other fields."""
        shared: dict[str, list[int]] = defaultdict(list)
        subjects = {}
        for mark in _marks(name):
            for subject in self._by_mark.get(mark, ()):
                shared[subject.path].append(_WEIGHTS[mark[0]])
                subjects[subject.path] = subject
        ranks = {
            path: (sum(weights), path == name.path)
            for path, weights in shared.items()
            if len(weights) > 1 or path == name.path
        }
        highest = max(ranks.values(), default=None)
        best = [path for path, rank in ranks.items() if rank == highest]
        return subjects[best[0]] if len(best) == 1 else None


def _marks(name: RecordName) -> list[tuple[int, str]]:
    return [(at, value) for at, value in enumerate(astuple(name)) if value]

"""The supersession graph, laid out as a commit graph is: a row for each record, with arrows in the margin.

That shape fits a phone, and holds chains of any length, merges, splits and cycles alike.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from hdrd.records.collection import Collection
from hdrd.records.model import Record

_MOST_LANES = 8


class Arrow(Struct):
    """From a record's row to that of the record that supersedes it."""

    old: int
    new: int
    clause: str
    is_circular: bool
    lane: int = 0


class Lineage(Struct, frozen=True):
    """Records that supersession connects."""

    records: list[Record]
    arrows: list[Arrow]

    @property
    def lanes(self) -> int:
        return 1 + max(arrow.lane for arrow in self.arrows)

    @property
    def is_circular(self) -> bool:
        return any(arrow.is_circular for arrow in self.arrows)


def lineages(collection: Collection) -> list[Lineage]:
    return [Lineage(group, _arrows(collection, group)) for group in _connected(collection)]


def _connected(collection: Collection) -> Iterator[list[Record]]:
    neighbours = defaultdict(set)
    for record in collection.records:
        for link in record.superseded_by:
            if link.path:
                neighbours[record.path].add(link.path)
                neighbours[link.path].add(record.path)
    order = {record.path: at for at, record in enumerate(collection.records)}
    for start in order:
        group, queue = set(), [start]
        for path in queue:
            if path in neighbours:
                group.add(path)
                queue += neighbours.pop(path)
        if group:
            yield [collection.by_path[path] for path in sorted(group, key=order.__getitem__)]


def _arrows(collection: Collection, group: list[Record]) -> list[Arrow]:
    rows = {record.path: row for row, record in enumerate(group)}
    arrows = []
    for old in group:
        for link in (link for link in old.superseded_by if link.path):
            new = collection.by_path[link.path]
            # Two records may each replace a part of the other; only whole replacements go round in a circle.
            is_circular = not link.clause and any(found is old for found in (new, *collection.chain(new)))
            arrows.append(Arrow(rows[old.path], rows[new.path], link.clause, is_circular))
    _assign_lanes(arrows)
    return arrows


def _assign_lanes(arrows: list[Arrow]) -> None:
    """Short arrows lie innermost, so that few cross. The outermost lane is shared once all are taken."""
    taken: list[set[int]] = [set() for _ in range(_MOST_LANES)]
    for arrow in sorted(arrows, key=lambda arrow: abs(arrow.new - arrow.old)):
        gaps = range(min(arrow.old, arrow.new), max(arrow.old, arrow.new))
        arrow.lane = next((lane for lane, used in enumerate(taken) if used.isdisjoint(gaps)), _MOST_LANES - 1)
        taken[arrow.lane].update(gaps)

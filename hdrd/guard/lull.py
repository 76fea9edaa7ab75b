"""Most events come when nothing has changed since the last. A lull tells that at a glance.

After an event's reply, each part of a settled tree says what it would find on disk if nothing were to
happen. The next event compares just that. If anything differs, it loads and settles in the usual way.
"""

from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.workspace.glance import Glance, by_folder
from hdrd.workspace.stamps import Expected


class Lull:
    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._is_on = False
        self._expected: Expected = {}
        self._whole = self._short = Glance({})
        self._is_short_outdated = True

    def begin(self, *, was_idle: bool) -> None:
        """Call it after a turn that settled the tree. One that `was_idle` found and changed nothing."""
        tree = self._tree
        goes_on = was_idle and not (tree.pending or tree.ledger.has_troubles)
        expected = self._expected if goes_on else _expected(tree)
        self._is_on = expected is not None
        if expected is not None and (expected != self._expected or self._is_short_outdated):
            self._expected, self._whole = expected, Glance(expected)
            self._short, self._is_short_outdated = Glance(by_folder(expected)), False

    def has_lasted(self, places: Places) -> bool:
        """Ends it, too. It takes the tree's turn among processes if that needs no wait."""
        tree, was_on = self._tree, self._is_on
        self._is_on, self._is_short_outdated = False, True
        if not was_on or places != tree.places[0] or tree.tracker.has_news() or not tree.ledger.resume():
            return False
        self._is_short_outdated = not self._short.holds()
        return not self._is_short_outdated or self._whole.holds()


def _expected(tree: WorkTree) -> Expected | None:
    """None if the next turn has work to do in any case."""
    baseline, ledger = tree.baseline, tree.ledger
    if tree.pending or tree.is_first_sight or baseline.awaits_git or baseline.has_moved_rules:
        return None
    if ledger.spans or ledger.header.places != tree.places or ledger.has_troubles or tree.problems():
        return None
    expected: Expected = {}
    for part in (
        tree.tracker.expected(),
        tree.tracker.scopes.personal.expected(),
        tree.reflog.expected(ledger.header.git),
        ledger.expected(),
    ):
        if part is None or any(expected[path] != part[path] for path in expected.keys() & part.keys()):
            return None
        expected |= part
    return expected

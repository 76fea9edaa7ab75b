"""A person's changes: they are adopted, and the person is told what follows from them."""

from hdrd.blame.rows import Rewrite
from hdrd.decisions.model import AgentReadOnly, AppendOnly
from hdrd.guard import messages
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.provenance import Provenance


class PersonsChanges:
    def __init__(self, tree: WorkTree, history: Provenance) -> None:
        self._tree = tree
        self._history = history
        self._rewritten: dict[str, dict[str, str]] = {}
        self._failing: dict[str, dict[str, str]] = {}

    def note(self, path: str, breaches: dict[str, str]) -> None:
        """Call it before the baseline follows. `breaches` are those that an agent would be held to."""
        tree = self._tree
        if tree.is_decision(path):
            rewrites = breaches if self._loses_history(path) else {}
        else:
            rewrites = self._of_kind(breaches, AppendOnly)
            allowed = rewrites | self._of_kind(breaches, AgentReadOnly)
            self._failing[path] = {rule: text for rule, text in breaches.items() if rule not in allowed}
        original = tree.ledger.accepted.find(path)
        if rewrites and original and path not in tree.ledger.rewrites:
            tree.ledger.rewrites.put(path, Rewrite(rewrites, original))
            self._rewritten[path] = rewrites

    def notices(self) -> list[str]:
        return messages.persons_changes(self._tree.book, self._still_rewritten(), self._failing)

    def _loses_history(self, path: str) -> bool:
        tree, old = self._tree, self._tree.decisions.get(path)
        if old is None:
            return False
        on_disk = tree.decisions_on_disk([path] if path in tree.tracker.seen else None)
        is_invalid = path in tree.tracker.seen and not on_disk
        return not is_invalid and not any(new.id == old.id and new.extends(old) for new in on_disk)

    def _of_kind(self, breaches: dict[str, str], kind: type) -> dict[str, str]:
        rules = self._tree.book.by_id
        return {rule: text for rule, text in breaches.items() if isinstance(rules[rule].check, kind)}

    def _still_rewritten(self) -> dict[str, dict[str, str]]:
        """End the rewrites that are committed, and return the new ones that are not."""
        rewrites, history = self._tree.ledger.rewrites, self._history
        doubtful = set(rewrites if history.git_acted else self._rewritten)
        if not (doubtful and history.git_folder):
            return self._rewritten
        committed = history.matching("HEAD", doubtful)
        # A file that was never committed is its author's to change: that is said once, not held open.
        for path in committed | (doubtful - history.committed(doubtful).keys()):
            rewrites.put(path, None)
        return {
            path: found
            for path, found in self._rewritten.items()
            if path not in committed or not history.moves
        }

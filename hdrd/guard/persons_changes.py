"""What a person is told about their own changes, which hdr accepts."""

from hdrd.blame.breach import Breach, breaches_at
from hdrd.blame.observations import RewriteEnded
from hdrd.blame.states import Emptied, PathState, Rewritten
from hdrd.decisions.model import Decision, InvalidDecision
from hdrd.decisions.pins import pin_warnings
from hdrd.files.view import is_within
from hdrd.guard import messages
from hdrd.guard.rulebook import traits
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.provenance import Provenance


class PersonsChanges:
    def __init__(self, tree: WorkTree, history: Provenance) -> None:
        self._tree = tree
        self._history = history
        self._rewritten: list[Breach] = []
        self._failing: list[Breach] = []
        self._has_emptied_log = False
        self._has_edited_pack = False

    def rewrites_among(self, path: str, breaches: list[Breach]) -> list[Breach]:
        """The breaches that lose history."""
        if self._tree.is_decision(path):
            return breaches if self._tree.is_own_decision(path) and self._loses_entries(path) else []
        return [breach for breach in breaches if traits(self._tree.book.by_id[breach.rule]).is_history]

    def note(self, path: str, breaches: list[Breach], before: PathState, after: PathState) -> None:
        """A change with these breaches took the path from one state to the other."""
        self._has_emptied_log |= isinstance(after, Emptied) and not isinstance(before, Emptied)
        if is_packed := is_within(path, self._tree.tracker.scopes.packs_folder):
            self._has_edited_pack |= path not in self._tree.states.violations
        if isinstance(after, Rewritten) and not isinstance(before, Rewritten):
            self._rewritten += breaches_at(path, after.rewrite.breaches)
        if path not in self._tree.states.violations and not (is_packed or self._tree.is_decision(path)):
            kinds = ((breach, traits(self._tree.book.by_id[breach.rule])) for breach in breaches)
            self._failing += [breach for breach, kind in kinds if kind.binds_people and not kind.is_history]

    def notices(self) -> list[str]:
        emptied = [messages.LOG_EMPTIED] if self._has_emptied_log else []
        altered = [f"hdr: {text}" for text in pin_warnings(self._tree.root)] if self._has_edited_pack else []
        others = messages.persons_changes(self._tree.book, self._still_rewritten(), self._failing)
        return emptied + altered + others

    def _loses_entries(self, path: str) -> bool:
        decisions = self._tree.decisions
        old, here = decisions.get(path), decisions.on_disk(path)
        if old is None or isinstance(here, InvalidDecision):
            return False
        # A file that is gone may only have been renamed.
        candidates = [here] if here else map(decisions.on_disk, decisions.paths_on_disk())
        return not any(
            isinstance(new, Decision) and new.id == old.id and new.extends(old) for new in candidates
        )

    def _still_rewritten(self) -> list[Breach]:
        """End the rewrites that are committed, and return the new ones that are not."""
        tree, history = self._tree, self._history
        paths = set(tree.states.rewrites) if history.git_acted else {each.path for each in self._rewritten}
        if not (paths and history.git_folder):
            return self._rewritten
        committed = history.matching("HEAD", paths)
        # A file that was never committed is its author's to change: that is said once, not held open.
        for path in committed | (paths - history.committed(paths).keys()):
            tree.observe(path, RewriteEnded())
        return [each for each in self._rewritten if each.path not in committed or not history.moves]

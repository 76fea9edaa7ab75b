"""One work tree in memory: its files, their baseline and states, and the rules in force."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from hdrd.blame.breach import Breach
from hdrd.blame.calls import Suspicion
from hdrd.blame.observations import Look, Observation, Unwatched
from hdrd.blame.states import PathState
from hdrd.checks.base import Files
from hdrd.checks.text import searchable
from hdrd.decisions.log import MAX_DECISIONS, assemble, escapes, too_many
from hdrd.decisions.model import InvalidDecision, Problem, Rule
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK, relative_to
from hdrd.guard.baseline import Baseline
from hdrd.guard.baseline_view import BaselineView
from hdrd.guard.decision_files import DecisionFiles
from hdrd.guard.path_states import PathStates
from hdrd.guard.rulebook import Rulebook, file_check, traits
from hdrd.places import Places
from hdrd.store.ledger import Ledger
from hdrd.store.moves import inherit_if_moved
from hdrd.store.taints import Taints
from hdrd.workspace import git
from hdrd.workspace.ignores import Ignores
from hdrd.workspace.processes import Processes
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.reflog import Reflog
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.tracker import FOLDER, Seen, Tracker

_MAX_PLACES = 4


class Edit(NamedTuple):
    """A change that an agent made, or may have."""

    path: str
    suspicion: Suspicion
    warnings: list[Breach]


class WorkTree:
    def __init__(self, root: str, *, read_only: bool = False) -> None:
        self.root = root
        self.ledger = Ledger(root, read_only=read_only)
        self.reflog = Reflog(root)
        self.tracker = Tracker(ScopeMap(root, (), DISK, Ignores(root)), self._on_content, self._needs_digest)
        self.decisions = DecisionFiles(root, self.tracker)
        self.baseline = Baseline(self.ledger, self.tracker, self.decisions)
        self.states = PathStates(self.ledger)
        self.places: tuple[Places, ...] = ()
        self.book = Rulebook(assemble(()), self.files())
        self.pending: set[str] = set()
        """Paths to judge again although the disk has not changed."""
        self.edits: list[Edit] = []
        """Those that settling found. The turn takes them."""
        self.unsaid: list[str] = []
        """What the person is to be told with the next reply."""
        self.processes = Processes()
        self.is_first_sight = False
        """The first baseline is taken, but not yet compared with the commits known to hold violations."""
        self._escapes: list[Problem] = []
        self._is_scanning = False
        self._not_in_git: set[str] | None = None

    def begin(self, places: Places) -> None:
        """Take the tree's turn among processes, and load what others saved. `ledger.end()` ends the turn."""
        is_loading = not self.places
        changed = self.ledger.begin()
        if self.ledger.is_new:
            changed |= inherit_if_moved(self.ledger)
        for path in changed:
            if not is_loading:
                self.pending.add(path)
            elif accepted := self.baseline.find(path):
                self.tracker.assume(path, Seen(accepted.state, accepted.stamp, accepted.mode))
                if accepted.content is not None:
                    self.decisions.note_text(path, accepted.content)
            self.baseline.note_change(path)
        known = self.ledger.header.places
        self.places = (places, *(other for other in known if other != places))[:_MAX_PLACES]
        if self.ledger.is_new:
            return
        if is_loading:
            self.tracker.scopes = self._arrange_rules()
        if places not in known:
            self.ledger.amend_header(places=self.places)
            self.baseline.has_moved_rules = True
        if self.ledger.kept.database.was_replaced:
            self.ledger.kept.database.was_replaced = False
            self.tracker.reread(list(self.tracker.seen))

    def close(self) -> None:
        self.tracker.close()
        self.ledger.close()

    def name(self, path: str) -> str:
        return relative_to(path, self.root)

    def is_decision(self, path: str) -> bool:
        return self.tracker.scopes.is_decision(path)

    def rules_at(self, path: str, is_folder: bool = False) -> list[Rule]:
        by_scope = self.book.by_scope
        return [rule for scope in self.tracker.scopes.at(path, is_folder) for rule in by_scope.get(scope, ())]

    def files(self, rolled_back: Container[str] = ()) -> Files:
        """The disk, but with the `rolled_back` paths as the baseline has them."""
        view = BaselineView(self.ledger, self.tracker.seen, rolled_back)
        return Files(self.root, view, self.places, self._listing)

    def provenance(self) -> Provenance:
        """What git did since changes were last judged."""
        before = self.ledger.header.git
        now, moves = self.reflog.since(before)
        return Provenance(self.root, self.reflog.git_folder, before, now, moves)

    def taints(self) -> Taints:
        return Taints(self.reflog.repository(), read_only=self.ledger.database.read_only)

    def problems(self) -> list[Problem]:
        """Why the decision log cannot be used as it is on disk."""
        if self._escapes:
            self._escapes = self._find_escapes()
        found = [*self.book.log.problems, *self._escapes]
        for path in sorted(filter(self.is_decision, {*self.states.broken, *self.states.violations})):
            if isinstance(parsed := self.decisions.on_disk(path), InvalidDecision):
                found += parsed.problems
        return found

    def look(self, path: str, *, may_be_stashed: bool = False) -> Look:
        is_invalid = self.is_decision(path) and isinstance(self.decisions.on_disk(path), InvalidDecision)
        text = (self.decisions.text_on_disk(path) or b"").decode(errors="replace") if is_invalid else None
        return Look(self.baseline.find(path), self.tracker.state(path), text, may_be_stashed)

    def observe(self, path: str, observation: Observation) -> PathState:
        state, follows_disk = self.states.step(path, observation)
        if follows_disk:
            self.baseline.follow_disk(path)
        return state

    def refresh_rules(self) -> set[str]:
        """Bring the rules in step with the baseline, and the watched paths in step with the rules.

        Returns the paths that came to be watched, or ceased to be.
        """
        scopes = self._arrange_rules()
        self._is_scanning, self._not_in_git = True, None
        shifted = self.tracker.rescope(scopes)
        for path in shifted:
            is_held = path in self.states.violations
            if path in self.tracker.seen and (is_held or path in self.baseline):
                self.pending.add(path)
                continue
            if is_held:
                self.states.step(path, Unwatched())
            self.baseline.follow_disk(path)
        if self.book.patterns != self.ledger.header.patterns:
            if not self.ledger.is_new and set(self.book.patterns) - set(self.ledger.header.patterns):
                searched = [scope for scope in self.book.by_scope if scope.reach is Reach.UNIGNORED_FILES]
                self.tracker.reread({path for scope in searched for path in self._listing(scope)})
            self.ledger.amend_header(patterns=self.book.patterns)
        self._is_scanning = False
        return shifted

    def _arrange_rules(self) -> ScopeMap:
        count = len(self.decisions)
        log = assemble(self.decisions.values(), [too_many(count)] if count > MAX_DECISIONS else [])
        files = self.files({*self.states.held_back(), *self.pending})
        self.book = Rulebook(log, files)
        self._escapes = self._find_escapes()
        self.baseline.has_moved_rules = False
        ignores = Ignores(self.root) if self.tracker.ignores_changed else self.tracker.scopes.ignores
        return ScopeMap(self.root, self.book.by_scope, files.view, ignores)

    def _find_escapes(self) -> list[Problem]:
        view = self.files(self.states.violations).view
        return [problem for found in self.decisions.values() for problem in escapes(found, self.root, view)]

    def _listing(self, scope: Scope) -> Iterator[str]:
        scopes = self.tracker.scopes
        return (
            path
            for start in scopes.starts(scope)
            for path in (start, *self.tracker.below(start))
            if path in self.tracker.seen and scope in scopes.at(path, self.tracker.state(path) == FOLDER)
            if not (scope.reach is Reach.UNIGNORED_FILES and scopes.ignores.skips_file(path))
        )

    def _on_content(self, path: str, digest: str, content: bytes) -> None:
        if self.is_decision(path):
            self.decisions.note_text(path, content)
            return
        rules = self.rules_at(path)
        checks = [file_check(rule) for rule in rules if not traits(rule).only_watches]
        if rules and not checks:
            return
        # Keeping every source file would cost too much. Of those that rules only search, a scan keeps the
        # ones with a match and the ones that git could not give back.
        is_only_searched = self._is_scanning and all(check.searched_pattern for check in checks)
        if not (is_only_searched and self._is_in_git(path)) or self.book.has_occurrences(searchable(content)):
            self.ledger.kept.add(digest, content)

    def _is_in_git(self, path: str) -> bool:
        if not self.reflog.git_folder:
            return False
        if self._not_in_git is None:
            self._not_in_git = set(git.git_paths(self.root, "ls-files", "-z", "-mo", "--exclude-standard"))
        return self.name(path) not in self._not_in_git

    def _needs_digest(self, path: str) -> bool:
        return any(traits(rule).keeps_content for rule in self.rules_at(path))

"""One work tree in memory: its files, their baseline and states, and the rules in force."""

import functools
import itertools
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from hdrd.blame.breach import Breach
from hdrd.blame.calls import Suspicion
from hdrd.blame.observations import Breaking, Harmless, Look, Observation, Unwatched, Vouched
from hdrd.blame.states import PathState
from hdrd.checks.base import FileCheck, Files
from hdrd.checks.text import searchable
from hdrd.decisions.log import MAX_DECISIONS, assemble, escapes, too_many
from hdrd.decisions.model import InvalidDecision, Problem, Rule
from hdrd.decisions.sources import PERSONAL, is_personal
from hdrd.files.patterns import compile_pattern
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK, Remembering, UnknownContent, is_within, relative_to
from hdrd.guard.baseline import Baseline
from hdrd.guard.baseline_view import BaselineView
from hdrd.guard.decision_files import DecisionFiles
from hdrd.guard.main_branch import MainBranch
from hdrd.guard.old_matches import OldMatches
from hdrd.guard.path_states import PathStates
from hdrd.guard.personal_rules import PersonalRules
from hdrd.guard.rulebook import Rulebook, file_check, traits
from hdrd.guard.vouched_search import VouchedSearch
from hdrd.places import Places
from hdrd.store.folders import is_known
from hdrd.store.ledger import Ledger
from hdrd.store.moves import inherit_if_moved
from hdrd.store.taints import Taints
from hdrd.workspace import git, vouching
from hdrd.workspace.barrier import MAX_FILE_WATCHES
from hdrd.workspace.clean_files import CleanFile, CleanFiles
from hdrd.workspace.ignores import Ignores
from hdrd.workspace.personal_folders import PersonalFolders
from hdrd.workspace.processes import Processes
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.reflog import Reflog
from hdrd.workspace.roots import git_top, has_hdr
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.tracker import FOLDER, Seen, Tracker, Unread

_MAX_PLACES = 4
MAX_ALWAYS_READ = MAX_FILE_WATCHES
"""So few files are quickly read, copied and watched one by one, and then depend on git for nothing."""


class SuspectedChange(NamedTuple):
    """A change that an agent made, or may have."""

    path: str
    suspicion: Suspicion
    warnings: list[Breach]


class WorkTree:
    def __init__(self, root: str, *, read_only: bool = False) -> None:
        self.root = root
        self.ledger = Ledger(root, read_only=read_only)
        self.reflog = Reflog(root)
        scopes = ScopeMap(root, (), DISK, Ignores(root), PersonalFolders())
        clean = CleanFiles(self.ledger.clean_files)
        self.tracker = Tracker(
            scopes, self._on_content, self._needs_digest, clean, self._on_release, watches=not read_only
        )
        self.decisions = DecisionFiles(root, self.tracker)
        self.baseline = Baseline(self.ledger, self.tracker, self.decisions, self._on_content)
        self.states = PathStates(self.ledger)
        self._personal = PersonalRules(scopes.personal, self.ledger, self.baseline, self.states)
        self._takes_personal_rules = has_hdr(root) or is_known(root) or git_top(root) is not None
        self.places: tuple[Places, ...] = ()
        self.book = Rulebook(assemble(()), self.files())
        self.pending: set[str] = set()
        """Paths to judge again although the disk has not changed."""
        self.edits: list[SuspectedChange] = []
        """Those that settling found. The turn takes them."""
        self.unsaid: list[str] = []
        """What the person is to be told with the next reply."""
        self.processes = Processes()
        self.is_first_sight = False
        """The first baseline is taken, but not yet compared with the commits known to hold violations."""
        self.briefed_first: str | None = None
        """The session that is being briefed before there is a baseline."""
        self.is_frozen = False
        """Then `begin` and settling do nothing, so that all of a query's answers are about one moment."""
        self.search = VouchedSearch(self.tracker, self.baseline, self.book)
        self.old_matches = OldMatches(self.ledger, self.baseline, self.search, self._is_searched)
        self._main_branch = MainBranch(self.ledger)
        self._escapes: list[Problem] = []
        self._is_scanning = False
        self._not_in_git: set[str] | None = None

    def begin(self, places: Places) -> None:
        """Take the tree's turn among processes, and load what others saved. `end` ends the turn."""
        if self.is_frozen:
            return
        is_loading = not self.places
        changed = self.ledger.begin()
        if self.ledger.is_new:
            changed |= inherit_if_moved(self.ledger)
            self.ledger.clean_files.loaded.update(self.ledger.clean_files)
        known = self.ledger.header.places
        if known != self.places or known[:1] != (places,):
            self.places = (places, *(other for other in known if other != places))[:_MAX_PLACES]
            self._personal.use(self.places if self._takes_personal_rules else ())
        if self.ledger.clean_files.loaded:
            self._assume_clean(self.ledger.clean_files.loaded)
        for path in changed:
            if not is_loading:
                self.pending.add(path)
            elif path in self.tracker.clean and path not in self.ledger.accepted:
                continue  # Only the removal of its row was loaded. Asking for its baseline would start git.
            elif accepted := self.baseline.find(path):
                self.tracker.assume(path, Seen(accepted.state, accepted.stamp, accepted.mode))
                if accepted.content is not None:
                    self.decisions.note_text(path, accepted.content)
            self.baseline.note_change(path)
        self.pending |= self._personal.news(changed, is_loading=is_loading)
        if self.ledger.is_new:
            return
        if is_loading:
            self.tracker.scopes = self._arrange_rules()
            # A symlink leads no rule elsewhere before it is judged.
            while links := self.baseline.changed_links() - self.pending - self.states.violations.keys():
                self.pending |= links
                self.tracker.scopes = self._arrange_rules()
            self.search.plan(self.book)
        if places not in known:
            self.ledger.amend_header(places=self.places)
            self.baseline.has_moved_rules = True
        if self.ledger.kept.database.was_replaced:
            self.ledger.kept.database.was_replaced = False
            self.tracker.reread(list(self.tracker.seen))

    def end(self) -> None:
        self._main_branch.arrivals = {}
        self.ledger.end()

    def close(self) -> None:
        self.tracker.close()
        self.ledger.close()

    def name(self, path: str) -> str:
        return relative_to(path, self.root)

    def is_decision(self, path: str) -> bool:
        return self.tracker.scopes.is_decision(path)

    def is_own_decision(self, path: str) -> bool:
        """Whether it is in the repository's own log, and not a pack's or the person's."""
        return self.tracker.scopes.source_at(path) == ""

    def rules_at(self, path: str, is_folder: bool = False) -> list[Rule]:
        by_scope = self.book.by_scope
        found: list[Rule] = []
        for scope in self.tracker.scopes.at(path, is_folder):
            found += by_scope.get(scope, ())
        return found

    def files(self, rolled_back: Container[str] = ()) -> Files:
        """The disk, but with the `rolled_back` paths as the baseline has them."""
        view = BaselineView(self.ledger, self.tracker.seen, rolled_back)
        return Files(self.root, view, self.places, self._listing)

    def files_to_search(self) -> Files:
        """For a rule that counts matches: the listing leaves out the files that are known to have none."""
        listing = functools.partial(self._listing, is_left_out=self.search.has_cleared)
        return Files(self.root, self.files().view, self.places, listing)

    def provenance(self, *, is_in_lull: bool = False) -> Provenance:
        """What git did since changes were last judged."""
        before = self.ledger.header.git
        now, moves = (before, []) if is_in_lull else self.reflog.since(before)
        self._follow_main_branch()
        return Provenance(self.root, self.reflog.git_folder, before, now, moves)

    def is_unmerged(self, path: str, after: Files) -> bool:
        """Whether the main branch had never had the file when it became what it is in `after`."""
        name = self.name(path)
        if not self._main_branch.has_had(name):
            return True
        try:
            version = after.view.read(path) if after.view.kind(path) else None
        except (OSError, UnknownContent):
            return False
        return self._main_branch.arrived_as(name, version)

    def taints(self) -> Taints:
        return Taints(self.reflog.repository(), read_only=self.ledger.database.read_only)

    def problems(self) -> list[Problem]:
        """Why the decision log cannot be used as it is on disk."""
        if self._escapes:
            self._escapes = self._find_escapes()
        found = [*self.book.log.problems, *self._escapes]
        for folder, cause in self._personal.folders.unreadable.items():
            found.append(Problem(folder, "", cause))
        if not (self.states.broken or self.states.violations):
            return found
        for path in sorted(filter(self.is_decision, {*self.states.broken, *self.states.violations})):
            if isinstance(parsed := self.decisions.on_disk(path), InvalidDecision):
                found += parsed.problems
        return found

    def look(self, path: str, *, may_be_stashed: bool = False) -> Look:
        is_invalid = self.is_decision(path) and isinstance(self.decisions.on_disk(path), InvalidDecision)
        text = (self.decisions.text_on_disk(path) or b"").decode(errors="replace") if is_invalid else None
        return Look(self.baseline.find(path), self.tracker.state(path), text, may_be_stashed)

    def observe(self, path: str, observation: Observation) -> PathState:
        source = self.tracker.scopes.source_at(path)
        if source and isinstance(observation, Breaking) and (source == PERSONAL or observation.look.now):
            # Only a pack that goes together with the repository's own log is part of emptying it.
            observation = replace(observation, empties_log=False)
        if source == PERSONAL and isinstance(observation, Harmless | Breaking | Vouched):
            return self._personal.observe(path, observation)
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
        is_rescoped = scopes.anchors != self.tracker.scopes.anchors
        shifted = self.tracker.rescope(scopes, self._vouch_for_new)
        self._is_scanning = True
        for path in shifted:
            is_held = path in self.states.violations
            if path in self.tracker.seen and (is_held or path in self.baseline):
                self.pending.add(path)
                continue
            if is_held:
                self.states.step(path, Unwatched())
            self.baseline.follow_disk(path)
        # No pattern can begin with a star, so it tells the required ones apart.
        patterns = (*self.book.patterns, *sorted(f"*{each}" for each in self.book.required_patterns))
        if patterns != self.ledger.header.patterns:
            if not self.ledger.is_new and set(patterns) - set(self.ledger.header.patterns):
                searched = [scope for scope in self.book.by_scope if scope.reach is Reach.UNIGNORED_FILES]
                self.tracker.reread({path for scope in searched for path in self._seen_in(scope)})
            self.ledger.amend_header(patterns=patterns)
        self._is_scanning = False
        if is_rescoped and self.ledger.clean_files:
            self.read_protected()
        self.search.plan(self.book)
        self._follow_main_branch()
        return shifted

    def vouch(self, unread: Unread, spared: Iterable[str] = ()) -> Unread | None:
        """Let git vouch for the clean ones and return the others. None if they are too few to ask."""
        if not self.reflog.git_folder or _count(unread) <= MAX_ALWAYS_READ:
            return None
        # A file with a past is judged by that, not taken as HEAD has it.
        tainted = (f"{self.root}/{name}" for name in self.taints().by_name)
        known = [*spared, *self.states.violations, *self.states.dormant, *tainted]
        return vouching.vouch(self.root, unread, self.tracker.clean, known)

    def read_protected(self) -> None:
        """Copy the clean files that a rule names, and those that rules protect unless they are many."""
        scopes = {
            scope
            for scope, rules in self.book.by_scope.items()
            if any(traits(rule).keeps_content and not traits(rule).only_watches for rule in rules)
        }
        protected = self._clean_in(list(self.ledger.clean_files), scopes)
        if len(few := list(itertools.islice(protected, MAX_ALWAYS_READ + 1))) <= MAX_ALWAYS_READ:
            self.baseline.recall(few)
        self.baseline.recall([anchor.path for anchor in self.tracker.scopes.anchors])

    def _assume_clean(self, folders: set[str]) -> None:
        self.search.add(folders)
        for folder in folders:
            self.tracker.assume_clean(folder)
        folders.clear()

    def _vouch_for_new(self, unread: Unread) -> Unread:
        if (others := self.vouch(unread, self.ledger.accepted)) is None:
            return unread
        # Keeping a few costs less than asking git which of them it has.
        self._is_scanning = _count(others) > MAX_ALWAYS_READ
        return others

    def _follow_main_branch(self) -> None:
        if scopes := self.book.merged_scopes:
            starts = (start for scope in scopes for start in self.tracker.scopes.starts(scope))
            folders = frozenset(
                start[len(self.root) + 1 :] for start in starts if is_within(start, self.root)
            )
            self._main_branch.follow(folders, self.reflog.git_folder)

    def _arrange_rules(self) -> ScopeMap:
        count, personal = len(self.decisions), self.tracker.scopes.personal
        in_force = (
            decision
            for path, decision in self.decisions.items()
            if not is_personal(decision.id) or path.rpartition("/")[0] in personal.folders[:1]
        )
        log = assemble(in_force, [too_many(count)] if count > MAX_DECISIONS else [])
        files = self.files({*self.states.held_back(), *self.pending})
        self.book = Rulebook(log, files)
        self._escapes = self._find_escapes()
        self.baseline.has_moved_rules = False
        ignores = Ignores(self.root) if self.tracker.ignores_changed else self.tracker.scopes.ignores
        return ScopeMap(self.root, self.book.by_scope, Remembering(files.view), ignores, personal)

    def _find_escapes(self) -> list[Problem]:
        view = Remembering(self.files(self.states.violations).view)
        return [problem for found in self.decisions.values() for problem in escapes(found, self.root, view)]

    def _listing(self, scope: Scope, is_left_out: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
        folders = [
            folder
            for start in self.tracker.scopes.starts(scope)
            for folder in itertools.filterfalse(is_left_out, self.tracker.clean_folders_within(start))
        ]
        # Git ignores no file that it vouches for.
        return itertools.chain(self._seen_in(scope), self._clean_in(folders, {scope}))

    def _seen_in(self, scope: Scope) -> Iterator[str]:
        scopes = self.tracker.scopes
        return (
            path
            for start in scopes.starts(scope)
            for path in self.tracker.seen_within(start)
            if scope in scopes.at(path, self.tracker.state(path) == FOLDER)
            if not (scope.reach is Reach.UNIGNORED_FILES and scopes.ignores.skips_file(path))
        )

    def _clean_in(self, folders: list[str], scopes: set[Scope]) -> Iterator[str]:
        for folder in folders:
            for name in self.tracker.scopes.covered(folder, self.tracker.clean.names(folder), scopes):
                yield f"{folder}/{name}"

    def _on_release(self, path: str, file: CleanFile) -> None:
        self.baseline.note_release(path, file)

    def _on_content(self, path: str, digest: str, content: bytes) -> None:
        self.baseline.note_content(path, digest, content)
        if self.is_decision(path):
            self.decisions.note_text(path, content)
            return
        rules = self.rules_at(path)
        checks = list(map(file_check, self.book.judging(rules)))
        if rules and not checks:
            return
        searching = [check for check in checks if check.searched_pattern or check.required_pattern]
        text = searchable(content) if searching else b""
        if has_matches := bool(text and self.book.patterns) and self.book.has_occurrences(text):
            self.old_matches.paths.add(path)
        # Keeping every source file would cost too much. Of those that rules only search, a scan keeps the
        # ones that break a rule and the ones that git could not give back.
        is_only_searched = self._is_scanning and len(searching) == len(checks)
        if has_matches or not (is_only_searched and self._is_in_git(path)) or _lacks_any(searching, text):
            self.ledger.kept.add(digest, content)

    def _is_in_git(self, path: str) -> bool:
        if not self.reflog.git_folder:
            return False
        if self._not_in_git is None:
            self._not_in_git = set(git.git_paths(self.root, "ls-files", "-z", "-mo", "--exclude-standard"))
        return self.name(path) not in self._not_in_git

    def _is_searched(self, path: str) -> bool:
        return bool(self.book.searching(self.rules_at(path)))

    def _needs_digest(self, path: str) -> bool:
        return any(traits(rule).keeps_content for rule in self.rules_at(path))


def _count(unread: Unread) -> int:
    return sum(names.count("/") + 1 for names in unread.values())


def _lacks_any(checks: list[FileCheck], text: bytes) -> bool:
    required = (check.required_pattern for check in checks if check.required_pattern)
    return any(not compile_pattern(pattern).search(text) for pattern in required)

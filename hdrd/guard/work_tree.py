"""One work tree in memory: its baseline, the rules that the baseline holds, and its files as they are.

Rules come from the baseline, not from the disk. That is why an agent's tampering never takes effect.
"""

import functools
import hashlib
from collections.abc import Collection, Container, Iterable, Iterator

from hdrd.blame.rows import Accepted
from hdrd.checks.base import Files
from hdrd.checks.text_absent import searchable
from hdrd.decisions.log import MAX_DECISIONS, assemble, escapes, too_many
from hdrd.decisions.model import Decision, InvalidDecision, PathAbsent, PathExists, Problem, Rule, TextAbsent
from hdrd.decisions.parse import MAX_FILE_BYTES, parse_decision
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK, relative_to
from hdrd.guard.baseline_view import BaselineView
from hdrd.guard.rulebook import Rulebook
from hdrd.places import Places
from hdrd.store.ledger import Ledger
from hdrd.store.moves import identity, inherit_if_moved
from hdrd.store.taints import Taints
from hdrd.workspace import git
from hdrd.workspace.ignores import Ignores
from hdrd.workspace.merging import Version, has_conflict_markers
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.reflog import GitMark, Reflog
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.stamps import UNTRUSTED
from hdrd.workspace.tracker import ABSENT, FOLDER, LINK, Seen, Tracker, is_digest

Parsed = Decision | InvalidDecision
_MAX_PLACES = 4


class WorkTree:
    def __init__(self, root: str, *, read_only: bool = False) -> None:
        self.root = root
        self.ledger = Ledger(root, read_only=read_only)
        self.reflog = Reflog(root)
        self.tracker = Tracker(ScopeMap(root, (), DISK, Ignores(root)), self._on_content, self._needs_digest)
        self.places: tuple[Places, ...] = ()
        self.decisions: dict[str, Decision] = {}
        """The baseline's, by path."""
        self.book = Rulebook(assemble(()), self.files())
        self.pending: set[str] = set()
        """Paths to judge again although the disk has not changed."""
        self.is_outdated = True
        """The rules, or where their paths lead, may have changed."""
        self.is_first_sight = False
        self._texts: dict[str, bytes] = {}
        self._escapes: list[Problem] = []
        self._is_scanning = False
        self._not_in_git: set[str] | None = None

    def begin(self, places: Places) -> None:
        """Start an event's turn. `ledger.end()` ends it."""
        is_loading = not self.places
        changed = self.ledger.begin()
        if self.ledger.is_new:
            changed |= inherit_if_moved(self.ledger)
        for path in changed:
            accepted = self.ledger.accepted.find(path)
            if not is_loading:
                self.pending.add(path)
            elif accepted:
                self.tracker.assume(path, Seen(accepted.state, accepted.stamp, accepted.mode))
                if accepted.content is not None:
                    self._texts[path] = accepted.content
            self._follow(path, accepted)
        known = self.ledger.header.places
        self.places = (places, *(other for other in known if other != places))[:_MAX_PLACES]
        if self.ledger.is_new:
            self.is_first_sight = True
            self._take_first_baseline()
        elif is_loading:
            self.tracker.scopes = self._arrange_rules()
        if places not in known:
            self.ledger.amend_header(places=self.places)
            self.is_outdated = True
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

    def has_log_on_disk(self) -> bool:
        return any(map(self.is_decision, self.tracker.below(self.tracker.scopes.log_folder)))

    def decisions_on_disk(self, paths: Iterable[str] | None = None) -> list[Decision]:
        paths = (
            filter(self.is_decision, self.tracker.below(self.tracker.scopes.log_folder))
            if paths is None
            else paths
        )
        parsed = (
            self.decisions.get(path)
            if self.tracker.state(path) == self.accepted_state(path)
            else self.parse(path, self.text_on_disk(path))
            for path in paths
        )
        return [found for found in parsed if isinstance(found, Decision)]

    def held_back(self) -> Collection[str]:
        """The paths whose baseline is not what the disk holds."""
        conflicts = self.ledger.conflicts
        return {*self.ledger.violations, *conflicts} if conflicts else self.ledger.violations

    def awaits_resolution(self, path: str) -> bool:
        """Conflict markers are neither a violation nor a baseline."""
        is_conflict = path in self.ledger.conflicts and not self.is_decision(path)
        return is_conflict and has_conflict_markers(self.version_on_disk(path) or b"")

    def is_only_under_drafts(self, path: str) -> bool:
        rules = self.rules_at(path) if self.ledger.drafts and path in self.tracker.seen else []
        return bool(rules) and all(self.is_draft(f"{self.root}/{rule.source}") for rule in rules)

    def is_draft(self, path: str) -> bool:
        return self.ledger.drafts.find(path) == self.accepted_state(path)

    def accepted_state(self, path: str) -> str:
        accepted = self.ledger.accepted.find(path)
        return accepted.state if accepted else ABSENT

    def rules_at(self, path: str, is_folder: bool = False) -> list[Rule]:
        by_scope = self.book.by_scope
        return [rule for scope in self.tracker.scopes.at(path, is_folder) for rule in by_scope.get(scope, ())]

    def files(self, rolled_back: Container[str] = ()) -> Files:
        view = BaselineView(self.ledger, self.tracker.seen, rolled_back)
        return Files(self.root, view, self.places, self._listing)

    def provenance(self, before: GitMark | None = None) -> Provenance:
        """What git did since the mark, by default since the last event."""
        before = before or self.ledger.header.git
        now, moves = self.reflog.since(before)
        return Provenance(self.root, self.reflog.git_folder, before, now, moves)

    def taints(self) -> Taints:
        return Taints(self.reflog.repository(), read_only=self.ledger.database.read_only)

    def version_on_disk(self, path: str) -> Version:
        try:
            return DISK.read(path)
        except OSError:
            return None

    def baseline_version(self, path: str) -> Version:
        """None also if the content is neither kept nor in git."""
        accepted = self.ledger.accepted.find(path)
        kept = self.ledger.content(accepted)
        if accepted is None or kept is not None:
            return kept
        for revision in ("HEAD", "", "HEAD@{1}"):
            found = git.blob(self.root, revision, self.name(path))
            if found is not None and hashlib.sha256(found).hexdigest() == accepted.state:
                return found
        return None

    def text_on_disk(self, path: str) -> bytes | None:
        """A decision file's bytes at the last sync; none if it is no readable file."""
        return self._texts.get(path) if is_digest(self.tracker.state(path)) else None

    def parse(self, path: str, content: bytes | None) -> Parsed:
        if content is None:
            cause = f"not a readable file of at most {MAX_FILE_BYTES >> 20} MB"
            return InvalidDecision(Problem(self.name(path), "", cause))
        return _parse(content, self.name(path))

    def parse_changed(self) -> None:
        for path in filter(self.is_decision, self.tracker.changed):
            self.parse(path, self.text_on_disk(path))

    def problems(self) -> list[Problem]:
        """Why the decision log cannot be used as it is on disk."""
        if self._escapes:
            self._escapes = self._find_escapes()
        found = [*self.book.log.problems, *self._escapes]
        for path in sorted(filter(self.is_decision, {*self.ledger.broken, *self.ledger.violations})):
            parsed = self.parse(path, self.text_on_disk(path))
            if isinstance(parsed, InvalidDecision) and self.tracker.state(path) != ABSENT:
                found += parsed.problems
        return found

    def accept(self, path: str) -> None:
        """Make the path's present state its baseline. An invalid decision file leaves the last valid one."""
        seen, content = self.tracker.seen.get(path), None
        if seen and self.is_decision(path):
            content = self.text_on_disk(path)
            if isinstance(self.parse(path, content), InvalidDecision):
                self.ledger.broken.put(path, (content or b"").decode(errors="replace"))
                return
        self.ledger.broken.put(path, None)
        self.set_baseline(path, seen and Accepted(*seen, content))
        if seen is None:
            self._texts.pop(path, None)

    def set_baseline(self, path: str, accepted: Accepted | None) -> None:
        old = self.ledger.accepted.find(path)
        if accepted != old:
            self.ledger.accepted.put(path, accepted)
            if (old and old.state) != (accepted and accepted.state):
                self._follow(path, accepted, old)

    def set_baseline_version(self, path: str, content: Version) -> None:
        if content is None:
            self.set_baseline(path, None)
        elif not self.is_decision(path) or isinstance(self.parse(path, content), Decision):
            digest = hashlib.sha256(content).hexdigest()
            self.ledger.kept.add(digest, content)
            mode = (self.tracker.seen.get(path) or self.ledger.accepted.find(path) or Seen(ABSENT)).mode
            self.set_baseline(
                path, Accepted(digest, UNTRUSTED, mode, content if self.is_decision(path) else None)
            )

    def refresh_rules(self) -> set[str]:
        """Bring the rules in step with the baseline, and the tracked paths in step with the rules.

        Returns the paths that came into or went out of sight.
        """
        scopes = self._arrange_rules()
        self._is_scanning, self._not_in_git = True, None
        shifted = self.tracker.rescope(scopes)
        for path in shifted:
            is_known = path in self.ledger.accepted or path in self.ledger.violations
            if is_known and path in self.tracker.seen:
                self.pending.add(path)
            else:
                self.ledger.violations.put(path, None)
                self.accept(path)
        if self.book.patterns != self.ledger.header.patterns:
            if not self.is_first_sight and set(self.book.patterns) - set(self.ledger.header.patterns):
                searched = [scope for scope in self.book.by_scope if scope.reach is Reach.UNIGNORED_FILES]
                self.tracker.reread({path for scope in searched for path in self._listing(scope)})
            self.ledger.amend_header(patterns=self.book.patterns)
        self._is_scanning = False
        return shifted

    def _follow(self, path: str, accepted: Accepted | None, old: Accepted | None = None) -> None:
        if self.is_decision(path):
            parsed = self.parse(path, accepted.content) if accepted else None
            if isinstance(parsed, Decision):
                self.decisions[path] = parsed
            else:
                self.decisions.pop(path, None)
            self.is_outdated = True
        elif any(state and state.state.startswith(LINK) for state in (old, accepted)):
            self.is_outdated |= self.tracker.scopes.is_on_the_way(path)

    def _arrange_rules(self) -> ScopeMap:
        count = len(self.decisions)
        log = assemble(self.decisions.values(), [too_many(count)] if count > MAX_DECISIONS else [])
        files = self.files({*self.held_back(), *self.pending})
        self.book = Rulebook(log, files)
        self._escapes = self._find_escapes()
        self.is_outdated = False
        ignores = Ignores(self.root) if self.tracker.ignores_changed else self.tracker.scopes.ignores
        return ScopeMap(self.root, self.book.by_scope, files.view, ignores)

    def _find_escapes(self) -> list[Problem]:
        view = self.files(self.ledger.violations).view
        return [problem for found in self.decisions.values() for problem in escapes(found, self.root, view)]

    def _take_first_baseline(self) -> None:
        """Start from the disk, but from HEAD where they differ, so that lost state forgives nothing."""
        history = self.provenance()
        self.ledger.amend_header(git=history.now, identity=identity(self.root))
        uncommitted = history.uncommitted() if history.git_folder else set()
        self.tracker.sync()
        while self.tracker.changed:
            self.accept(self.tracker.changed.pop())
        self._roll_back_to_head(set(filter(self.is_decision, uncommitted)))
        self.refresh_rules()
        self._roll_back_to_head({path for path in uncommitted if self.rules_at(path)})

    def _roll_back_to_head(self, paths: set[str]) -> None:
        for path in paths:
            is_link = self.tracker.state(path).startswith(LINK)
            content = None if is_link else git.blob(self.root, "HEAD", self.name(path))
            if content is not None:
                self.set_baseline_version(path, content)
                self.pending.add(path)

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
            self._texts[path] = content
            return
        # Keeping every source file would cost too much: text_absent needs only those with occurrences,
        # and those that git could not give back.
        is_only_searched = self._is_scanning and all(
            isinstance(rule.check, TextAbsent) for rule in self.rules_at(path)
        )
        if not (is_only_searched and self._is_in_git(path)) or self.book.has_occurrences(searchable(content)):
            self.ledger.kept.add(digest, content)

    def _is_in_git(self, path: str) -> bool:
        if not self.reflog.git_folder:
            return False
        if self._not_in_git is None:
            self._not_in_git = set(git.git_paths(self.root, "ls-files", "-z", "-mo", "--exclude-standard"))
        return self.name(path) not in self._not_in_git

    def _needs_digest(self, path: str) -> bool:
        return any(
            not isinstance(rule.check, PathExists | PathAbsent | TextAbsent) for rule in self.rules_at(path)
        )


@functools.lru_cache(maxsize=256)
def _parse(content: bytes, source: str) -> Parsed:
    try:
        return parse_decision(content, source)
    except InvalidDecision as error:
        return error.with_traceback(None)

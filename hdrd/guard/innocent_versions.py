"""Git's versions of a file, with agents' violations taken out.

A violation that reached a commit or a stash is noted as a taint. When git brings that content back, the
baseline gets the version without the violation, so the violation opens again.

A taint passes down to later commits until the file is repaired, or replaced by a version that was judged
on its own.
"""

import hashlib
import time

from msgspec.structs import replace

from hdrd.blame.calls import Suspicion
from hdrd.blame.observations import ABSENT, Returned
from hdrd.guard.baseline import StandIn, version_on_disk
from hdrd.guard.judge import breaches_between
from hdrd.guard.rulebook import traits
from hdrd.guard.work_tree import WorkTree
from hdrd.store.taints import Taint
from hdrd.workspace.lineage import Lineage
from hdrd.workspace.merging import Conflict, Version, merge
from hdrd.workspace.provenance import Provenance


class InnocentVersions:
    def __init__(self, tree: WorkTree, provenance: Provenance) -> None:
        self._tree = tree
        self._provenance = provenance
        self.taints = tree.taints()
        self._lineage = Lineage(tree.root)

    def add_taint(self, path: str, taint: Taint) -> None:
        name = self._tree.name(path)
        if isinstance(taint.good, StandIn):
            taint = replace(taint, accepted=taint.good.accepted)
        good = None if taint.good is None else bytes(taint.good)
        taint = replace(taint, good=good, authorship=self._lineage.authorship(taint.commit))
        if taint not in (replace(known, replaced_by=()) for known in self._taints_at(path)):
            self.taints.add(name, taint)

    def of(self, revision: str, path: str, branch: str = "") -> tuple[Version, Taint | None]:
        """The revision's version of the path, and the taint that had to be taken out of it.

        `branch` is the full name of the branch that stands on the revision, if it is not the current one.
        """
        content = self.raw(revision, path)
        head = f"ref: {branch}\n" if branch else self._provenance.now.head
        for taint in self._taints_at(path):
            if taint.branch not in ("", head) or not self._breaks(taint, path, content):
                continue
            if not (origin := self._origin(revision, path, taint)):
                continue
            try:
                innocent, is_overwritten = merge(self.raw(origin, path), content, _good(taint)), False
            except Conflict:
                innocent, is_overwritten = _good(taint), True
            # A generator or a person may change such a file, so only the agent's own lines count.
            if not ((is_overwritten or innocent == content) and self._binds_only_agents(taint)):
                return innocent, taint
        return content, None

    def forgive(self, path: str) -> None:
        """A person accepts the file as it is. Other versions of it, on other branches, stay tainted."""
        provenance = self._provenance
        is_committed = bool(provenance.matching("HEAD", [path]))
        content = self.raw("HEAD", path) if is_committed else version_on_disk(path)

        def is_accepted(taint: Taint) -> bool:
            if self._lineage.authorship(taint.commit) and provenance.matching(taint.commit, [path]):
                return True
            if taint.branch not in ("", provenance.now.head):
                return False
            if not (origin := self._origin("HEAD", path, taint)):
                return False
            # With nothing wrong on disk, it is the commit that the person accepts.
            is_about_commit = bool(taint.branch) or not self._breaks(taint, path, content)
            return is_about_commit or _has_change(content, _good(taint), self.raw(origin, path))

        self.taints.forgive([self._tree.name(path)], only=list(filter(is_accepted, self._taints_at(path))))
        if is_committed:
            self.note_judged("HEAD", path)

    def note_judged(self, revision: str, path: str) -> None:
        """The revision's version was judged on its own, so the taints whose change it lacks end there."""
        content, name = self.raw(revision, path), self._tree.name(path)
        for taint in list(self._taints_at(path)):
            if taint.branch or taint.commit == revision or not self._breaks(taint, path, content):
                continue
            origin = self._origin(revision, path, taint)
            if origin and not _has_change(content, _good(taint), self.raw(origin, path)):
                self.taints.forgive([name], only=[taint])
                self.taints.add(name, replace(taint, replaced_by=(*taint.replaced_by, _digest(content))))

    def of_absent_rule(self, revision: str, path: str) -> Taint | None:
        """A taint that the revision holds unchanged, under a rule that the current branch does not have."""
        known = {*self._tree.book.by_id, *(decision.id for decision in self._tree.decisions.values())}
        for taint in self._taints_at(path):
            if taint.branch or not known.isdisjoint(taint.breaches):
                continue
            name = self._tree.name(path)
            changes = self._lineage.changes_since(taint.commit, revision, name, taint.authorship)
            if changes and self.raw(revision, path) == self.raw(changes[-1], path):
                return taint
        return None

    def was_tainted(self, path: str, content: Version) -> bool:
        """Whether some tainted commit holds exactly this."""
        return any(self.raw(taint.commit, path) == content for taint in self._taints_at(path))

    def raw(self, revision: str, path: str) -> Version:
        return self._provenance.versions.content(revision, self._tree.name(path))

    def _taints_at(self, path: str) -> list[Taint]:
        return self.taints.by_name.get(self._tree.name(path), [])

    def _binds_only_agents(self, taint: Taint) -> bool:
        rules = [self._tree.book.by_id.get(rule_id) for rule_id in taint.breaches]
        return all(rule and not traits(rule).binds_people for rule in rules)

    def _breaks(self, taint: Taint, path: str, content: Version) -> bool:
        good = _good(taint)
        if isinstance(good, StandIn) and good.stands_for(content):
            return False
        if isinstance(good, StandIn) and content == self.raw(taint.commit, path):
            return True
        return bool(breaches_between(self._tree, path, good, content))

    def _goes_on(self, taint: Taint, path: str, later: Version) -> bool:
        is_replaced = bool(taint.replaced_by) and _digest(later) in taint.replaced_by
        return not is_replaced and self._breaks(taint, path, later)

    def _origin(self, revision: str, path: str, taint: Taint) -> str | None:
        """The tainted commit, if the revision descends from it or from a rebased copy with no repair since.

        Once that commit is gone, it is the copy.
        """
        if taint.branch:
            is_same = self.raw(revision, path) == self.raw(taint.commit, path)
            return taint.commit if is_same and self._lineage.is_ancestor(taint.commit, revision) else None
        if revision == taint.commit:
            return revision
        changes = self._lineage.changes_since(taint.commit, revision, self._tree.name(path), taint.authorship)
        # Oldest first, because a repair usually comes soon.
        versions = (self.raw(commit, path) for commit in reversed(changes))
        if not (changes and all(self._goes_on(taint, path, version) for version in versions)):
            return None
        return taint.commit if self._lineage.authorship(taint.commit) else changes[-1]


def return_of(taint: Taint, now: str, suspicion: Suspicion | None) -> Returned:
    return Returned(now, taint.breaches, suspicion, time.time(), taint.in_doubt, taint.makers)


def _digest(content: Version) -> str:
    return ABSENT if content is None else hashlib.sha256(content).hexdigest()


def _has_change(content: Version, old: Version, new: Version) -> bool:
    """Whether `content` has the lines that `new` added to `old`, and lacks those that it removed."""
    if content is None or new is None:
        return content is new
    present, before, after = (set((each or b"").splitlines()) for each in (content, old, new))
    return after - before <= present and present.isdisjoint(before - after)


def _good(taint: Taint) -> Version:
    return StandIn.of(taint.accepted) if taint.accepted else taint.good

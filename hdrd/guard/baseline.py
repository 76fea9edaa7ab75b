"""The baseline: the last accepted state of each path under a rule."""

import hashlib
import itertools
import os
from collections.abc import Callable, Collection, Iterable

from hdrd.blame.rows import Accepted
from hdrd.decisions.model import Decision
from hdrd.files.view import DISK, Kind, relative_to
from hdrd.guard.decision_files import DecisionFiles
from hdrd.store.ledger import Ledger
from hdrd.workspace import vouching
from hdrd.workspace.clean_files import IN_GIT, CleanFile, is_content_of
from hdrd.workspace.git import INDEX
from hdrd.workspace.merging import Unsmudged, Version
from hdrd.workspace.stamps import UNTRUSTED
from hdrd.workspace.tracker import ABSENT, LINK, Seen, Tracker, is_digest
from hdrd.workspace.versions import Versions


class StandIn(Unsmudged):
    """Takes the place of a baseline that has no bytes: a symlink, or a file of which there is no copy."""

    accepted: Accepted

    @classmethod
    def of(cls, accepted: Accepted) -> "StandIn":
        """For a symlink, these are the bytes that git stores."""
        made = cls(os.fsencode(accepted.state.removeprefix(LINK)))
        made.accepted = Accepted(accepted.state, UNTRUSTED, accepted.mode)
        return made

    def stands_for(self, version: Version) -> bool:
        return version is not None and self.accepted.state in (
            hashlib.sha256(version).hexdigest(),
            LINK + os.fsdecode(version[:4096]),
        )


class Baseline:
    def __init__(
        self,
        ledger: Ledger,
        tracker: Tracker,
        decisions: DecisionFiles,
        on_content: Callable[[str, str, bytes], None],
    ) -> None:
        """`on_content` gets the path, digest and bytes of each file that is fetched from git."""
        self._on_content = on_content
        self._ledger = ledger
        self._tracker = tracker
        self._decisions = decisions
        self.has_moved_rules = True
        """A decision changed, or a symlink on the way to a rule's files did. The reader resets it."""
        self.awaits_git: set[str] = set()
        """Changed paths that a switch, still at work, may explain. Nobody is told of them yet."""

    def __contains__(self, path: str) -> bool:
        return path in self._ledger.accepted or path in self._tracker.clean

    def find(self, path: str) -> Accepted | None:
        accepted = self._ledger.accepted.get(path)
        if accepted is None and path in self._tracker.clean:
            self.recall([path])
            return self._ledger.accepted.get(path)
        return accepted

    def state(self, path: str) -> str:
        accepted = self.find(path)
        return accepted.state if accepted else ABSENT

    def recall(self, paths: Collection[str]) -> None:
        """Give the files that git vouched for a baseline of their own: from the disk, or else from git.

        If git has lost the content too, the state stays one that starts with IN_GIT. Raises GitError.
        """
        tracker, rows, states = self._tracker, self._ledger.accepted, {}
        for path in paths:
            if path not in rows and tracker.release(path) and tracker.state(path) == rows[path].state:
                self.follow_disk(path)
                tracker.changed.remove(path)
            elif (accepted := rows.get(path)) and accepted.state.startswith(IN_GIT):
                states[path] = accepted.state
        for path, content in vouching.contents(self._ledger.root, states):
            digest = hashlib.sha256(content).hexdigest()
            rows.put(path, Accepted(digest, UNTRUSTED, rows[path].mode))
            self._on_content(path, digest, content)

    def note_release(self, path: str, file: CleanFile) -> None:
        if path not in self._ledger.accepted:
            self._ledger.accepted.put(path, Accepted(file.state, UNTRUSTED, file.mode))

    def note_content(self, path: str, digest: str, content: bytes) -> None:
        """The disk has this. If it is what git vouched for, git need not be asked."""
        accepted = self._ledger.accepted.get(path)
        if accepted and accepted.state.startswith(IN_GIT) and is_content_of(accepted.state, content):
            self._ledger.accepted.put(path, Accepted(digest, UNTRUSTED, accepted.mode))

    def kept_version(self, path: str) -> Version:
        return self._ledger.content(self.find(path))

    def version(self, path: str, in_git: Versions | None = None, revisions: Iterable[str] = ()) -> Version:
        """None also if the content is neither kept nor in git.

        A caller with many paths passes `in_git`, which fetches them in batches. `revisions` are further
        commits that may hold the content.
        """
        kept = self.kept_version(path)
        if kept is not None or not is_digest(self.state(path)):
            return kept
        in_git, name = in_git or Versions(self._ledger.root), relative_to(path, self._ledger.root)
        for revision in itertools.chain(revisions, ("HEAD", INDEX, "HEAD@{1}")):
            found = in_git.content(revision, name)
            # Where git would write CRLF, an editor may still have saved the file with LF.
            for form in (found, found.replace(b"\r\n", b"\n")) if found is not None else ():
                if hashlib.sha256(form).hexdigest() == self.state(path):
                    return bytes(form)
        return None

    def follow_disk(self, path: str) -> None:
        seen = self._tracker.seen.get(path)
        content = self._decisions.text_on_disk(path) if self._is_decision(path) else None
        self.set(path, seen and Accepted(*seen, content))

    def set(self, path: str, accepted: Accepted | None) -> None:
        old = self.find(path)
        if accepted != old:
            self._ledger.accepted.put(path, accepted)
            if (old and old.state) != (accepted and accepted.state):
                self.note_change(path, old)

    def set_version(self, path: str, content: Version) -> None:
        """The baseline stays if `content` is an invalid decision, or a form that must not be restored."""
        if isinstance(content, StandIn) and not self._is_decision(path):
            self.set(path, content.accepted)
        if isinstance(content, Unsmudged):
            return
        is_decision = self._is_decision(path)
        if content is None:
            self.set(path, None)
        elif not is_decision or isinstance(self._decisions.parse(path, content), Decision):
            digest = hashlib.sha256(content).hexdigest()
            self._ledger.kept.add(digest, content)
            mode = (self._tracker.seen.get(path) or self.find(path) or Seen(ABSENT)).mode
            self.set(path, Accepted(digest, UNTRUSTED, mode, content if is_decision else None))

    def note_change(self, path: str, old: Accepted | None = None) -> None:
        """The path's baseline changed, here or in another process."""
        accepted = self.find(path)
        if self._is_decision(path):
            self._decisions.put_in_force(path, accepted)
            self.has_moved_rules = True
        elif any(each and each.state.startswith(LINK) for each in (old, accepted)):
            self.has_moved_rules |= self._tracker.scopes.is_on_the_way(path)

    def changed_links(self) -> frozenset[str]:
        """The symlinks on the way to a rule's files that were made, changed or removed since the baseline."""
        scopes = self._tracker.scopes
        way = {*scopes.steps, *(anchor.path for anchor in scopes.anchors)} - scopes.outside - {scopes.root}
        return frozenset(
            path
            for path in way
            if not scopes.is_in_log(path)
            if (state := self.state(path)).startswith(LINK) or DISK.kind(path) is Kind.LINK
            if DISK.kind(path) is not Kind.LINK or state != LINK + DISK.target(path)
        )

    def _is_decision(self, path: str) -> bool:
        return self._tracker.scopes.is_decision(path)


def version_on_disk(path: str) -> Version:
    try:
        return DISK.read(path)
    except OSError:
        return None

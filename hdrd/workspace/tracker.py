"""The state of every path in scope, as of the last `sync`."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from hdrd.files.view import DISK, Kind, is_within, open_regular
from hdrd.workspace.barrier import open_barrier
from hdrd.workspace.scope_map import Anchor, ScopeMap
from hdrd.workspace.stamps import UNTRUSTED, stamp, trusted_stamp

# A state is one of these, LINK plus the target, or a file's SHA-256.
ABSENT, FOLDER, OTHER, UNREADABLE, LARGE, LINK = "", "folder", "other", "unreadable", "large", "link:"
_KINDS = {ABSENT: None, FOLDER: Kind.FOLDER, OTHER: Kind.OTHER}
MAX_CONTENT_BYTES = 8 << 20


class Seen(NamedTuple):
    state: str
    stamp: int = UNTRUSTED
    mode: int = 0o644


def is_digest(state: str) -> bool:
    return len(state) == 64 and not state.startswith(LINK)


def kind_of_state(state: str) -> Kind | None:
    return _KINDS.get(state, Kind.LINK if state.startswith(LINK) else Kind.FILE)


class Tracker:
    def __init__(
        self,
        scopes: ScopeMap,
        on_content: Callable[[str, str, bytes], None],
        needs_digest: Callable[[str], bool],
    ) -> None:
        """`on_content` gets the path, digest and bytes of each file that is read. A file larger than
        MAX_CONTENT_BYTES is not passed on, and is hashed only if `needs_digest` says so."""
        self.scopes = scopes
        self.seen: dict[str, Seen] = {}
        self.changed: set[str] = set()
        """Paths whose entry in `seen` changed. The reader empties it."""
        self.ignores_changed = False
        self.followed: set[str] = set()
        """Symlinks in the decision log. No watch covers their targets."""
        self._on_content = on_content
        self._needs_digest = needs_digest
        self._barrier = open_barrier()
        self._inside: dict[str, set[str]] = {}
        self._root_inode: int | None = None
        self._unvisited: list[tuple[str, bool]] = []
        """What a visit that failed had yet to look at, and whether to read it whatever its stamp says."""

    @property
    def is_watching(self) -> bool:
        return self._barrier.is_exact

    def state(self, path: str) -> str:
        seen = self.seen.get(path)
        return seen.state if seen else ABSENT

    def assume(self, path: str, seen: Seen) -> None:
        """Start from an earlier look, so that an unchanged file is not read again."""
        self.seen[path] = seen
        self._file_under_parents(path)

    def below(self, folder: str) -> Iterator[str]:
        pending = [folder]
        while pending:
            for path in self._inside.get(pending.pop(), ()):
                pending.append(path)
                if path in self.seen:
                    yield path

    def sync(self, thorough: bool = False) -> None:
        """Catch up with every write that has finished. Raises OSError if the root is gone.

        After a GitError nothing is lost: the next call looks at what this one did not reach.
        """
        root = self.scopes.root
        inode = os.stat(root).st_ino
        if self._root_inode not in (None, inode):
            self._barrier.close()
            self._barrier = open_barrier()
        reported = self._barrier.drain()
        if thorough or reported is None or inode != self._root_inode:
            self._unvisited.append((root, False))
            self.ignores_changed |= self.scopes.ignores.is_stale()
        if reported:
            self.ignores_changed |= any(path.endswith("/.gitignore") for path in reported)
        if reported or self._unvisited:
            self._visit(reported or (), reread=True)
        self._root_inode = inode
        if self.followed:
            self._visit(list(self.followed))
        for path in self.scopes.outside:
            if path in self.seen or os.access(path, os.F_OK):
                self._visit([path])

    def rescope(self, scopes: ScopeMap) -> set[str]:
        """Track other scopes from now on. Returns the paths that are newly or no longer tracked."""
        old, self.scopes = self.scopes, scopes
        kept = old.anchors & scopes.anchors if old.ignores is scopes.ignores else set[Anchor]()
        left = set()
        for start in {anchor.path for anchor in old.anchors - kept}:
            left |= {path for path in (start, *self.below(start)) if not self._covers(path, self.state(path))}
        for path in left:
            self._forget(path)
        starts = {anchor.path for anchor in scopes.anchors - kept}
        for folder in sorted(scopes.steps.keys() - old.steps.keys()):
            self._barrier.watch_folder(folder)
        earlier, self.changed = self.changed, set()
        self._visit(starts)
        entered = {path for path in self.changed if not old.at(path, self.state(path) == FOLDER)}
        self.changed = (earlier | self.changed) - entered - left
        self.ignores_changed = False
        return entered | left

    def reread(self, paths: Iterable[str]) -> None:
        self._visit(paths, reread=True)

    def close(self) -> None:
        self._barrier.close()

    def _covers(self, path: str, state: str) -> bool:
        is_detour = state.startswith(LINK) and path in self.scopes.steps
        return is_detour or bool(self.scopes.at(path, state == FOLDER))

    def _visit(self, paths: Iterable[str], reread: bool = False) -> None:
        pending = self._unvisited
        pending += [(path, reread) for path in paths]
        while pending:
            entries = self._visit_one(*pending[-1])
            pending[-1:] = [(entry, False) for entry in entries]

    def _visit_one(self, path: str, reread: bool) -> Iterable[str]:
        """Bring the path up to date. Returns the entries below it to visit next."""
        status = self._stat(path)
        known = self.seen.get(path)
        if known and status and not reread and known.stamp == stamp(status):
            if self._root_inode is None and stat.S_ISREG(status.st_mode):
                self._barrier.watch_file(path)
            if path not in self._inside:
                return ()
        else:
            self._look(path, status)
        entries = set(self._inside.get(path, ()))
        if status and stat.S_ISDIR(status.st_mode) and is_within(path, self.scopes.root):
            entries |= self._enter(path)
        elif not status and not entries:
            self._forget(path)
        return entries

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode) and self.scopes.is_in_log(path):
                self.followed.add(path)
                with contextlib.suppress(OSError):
                    return os.stat(path)
        except OSError:
            return None
        return status

    def _enter(self, folder: str) -> set[str]:
        steps = self.scopes.steps.get(folder)
        if self.scopes.lists(folder):
            self._barrier.watch_folder(folder)
            return {f"{folder}/{name}" for name in DISK.names(folder)}
        if steps is not None:
            self._barrier.watch_folder(folder)
        return steps or set()

    def _look(self, path: str, status: os.stat_result | None) -> None:
        shape = _shape(path, status)
        if status is None or not self._covers(path, shape):
            if self.seen.pop(path, None):
                self.changed.add(path)
            return
        # Taken before reading: a write during the read must not hide behind a trusted stamp.
        taken = UNTRUSTED if shape == FOLDER else trusted_stamp(status)
        state = self._read(path, status) if shape == UNREADABLE else shape
        now = Seen(state, taken, stat.S_IMODE(status.st_mode))
        if self.seen.get(path) != now:
            self.assume(path, now)
            self.changed.add(path)

    def _read(self, path: str, status: os.stat_result) -> str:
        self._barrier.watch_file(path)
        try:
            if status.st_size > MAX_CONTENT_BYTES:
                return DISK.digest(path) if self._needs_digest(path) else LARGE
            with open_regular(path) as file:
                content = file.readall()
        except OSError:
            return UNREADABLE
        digest = hashlib.sha256(content).hexdigest()
        self._on_content(path, digest, content)
        return digest

    def _file_under_parents(self, path: str) -> None:
        while len(path) > len(self.scopes.root):
            folder = path.rpartition("/")[0]
            siblings = self._inside.setdefault(folder, set())
            if path in siblings:
                return
            siblings.add(path)
            path = folder

    def _forget(self, path: str) -> None:
        self.seen.pop(path, None)
        while path not in self.seen and not self._inside.get(path):
            self._inside.pop(path, None)
            folder = path.rpartition("/")[0]
            if path not in self._inside.get(folder, ()):
                return
            self._inside[folder].remove(path)
            path = folder


def _shape(path: str, status: os.stat_result | None) -> str:
    """The state that `stat` alone gives. A regular file counts as UNREADABLE until it is read."""
    if status is None:
        return ABSENT
    if stat.S_ISLNK(status.st_mode):
        try:
            return LINK + os.readlink(path)
        except OSError:
            return ABSENT
    return UNREADABLE if stat.S_ISREG(status.st_mode) else FOLDER if stat.S_ISDIR(status.st_mode) else OTHER

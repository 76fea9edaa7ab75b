"""The state of every path in scope, as of the last `sync`.

With inotify a sync sees every finished write. Without it, a *sweep* does, by comparing every `stat`. A large
tree is swept only on demand: between sweeps, a sync compares the decisions, the files that rules name one by
one and the paths that it is given, and takes the rest from a watcher that may be late.

A file is either in `seen`, or in `clean` until it changes or its state is asked for.
"""

import contextlib
import functools
import hashlib
import itertools
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from hdrd.files.scope import Reach
from hdrd.files.view import DISK, Kind, is_within, open_regular
from hdrd.workspace.absent import AbsentPaths, exists
from hdrd.workspace.barrier import open_barrier
from hdrd.workspace.clean_files import IN_GIT, CleanFile, CleanFiles
from hdrd.workspace.folder_reading import listing
from hdrd.workspace.scope_map import ScopeMap
from hdrd.workspace.second_reader import SecondReader
from hdrd.workspace.stamps import UNTRUSTED, Expected, stamp, trusted_stamp
from hdrd.workspace.watch_mode import WatchMode, watch_mode
from hdrd.workspace.watcher import Watcher

# A state is one of these, LINK plus the target, or a file's SHA-256.
ABSENT, FOLDER, OTHER, UNREADABLE, LARGE, LINK = "", "folder", "other", "unreadable", "large", "link:"
_KINDS = {ABSENT: None, FOLDER: Kind.FOLDER, OTHER: Kind.OTHER}
MAX_CONTENT_BYTES = 8 << 20
MAX_ALWAYS_SWEPT = 200
"""So few files and folders are swept in less time than a process takes to start."""
MAX_READ_ALONE = 20_000
"""With more clean files than this, a second process shortens the first walk."""
Unread = dict[str, str]
"""The files that have just come into scope: for each folder, their names with slashes between."""


class Seen(NamedTuple):
    state: str
    stamp: int = UNTRUSTED
    mode: int = 0o644


def is_digest(state: str) -> bool:
    """A baseline that git has lost is known only by git's digest, which no state on disk equals."""
    return (len(state) == 64 and not state.startswith(LINK)) or state.startswith(IN_GIT)


def kind_of_state(state: str) -> Kind | None:
    return _KINDS.get(state, Kind.LINK if state.startswith(LINK) else Kind.FILE)


class Tracker:
    def __init__(
        self,
        scopes: ScopeMap,
        on_content: Callable[[str, str, bytes], None],
        needs_digest: Callable[[str], bool],
        clean: CleanFiles,
        on_release: Callable[[str, CleanFile], None],
        *,
        watches: bool = True,
    ) -> None:
        """`on_content` gets the path, digest and bytes of each file that is read. A file larger than
        MAX_CONTENT_BYTES is not passed on, and is hashed only if `needs_digest` says so.
        `on_release` gets each file that is taken out of `clean`, before it is read.
        A caller that looks only once wants no `watches`: the kernel is slow to set and to remove them."""
        self.scopes = scopes
        self.seen: dict[str, Seen] = {}
        self.clean = clean
        self.changed: set[str] = set()
        """Paths whose entry in `seen` changed. The reader empties it."""
        self.ignores_changed = False
        self.followed: set[str] = set()
        """Symlinks in the decision log. No watch covers their targets."""
        self.removed_at: dict[str, float] = {}
        """When the paths that the watcher found gone were removed. The reader empties it."""
        self.looked_at = 0.0
        """When changes were last judged, as files' timestamps have it. The reader sets it."""
        self._on_content = on_content
        self._on_release = on_release
        self._needs_digest = needs_digest
        self._mode: WatchMode = watch_mode(scopes.root) if watches else "poll"
        self._barrier = open_barrier(self._mode)
        self._inside: dict[str, set[str]] = {}
        self._folders: dict[str, tuple[int, int]] = {}
        """The inode and stamp of each folder whose entries matter, from before they were last listed."""
        self._log_paths: set[str] = set()
        self._named: tuple[ScopeMap | None, list[str]] = (None, [])
        self._owes_sweep = False
        self._root_inode: int | None = None
        self._root_stamp = UNTRUSTED
        self._absent = AbsentPaths()
        self._unvisited: list[tuple[str, bool]] = []
        """What a visit that failed had yet to look at, and whether to read it whatever its stamp says."""
        self._set_aside: tuple[ScopeMap, Unread] | None = None
        """While scopes change: the old ones, and the files that only the new ones cover."""
        self._second_reader: SecondReader | None = None

    @property
    def is_watching(self) -> bool:
        return self._barrier.is_exact

    @property
    def _misses_hard_links(self) -> bool:
        return self._barrier.misses_hard_links or (self._barrier.is_exact and bool(self.clean.folders))

    def state(self, path: str) -> str:
        seen = self.seen.get(path)
        if seen is None and self.release(path):
            seen = self.seen.get(path)
        return seen.state if seen else ABSENT

    def release(self, path: str) -> bool:
        """If git vouches for the file, read it and track it on its own. Returns whether git did."""
        if is_clean := path in self.clean:
            self._look(path, self._stat(path))
        return is_clean

    def assume(self, path: str, seen: Seen) -> None:
        """Start from an earlier look, so that an unchanged file is not read again."""
        self.seen[path] = seen
        self._file_under_parents(path)
        if self.scopes.is_in_log(path):
            self._log_paths.add(path)

    def assume_clean(self, folder: str) -> None:
        """Another process chose the folder's files in `clean`. The next sync looks at the others."""
        self._file_under_parents(folder)
        if self._root_inode is not None:
            self._unvisited.append((folder, False))

    def prefer_clean(self, path: str) -> bool:
        """Stop tracking on its own a file that was added to `clean`, unless it changed since it was read."""
        if (file := self.clean.find(path)) and file.stamp == self.seen[path].stamp:
            self._forget(path)
            return True
        if file:
            self.clean.remove(path)
        return False

    def below(self, folder: str) -> Iterator[str]:
        for path in self._walk(folder):
            if path != folder and path in self.seen:
                yield path
            if self.clean.parts(path):
                yield from (f"{path}/{name}" for name in self.clean.names(path))

    def seen_within(self, start: str) -> list[str]:
        return [path for path in self._walk(start) if path in self.seen]

    def clean_folders_within(self, start: str) -> list[str]:
        return list(filter(self.clean.parts, self._walk(start))) if self.clean.folders else []

    def sync(self, thorough: bool = False, focus: Collection[str] | None = None) -> bool:
        """Catch up, and return whether every finished write was seen. Raises OSError if the root is gone.

        That is so if `thorough`, and always for `focus`. Only a caller that will come again passes a
        `focus`, even an empty one, because it may start the watcher.
        After a GitError nothing is lost: the next call looks at what this one did not reach.
        """
        root = self.scopes.root
        status = os.stat(root)
        inode, self._root_stamp = status.st_ino, stamp(status)
        if self._root_inode not in (None, inode):
            self._barrier.close()
            self._barrier = open_barrier(self._mode)
        if self._mode == "events" and focus is not None and not isinstance(self._barrier, Watcher):
            self._start_watcher()
        reported = self._barrier.drain()
        if thorough or reported is None or inode != self._root_inode:
            self.ignores_changed |= self.scopes.ignores.is_stale()
        if inode != self._root_inode:
            self._visit_root()
        elif thorough and reported is not None and self._misses_hard_links:
            self._owes_sweep = True
        elif thorough or reported is None:
            self._sweep()
        elif not self._barrier.is_exact:
            folders = {path for path in reported if path in self._folders}
            # Most named files are settings that do not exist, and `lstat` is slow to say so.
            named = (it for it in self._named_paths() if it in self.seen or it in self._folders or exists(it))
            self._compare([*self._log_paths, *named, *folders])
            wanted = {*({*reported} - folders), *(focus or ()), *(path for path, _ in self._unvisited)}
            self._unvisited += [(start, False) for start in self._starts_for(wanted)]
        saw_all = thorough or reported is None or self._barrier.is_exact or inode != self._root_inode
        if reported:
            self.ignores_changed |= any(path.endswith("/.gitignore") for path in reported)
            if isinstance(reported, dict):
                self.removed_at |= reported
        if reported or self._unvisited:
            self._visit(reported if reported and self._barrier.is_exact else (), reread=True)
        self._root_inode = inode
        if self.followed:
            self._visit(list(self.followed))
        outside = self.scopes.outside
        for path in {*self._absent.maybe_present(outside), *(self.seen.keys() & outside)}:
            if path in self.seen or os.access(path, os.F_OK):
                self._visit([path])
        return saw_all

    def expected(self) -> Expected | None:
        """What `sync` looks at besides the barrier. None if it has more to do than look."""
        if self.followed or not self.is_watching:
            return None
        outside = self.scopes.outside
        if outside != self._absent.paths:
            return None
        paths = *self._absent.others, *(self.seen.keys() & outside)
        expected: Expected = {path: self.seen[path].stamp if path in self.seen else None for path in paths}
        return expected | dict.fromkeys(self._absent.missing) | {f"{self.scopes.root}/.": self._root_stamp}

    def has_news(self) -> bool:
        """False if nothing in the tree can have changed since the reader last emptied `changed`."""
        return bool(self.changed or self.ignores_changed or self._unvisited) or not self._barrier.is_drained()

    def finish_sweep(self) -> None:
        """Look for writes through hard links that inotify cannot see. A thorough sync leaves that to this."""
        if self._owes_sweep:
            self._owes_sweep = False
            self._sweep()
            self._visit(())

    def rescope(
        self, scopes: ScopeMap, vouch: Callable[[Unread], Unread] = lambda unread: unread
    ) -> set[str]:
        """Track other scopes from now on. Returns the paths that are newly or no longer in `seen`.

        `vouch` may add new files to `clean`, and returns the others.
        """
        old, self.scopes = self.scopes, scopes
        kept = old.anchors & scopes.anchors
        # What git ignores decides only which folders are entered.
        disputed = set() if old.ignores is scopes.ignores else scopes.ignores.disputed_folders(old.ignores)
        left = set()
        for start in {anchor.path for anchor in old.anchors - kept} | disputed:
            left |= {path for path in self.seen_within(start) if not self._covers(path, self.state(path))}
            if not self._covers(start, self.state(start)):
                left.add(start)
            for folder in self.clean_folders_within(start):
                self.clean.keep_only(folder, scopes.covered(folder, self.clean.names(folder)))
        for path in left:
            self._forget(path)
        starts = {anchor.path for anchor in scopes.anchors - kept} | disputed
        for folder in sorted(scopes.steps.keys() - old.steps.keys()):
            self._barrier.watch_folder(folder)
            self._folders.setdefault(folder, (0, UNTRUSTED))
        earlier, self.changed = self.changed, set()
        unread: Unread = {}
        self._set_aside = old, unread
        try:
            self._visit(starts)
        finally:
            self._set_aside = None
        others = vouch(unread)
        for folder in self.clean.folders:
            self._file_under_parents(folder)
        self._visit(f"{folder}/{name}" for folder, names in others.items() for name in names.split("/"))
        entered = {path for path in self.changed if not old.at(path, self.state(path) == FOLDER)}
        self.changed = (earlier | self.changed) - entered - left
        self.ignores_changed = False
        return entered | left

    def reread(self, paths: Iterable[str]) -> None:
        self._visit(paths, reread=True)

    def close(self) -> None:
        self._barrier.close()

    def _start_watcher(self) -> None:
        if self.clean.folders or len(self.seen) + len(self._folders) > MAX_ALWAYS_SWEPT:
            try:
                self._barrier = Watcher(self.scopes.root, self._folders)
            except OSError:
                self._mode = "poll"

    def _named_paths(self) -> list[str]:
        """The log's folder, and the paths that a rule names without a glob, such as a harness's settings."""
        if self._named[0] is not (scopes := self.scopes):
            named = {anchor.path for anchor in scopes.anchors if anchor.scope.reach is Reach.PATH}
            self._named = scopes, sorted({scopes.log_folder, *named} - scopes.outside)
        return self._named[1]

    def _starts_for(self, paths: Iterable[str]) -> set[str]:
        """Where visits must begin to reach the paths: at the first folder on the way that is new or replaced.

        Otherwise a file could be judged without the symlink that took its folder's place.
        """
        root, starts = self.scopes.root, set()

        @functools.cache
        def is_as_listed(folder: str) -> bool:
            status = self._stat(folder) if folder in self._folders else None
            return bool(status and stat.S_ISDIR(status.st_mode) and status.st_ino == self._folders[folder][0])

        for path in paths:
            if is_within(path, root):
                way = itertools.accumulate(path[len(root) :].split("/")[1:-1], "{}/{}".format, initial=root)
                starts.add(next(itertools.filterfalse(is_as_listed, way), path))
            elif is_within(root, path):
                starts.add(root)
        return starts

    def _sweep(self) -> None:
        """Queue a visit to whatever differs. The loop runs for every file, so `stamp` is spelled out."""
        differing, lstat = [], os.lstat
        for path, seen in self.seen.items():
            try:
                now = lstat(path)
            except OSError:
                differing.append(path)
                continue
            if hash((now.st_mtime_ns, now.st_ctime_ns, now.st_size, now.st_ino)) != seen[1]:
                differing.append(path)
        self._compare({*differing, *self._folders})
        for folder in self.clean.folders:
            self._unvisited += [(path, False) for path in self.clean.differing(folder)]

    def _walk(self, start: str) -> Iterator[str]:
        pending = [start]
        while pending:
            path = pending.pop()
            pending += self._inside.get(path, ())
            yield path

    def _compare(self, paths: Iterable[str]) -> None:
        """Queue a visit to those of `paths` that changed, and to new entries in those that are folders."""
        for path in paths:
            status, known = self._stat(path), self.seen.get(path)
            inode, listed = self._folders.get(path, (None, UNTRUSTED))
            if status is None:
                self._log_paths.discard(path)
                if known or inode is not None or path in self.clean:
                    self._unvisited.append((path, False))
            elif stat.S_ISDIR(status.st_mode) and status.st_ino == inode:
                # A network file system may be late with a folder's time too.
                if listed != stamp(status) or self._mode == "poll":
                    self._look(path, status)
                    new = [
                        entry
                        for entry in self._enter(path, status)
                        if entry not in self.seen and entry not in self._folders
                    ]
                    self._unvisited += [(entry, False) for entry in new]
            elif not known or known.stamp != stamp(status):
                self._unvisited.append((path, False))

    def _covers(self, path: str, state: str) -> bool:
        is_detour = state.startswith(LINK) and self.scopes.is_on_the_way(path)
        return is_detour or bool(self.scopes.at(path, state == FOLDER))

    def _visit_root(self) -> None:
        """Queue a visit to the whole tree, or make most of it at once with a second process."""
        self._unvisited.append((self.scopes.root, False))
        if self.clean.count() <= MAX_READ_ALONE:
            return
        reader = self._second_reader = SecondReader()
        try:
            self._visit(())
            for folder, files, others in reader.answers():
                new = self._worth_a_visit(folder, files, others).difference(self._inside.get(folder, ()))
                self._unvisited += [(entry, False) for entry in new]
        finally:
            self._second_reader = None
            reader.close()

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
            if path not in self._inside and not self.clean.parts(path):
                return ()
        elif status and not reread and (file := self.clean.find(path)) and file.stamp == stamp(status):
            return ()
        else:
            self._look(path, status)
        if status and stat.S_ISDIR(status.st_mode) and is_within(path, self.scopes.root):
            entries = self._enter(path, status)
        else:
            entries = set()
            self._folders.pop(path, None)
        # In this order, a folder's path is held only once.
        entries = {*self._inside.get(path, ()), *entries}
        if not (self._second_reader and path in self._second_reader.taken):
            # Compared once the folder is watched, so that no write falls in between.
            entries.update(self.clean.differing(path))
        if not status and not entries:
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

    def _enter(self, folder: str, status: os.stat_result) -> set[str]:
        steps, is_listed = self.scopes.steps.get(folder), self.scopes.lists(folder)
        if steps is None and not is_listed:
            self._folders.pop(folder, None)
            return set()
        self._barrier.watch_folder(folder)
        self._folders[folder] = status.st_ino, trusted_stamp(status)
        if self.scopes.is_in_log(folder):
            self._log_paths.add(folder)
        return self._list(folder) if is_listed else steps or set()

    def _list(self, folder: str) -> set[str]:
        """The entries to visit: all but the files that are in no scope, clean, or set aside."""
        reader = self._second_reader
        if reader and (parts := self.clean.parts(folder)) and reader.takes(folder, parts):
            return set()
        files, others = listing(folder)
        return self._worth_a_visit(folder, files.difference(self.clean.names(folder)), others)

    def _worth_a_visit(self, folder: str, files: set[str], others: list[str]) -> set[str]:
        if files and not self.scopes.holds_sources(folder):
            files = self.scopes.covered(folder, files)
            if files and self._set_aside:
                old, unread = self._set_aside
                named = {path.rpartition("/")[2] for path in self.scopes.steps.get(folder, ())}
                if new := files - named - old.covered(folder, files):
                    unread[folder] = "/".join(new)
                    files -= new
        return {f"{folder}/{name}" for name in (*files, *others)}

    def _look(self, path: str, status: os.stat_result | None) -> None:
        if file := self.clean.find(path):
            self.clean.remove(path)
            self._on_release(path, file)
            self.changed.add(path)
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
        while path not in self.seen and not (self._inside.get(path) or self.clean.parts(path)):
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

"""Tells whether a repository's records may have changed. If nothing has, that takes one system call."""

import os
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator

from hdrd.files.view import is_within, open_regular
from hdrd.records.config import CONFIG_FILE
from hdrd.records.discovery import Found
from hdrd.records.names import file_of, is_log, is_page, page_stem
from hdrd.trust.record_cache import stamp_of
from hdrd.workspace.barrier import open_barrier
from hdrd.workspace.roots import enclosing
from hdrd.workspace.stamps import UNTRUSTED
from hdrd.workspace.tracker import MAX_ALWAYS_SWEPT

MAX_SEARCHED_FOLDERS = 500
"""How many folders without records are watched for a first one. Watches are shared with other programs."""
_LIKELY = re.compile(r"(?i)^\.?(?:doc|arch|design)|adr|decision")
_GENERATED = {"node_modules", "vendor", "venv", "__pycache__", "build", "dist", "target"}
_SETTINGS = (".adr-dir", os.path.basename(CONFIG_FILE))
_RECORD_WORDS = re.compile(rb"(?im)^[\W\d]{0,8}(?:status|decision|context|adr)")


class RecordWatcher:
    """Not thread-safe. Paths are absolute."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._barrier = open_barrier()
        self._folders: dict[str, tuple[int, str]] = {}
        """Each watched folder's stamp, and the names in it that could matter, with slashes between."""
        self._files: dict[str, int] = {}
        self._homes: list[str] = []
        self._compared_at = 0.0

    def survey(self) -> None:
        """Watch where records could appear. Call it before searching for them."""
        self._barrier.drain()
        self._folders = {}
        self._explore(self._root)

    def follow(self, found: Found) -> None:
        """Watch these records, their folders and their index pages. Call it before reading them."""
        self._homes = [os.path.normpath(f"{self._root}/{folder}") for folder in found.folders]
        files = [f"{self._root}/{path}" for path in dict.fromkeys(map(file_of, found.paths))]
        holding = {*self._homes, *map(os.path.dirname, files)}
        holding |= {os.path.dirname(os.path.realpath(file)) for file in filter(os.path.islink, files)}
        for folder in {above for home in holding for above in enclosing(home)} - self._folders.keys():
            if folder in holding or is_within(folder, self._root):
                self._watch(folder)
        pages = [path for folder in holding for path in self._listed(folder) if page_stem(path)]
        settings = [f"{self._root}/{CONFIG_FILE}", f"{self._root}/.adr-dir"]
        self._files = {path: stamp_of(path) for path in (*files, *pages, *settings)}

    def saw_change(self) -> bool:
        was_exact = self._barrier.is_exact
        if not was_exact and len(self._files) + len(self._folders) > MAX_ALWAYS_SWEPT:
            # Advice may be a moment late, so a large tree is compared only once a second.
            if time.monotonic() - self._compared_at < 1:
                return False
            self._compared_at = time.monotonic()
        changed = self._barrier.drain()
        if was_exact and not changed:
            return changed is None
        return any(map(self._matters, self._compare() if changed is None else changed))

    def close(self) -> None:
        self._barrier.close()

    def _matters(self, path: str) -> bool:
        name = os.path.basename(path)
        if path in self._files or name in _SETTINGS:
            return True
        if stem := page_stem(name):
            is_at_home = any(is_within(path, home) for home in self._homes if home != self._root)
            return is_at_home or is_log(stem) or (not is_page(stem) and _could_be_record(path, self._root))
        if path in self._folders and any(is_within(file, path) for file in self._files):
            return True
        if _is_searched(name) and os.path.isdir(path) and not os.path.islink(path):
            return any(map(self._matters, self._explore(path)))
        self._folders.pop(path, None)
        return False

    def _compare(self) -> Iterator[str]:
        for path, stamp in self._files.items():
            if stamp == UNTRUSTED or stamp != stamp_of(path):
                yield path
        for folder, (stamp, names) in list(self._folders.items()):
            if stamp == UNTRUSTED or stamp != stamp_of(folder):
                yield from _paths(folder, names) ^ self._watch(folder)

    def _explore(self, top: str) -> list[str]:
        """Watch `top` and the folders below it, the likely ones first; return the files found in them."""
        files = []
        queue = deque([top])
        while queue:
            folder = queue.popleft()
            is_likely = _LIKELY.search(os.path.basename(folder))
            if len(self._folders) >= MAX_SEARCHED_FOLDERS * (2 if is_likely or folder == top else 1):
                continue
            for path in sorted(self._watch(folder)):
                name = os.path.basename(path)
                if page_stem(name) or name in _SETTINGS:
                    files.append(path)
                else:
                    (queue.appendleft if _LIKELY.search(name) else queue.append)(path)
        return files

    def _watch(self, folder: str) -> set[str]:
        self._barrier.watch_folder(folder)
        self._folders[folder] = stamp_of(folder), "/".join(_names(folder))
        return self._listed(folder)

    def _listed(self, folder: str) -> set[str]:
        return _paths(folder, self._folders[folder][1])


def _paths(folder: str, names: str) -> set[str]:
    return {os.path.join(folder, name) for name in names.split("/") if name}


def _names(folder: str) -> Iterable[str]:
    try:
        with os.scandir(folder) as entries:
            return [
                entry.name
                for entry in entries
                if page_stem(entry.name)
                or entry.name in _SETTINGS
                or (
                    entry.is_dir(follow_symlinks=False)
                    and _is_searched(entry.name)
                    and not folder.endswith("/.hdr")
                )
            ]
    except OSError:
        return []


def _is_searched(name: str) -> bool:
    if name.startswith("."):
        return name in (".hdr", ".github") or bool(_LIKELY.search(name))
    return name not in _GENERATED


def _could_be_record(path: str, root: str) -> bool:
    """A quick guess, so that saving some other page starts no search of the whole tree."""
    if re.search("(?i)adr|decision", path.removeprefix(root)):
        return True
    try:
        with open_regular(path) as file:
            return bool(_RECORD_WORDS.search((file.read(8192) or b"").replace(b"\0", b"")))
    except OSError:
        return False

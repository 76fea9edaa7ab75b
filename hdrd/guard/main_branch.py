"""Which files the main branch has had, for rules under which a file is final once it is merged.

A name is remembered for good, so moving a ref back frees nothing. Git is asked only when a ref has moved.
"""

import os
from collections.abc import Collection

from hdrd.errors import HdrError
from hdrd.files.view import DISK, is_within
from hdrd.records.config import CONFIG_FILE
from hdrd.records.history import main_commits
from hdrd.store.file_rows import MainFiles
from hdrd.store.ledger import Ledger
from hdrd.workspace.git import GitError, git_line
from hdrd.workspace.merging import Version
from hdrd.workspace.roots import common_folder_of
from hdrd.workspace.stamps import stamp_at
from hdrd.workspace.versions import Versions

# How far back each ref's log is read, for what the branch held only between two events.
_MAX_LOG_ENTRIES = 50


class MainBranch:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._root = ledger.root
        self._folders: frozenset[str] = frozenset()
        self._stamps: dict[str, int | None] = {}
        self._exists = False
        self.arrivals: dict[str, Collection[str]] = {}
        """Each name that it has only just had, with the commits that brought it. The turn empties it."""

    def follow(self, folders: frozenset[str], git_folder: str) -> None:
        """Catch up for these folders, which are relative to the root. Raises GitError."""
        if not (folders and git_folder):
            return
        if folders == self._folders and all(stamp_at(path) == old for path, old in self._stamps.items()):
            return
        common, name = common_folder_of(git_folder), self._name()
        # Taken before the refs are read, so that a move meanwhile is seen next time.
        stamps = {path: stamp_at(path) for path in self._ref_files(common, name)}
        tips = self._tips(name) if name else frozenset[str]()
        for folder in folders:
            self._read(folder, tips)
        self._folders, self._stamps, self._exists = folders, stamps, bool(tips)

    def has_had(self, name: str) -> bool:
        """Where no main branch is found, everything counts as merged: the strict choice."""
        rows = self._ledger.main_files.items()
        return not self._exists or any(name in row.names for folder, row in rows if _holds(folder, name))

    def arrived_as(self, name: str, version: Version) -> bool:
        """Whether the file has only just been merged, in this form: one call may correct it and merge it."""
        versions = Versions(self._root)
        return any(versions.content(tip, name) == version for tip in self.arrivals.get(name, ()))

    def _name(self) -> str:
        try:
            return next(iter(main_commits(self._root)), "").removeprefix("origin/")
        except GitError:
            raise
        except HdrError:
            return ""  # The settings are invalid, which `hdr doctor` reports.

    def _ref_files(self, common: str, name: str) -> list[str]:
        remotes = [f"refs/remotes/{remote}" for remote in {"origin", *DISK.names(f"{common}/refs/remotes")}]
        # Without a name, the folders themselves show a new branch.
        refs = [f"{folder}/{name}" for folder in ("refs/heads", *remotes)]
        shared = ("packed-refs", "reftable/tables.list", "refs/remotes", "refs/remotes/origin/HEAD")
        return [f"{self._root}/{CONFIG_FILE}", *(f"{common}/{each}" for each in (*refs, *shared))]

    def _tips(self, name: str) -> frozenset[str]:
        patterns = (f"refs/heads/{name}", f"refs/remotes/*/{name}")
        listed = git_line(self._root, "for-each-ref", "--format=%(refname) %(objectname)", *patterns).split()
        tips = set(listed[1::2])
        for ref in listed[::2]:
            tips.update(git_line(self._root, "rev-list", "-g", f"-{_MAX_LOG_ENTRIES}", ref, "--").split())
        return frozenset(tips)

    def _read(self, folder: str, tips: frozenset[str]) -> None:
        known = self._ledger.main_files.find(folder)
        row = known or MainFiles()
        if not (new_tips := tips - row.tips):
            return
        revisions = "".join([*(f"{tip}\n" for tip in new_tips), *(f"^{tip}\n" for tip in row.tips)])
        output = git_line(
            self._root,
            *("--literal-pathspecs", "log", "--first-parent", "-m", "--root", "--no-renames", "--no-follow"),
            *("--no-show-signature", "--relative", "--name-only", "-z", "--format="),
            *("--ignore-missing", "--stdin", "--", folder or "."),
            stdin=os.fsencode(revisions),
        )
        names = frozenset(filter(None, output.split("\0"))) - row.names
        if known:
            self.arrivals |= dict.fromkeys(names, new_tips)
        self._ledger.main_files.put(folder, MainFiles(tips, row.names | names))


def _holds(folder: str, name: str) -> bool:
    return not folder or is_within(name, folder)

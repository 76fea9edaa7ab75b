"""What git knows about a moment in the past: which files were committed, and which branch was checked out."""

import bisect
import contextlib
import functools
import os
import re

from hdrd.files.view import read_regular
from hdrd.workspace.git import git_line, git_paths
from hdrd.workspace.roots import git_folder_of, git_top

_MAX_COMMITS = 2000
_LOGGED = re.compile(r"> (\d+) [-+]\d+(?:\tcheckout: moving from (\S+) to )?")


class CommittedFiles:
    """The files along the first parents of HEAD. Names are from the root, and "" is the root itself."""

    def __init__(self, root: str) -> None:
        self._now = set(git_paths(root, "ls-tree", "-r", "-z", "--name-only", "HEAD"))
        self._turns: dict[str, list[tuple[int, bool]]] = {}
        """When a file was added or removed, newest first, and whether it was there until then."""
        self._horizon = 0
        options = ("--first-parent", "-m", "--no-renames", "--name-status", "--relative", "--format=%x00@%ct")
        fields = iter(git_paths(root, "log", "-z", *options, f"--max-count={_MAX_COMMITS}", "HEAD", "--"))
        for field in map(str.strip, fields):
            if field.startswith("@"):
                self._horizon = int(field[1:])
            elif field:
                name = next(fields)
                if field in ("A", "D"):
                    self._turns.setdefault(name, []).append((self._horizon, field == "D"))
        self.folders: dict[str, set[str]] = {"": set()}
        """Every folder of any moment, with every entry that it had."""
        for name in (*self._now, *self._turns):
            while name:
                folder, _, entry = name.rpartition("/")
                is_known = folder in self.folders
                self.folders.setdefault(folder, set()).add(entry)
                name = "" if is_known else folder

    def has(self, name: str, time: float | None) -> bool:
        """False also if that cannot be told."""
        if time is None or time < self._horizon:
            return False
        found = name in self._now
        for turned, was_there in self._turns.get(name, ()):
            if turned <= time:
                break
            found = was_there
        return found


class Checkouts:
    """The branches that one work tree was on, from its reflog."""

    def __init__(self, root: str) -> None:
        self._root = root

    def branch_at(self, time: float | None) -> str:
        """Empty if that cannot be told. A commit's id if HEAD was detached."""
        since, times, left = self._switches
        if time is None or since is None or time < since:
            return ""
        at = bisect.bisect_left(times, int(time))
        # The reflog has whole seconds, so a switch in the call's own second may be before it or after.
        return "" if times[at : at + 1] == [int(time)] else left[at]

    @functools.cached_property
    def _switches(self) -> tuple[int | None, list[int], list[str]]:
        text = ""
        if top := git_top(self._root):
            with contextlib.suppress(OSError):
                text = os.fsdecode(read_regular(f"{git_folder_of(top)}/logs/HEAD"))
        entries = [(int(time), left) for time, left in _LOGGED.findall(text)]
        if not entries:
            return None, [], []
        now = git_line(self._root, "symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD"
        switches = [entry for entry in entries if entry[1]]
        return entries[0][0], [time for time, _ in switches], [*(left for _, left in switches), now]

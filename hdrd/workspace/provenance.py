"""Whether a path's content is what git put there. This runs git, so it is asked only after git acted."""

import functools
import os
from collections.abc import Collection

from hdrd.view import DISK, Kind, is_within, relative_to
from hdrd.workspace.git import blob_ids, git, git_paths
from hdrd.workspace.reflog import GitMark, Move

NO_BLOB = ""
_NEWEST_STASHES = 10
_NEWEST_MOVES = 500
_INCOMING = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


class Provenance:
    """One stretch of time in one work tree. Paths are absolute."""

    def __init__(self, root: str, git_folder: str, before: GitMark, now: GitMark, moves: list[Move]) -> None:
        self.root = root
        self.git_folder = git_folder
        self.before = before
        self.now = now
        self.moves = moves
        self.git_acted = bool(moves) or before != now
        self.new_stashes = [stash for stash in now.stashes if stash not in before.stashes]
        self._on_disk: dict[str, str] = {}

    @property
    def may_have_brought(self) -> bool:
        # `git stash apply` and `git merge --squash` leave no entry in any log.
        return self.git_acted or self.now.in_operation or bool(self.now.stashes) or self._is_squashing

    def brought(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that a switch, pull, merge, rebase or stash left as they are now."""
        paths = [path for path in paths if is_within(path, self.root)]
        if not paths or not self.may_have_brought:
            return set()
        by_last_move: dict[str, bool] = {}
        for _, brought, edited in self._steps:
            by_last_move |= dict.fromkeys(brought, True) | dict.fromkeys(edited, False)
        # Pushing a stash and aborting a merge put files back to HEAD without moving it.
        is_reset = bool(self.new_stashes) or (self.before.in_operation and not self.now.in_operation)
        is_orphaned = self.before.head not in ("", self.now.head) and not any(
            move.brings for move in self.moves
        )
        is_reset = is_reset or is_orphaned
        found = self.matching("HEAD", [path for path in paths if by_last_move.get(path, is_reset)])
        stashes = dict.fromkeys((*self.before.stashes, *self.now.stashes))
        for stash in list(stashes)[-_NEWEST_STASHES:]:
            if found.issuperset(paths):
                return found
            stashed = self.differing(f"{stash}^", stash).intersection(paths)
            found |= self.matching(stash, stashed) | self._auto_merged(stashed)
            found |= self.matching(f"{stash}^3", self.blobs(f"{stash}^3", paths))
        if self.now.in_operation or self._is_squashing:
            found |= self._auto_merged(paths)
            for head in _INCOMING:
                found |= self.matching(head, self.differing(self._fork(head), head).intersection(paths))
        return found | self.unmerged.intersection(paths)

    def recorded_edits(self) -> list[tuple[Move, set[str]]]:
        """Each commit, reset and new stash, with the paths it changed."""
        stashes = [Move(f"{stash}^", stash, "stash") for stash in self.new_stashes]
        return [
            *((move, edited) for move, _, edited in self._steps if edited),
            *((move, self.differing(move.old, move.new)) for move in stashes),
        ]

    @functools.cached_property
    def _steps(self) -> list[tuple[Move, set[str], set[str]]]:
        """Each move with the paths it brought in, and those it edited."""
        steps = []
        for move in self.moves[-_NEWEST_MOVES:]:
            changed = self.differing(move.old, move.new)
            brought = changed if move.brings else set()
            if move.action == "commit (merge)":
                brought = changed & self.differing(move.old, f"{move.new}^2")
            steps.append((move, brought, changed - brought))
        return steps

    @functools.cached_property
    def unmerged(self) -> set[str]:
        return self._absolute(
            git_paths(self.root, "diff", "-z", "--name-only", "--relative", "--diff-filter=U")
        )

    def sides(self, folder: str) -> list[tuple[str, str]]:
        """Each revision and path in `folder` on which the sides of an unfinished merge differ."""
        return [
            (revision, path)
            for head in _INCOMING
            for path in sorted(self.differing("HEAD", head))
            if is_within(path, folder)
            for revision in ("HEAD", head)
        ]

    def differing(self, old: str, new: str) -> set[str]:
        if old == new or not old.strip("0"):
            return set()
        options = ("-r", "-z", "--name-only", "--no-renames", "--relative")
        return self._absolute(git_paths(self.root, "diff-tree", *options, old, new, "--"))

    def uncommitted(self) -> set[str]:
        """Files of HEAD that the work tree has changed or removed."""
        options = ("-z", "--name-only", "--no-renames", "--relative", "--diff-filter=MD")
        return self._absolute(git_paths(self.root, "diff", *options, "HEAD", "--"))

    def is_ancestor(self, commit: str) -> bool:
        return git(self.root, "merge-base", "--is-ancestor", commit, "HEAD") is not None

    def blobs(self, revision: str, paths: Collection[str]) -> dict[str, str]:
        names = [relative_to(path, self.root) for path in paths if is_within(path, self.root)]
        found = blob_ids(self.root, revision, names) if names and self.git_folder else {}
        return {f"{self.root}/{name}": blob for name, blob in found.items()}

    def matching(self, revision: str, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are on disk as they are in `revision`, or absent from both."""
        blobs, on_disk = self.blobs(revision, paths), self.on_disk(paths)
        return {path for path in paths if blobs.get(path, NO_BLOB) == on_disk[path]}

    def on_disk(self, paths: Collection[str]) -> dict[str, str]:
        """The id that git would give each path's content."""
        kinds = {path: DISK.kind(path) for path in paths if path not in self._on_disk}
        files = [path for path, kind in kinds.items() if kind is Kind.FILE and "\n" not in path]
        listing = b"".join(os.fsencode(path) + b"\n" for path in files)
        hashed = git(self.root, "hash-object", "--stdin-paths", stdin=listing) if files else None
        self._on_disk |= dict(zip(files, (hashed or b"").decode().split(), strict=False))
        for path, kind in kinds.items():
            if kind is Kind.LINK:
                target = os.fsencode(DISK.target(path))
                self._on_disk[path] = (
                    (git(self.root, "hash-object", "--stdin", stdin=target) or b"?").decode().strip()
                )
            self._on_disk.setdefault(path, NO_BLOB if kind in (None, Kind.FOLDER) else "?")
        return self._on_disk

    @property
    def _is_squashing(self) -> bool:
        return bool(self.git_folder) and os.access(f"{self.git_folder}/SQUASH_MSG", os.F_OK)

    def _auto_merged(self, paths: Collection[str]) -> set[str]:
        """Git leaves the result of its last three-way merge, conflict markers included, in AUTO_MERGE."""
        if not paths:
            return set()
        return self.matching("AUTO_MERGE", self.differing("HEAD", "AUTO_MERGE").intersection(paths))

    def _fork(self, head: str) -> str:
        if head != "MERGE_HEAD":
            return f"{head}^"
        return (git(self.root, "merge-base", "HEAD", head) or b"").decode().strip()

    def _absolute(self, names: list[str]) -> set[str]:
        return {f"{self.root}/{name}" for name in names}

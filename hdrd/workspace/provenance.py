"""What git did to which paths in one stretch of time. This runs git, so it is asked only when git may
have acted. Paths are absolute."""

import functools
import os
from collections.abc import Collection
from typing import NamedTuple

from hdrd.files.view import DISK, Kind, is_within, relative_to
from hdrd.workspace.git import blob_ids, git_line, git_paths
from hdrd.workspace.reflog import GitMark, Move
from hdrd.workspace.roots import git_top

_NEWEST_STASHES = 10
_NEWEST_MOVES = 500
_NEWEST_BRANCHES = 20


class Side(NamedTuple):
    """The changes from `fork` to `tip`, which git merges into the work tree."""

    fork: str
    tip: str


class Provenance:
    def __init__(self, root: str, git_folder: str, before: GitMark, now: GitMark, moves: list[Move]) -> None:
        self.root = root
        self.git_folder = git_folder
        self.before = before
        self.now = now
        self.moves = moves[-_NEWEST_MOVES:]
        self.git_acted = bool(moves) or before != now
        self.new_stashes = [stash for stash in now.stashes if stash not in before.stashes]
        self._on_disk: dict[str, str] = {}
        self._differing: dict[tuple[str, str], set[str]] = {}

    @property
    def is_back_at_head(self) -> bool:
        """Pushing a stash, aborting a merge and starting an orphan branch reset files without a move."""
        is_aborted = self.before.in_operation and not self.now.in_operation and not self.commits
        is_orphaned = self.before.head not in ("", self.now.head) and not any(
            move.brings for move in self.moves
        )
        return bool(self.new_stashes) or is_aborted or is_orphaned or self.is_new_checkout

    @property
    def is_new_checkout(self) -> bool:
        """A clone or a work tree was made where an earlier one stood. `git worktree add` names no action."""
        return any(not move.old.strip("0") and move.action in ("clone", "") for move in self.moves[:1])

    @property
    def commits(self) -> list[Move]:
        """The moves that recorded or discarded edits."""
        return [move for move in self.moves if not move.brings and move.old != move.new]

    @functools.cached_property
    def unfinished(self) -> list[Side]:
        """What a merge, rebase or cherry-pick that stopped in this stretch is bringing."""
        tips = self.now.incoming.split() if self.git_acted else []
        return [self.side("HEAD", tip) if self.now.is_merging else Side(f"{tip}^", tip) for tip in tips]

    def concluded_by(self, move: Move) -> list[Side]:
        """What a merge or rebase brought that both stopped and went on in this stretch."""
        if move.action == "commit (merge)" and not self.before.is_merging:
            parents = git_line(self.root, "rev-parse", f"{move.new}^@").split()
            return [self.side(move.old, parent) for parent in parents[1:]]
        if move.action.endswith("(continue)") and not self.before.in_operation:
            return [self.side(move.old, "ORIG_HEAD")]
        return []

    def stashes(self, *, applied: bool) -> list[Side]:
        """Those that were popped; or, since applying one leaves no trace, all the newest."""
        known = list(dict.fromkeys((*self.before.stashes, *self.now.stashes)))[-_NEWEST_STASHES:]
        return [Side(f"{stash}^", stash) for stash in known if applied or stash not in self.now.stashes]

    def squashable(self) -> list[Side]:
        """The newest unmerged branches. A squash that was committed at once does not say which it took."""
        options = ("--no-merged=HEAD", "--sort=-committerdate", f"--count={_NEWEST_BRANCHES}")
        tips = git_line(
            self.root, "for-each-ref", *options, "--format=%(objectname)", "refs/heads", "refs/remotes"
        )
        return [self.side("HEAD", tip) for tip in tips.split()]

    def side(self, ours: str, tip: str) -> Side:
        return Side(git_line(self.root, "merge-base", ours, tip), tip)

    def left_by_moves(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are exactly as a switch, pull, merge, rebase or stash push left them."""
        by_last_move: dict[str, bool] = {}
        for move in self.moves if paths else ():
            by_last_move |= dict.fromkeys(self.differing(move.old, move.new), move.brings)
        return self.matching("HEAD", [path for path in paths if by_last_move.get(path, self.is_back_at_head)])

    def left_by(self, side: Side, paths: Collection[str]) -> set[str]:
        """Those of `paths` that the side changed, and that are exactly as it has them."""
        return self.matching(side.tip, self.differing(*side).intersection(paths)) if paths else set()

    def left_by_submodules(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are as in the commit that this repository names for their submodule."""
        inside: dict[str, list[str]] = {}
        for path in paths if os.access(f"{self.root}/.gitmodules", os.F_OK) else ():
            inside.setdefault(git_top(os.path.dirname(path)) or self.root, []).append(path)
        edited = (
            {path for move in self.commits for path in self.differing(move.old, move.new)} if inside else ()
        )
        found = set()
        for top, inner in inside.items():
            named = git_line(
                self.root, "rev-parse", "--verify", "--quiet", f"HEAD:./{relative_to(top, self.root)}"
            )
            if top != self.root and named and top not in edited:
                found |= Provenance(top, top, self.now, self.now, []).matching(named, inner)
        return found

    @functools.cached_property
    def unmerged(self) -> set[str]:
        return self._absolute(
            git_paths(self.root, "diff", "-z", "--name-only", "--relative", "--diff-filter=U")
        )

    def differing(self, old: str, new: str) -> set[str]:
        if old == new or not old.strip("0"):
            return set()
        if (old, new) not in self._differing:
            options = ("-r", "-z", "--name-only", "--no-renames", "--relative")
            self._differing[old, new] = self._absolute(
                git_paths(self.root, "diff-tree", *options, old, new, "--")
            )
        return self._differing[old, new]

    def uncommitted(self) -> set[str]:
        """Files of HEAD that the work tree has changed or removed."""
        options = ("-z", "--name-only", "--no-renames", "--relative", "--diff-filter=MD")
        return self._absolute(git_paths(self.root, "diff", *options, "HEAD", "--"))

    def committed(self, paths: Collection[str], revision: str = "HEAD") -> dict[str, str]:
        """The blob of each of `paths` that the revision has."""
        names = [relative_to(path, self.root) for path in paths if is_within(path, self.root)]
        found = blob_ids(self.root, revision, names) if names and self.git_folder else {}
        return {f"{self.root}/{name}": blob for name, blob in found.items()}

    def matching(self, revision: str, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are on disk as they are in `revision`, or absent from both."""
        paths = [path for path in paths if is_within(path, self.root)]
        blobs, on_disk = self.committed(paths, revision), self._blobs_on_disk(paths)
        return {path for path in paths if blobs.get(path, "") == on_disk[path]}

    def is_checkout_of(self, path: str, content: bytes) -> bool:
        """Whether the file differs from `content` only as git's line-end conversion makes it."""
        blob = git_line(self.root, "hash-object", "--stdin", f"--path={path}", stdin=content)
        return bool(blob) and blob == self._blobs_on_disk([path])[path]

    def _blobs_on_disk(self, paths: Collection[str]) -> dict[str, str]:
        kinds = {path: DISK.kind(path) for path in paths if path not in self._on_disk}
        files = [path for path, kind in kinds.items() if kind is Kind.FILE and "\n" not in path]
        listing = b"".join(os.fsencode(path) + b"\n" for path in files)
        hashed = git_line(self.root, "hash-object", "--stdin-paths", stdin=listing) if files else ""
        self._on_disk |= dict(zip(files, hashed.split(), strict=False))
        for path, kind in kinds.items():
            if kind is Kind.LINK:
                target = os.fsencode(DISK.target(path))
                self._on_disk[path] = git_line(self.root, "hash-object", "--stdin", stdin=target) or "?"
            self._on_disk.setdefault(path, "" if kind in (None, Kind.FOLDER) else "?")
        return self._on_disk

    def _absolute(self, names: list[str]) -> set[str]:
        return {f"{self.root}/{name}" for name in names}

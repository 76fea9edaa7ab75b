"""What git did to which paths between two looks at a work tree.

These questions run git, so they are asked only when git may have acted. Paths are absolute.
"""

import contextlib
import functools
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hdrd.files.view import is_within, relative_to
from hdrd.workspace import sparse
from hdrd.workspace.git import changed_between, commit_id, git_line, git_paths
from hdrd.workspace.reflog import UNNAMED_SWITCH, GitMark, Move
from hdrd.workspace.roots import git_top
from hdrd.workspace.versions import Versions

NOTHING = "(nothing)"
"""The revision without files, from which a stash's untracked files differ."""
_SWITCH_SECONDS = 120
"""A lock that is older was left behind by a git that crashed."""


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
        self.moves = moves
        self.git_acted = bool(moves) or before != now
        self._differing: dict[tuple[str, str], set[str]] = {}
        self._concluded: dict[Move, list[Side]] = {}
        self._has_compared_moves = False

    @functools.cached_property
    def new_stashes(self) -> list[str]:
        return [stash for stash in self.now.stashes if stash not in self.before.stashes]

    @functools.cached_property
    def versions(self) -> Versions:
        return Versions(self.root)

    @property
    def checked_out(self) -> str:
        """The revision that git, or jj, last put on disk."""
        return self.moves[-1].new if self.moves and self.moves[-1].is_jj else "HEAD"

    @property
    def is_back_at_head(self) -> bool:
        """Whether git reset files to HEAD without a move: a new stash, an aborted merge, an orphan branch."""
        is_aborted = self.before.in_operation and not self.now.in_operation and not self.commits
        is_orphaned = self.before.head not in ("", self.now.head) and not any(
            move.brings or move.is_jj or not self.now.head.startswith("ref:") for move in self.moves
        )
        return bool(self.new_stashes) or is_aborted or is_orphaned or self.is_new_checkout

    @property
    def is_new_checkout(self) -> bool:
        """Whether a new clone or work tree replaced this one. `git worktree add` logs an empty action."""
        return any(not move.old.strip("0") and move.action in ("clone", "") for move in self.moves[:1])

    @property
    def commits(self) -> list[Move]:
        """The moves that recorded or discarded edits."""
        return [move for move in self.moves if not move.brings and move.old != move.new]

    @functools.cached_property
    def unfinished(self) -> list[Side]:
        """What a merge, rebase or cherry-pick that stopped since the last look is merging in."""
        tips = self.now.incoming.split() if self.git_acted else []
        return [self.side("HEAD", tip) if self.now.is_merging else Side(f"{tip}^", tip) for tip in tips]

    def concluded_by(self, move: Move) -> list[Side]:
        """What a merge or rebase merged in, if it both stopped and was finished since the last look."""
        if move not in self._concluded:
            self._concluded[move] = self._find_concluded(move)
        return self._concluded[move]

    def _find_concluded(self, move: Move) -> list[Side]:
        if move.action == "commit (merge)" and not self.before.is_merging:
            parents = git_line(self.root, "rev-parse", f"{move.new}^@").split()
            return [self.side(move.old, parent) for parent in parents[1:]]
        if move.action.endswith("(continue)") and not self.before.in_operation:
            return [self.side(move.old, "ORIG_HEAD")]
        return []

    def stashes(self, *, applied: bool) -> list[Side]:
        """The stashes that were popped. Applying one leaves no trace, so with `applied` it is all of them."""
        known = dict.fromkeys((*self.before.stashes, *self.now.stashes))
        return self.stashed(stash for stash in known if applied or stash not in self.now.stashes)

    def stashed(self, stashes: Iterable[str]) -> list[Side]:
        """The changes that the stashes hold. Untracked files are in a commit of their own."""
        listing = "".join(f"{stash}\n" for stash in stashes).encode()
        options = ("--no-walk=unsorted", "--parents", "--ignore-missing", "--stdin")
        sides = []
        for line in git_line(self.root, "rev-list", *options, stdin=listing).splitlines() if listing else ():
            stash, *parents = line.split()
            sides += [Side(base, stash) for base in parents[:1]]
            sides += [Side(NOTHING, untracked) for untracked in parents[2:]]
        self._compare(side for side in sides if side.fork != NOTHING)
        return sides

    def opened_for_editing(self) -> list[Side]:
        """The branches that a tool other than git may have put on disk, leaving HEAD at their parent."""
        if not self.moves or self.moves[-1].action != UNNAMED_SWITCH:
            return []
        options = ("--format=%(objectname) %(parent)", "refs/heads", "refs/remotes")
        head, tips = self.moves[-1].new, git_line(self.root, "for-each-ref", *options).splitlines()
        return [Side(head, tip) for tip, *parents in map(str.split, tips) if parents == [head]]

    def made_aside(self, since: float) -> list[Move]:
        """The commits since that time that are on a branch or tag, and that HEAD has not been at."""
        known = ("--remotes", "HEAD", *(move.new for move in self.moves))
        options = ("--parents", "--reverse", "--no-merges", "--ignore-missing", f"--max-age={int(since)}")
        listing = git_line(self.root, "rev-list", *options, "--branches", "--tags", "--not", *known, "--")
        commits = (line.split() for line in listing.splitlines())
        return [Move(parents[0], commit, "commit") for commit, *parents in commits if parents]

    def squashable(self) -> Iterator[Side]:
        """The unmerged branches that have a newly committed path as HEAD does, newest first.

        A squash merge that is committed at once leaves no record of the branch that it took.
        """
        paths = {path for move in self.commits for path in self.differing(move.old, move.new)}
        names, head = set(self._names(paths)), commit_id(self.root)
        if not (names and head):
            return
        options = ("--no-merged=HEAD", "--sort=-committerdate", "--format=%(objectname)")
        tips = git_line(self.root, "for-each-ref", *options, "refs/heads", "refs/remotes").split()
        for (_, tip), differing in changed_between(self.root, ((head, tip) for tip in tips), names).items():
            if differing != names:
                yield self.side(head, tip)

    def side(self, ours: str, tip: str) -> Side:
        return Side(git_line(self.root, "merge-base", ours, tip), tip)

    def left_by_moves(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are exactly as a switch, pull, merge, rebase or stash push left them."""
        by_last_move: dict[str, bool] = {}
        for move in self.moves if paths else ():
            by_last_move |= dict.fromkeys(self.differing(move.old, move.new), move.brings)
        brought = [path for path in paths if by_last_move.get(path, self.is_back_at_head)]
        return self.matching(self.checked_out, brought)

    def back_at_head(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are as HEAD has them, other than through a commit of what was on disk."""
        last_move: dict[str, Move] = {}
        for move in self.moves if paths else ():
            last_move |= dict.fromkeys(self.differing(move.old, move.new), move)
        found = self.matching("HEAD", paths) if self.git_folder else set()
        by_git = {path for path, move in last_move.items() if move.brings or move.is_reset or move.is_pick}
        # A file that HEAD lacks and that no move removed may be one that git never had.
        return (found & by_git) | self.committed(found - last_move.keys()).keys()

    def left_out(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that a sparse checkout keeps off the disk."""
        is_sparse = sparse.was_ever_sparse(self.git_folder)
        return self._absolute(sparse.left_out(self.root, self._names(paths))) if is_sparse else set()

    @property
    def is_writing(self) -> bool:
        """Whether a git command is at work. It holds a lock from before its first file until its log."""
        for name in ("index.lock", "HEAD.lock") if self.git_folder else ():
            if os.access(lock := f"{self.git_folder}/{name}", os.F_OK):
                with contextlib.suppress(OSError):
                    if abs(time.time() - os.stat(lock).st_mtime) < _SWITCH_SECONDS:
                        return True
        return False

    def half_switched(self, paths: Collection[str]) -> set[str]:
        """Those of `paths` that a git command, still at work, may be bringing from another branch."""
        if not (paths and self.is_writing and (head := commit_id(self.root))):
            return set()
        tips = git_line(self.root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
        pairs = [(head, tip) for tip in tips.split()]
        found: set[str] = set()
        for (_, tip), names in changed_between(self.root, pairs, self._names(paths)).items():
            differing = self._absolute(names) - found
            # Git removes a file before it writes the new one.
            found |= self.matching(tip, differing) | {path for path in differing if _is_blank(path)}
        return found

    def reverted_by(self, move: Move) -> str | None:
        """The commit that a revert undid, if its message still says so."""
        message = git_line(self.root, "log", "-1", "--format=%B", move.new, "--")
        found = re.search(r"^This reverts commit ([0-9a-f]{7,64})", message, re.MULTILINE)
        return commit_id(self.root, found[1]) if found else None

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
        """The paths that have a merge conflict."""
        entries = git_paths(self.root, "ls-files", "-z", "--unmerged")
        return self._absolute(entry.partition("\t")[2] for entry in entries)

    def differing(self, old: str, new: str) -> set[str]:
        """The paths that differ between two revisions. None do if either is gone or never existed."""
        if old == new or not old.strip("0") or not new.strip("0"):
            return set()
        if not self._has_compared_moves:
            self._compare((move.old, move.new) for move in self.moves)
            self._has_compared_moves = True
        if (old, new) not in self._differing:
            command = (
                ("ls-tree", new) if old == NOTHING else ("diff-tree", "--no-renames", "--relative", old, new)
            )
            names = git_paths(self.root, command[0], "-r", "-z", "--name-only", *command[1:], "--")
            self._differing[old, new] = self._absolute(names)
        return self._differing[old, new]

    def uncommitted(self) -> set[str]:
        """Files of HEAD that the work tree has changed or removed."""
        options = ("-z", "--name-only", "--no-renames", "--relative", "--diff-filter=MD")
        names = git_paths(self.root, "diff", *options, "HEAD", "--")
        return self._absolute(self.versions.really_changed("HEAD", names))

    def committed(self, paths: Collection[str], revision: str = "HEAD") -> dict[str, str]:
        """The blob of each of `paths` that the revision has."""
        found = self.versions.ids(revision, self._names(paths)) if self.git_folder else {}
        return {f"{self.root}/{name}": blob for name, blob in found.items()}

    def matching(self, revision: str, paths: Collection[str]) -> set[str]:
        """Those of `paths` that are on disk as they are in `revision`, or absent from both."""
        return self._absolute(self.versions.matching(revision, self._names(paths)))

    def is_checkout_of(self, path: str, content: bytes) -> bool:
        """Whether the file differs from `content` only as git's line-end conversion makes it."""
        return any(self.versions.is_checkout_of(name, content) for name in self._names([path]))

    def each(self, paths: Iterable[str]) -> Iterator[str]:
        """Go through those of `paths` that are in the work tree, asking git about them in batches."""
        return (f"{self.root}/{name}" for name in self.versions.each(self._names(paths)))

    def _compare(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Answer `differing` for many pairs of commit ids with one process."""
        real = [(old, new) for old, new in pairs if old != new and old.strip("0") and new.strip("0")]
        for pair, names in changed_between(self.root, real).items():
            self._differing[pair] = self._absolute(names)

    def _names(self, paths: Iterable[str]) -> list[str]:
        return [relative_to(path, self.root) for path in paths if is_within(path, self.root)]

    def _absolute(self, names: Iterable[str]) -> set[str]:
        return {f"{self.root}/{name}" for name in names}


def _is_blank(path: str) -> bool:
    try:
        return os.lstat(path).st_size == 0
    except OSError:
        return True

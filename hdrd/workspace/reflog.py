"""What git did in a work tree between two looks, read from its own logs."""

import functools
import os
import re
import time
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hdrd.workspace import jujutsu
from hdrd.workspace.file_clock import MAX_LAG
from hdrd.workspace.git import commit_id, git, git_line
from hdrd.workspace.refs import UNBORN, branch_of, head_commit, whole_lines, written_at
from hdrd.workspace.roots import common_folder_of, git_folder_of, git_top
from hdrd.workspace.stamps import UNTRUSTED, Expected, stamp_at, trusted_stamp_at
from hdrd.workspace.unlogged import UnloggedSteps

_BRINGING = ("checkout", "pull", "merge", "rebase", "clone")
_KNOWN_ACTIONS = (*_BRINGING, "commit", "reset", "cherry-pick", "revert", "am")
_LABELLED = "(labelled)"
"""The action of an entry whose message is only a label, as under GIT_REFLOG_ACTION or `update-ref -m`."""
UNNAMED_SWITCH = "checkout (unnamed)"
_REBASE_STEP = re.compile(r" \((start|pick|reword|edit|squash|fixup|continue|finish|abort)\)$")
_JJ_BRINGING = ("new empty commit", "edit commit", "next:", "prev:", "rebase commit", "fetch from")
_OPERATIONS = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "SQUASH_MSG")
_MAX_READINGS = 5
_COMMIT = re.compile(rb"^(?:commit )?([0-9a-f]{40,64})\b", re.MULTILINE)


class GitMark(Struct, frozen=True):
    """How far git's logs had got at one moment. Two marks differ if git acted between them."""

    reflog_size: int = 0
    last_entry: str = ""
    stashes: tuple[str, ...] = ()
    in_operation: bool = False
    """A merge, a rebase or a cherry-pick is unfinished."""
    incoming: str = ""
    """The commits that the unfinished operation is merging in, separated by spaces."""
    is_merging: bool = False
    head: str = ""
    """What HEAD holds. A switch to a branch without commits shows nowhere else."""
    jj_operation: str = ""
    commit: str = ""
    """HEAD's commit, by which a step shows that the log lacks."""
    written_at: int = 0
    """When HEAD or its branch was last written, in nanoseconds."""


class Move(NamedTuple):
    """One step of HEAD."""

    old: str
    new: str
    action: str

    @property
    def brings(self) -> bool:
        """Whether it brings in other commits' content, as a switch or a merge does and a reset does not."""
        # Continuing a rebase commits whatever was edited meanwhile.
        return self.action.startswith(_BRINGING) and not self.action.endswith("(continue)")

    @property
    def is_pick(self) -> bool:
        """Whether git made the new commit from another one, with no chance for an edit."""
        return self.action in ("cherry-pick", "revert")

    @property
    def is_reset(self) -> bool:
        return self.action.startswith("reset")

    @property
    def is_jj(self) -> bool:
        """Whether it is a step of jj's working copy, which is a commit on top of HEAD."""
        return self.action.endswith("(jj)")

    @property
    def amends(self) -> bool:
        """Whether the new commit takes the old one's place."""
        return self.action in ("commit (amend)", "commit (jj)")


class _Look(NamedTuple):
    mark: GitMark
    in_operation: bool
    incoming: tuple[str, bool]
    jj_operation: str
    file_stamps: list[int | None]


class Reflog:
    """Reads git's log files itself, so that a look at which nothing happened starts no process."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.git_folder = ""
        self._common = self._top = self._ref_file = ""
        self._last_look: _Look | None = None
        self._operation = UNTRUSTED, False
        """Git's folder's stamp, and whether an operation was then unfinished."""
        self._quiet_at = 0
        """When a look last found that git had done nothing."""

    def since(self, mark: GitMark) -> tuple[GitMark, list[Move]]:
        """The mark of this moment, and the steps that HEAD took after `mark`."""
        # An operation begins and ends with a file in git's folder, which changes the folder.
        folder_stamp = trusted_stamp_at(self.git_folder)
        if folder_stamp == UNTRUSTED or folder_stamp != self._operation[0]:
            if not (self.git_folder and os.access(self.git_folder, os.F_OK)) and not self.locate():
                return mark, []
            names = (f"{self.git_folder}/{name}" for name in _OPERATIONS)
            self._operation = folder_stamp, any(os.access(name, os.F_OK) for name in names)
        in_operation = self._operation[1]
        incoming = self._incoming() if in_operation else ("", False)
        has_jj = os.access(f"{self._top}/.jj", os.F_OK)
        jj_operation = jujutsu.latest_operation(self._top) if has_jj else ""
        look = _Look(mark, in_operation, incoming, jj_operation, self._file_stamps())
        if look == self._last_look:
            self.note_quiet(time.time())
            return mark, []
        was_quiet = self._last_look and self._last_look.mark == mark
        since_ns = max(mark.written_at, self._quiet_at if was_quiet else 0)
        file_stamps, log, read = self._read_at_one_moment()
        now = replace(
            read,
            in_operation=in_operation,
            incoming=incoming[0],
            is_merging=incoming[1],
            jj_operation=jj_operation,
        )
        jj_moves = self._jj_moves(mark, now)
        moves = []
        for line in _entries_after(mark, log):
            if (move := _parse(line)) and not (jj_moves is not None and line.endswith(b"\texport from jj")):
                moves.append(self._as_it_was(move, line, log, (mark.head, now.head)))
        if mark.commit and jj_moves is None:
            moves = self._with_unlogged(moves, mark, now, since_ns)
        self._last_look, self._quiet_at = look._replace(mark=now, file_stamps=file_stamps), 0
        return now, moves + (jj_moves or [])

    def expected(self, mark: GitMark) -> Expected | None:
        """What `since` finds while git does nothing after `mark`. None where stamps do not tell."""
        look = self._last_look
        if not (self.git_folder and look and look.mark == mark) or look.in_operation or look.jj_operation:
            return None
        absent = f"{self._top}/.jj", *(f"{self.git_folder}/{name}" for name in _OPERATIONS)
        stamps = zip((*self._logs, self._ref_file), look.file_stamps, strict=True)
        return dict.fromkeys(absent) | dict(stamps)

    def note_quiet(self, now: float) -> None:
        """A look has just found that git did nothing."""
        self._quiet_at = int((now - MAX_LAG) * 1e9)

    def _file_stamps(self) -> list[int | None]:
        moves, stashes, head = self._logs
        # Most repositories have no stash, and asking for that is cheaper than a failing stat.
        stashed = stamp_at(stashes) if os.access(stashes, os.F_OK) else None
        return [stamp_at(moves), stashed, stamp_at(head), stamp_at(self._ref_file)]

    def _read_at_one_moment(self) -> tuple[list[int | None], bytes, GitMark]:
        """The files' stamps, HEAD's log and the mark. They are read again if git wrote meanwhile."""
        for _ in range(_MAX_READINGS):
            head = whole_lines(self._logs[2]).decode("latin-1")
            loose = f"{self._common}/{branch_of(head)}"
            is_loose = os.path.isfile(loose) or self._has_tables or not branch_of(head)
            # Git locks a packed branch in its folder, which therefore changes whenever the branch does.
            self._ref_file = (branch_of(head) and loose) if is_loose else _nearest_folder(loose)
            stamps = self._file_stamps()
            log, stashes = self._read_tables() if self._has_tables else self._read_files()
            last = log[log.rfind(b"\n", 0, -1) + 1 :]
            is_locked = any(os.access(f"{file}.lock", os.F_OK) for file in (self._logs[2], loose))
            if self._has_tables:
                commit = commit_id(self.root) or UNBORN
            else:
                commit = head_commit(self.root, self._common, head)
            # Git writes the log entry first, and then puts the locked ref in place.
            if is_locked and (step := _parse(last)) and step.old == commit:
                commit = step.new
            written = max(written_at(self._logs[2]), written_at(loose) if branch_of(head) else 0)
            if stamps == self._file_stamps() and head == whole_lines(self._logs[2]).decode("latin-1"):
                break
        mark = GitMark(
            len(log), last.decode("latin-1"), stashes, head=head, commit=commit, written_at=written
        )
        return stamps, log, mark

    def _with_unlogged(self, logged: list[Move], mark: GitMark, now: GitMark, since_ns: int) -> list[Move]:
        """Fill the gaps in HEAD's way from the mark's commit to the present one."""
        unlogged = functools.cache(lambda: UnloggedSteps(self.root, self.git_folder, self._common, since_ns))
        moves, branch = list[Move](), branch_of(now.head)
        if (
            not logged
            and mark.written_at != now.written_at
            and (mark.commit != now.commit or not now.last_entry)
        ):
            moves += map(Move._make, unlogged().through_other_branches(mark.commit, branch))
        stayed_on = branch if mark.head == now.head and not moves else ""
        for move in (*logged, Move(now.commit, now.commit, "")):
            at = moves[-1].new if moves else mark.commit
            if at != move.old and move.old.strip("0"):
                moves += map(Move._make, unlogged().between(at, move.old, stayed_on))
            moves.append(move)
        return moves[:-1]

    def _as_it_was(self, move: Move, line: bytes, log: bytes, heads: tuple[str, ...]) -> Move:
        """Correct the action of a switch under another name, and of a reset to a commit made by hand."""
        is_unnamed = move.action == _LABELLED or (not move.action and move.old.strip("0"))
        if move.old == move.new or not (is_unnamed or move.is_reset):
            return move
        branches = {head.removeprefix("ref:").strip() for head in heads if head.startswith("ref:")}
        moved = {branch for branch in branches if line in whole_lines(f"{self._common}/logs/{branch}")}
        if not self._was_there(move, log.partition(line)[0], moved):
            return move._replace(action="commit")
        return move._replace(action="reset" if moved or move.is_reset else UNNAMED_SWITCH)

    def _was_there(self, move: Move, earlier_log: bytes, moved_branches: set[str]) -> bool:
        """Whether the commit that HEAD went to is known from somewhere other than this move."""
        if move.new.encode() in earlier_log + whole_lines(f"{self.git_folder}/FETCH_HEAD"):
            return True
        options = ("--format=%(refname)", f"--contains={move.new}", "refs/heads", "refs/remotes", "refs/tags")
        if set(git_line(self.root, "for-each-ref", *options).split()) - moved_branches:
            return True
        return git(self.root, "merge-base", "--is-ancestor", move.new, move.old) is not None

    def _jj_moves(self, mark: GitMark, now: GitMark) -> list[Move] | None:
        """None if only git's log can say what jj did."""
        if not (mark.jj_operation and now.jj_operation):
            return None
        if (operations := jujutsu.operations_since(self._top, mark.jj_operation)) is None:
            return None
        return [
            Move(old, new, "checkout (jj)" if what.startswith(_JJ_BRINGING) else "commit (jj)")
            for what, old, new in operations
            if what != "import git head"  # jj catches up with a move that git's log has.
        ]

    def repository(self) -> str:
        """A name for the root that all the repository's work trees share, and that survives a move."""
        born = stamp_at(f"{self._common}/description") or self._common
        return f"{born}:{os.path.relpath(self.root, git_top(self.root) or self.root)}"

    def _incoming(self) -> tuple[str, bool]:
        for name in ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REBASE_HEAD"):
            if found := _COMMIT.findall(whole_lines(f"{self.git_folder}/{name}")):
                tips = found if name == "MERGE_HEAD" else found[:1]
                return b" ".join(tips).decode(), name in ("MERGE_HEAD", "SQUASH_MSG")
        return (self._has_tables and commit_id(self.root, "REBASE_HEAD")) or "", False

    def locate(self) -> bool:
        if (top := git_top(self.root)) is None:
            self.git_folder = ""
            return False
        self._top, self.git_folder = top, git_folder_of(top)
        self._common = common_folder_of(self.git_folder)
        self._has_tables = os.path.isdir(f"{self._common}/reftable")
        names = ("reftable/tables.list",) * 2 if self._has_tables else ("logs/HEAD", "logs/refs/stash")
        self._logs = (
            f"{self.git_folder}/{names[0]}",
            f"{self._common}/{names[1]}",
            f"{self.git_folder}/HEAD",
        )
        return True

    def _read_files(self) -> tuple[bytes, tuple[str, ...]]:
        head, stash = (whole_lines(log) for log in self._logs[:2])
        return head, tuple(move.new for line in stash.split(b"\n") if (move := _parse(line)))

    def _read_tables(self) -> tuple[bytes, tuple[str, ...]]:
        """The reftable format is binary, so git spells its logs out."""
        entries = (git(self.root, "log", "-g", "--format=%H \t%gs", "HEAD") or b"").splitlines()[::-1]
        olds = [b"0", *(entry.split()[0] for entry in entries)]
        log = b"".join(b"%s %s\n" % pair for pair in zip(olds, entries, strict=False))
        return log, tuple(git_line(self.root, "stash", "list", "--format=%H").split()[::-1])


def _entries_after(mark: GitMark, log: bytes) -> list[bytes]:
    known = mark.last_entry.encode("latin-1")
    if log.endswith(known, 0, mark.reflog_size):
        return log[mark.reflog_size if known else 0 :].splitlines()
    # `git gc` drops old entries, which shifts the rest. It may drop the mark's own entry too.
    if known in log:
        return log.rpartition(known)[2].splitlines()
    return [line for line in log.splitlines() if _time_of(line) >= _time_of(known)]


def _nearest_folder(path: str) -> str:
    while not os.path.isdir(path := os.path.dirname(path)):
        pass
    return path


def _time_of(entry: bytes) -> int:
    found = re.search(rb"> (\d+) [-+]\d+$", entry.partition(b"\t")[0])
    return int(found[1]) if found else 0


def _parse(line: bytes) -> Move | None:
    header, _, message = line.decode("latin-1").partition("\t")
    fields = header.split(" ", 2)
    return Move(fields[0], fields[1], _action(message)) if len(fields) == 3 else None


def _action(message: str) -> str:
    """GIT_REFLOG_ACTION replaces the command's name, but the rest of the message still tells."""
    action, colon, rest = message.partition(": ")
    if not colon:
        return _LABELLED if message and not message.startswith("commit") else message.partition(":")[0]
    if action.partition(" ")[0] in _KNOWN_ACTIONS:
        return action
    if step := _REBASE_STEP.search(action):
        return f"rebase{step[0]}"
    if rest == "Fast-forward" or rest.startswith("Merge made by "):
        return "merge"
    return "reset" if rest == "updating HEAD" else action

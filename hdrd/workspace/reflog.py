"""What git did in a work tree between two looks, read from its own logs."""

import os
import re
from typing import NamedTuple

from msgspec import Struct

from hdrd.errors import reason
from hdrd.files.view import open_regular
from hdrd.workspace import jujutsu
from hdrd.workspace.git import GitError, commit_id, git, git_line
from hdrd.workspace.roots import common_folder_of, git_folder_of, git_top
from hdrd.workspace.stamps import stamp_at

_BRINGING = ("checkout", "pull", "merge", "rebase", "clone")
_KNOWN_ACTIONS = (*_BRINGING, "commit", "reset", "cherry-pick", "revert", "am")
_LABELLED = "(labelled)"
"""The action of an entry whose message is only a label, as under GIT_REFLOG_ACTION or `update-ref -m`."""
UNNAMED_SWITCH = "checkout (unnamed)"
_REBASE_STEP = re.compile(r" \((start|pick|reword|edit|squash|fixup|continue|finish|abort)\)$")
_JJ_BRINGING = ("new empty commit", "edit commit", "next:", "prev:", "rebase commit", "fetch from")
_OPERATIONS = ("MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "SQUASH_MSG")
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


class Reflog:
    """Reads git's log files itself, so that a look at which nothing happened starts no process."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.git_folder = ""
        self._common = self._top = ""
        self._stamps: object = None

    def since(self, mark: GitMark) -> tuple[GitMark, list[Move]]:
        """The mark of this moment, and the steps that HEAD took after `mark`."""
        if not (self.git_folder and os.access(self.git_folder, os.F_OK)) and not self._locate():
            return mark, []
        in_operation = any(os.access(f"{self.git_folder}/{name}", os.F_OK) for name in _OPERATIONS)
        incoming = self._incoming() if in_operation else ("", False)
        has_jj = os.access(f"{self._top}/.jj", os.F_OK)
        jj_operation = jujutsu.latest_operation(self._top) if has_jj else ""
        stamps = (
            mark,
            in_operation,
            incoming,
            jj_operation,
            *(stamp_at(log) for log in self._logs if os.access(log, os.F_OK)),
        )
        if stamps == self._stamps:
            return mark, []
        log, stashes = self._read_tables() if self._has_tables else self._read_files()
        known = mark.last_entry.encode("latin-1")
        # `git gc` drops old entries, which shifts the rest.
        start = (
            mark.reflog_size if log.endswith(known, 0, mark.reflog_size) else log.rfind(known) + len(known)
        )
        fresh = log[start:] if known in log else log
        last = log[log.rfind(b"\n", 0, -1) + 1 :].decode("latin-1")
        head = _whole_lines(self._logs[2]).decode("latin-1")
        now = GitMark(len(log), last, stashes, in_operation, *incoming, head, jj_operation)
        self._stamps = (now, *stamps[1:])
        jj_moves = self._jj_moves(mark, now)
        moves = []
        for line in fresh.split(b"\n"):
            if (move := _parse(line)) and not (jj_moves is not None and line.endswith(b"\texport from jj")):
                moves.append(self._as_it_was(move, line, log, (mark.head, head)))
        return now, moves + (jj_moves or [])

    def _as_it_was(self, move: Move, line: bytes, log: bytes, heads: tuple[str, ...]) -> Move:
        """Correct the action of a switch under another name, and of a reset to a commit made by hand."""
        is_unnamed = move.action == _LABELLED or (not move.action and move.old.strip("0"))
        if move.old == move.new or not (is_unnamed or move.is_reset):
            return move
        branches = {head.removeprefix("ref:").strip() for head in heads if head.startswith("ref:")}
        moved = {branch for branch in branches if line in _whole_lines(f"{self._common}/logs/{branch}")}
        if not self._was_there(move, log.partition(line)[0], moved):
            return move._replace(action="commit")
        return move._replace(action="reset" if moved or move.is_reset else UNNAMED_SWITCH)

    def _was_there(self, move: Move, earlier_log: bytes, moved_branches: set[str]) -> bool:
        """Whether the commit that HEAD went to is known from somewhere other than this move."""
        if move.new.encode() in earlier_log + _whole_lines(f"{self.git_folder}/FETCH_HEAD"):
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
            if found := _COMMIT.findall(_whole_lines(f"{self.git_folder}/{name}")):
                tips = found if name == "MERGE_HEAD" else found[:1]
                return b" ".join(tips).decode(), name in ("MERGE_HEAD", "SQUASH_MSG")
        return (self._has_tables and commit_id(self.root, "REBASE_HEAD")) or "", False

    def _locate(self) -> bool:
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
        head, stash = (_whole_lines(log) for log in self._logs[:2])
        return head, tuple(move.new for line in stash.split(b"\n") if (move := _parse(line)))

    def _read_tables(self) -> tuple[bytes, tuple[str, ...]]:
        """The reftable format is binary, so git spells its logs out."""
        entries = (git(self.root, "log", "-g", "--format=%H \t%gs", "HEAD") or b"").splitlines()[::-1]
        olds = [b"0", *(entry.split()[0] for entry in entries)]
        log = b"".join(b"%s %s\n" % pair for pair in zip(olds, entries, strict=False))
        return log, tuple(git_line(self.root, "stash", "list", "--format=%H").split()[::-1])


def _whole_lines(path: str) -> bytes:
    """Without a last line that git is still writing. A file that cannot be read is not an empty one."""
    try:
        with open_regular(path) as file:
            content = file.readall()
    except OSError as error:
        if not os.path.isfile(path):
            return b""
        raise GitError(f"cannot read {path}: {reason(error)}\nMake it readable for your user.") from None
    return content[: content.rfind(b"\n") + 1]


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

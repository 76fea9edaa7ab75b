"""Finds a repository's transcripts and replays their calls."""

import array
import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hdrd.effects.model import Edit, NotebookEdit, Read, Shell, Write
from hdrd.errors import HdrError, reason
from hdrd.files.view import is_within, read_regular, relative_to
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.transcripts import Lines, PastCall, Transcripts, files_below, is_folder_name
from hdrd.hindsight.calls import Session
from hdrd.hindsight.findings import Findings, Occurrence
from hdrd.hindsight.fragments import edited_by
from hdrd.hindsight.past_files import PastTree
from hdrd.hindsight.timeline import Checkouts, CommittedFiles
from hdrd.hindsight.tried_rules import TriedRules
from hdrd.text import counted, one_line, some
from hdrd.workspace.git import commit_id, git_line
from hdrd.workspace.roots import common_folder_of, git_folder_of, git_top

Progress = Callable[[str, float], None]
"""Is told what is being done, and the share of it that is done."""
UNKNOWN_PROGRAM = "a program may have changed files that the transcript does not name"
_NO_CALL = Occurrence(None, "", "", "")


class _Transcript(NamedTuple):
    path: str
    harness: str
    format: Transcripts
    start: str
    size: int


def replay_sessions(rules: TriedRules, given: Sequence[str], findings: Findings, progress: Progress) -> None:
    """The given files and folders, or else what the harnesses keep. Raises HdrError."""
    trees, repeats = _Trees(rules.root), _Repeats()
    transcripts = list(_given(given, findings) if given else _kept(rules, trees, findings))
    total, done = sum(each.size for each in transcripts) or 1, 0

    def advance(offset: int) -> None:
        progress("Reading transcripts", (done + offset) / total)

    for transcript in transcripts:
        advance(0)
        lines = Lines(transcript.path, advance)
        try:
            calls = (call for call in transcript.format.calls(lines) if repeats.is_new(call.key))
            _replay(transcript, calls, rules, trees, findings)
            findings.transcripts[transcript.harness] += 1
        except OSError as error:
            findings.unread.append((transcript.path, reason(error)))
        if lines.damaged:
            cause = f"{counted(lines.damaged, 'damaged line')}, from line {lines.first_damaged}"
            findings.unread.append((transcript.path, f"{cause}; the rest was read"))
        done += transcript.size


def _replay(
    transcript: _Transcript, calls: Iterator[PastCall], rules: TriedRules, trees: "_Trees", findings: Findings
) -> None:
    session = Session(rules)
    if not (own := trees.holding(transcript.start)):
        own = trees.standing_in(transcript.start)
        note = f"A session in {own.root} is read as if that folder were this repository."
        findings.notes += [note] * (note not in findings.notes and own.root != rules.root)
    for call in calls:
        call.cwd = call.cwd or own.root
        tree = trees.holding(call.cwd) or own
        call.branch = call.branch or trees.branch_at(tree, call.time)
        findings.calls.add(_NO_CALL._replace(time=call.time))
        verdicts, effects = session.judge(call, tree)
        gap = call.gap or (UNKNOWN_PROGRAM if effects.opaque and rules.has_file_rules else "")
        if gap or verdicts.breaches or verdicts.doubts:
            where = Occurrence(call.time, _described(call, tree.root), "", f"{transcript.path}:{call.line}")
            verdicts.add_to(findings, where, is_commit=False)
            if gap:
                findings.unjudged[gap].add(where)


def _described(call: PastCall, root: str) -> str:
    match call.action:
        case Shell(command):
            return one_line(command, 160)
        case Write(path) | Edit(path) | NotebookEdit(path):
            paths = [path]
        case Read(read):
            paths = list(read)
        case other:
            paths = [each.path for each in edited_by(other)]
    return one_line(f"{call.tool} {some([relative_to(path, root) for path in paths])}", 160)


def _formats() -> dict[str, Transcripts]:
    return {harness.title: found for harness in HARNESSES.values() if (found := harness.transcripts())}


def _kept(rules: TriedRules, trees: "_Trees", findings: Findings) -> Iterator[_Transcript]:
    for title, found in _formats().items():
        for path in found.candidates(trees.roots, rules.places):
            transcript = _opened(path, {title: found}, findings, is_named=False)
            if transcript and trees.holding(transcript.start):
                yield transcript


def _given(paths: Sequence[str], findings: Findings) -> Iterator[_Transcript]:
    for given in paths:
        if not os.path.exists(given):
            raise HdrError(f"--transcript {given}: no such file or folder")
        is_folder = os.path.isdir(given)
        for path in files_below(given.rstrip("/") or "/") if is_folder else [given]:
            if transcript := _opened(path, _formats(), findings, is_named=not is_folder):
                yield transcript
            elif not is_folder:
                raise HdrError("--transcript {}: {}".format(*findings.unread[-1]))


def _opened(
    path: str, formats: dict[str, Transcripts], findings: Findings, *, is_named: bool
) -> _Transcript | None:
    cause, is_damaged = f"not a transcript of {' or '.join(formats)}, in JSON lines and UTF-8", False
    if path.endswith(".zst"):
        findings.unread.append((path, "compressed; unpack it with `zstd -d`, and name it with --transcript"))
        return None
    try:
        for title, found in formats.items():
            if (start := found.start_folder(lines := Lines(path))) is not None:
                return _Transcript(path, title, found, start, os.path.getsize(path))
            is_damaged |= bool(lines.damaged)
    except OSError as error:
        cause, is_damaged = reason(error), True
    # Harnesses keep other files beside transcripts, and a session may end before it has said where it is.
    if is_named or is_damaged:
        findings.unread.append((path, cause))
    return None


class _Trees:
    """The repository's root in each of its work trees."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._top = git_top(root) or root
        self._inner = root.removeprefix(self._top)
        listed = git_line(root, "worktree", "list", "--porcelain").split("\n")
        tops = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        self.roots = sorted({root, *(top + self._inner for top in tops)}, key=len, reverse=True)
        self._checkouts = {each: Checkouts(each) for each in self.roots}
        self._tree = functools.lru_cache(64)(self._new_tree)
        self.holding = functools.lru_cache(1024)(self._holding)

    def standing_in(self, start: str) -> PastTree:
        """For a session from another machine or checkout: the folder of this root's name, or its own."""
        if not is_folder_name(start):
            return self._tree(self._root)
        above, name, _ = f"{start}/".rpartition(f"/{os.path.basename(self._root)}/")
        return self._tree((above + name or start).rstrip("/"))

    def branch_at(self, tree: PastTree, time: float | None) -> str:
        return self._checkouts[tree.root].branch_at(time) if tree.root in self._checkouts else ""

    def _holding(self, folder: str) -> PastTree | None:
        root = next((root for root in self.roots if is_within(folder, root)), None)
        # A clone or a submodule inside the repository has rules of its own.
        return self._tree(root) if root and len(git_top(folder) or "") <= len(root) else None

    def _new_tree(self, root: str) -> PastTree:
        return PastTree(root, root.removesuffix(self._inner), *self._shared)

    @functools.cached_property
    def _shared(self) -> tuple[CommittedFiles, str, str]:
        settings = ""
        with contextlib.suppress(OSError):
            settings = os.fsdecode(read_regular(f"{common_folder_of(git_folder_of(self._top))}/config"))
        default = git_line(self._root, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        usual = (name for name in ("main", "master") if commit_id(self._root, f"refs/heads/{name}"))
        return CommittedFiles(self._root), settings, default.partition("/")[2] or next(usual, "main")


class _Repeats:
    """Knows a call again when a forked session has copied it, in a table of fixed size.

    Beyond some 400,000 calls the table is full, and a copy may count twice.
    """

    def __init__(self) -> None:
        self._slots = array.array("q", [0]) * (1 << 19)

    def is_new(self, key: object) -> bool:
        if key is None:
            return True
        mark = hash(key) or 1
        for step in range(16):
            at = (mark + step) % len(self._slots)
            if self._slots[at] == mark:
                return False
            if not self._slots[at]:
                self._slots[at] = mark
                break
        return True

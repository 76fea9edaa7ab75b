"""What the rules would have said of recent commits, each compared with its first parent."""

import errno
import hashlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.checks.duty import DutyCheck
from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.files.view import Kind, UnknownContent, is_within, relative_to
from hdrd.hindsight.calls import MAY_BE_UNMERGED
from hdrd.hindsight.findings import Findings, Occurrence, Verdicts
from hdrd.hindsight.sessions import Progress
from hdrd.hindsight.tried_rules import TriedRules, breach_between
from hdrd.text import one_line
from hdrd.workspace.git import batches, git, git_line, git_paths

NO_AUTHOR = "a commit does not say whether an agent or a person made the change"
NO_BRANCH = "another commit of its branch may have done what is missing"
NO_CONTENT = "the rule needs content that git does not have here"
_KINDS = {"000000": None, "040000": Kind.FOLDER, "120000": Kind.LINK, "160000": Kind.FOLDER}


class _Object(NamedTuple):
    kind: Kind | None
    id: str


class _Change(NamedTuple):
    old: _Object
    new: _Object
    origin: str = ""
    """The name that the file was moved from."""


class _Commit(NamedTuple):
    """Has the members of `Branch`."""

    id: str
    parents: list[str]
    time: int
    subject: str
    changed: dict[str, _Change]
    messages: dict[str, str]

    @property
    def removed(self) -> set[str]:
        return {name for name, change in self.changed.items() if change.new.kind is None}


def replay_commits(rules: TriedRules, limit: int, findings: Findings, progress: Progress) -> None:
    root = rules.root
    ids = git_line(root, "rev-list", f"--max-count={limit}", "HEAD", "--").split() if limit else []
    is_shallow = bool(ids) and git_line(root, "rev-parse", "--is-shallow-repository") == "true"
    for done, commit in enumerate(commit for batch in batches(ids) for commit in _read(root, batch)):
        progress("Reading commits", done / len(ids))
        if is_shallow and not commit.parents:
            findings.unread.append((commit.id[:10], "this shallow clone lacks the commit before it"))
            continue
        where = Occurrence(commit.time, one_line(commit.subject, 160), "", commit.id[:10])
        findings.commits.add(where)
        verdicts, is_merge = Verdicts(), len(commit.parents) > 1
        for rule in rules.rules:
            for text in rule.check.breaches_on(commit):
                if isinstance(rule.check, DutyCheck) and not is_merge:
                    verdicts.doubt(rule.id, NO_BRANCH, text)
                else:
                    verdicts.breach(rule.id, text)
        if not is_merge:
            _judge_files(rules, commit, verdicts)
        verdicts.add_to(findings, where, is_commit=True)


def _judge_files(rules: TriedRules, commit: _Commit, verdicts: Verdicts) -> None:
    root, changed = rules.root, commit.changed
    # A person appends to a decision's file; `hdr check --base` has finer rules for that.
    names = [name for name in changed if rules.at(name) and not is_within(name, DECISIONS_FOLDER)]
    folders = {name[:at] for name in changed for at, letter in enumerate(name) if letter == "/"}
    names += [name for name in sorted(folders) if rules.at(name, True)]
    for batch in batches(names):
        blobs = _Blobs(root, [it for name in batch if name in changed for it in changed[name][:2]])
        before = _Snapshot(
            root, "".join(commit.parents), {name: it.old for name, it in changed.items()}, blobs
        )
        after = _Snapshot(root, commit.id, {name: it.new for name, it in changed.items()}, blobs)
        for name in batch:
            origin = changed[name].origin if name in changed else ""
            for rule_id, check in rules.at(name, name not in changed).items():
                if rule_id in verdicts.breaches or rules.is_exempt(check, name):
                    continue
                is_moved = origin and check.traits.follows_moves and rule_id in rules.at(origin)
                before.moved = {name: origin} if is_moved else {}
                breach, is_unsure = breach_between(check, f"{root}/{name}", before, after, root, rules.places)
                if is_unsure:
                    verdicts.doubt(rule_id, NO_CONTENT, breach or f"{name} is changed")
                elif breach and not check.traits.binds_people:
                    verdicts.doubt(rule_id, NO_AUTHOR, breach)
                elif breach and check.traits.exempts_unmerged:
                    verdicts.doubt(rule_id, MAY_BE_UNMERGED, breach)
                elif breach:
                    verdicts.breach(rule_id, breach)


def _read(root: str, ids: list[str]) -> Iterator[_Commit]:
    options = (
        "--no-walk=unsorted",
        "--first-parent",
        "-m",
        "--root",
        "--raw",
        "--no-abbrev",
        "-M",
        "--relative",
    )
    fields = git_paths(root, "log", "-z", *options, "--format=%x00@%H %ct %P%n%B", *ids, "--")[::-1]
    while fields:
        head, _, message = fields.pop().lstrip("\n@").partition("\n")
        if not head:
            continue
        commit_id, time, *parents = head.split()
        changed: dict[str, _Change] = {}
        while fields and fields[-1].lstrip("\n").startswith(":"):
            old_mode, new_mode, old_id, new_id, status = fields.pop().lstrip("\n:").split()
            old, new, name = _object(old_mode, old_id), _object(new_mode, new_id), fields.pop()
            if status.startswith("R"):
                changed[name] = _Change(old, _Object(None, ""))
                changed[fields.pop()] = _Change(_Object(None, ""), new, name)
            else:
                changed[name] = _Change(old, new)
        messages = {commit_id[:10]: message} if len(parents) < 2 else {}
        yield _Commit(commit_id, parents, int(time), message.partition("\n")[0], changed, messages)


def _object(mode: str, object_id: str) -> _Object:
    return _Object(_KINDS.get(mode, Kind.FILE), object_id)


class _Blobs:
    """Fetches all the likely ones when the first is needed."""

    def __init__(self, root: str, likely: list[_Object]) -> None:
        self._root = root
        self._likely = [each.id for each in likely if each.kind in (Kind.FILE, Kind.LINK)]
        self._contents: dict[str, bytes] = {}

    def content(self, blob: str) -> bytes:
        if blob not in self._contents:
            questions, self._likely = "\n".join({blob, *self._likely}).encode() + b"\n", []
            output, at = git(self._root, "cat-file", "--batch", stdin=questions) or b"", 0
            while (end := output.find(b"\n", at)) > 0:
                name, *rest = output[at:end].decode().split()
                at = end + 1
                if rest[0] == "blob":
                    self._contents[name] = output[at : at + int(rest[1])]
                    at += int(rest[1]) + 1
        if blob not in self._contents:
            raise UnknownContent(blob)
        return self._contents[blob]


class _Snapshot:
    """A view of one commit, or of nothing. Git is asked only about the files that are not `known`."""

    def __init__(self, root: str, commit: str, known: dict[str, _Object], blobs: _Blobs) -> None:
        self.moved: dict[str, str] = {}
        self._root, self._commit, self._known, self._blobs = root, commit, known, blobs

    def kind(self, path: str) -> Kind | None:
        return self._at(path).kind

    def read(self, path: str) -> bytes:
        if (found := self._at(path)).kind not in (Kind.FILE, Kind.LINK):
            raise OSError(errno.ENOENT, f"Not in {self._commit}", path)
        return self._blobs.content(found.id)

    def digest(self, path: str) -> str:
        return hashlib.sha256(self.read(path)).hexdigest()

    def target(self, path: str) -> str:
        return os.fsdecode(self.read(path))

    def names(self, path: str) -> list[str]:
        return [os.path.basename(entry.partition("\t")[2]) for entry in self._listed(f"{path}/")]

    def _at(self, path: str) -> _Object:
        if is_within(self._root, path):
            return _Object(Kind.FOLDER, "")
        name = relative_to(path, self._root)
        if (name := self.moved.get(name, name)) not in self._known:
            fields = [entry.split() for entry in self._listed(path)]
            self._known[name] = _object(fields[0][0], fields[0][2]) if fields else _Object(None, "")
        return self._known[name]

    def _listed(self, path: str) -> list[str]:
        if not (self._commit and is_within(path, self._root)):
            return []
        return git_paths(self._root, "--literal-pathspecs", "ls-tree", "-z", self._commit, "--", path)

"""Rules about the code that a record refers to. `file:line` is checked against its `code:` commit."""

import difflib
import functools
import posixpath
import re
from collections.abc import Iterator

from hdrd.records.lint.context import Context, Fault, Tree, missing
from hdrd.records.model import CodeReference, Record, split_test
from hdrd.records.names import EXTENSIONS
from hdrd.text import some
from hdrd.workspace.git import blob, commit_id, git_paths

_AFFECTED = ("affected_paths", "affected_files", "affects", "paths", "files")
_GONE = "has been moved or deleted"


class _Commit:
    def __init__(self, root: str, commit: str) -> None:
        self.root = root
        self.id = commit
        self.tree = Tree(git_paths(root, "ls-tree", "-r", "-z", "--name-only", commit))
        self._endings = {posixpath.splitext(path)[1] for path in self.tree.paths}
        self._lines: dict[str, list[bytes]] = {}

    def lines(self, path: str) -> list[bytes]:
        if path not in self._lines:
            self._lines[path] = (blob(self.root, self.id, path) or b"").splitlines()
        return self._lines[path]

    def may_be_file(self, reference: CodeReference) -> bool:
        """`redis.cache:6379` is an address, unless the commit has files that end that way."""
        return "/" in reference.path or posixpath.splitext(reference.path)[1] in self._endings

    def fitting(self, reference: CodeReference, record: Record) -> list[str]:
        """The files that the reference can mean, and that have its lines."""
        named = self.tree.named(reference.path, record)
        return [path for path in named if 0 < reference.first <= reference.last <= len(self.lines(path))]


def wrong(context: Context) -> Iterator[Fault]:
    for record, line, written in _pinned(context.records):
        commit = _commit(context, written)
        if commit is None:
            message = (
                f"git does not have the code: commit {written}, so the file:line references are unchecked"
            )
            yield Fault(record.path, line, message, "warning", ("commit", written))
            continue
        for reference in record.code_references:
            if commit.may_be_file(reference) and not commit.fitting(reference, record):
                named = commit.tree.named(reference.path, record)
                cause = (
                    f"{named[0]} has {len(commit.lines(named[0]))} lines"
                    if named
                    else "there is no such file"
                )
                message = f"{_spelled(reference)} is wrong: at {written}, {cause}"
                yield Fault(record.path, reference.line, message, cause=("wrong", written, reference.path))


def moved(context: Context) -> Iterator[Fault]:
    for record, _, written in _pinned(context.live):
        commit = _commit(context, written)
        if commit is None:
            continue
        for reference in record.code_references:
            paths = commit.fitting(reference, record)
            fates = [_fate(context.read(path), commit.lines(path), reference) for path in paths]
            if fates and all(fates):
                message = (
                    f"{_spelled(reference)} {fates[0]} since {written}; check it, then update it and code:"
                )
                is_gone = fates[0] == _GONE
                yield Fault(
                    record.path,
                    reference.line,
                    message,
                    cause=missing(context, paths[0]) if is_gone else ("moved", record.path, paths[0]),
                    also="" if is_gone else f"{_spelled(reference)} {fates[0]}",
                    identity=_spelled(reference),
                )


def changed(context: Context) -> Iterator[Fault]:
    if context.base is None:
        return
    code = {
        path
        for path in context.changed
        if path not in context.collection.by_path and not path.startswith(".hdr/")
    }
    everything, touched = Tree(context.files.paths | code), Tree(code)
    for record in context.live if code else ():
        if record.file in context.changed:
            continue
        hits: dict[str, int] = {}
        for pattern, line in _referred(context, record):
            if touched.matching(pattern, record):
                hits |= {
                    path: line
                    for path in everything.matching(pattern, record)
                    if path in code and path not in hits
                }
        if hits:
            message = f"refers to {some(sorted(hits))}, which changed while the record did not; reread it"
            yield Fault(record.path, min(hits.values()), message, "warning")


def _pinned(records: list[Record]) -> Iterator[tuple[Record, int, str]]:
    for record in records:
        field = record.field("code")
        if field and (written := re.search(r"\b[0-9a-fA-F]{6,64}\b|^\w[\w./-]*$", field.value)):
            yield record, field.line, written[0]


@functools.lru_cache(maxsize=16)
def _commit(context: Context, written: str) -> _Commit | None:
    found = commit_id(context.root, written)
    return _Commit(context.root, found) if found else None


def _spelled(reference: CodeReference) -> str:
    return f"{reference.path}:{reference.first}" + (
        f"-{reference.last}" if reference.last != reference.first else ""
    )


def _fate(content: bytes | None, then: list[bytes], reference: CodeReference) -> str:
    """What became of the lines; empty if they are where they were."""
    if content is None:
        return _GONE
    now = content.splitlines()
    start, stop = reference.first - 1, reference.last
    if now[start:stop] == then[start:stop]:
        return ""
    for old, new, size in difflib.SequenceMatcher(None, then, now).get_matching_blocks():
        if old <= start and stop <= old + size:
            return f"has moved to line {reference.first + new - old}"
    return "has changed"


def _referred(context: Context, record: Record) -> Iterator[tuple[str, int]]:
    """Every path or glob that the record names, with a line that names it or its section."""
    yield from ((reference.path, reference.line) for reference in record.code_references)
    yield from ((split_test(test.value)[0], 1 if test.source else test.line) for test in record.guard_tests)
    for link in record.links:
        target = link.value.partition("#")[0]
        if posixpath.splitext(target)[1] not in ("", *EXTENSIONS) and "://" not in target:
            yield posixpath.normpath(posixpath.join(record.folder, target)).lstrip("/"), link.line
    place = record.field(*_AFFECTED) or record.section(*_AFFECTED)
    line = place.line if place else record.title_line
    yield from ((path, line) for path in context.affected(context.root, record))
    for span in record.code_spans:
        # A folder or a bare glob in prose is too wide to be worth a warning.
        if re.fullmatch(r"[\w@.+/-]*\w\.[a-z]\w*", span.value):
            yield span.value, span.line

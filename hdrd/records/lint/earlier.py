"""The records as they were at the base, so that the faults that a branch found there can be told apart."""

import contextlib
import functools
import os
import posixpath
import tempfile
from collections.abc import Iterator

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.discovery import discover
from hdrd.records.lint.context import Context, Tree
from hdrd.records.reader import read_record
from hdrd.workspace.git import batches, blob, blob_contents, blob_ids, git_paths


class Earlier(Context):
    """Its collection is a copy in a scratch folder. Every other file is looked up in the commit."""

    def __init__(self, now: Context, commit: str, scratch: str) -> None:
        self._commit = commit
        self.root = now.root
        changes = git_paths(
            now.root, "diff", "-z", "-M", "--diff-filter=R", "--name-status", "--relative", commit, "--"
        )
        self.renamed = dict(zip(changes[1::3], changes[2::3], strict=True))
        """The present path of each file that the branch renamed."""
        present = {record.file for record in now.records}
        moved_from = {posixpath.dirname(old) for old, new in self.renamed.items() if new in present}
        logs = {record.file for record in now.records if record.is_in_log}
        folders = list(now.collection.folders)
        folders += sorted(each for each in moved_from if not _is_below(f"{each}/", folders) and each)
        self._copy(scratch, logs, folders)
        found = [
            discover(scratch, f"{scratch}/{each}") for each in folders if os.path.isdir(f"{scratch}/{each}")
        ]
        paths = {path for each in found for path in each.paths}
        paths.update(
            path for path in (discover(scratch).paths if logs else ()) if names.file_of(path) in logs
        )
        unread = [each for each in now.collection.unread if self.exists(each.path)]
        records = [read_record(scratch, path) for path in paths]
        super().__init__(Collection(scratch, folders, records, unread), None, now.enabled, now.affected)
        self.root = now.root

    def _copy(self, scratch: str, logs: set[str], folders: list[str]) -> None:
        wanted = [
            path
            for path in self.files.paths
            if path in logs
            or path.startswith(".hdr/decisions/")
            or (path.lower().endswith(names.EXTENSIONS) and _is_below(path, folders))
        ]
        for batch in batches(wanted):
            for path, content in blob_contents(self.root, blob_ids(self.root, self._commit, batch)).items():
                os.makedirs(os.path.dirname(f"{scratch}/{path}"), exist_ok=True)
                with open(f"{scratch}/{path}", "wb") as copy:
                    copy.write(content)

    @functools.cached_property
    def files(self) -> Tree:
        return Tree(git_paths(self.root, "ls-tree", "-r", "-z", "--name-only", self._commit))

    def exists(self, path: str) -> bool:
        return self.files.has(path)

    def read(self, path: str) -> bytes | None:
        return blob(self.root, self._commit, path)


@contextlib.contextmanager
def at_commit(now: Context, commit: str) -> Iterator[Earlier]:
    with tempfile.TemporaryDirectory(prefix="hdr-lint-") as scratch:
        yield Earlier(now, commit, os.path.realpath(scratch))


def _is_below(path: str, folders: list[str]) -> bool:
    return any(not folder or path.startswith(f"{folder}/") for folder in folders)

"""A git repository's refs and settings, read through a view, with what a call has changed so far."""

import contextlib
import functools
import re

from hdrd.effects.files import SimulatedFiles, child_of, decode, encode
from hdrd.effects.git_reftable import refs_in
from hdrd.effects.shell.commands.git_config import GitSettings
from hdrd.files.view import Kind, UnknownContent, View, resolve

HEADS = "refs/heads/"
REMOTES = "refs/remotes/"
CHANGED = "?"
"""In place of the commit id of a ref that the call has set."""
_MAX_NAME = 1024
_NO_REF = re.compile(r"\.\.|//|@\{|[\0- ~^:?*\[\\]|/\Z")
Settings = dict[str, list[str]]


def real_path(view: View, path: str, folder: str | None) -> str | None:
    """None if the path cannot be known."""
    if "\0" in path or len(path) > 4096 or not (folder or path.startswith("/")):
        return None
    try:
        return resolve(view, path, start=(folder or "").rstrip("/"))
    except OSError:
        return None


def git_folder_in(view: View, folder: str) -> str | None:
    """The folder that `folder/.git` is or points to."""
    path = child_of(folder, ".git")
    kind = view.kind(path)
    if kind is None or kind is Kind.FOLDER:
        return path if kind else None
    pointer = _text(view, path)
    return real_path(view, pointer.removeprefix("gitdir:").strip() or ".git", folder)


def common_folder(view: View, git_folder: str) -> str:
    """The git folder that all work trees of a repository share."""
    pointer = _text(view, f"{git_folder}/commondir").strip()
    return (real_path(view, pointer, git_folder) if pointer else None) or git_folder


def setting_key(written: str) -> str:
    """Letter case counts only in the middle part, as in `branch.Topic.remote`."""
    section, _, rest = written.partition(".")
    name, dot, key = rest.rpartition(".")
    return f"{section.lower()}.{name}{dot}{key.lower()}"


class Repository:
    """What all its work trees share. Each file is read when first needed."""

    def __init__(self, view: View, folder: str, home: str) -> None:
        self.view = view
        self.folder = folder
        self.overrides: Settings = {}
        """The running command's `-c` settings."""
        self._home = home
        self._changed: dict[str, str | None] = {}

    def ref(self, name: str) -> str | None:
        """What a full ref name holds, or None if there is no such ref."""
        if name in self._changed:
            return self._changed[name]
        if len(name) > _MAX_NAME or _NO_REF.search(name):
            return None
        if loose := self.text(name).strip():
            return loose
        if self._tables:
            return self._tables.get(name) or None
        end = self._packed.find(encode(f" {name}\n"))
        return decode(self._packed[self._packed.rfind(b"\n", 0, end) + 1 : end]) if end > 0 else None

    def set_ref(self, name: str, value: str | None = CHANGED) -> None:
        self._changed[name] = value

    def names_below(self, prefix: str) -> list[str]:
        """The refs that start with `prefix`, which ends in a slash, without it."""
        names = dict.fromkeys(
            map(decode, re.findall(b" " + re.escape(encode(prefix)) + b"(.+)", self._packed))
        )
        names.update(
            (name.removeprefix(prefix), None)
            for name, value in self._tables.items()
            if value and name.startswith(prefix)
        )
        pending = [""]
        for folder in pending:
            for name in self.view.names(f"{self.folder}/{prefix}{folder}".rstrip("/")):
                if self.view.kind(f"{self.folder}/{prefix}{folder}{name}") is Kind.FOLDER:
                    pending.append(f"{folder}{name}/")
                else:
                    names[folder + name] = None
        names.update((name.removeprefix(prefix), None) for name in self._changed if name.startswith(prefix))
        return [name for name in names if name != "HEAD" and self._changed.get(prefix + name, CHANGED)]

    def has_branch(self, name: str) -> bool:
        return self.ref(HEADS + name) is not None

    def remotes_with(self, branch: str) -> list[str]:
        return [remote for remote in self.remotes if self.ref(f"{REMOTES}{remote}/{branch}")]

    def full_name(self, name: str) -> str | None:
        """The ref that git takes a short name for."""
        tried = (
            name,
            f"refs/{name}",
            f"refs/tags/{name}",
            HEADS + name,
            REMOTES + name,
            f"{REMOTES}{name}/HEAD",
        )
        return next((each for each in tried if each.startswith("refs/") and self.ref(each)), None)

    @property
    def remotes(self) -> list[str]:
        named = [key[7:-4] for key in self.settings if key.startswith("remote.") and key.endswith(".url")]
        return list(dict.fromkeys([*named, *self.view.names(f"{self.folder}/refs/remotes")]))

    def default_branch(self) -> str | None:
        if pointer := self.ref(f"{REMOTES}origin/HEAD"):
            return pointer.removeprefix(f"ref: {REMOTES}origin/")
        return next(filter(self.has_branch, ("main", "master")), None)

    def upstream(self, branch: str) -> tuple[str, str]:
        """The remote and the branch there. Both are empty if it has none."""
        return self.value(f"branch.{branch}.remote"), self.value(f"branch.{branch}.merge").removeprefix(HEADS)

    def set_upstream(self, branch: str, start: str) -> None:
        """Does nothing unless `start` names a remote's branch."""
        remote, _, theirs = start.removeprefix("refs/").removeprefix("remotes/").partition("/")
        if theirs and remote in self.remotes:
            self.settings[f"branch.{branch}.remote"] = [remote]
            self.settings[f"branch.{branch}.merge"] = [HEADS + theirs]

    def copies_of(self, branch: str) -> list[str]:
        """The refs that stand for this branch on remotes: its upstream, and any of the same name."""
        remote, theirs = self.upstream(branch)
        upstream = [f"{REMOTES}{remote}/{theirs}"] if remote not in ("", ".") else []
        return [*upstream, *(f"{REMOTES}{each}/{branch}" for each in {*self.remotes, "origin", "upstream"})]

    def is_published(self, branch: str) -> bool:
        """Whether a remote has had the branch at this very commit, so that resetting it loses nothing."""
        tip = self.ref(HEADS + branch)
        return tip is None or any(
            tip == self.ref(copy) or tip in self.text(f"logs/{copy}") for copy in self.copies_of(branch)
        )

    def values(self, key: str) -> list[str]:
        """`key` is as `setting_key` gives it."""
        return self.settings.get(key, []) + self.overrides.get(key, [])

    def value(self, key: str) -> str:
        return "".join(self.values(key)[-1:])

    def is_on(self, key: str) -> bool:
        return self.value(key).lower() in ("true", "yes", "on", "1")

    def text(self, name: str, folder: str = "") -> str:
        """A file in the git folder. Empty if it is missing."""
        return _text(self.view, f"{folder or self.folder}/{name}")

    @functools.cached_property
    def settings(self) -> Settings:
        return _AllSettings(self.view, self.folder, self._home).found

    @functools.cached_property
    def _tables(self) -> dict[str, str]:
        return _table_refs(self.view, self.folder)

    @functools.cached_property
    def _packed(self) -> bytes:
        return _content(self.view, f"{self.folder}/packed-refs")


class Checkout:
    """One work tree of a repository."""

    def __init__(self, repository: Repository, folder: str) -> None:
        self.repository = repository
        self.folder = folder
        """Its own git folder, which holds HEAD."""
        self.fetched: str | None = None
        """The branch that the call has fetched into FETCH_HEAD; empty for the upstream."""
        head = self.text("HEAD").strip()
        if head.endswith("/.invalid"):
            head = _table_refs(repository.view, folder).get("HEAD", "")
        is_on_branch = head.startswith(f"ref: {HEADS}")
        self.branch = head.removeprefix(f"ref: {HEADS}") if is_on_branch else None
        """None if HEAD is detached, or cannot be known."""
        self._left: list[str | None] = []

    def text(self, name: str) -> str:
        return self.repository.text(name, self.folder)

    def may_track(self, path: str) -> bool:
        """Whether the index has a file or folder whose path ends so, be it on the disk or not."""
        index = _content(self.repository.view, f"{self.folder}/index")
        return encode(f"{path}\0") in index or encode(f"{path}/") in index

    def switch(self, branch: str | None) -> None:
        self._left.append(self.branch)
        self.branch = branch

    def earlier_branch(self, back: int) -> str | None:
        """What `@{-N}` names."""
        left = [*re.findall(r"\tcheckout: moving from (\S+) to ", self.text("logs/HEAD")), *self._left]
        return left[-back] if 0 < back <= len(left) else None


class _AllSettings(GitSettings):
    def __init__(self, view: View, git_folder: str, home: str) -> None:
        self.found: Settings = {}
        super().__init__(SimulatedFiles(view), "", {"HOME": home}, git_folder)

    def put(self, key: str, value: str, source: str = "/") -> None:
        self.found.setdefault(setting_key(key), []).append(value)
        super().put(key, value, source)


def _table_refs(view: View, git_folder: str) -> dict[str, str]:
    """Empty unless the repository keeps its refs in reftables."""
    refs: dict[str, str] = {}
    for name in _text(view, f"{git_folder}/reftable/tables.list").split():
        refs |= refs_in(_content(view, f"{git_folder}/reftable/{name}"))
    return refs


def _content(view: View, path: str) -> bytes:
    with contextlib.suppress(OSError, ValueError, UnknownContent):
        return view.read(path)
    return b""


def _text(view: View, path: str) -> str:
    return decode(_content(view, path))

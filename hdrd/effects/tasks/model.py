"""A task, whatever runs it, and what a reader of one format is given."""

import contextlib
import hashlib
import posixpath
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct, field

from hdrd.effects.files import child_of, parent_of
from hdrd.files.view import Kind, Overlay, Overwritten, Touched, UnknownContent, resolve

MAX_FILE_BYTES = 1 << 20
UNKNOWN_TEXT = "${HDR_UNKNOWN}"
"""Shell text for a value that cannot be worked out."""
Definitions = Callable[[str], Mapping[str, str]]
"""Gives the text of each task and variable in a file of one format, by name. Never raises."""


class Part(Struct, frozen=True):
    """One task or variable of a file, or a whole script. Each has its own author."""

    path: str
    format: Definitions
    digest: str


class Step(Struct):
    """Shell text that a task runs. A prerequisite is the command that would run it alone."""

    text: str
    cwd: str
    env: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    """`$0` and what follows it."""
    may_fail: bool = False
    may_be_skipped: bool = False


class Task(Struct):
    parts: list[Part]
    """Everything that decides what its steps are."""
    steps: list[Step]
    """In order. Each runs once those before it have succeeded."""


def digest_of(name: str, definition: str) -> str:
    return hashlib.sha256(f"{name}\0{definition}".encode(errors="replace")).hexdigest()[:20]


def text_of(content: bytes) -> str:
    """Empty for a program, or a file past the limit."""
    if len(content) > MAX_FILE_BYTES or b"\0" in content:
        return ""
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def whole_file(text: str) -> Mapping[str, str]:
    return {"": text}


def folder_at(cwd: str, *steps: str) -> str:
    return posixpath.normpath(posixpath.join(cwd, *steps))


class Sources:
    """The files as they are when a command starts."""

    def __init__(self, view: Overlay) -> None:
        self.view = view
        self._texts: dict[str, str] = {}
        self.doubted: set[str] = set()
        """Files that the call may have changed in an unknown way. They are read as the disk has them."""

    def real(self, path: str) -> str:
        with contextlib.suppress(OSError, ValueError):
            return resolve(self.view, path)
        return path

    def kind(self, path: str) -> Kind | None:
        with contextlib.suppress(OSError, ValueError):
            return self.view.kind(self.real(path))
        return None

    def text(self, path: str) -> str:
        """Empty if there is none."""
        if path not in self._texts:
            self._texts[path] = self._read(self.real(path))
        return self._texts[path]

    def _read(self, path: str) -> str:
        with contextlib.suppress(OSError, UnknownContent, ValueError):
            if isinstance(self.view.change_at(path), Touched | Overwritten):
                self.doubted.add(path)
                return text_of(self.view.base.read(path))
            return text_of(self.view.read(path))
        return ""

    def names(self, folder: str) -> list[str]:
        with contextlib.suppress(OSError, ValueError):
            return sorted(self.view.names(self.real(folder)))
        return []

    def parts(self, path: str, definitions: Definitions, *names: str) -> list[Part]:
        """Those of these names that the file defines."""
        found = definitions(self.text(path))
        return [Part(self.real(path), definitions, digest_of(it, found[it])) for it in names if it in found]

    def upwards(self, folder: str, names: tuple[str, ...]) -> Iterator[str]:
        """The files of these names in a folder and in those above it, nearest first."""
        while True:
            yield from (path for name in names if self.kind(path := child_of(folder, name)) is Kind.FILE)
            if folder == "/":
                return
            folder = parent_of(folder)


class Request(Struct):
    """A command that may run tasks."""

    words: list[str]
    cwd: str
    env: Mapping[str, str]
    sources: Sources
    is_bare: bool = False
    """Leave out the arguments and variables that the caller passes on, to see what the task does alone."""


Reader = Callable[[Request], list[Task]]

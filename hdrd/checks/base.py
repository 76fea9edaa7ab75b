"""What a check kind is, and what it is given."""

import errno
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from hdrd.decisions.model import Rule
from hdrd.effects.model import Effects
from hdrd.errors import reason
from hdrd.files.scope import Scope
from hdrd.files.view import Kind, UnknownContent, View, is_within, relative_to, resolve
from hdrd.places import Places

Status = Literal["PASS", "FAIL", "ERROR"]


class Outcome(NamedTuple):
    status: Status
    message: str
    paths: tuple[str, ...] = ()


class Files:
    """A repository in one view at one moment. Many rules can ask about one file for the price of one."""

    def __init__(
        self,
        root: str,
        view: View,
        places: Sequence[Places],
        listing: Callable[[Scope], Iterable[str]] = lambda _: (),
    ) -> None:
        self.root = root
        self.view = view
        self.places = places
        """The asking session's first."""
        self.listing = listing
        """The absolute paths that are in a scope now."""
        self._documents: dict[tuple[str, object], Any] = {}

    def name(self, path: str) -> str:
        return relative_to(path, self.root)

    def real(self, relative: str) -> str:
        real = resolve(self.view, relative, start=self.root)
        if not is_within(real, self.root):
            raise OSError(errno.EXDEV, "Leads out of the repository through a symlink")
        return real

    def document(self, relative: str, parse: Callable[[bytes], Any]) -> Any:
        """Raises OSError, ValueError or UnknownContent."""
        if (key := (relative, parse)) not in self._documents:
            self._documents[key] = parse(self.view.read(self.real(relative)))
        return self._documents[key]


class CheckKind(Protocol):
    HOOK_TIME: bool
    """Its outcome depends on live hook events."""

    def summary(self, check: Any) -> str:
        """What must hold, in a few words."""

    def remedy(self, check: Any) -> str:
        """What to do instead of breaking it."""

    def evaluate(self, check: Any, files: Files) -> Outcome: ...


class FileKind(CheckKind, Protocol):
    def scopes(self, check: Any, files: Files) -> Iterable[Scope]: ...

    def breach(self, check: Any, path: str, before: Files, after: Files) -> str | None:
        """How the change to `path`, which is in one of the check's scopes, breaks the check."""


Gate = Callable[[str, Effects], Iterable[tuple[Rule, str]]]
"""From a tool's name and its effects to the rules that forbid the call, each with what it forbids."""


class CallKind(CheckKind, Protocol):
    def gate(self, rules: Sequence[Rule]) -> Gate: ...


def unreadable(path: str, error: OSError) -> Outcome:
    missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
    return Outcome("ERROR", f"{path} is missing" if missing else f"{path}: {reason(error)}", (path,))


def regression(
    evaluate: Callable[[Any, Files], Outcome], check: Any, before: Files, after: Files
) -> str | None:
    """The failure, if a check that passed before is known to fail after."""
    try:
        outcome = evaluate(check, after)
    except UnknownContent:
        return None
    if outcome.status == "PASS":
        return None
    try:
        return outcome.message if evaluate(check, before).status == "PASS" else None
    except UnknownContent:
        return outcome.message


def how_changed(path: str, before: Files, after: Files) -> Literal["added", "changed", "removed"] | None:
    """What happened to the file or symlink at `path`. Folders count only through their files."""
    old, new = (_identity(files.view, path) for files in (before, after))
    if old == new:
        return None
    return "added" if old is None else "removed" if new is None else "changed"


def _identity(view: View, path: str) -> object:
    kind = view.kind(path)
    try:
        if kind is Kind.FILE:
            return view.digest(path)
        if kind is Kind.LINK:
            return (kind, os.path.normpath(view.target(path)))
    except UnknownContent:
        return object()
    except OSError:
        pass
    return None if kind is Kind.FOLDER else kind

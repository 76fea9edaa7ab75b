"""What a check kind is, and what it is given."""

import enum
import errno
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

from msgspec import Struct, to_builtins

from hdrd.checks.fields import fields_of
from hdrd.effects.model import Effects
from hdrd.errors import reason
from hdrd.files.globs import GlobSet
from hdrd.files.scope import Scope
from hdrd.files.view import Kind, UnknownContent, View, is_within, relative_to, resolve
from hdrd.places import Places

Status = Literal["PASS", "FAIL", "ERROR"]


class Outcome(NamedTuple):
    status: Status
    message: str
    paths: tuple[str, ...] = ()
    backlog: int = 0
    """If it fails only for matches or files that block nothing, and can be worked down: how many."""
    found: object = None
    """What stands in place of the decided value. It is compared, and never shown or stored."""


class Unsearchable(Exception):
    """A file cannot be searched within the limits. The text says why."""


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
        self.last_text: tuple[tuple[str, int], bytes | None] | None = None
        """For `checks.text`: rules ask about one file after another."""
        self._documents: dict[tuple[str, object], Any] = {}

    def name(self, path: str) -> str:
        return relative_to(path, self.root)

    def listed(self, scopes: Iterable[Scope]) -> list[str]:
        """The absolute paths that are in any of the scopes now, in order."""
        return sorted({path for scope in scopes for path in self.listing(scope)})

    def real(self, relative: str) -> str:
        real = resolve(self.view, relative, start=self.root)
        if not is_within(real, self.root):
            raise OSError(errno.EXDEV, "Leads out of the repository through a symlink")
        return real

    def document(self, relative: str, parse: Callable[[bytes], Any]) -> Any:
        """Raises OSError, ValueError or UnknownContent."""
        if (key := (relative, parse)) not in self._documents:
            try:
                self._documents[key] = parse(self.view.read(self.real(relative)))
            except ValueError as error:
                self._documents[key] = ValueError(str(error))
        if isinstance(document := self._documents[key], ValueError):
            raise document
        return document


class Branch(Protocol):
    """What a branch did since it left its base."""

    @property
    def changed(self) -> Collection[str]:
        """The files that differ, from the root."""

    @property
    def removed(self) -> Collection[str]:
        """Those of them that are gone."""

    @property
    def messages(self) -> Mapping[str, str]:
        """The message of each of its commits that is no merge, by short id."""


class Check(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="kind"):
    """What a rule says must hold. A kind is a subclass of `FileCheck` or `CallCheck`, tagged with its name.

    The subclass's docstring is the kind's help and its description in the JSON Schema. Its fields, typed
    from `hdrd.checks.fields`, are the keys in a decision file and the flags of `hdr add`.
    """

    example: ClassVar[str]
    """The flags of a typical rule, as typed after `hdr add KIND`."""
    since_schema: ClassVar[int] = 2
    is_hook_time: ClassVar[bool] = False
    """It is enforced while an agent works, so a pass of `hdr check` alone does not show that it was kept."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def named_paths(self) -> tuple[str, ...]:
        """The paths and globs in its fields, without exclusions."""
        fields = fields_of(type(self))
        return tuple(path for field in fields for path in field.paths(getattr(self, field.name)))

    @property
    def takes_globs(self) -> bool:
        """Whether `named_paths` are globs."""
        return any(field.is_glob and getattr(self, field.name) for field in fields_of(type(self)))

    @property
    def required_harnesses(self) -> tuple[str, ...]:
        """The harnesses that it keeps hdr registered with."""
        return ()

    def summary(self) -> str:
        """What must hold, in a few words."""
        raise NotImplementedError

    def duty(self) -> str:
        """The summary for the agent's brief, where it stands beside the rule's title. No raw patterns."""
        return self.summary()

    def remedy(self) -> str:
        """What an agent should do instead of breaking it. Empty if the breach already says it all."""
        return ""

    def evaluate(self, files: Files) -> Outcome:
        """Whether it holds now."""
        raise NotImplementedError

    def repair(self, files: Files) -> str:
        """The advice under a failing `hdr check`."""
        return self.remedy()

    def lockout(self) -> str | None:
        """The tools that it denies and that an agent would need to take the rule back."""
        return None

    def why_idle(self, files: Files) -> str | None:
        """Why it protects nothing yet, although it holds. `hdr add` warns of that."""
        return None

    def breaches_on(self, branch: Branch) -> Iterable[str]:
        """For `hdr check --base`: how the branch as a whole breaks it."""
        return ()

    def stops(self, example: str, files: Files) -> bool | None:
        """Whether it stops this example: a command, a tool's name, a text or a path, as suits the kind.

        None if the kind takes no examples.
        """
        return None

    def warnings(self) -> Iterator[str]:
        """Why a valid check cannot do what was meant. `hdr add` refuses it, and `hdr validate` warns."""
        return iter(())

    def schema_3_parts(self) -> Iterator[tuple[str, str]]:
        """What a file of an earlier schema may not hold, as field and description."""
        if self.since_schema >= 3:
            yield "kind", f"the kind {self.kind}"
            return
        written = to_builtins(self)
        for field in fields_of(type(self)):
            if field.is_schema_3 and field.name in written:
                yield field.name, f"`{field.name}`"
            elif field.is_glob and field.is_list and GlobSet(written.get(field.name, ())).excluded:
                yield field.name, "a glob that starts with !"

    def needs_schema_3(self) -> bool:
        """Whether a release that reads only schema 2 would refuse it, or not enforce it as meant."""
        return any(self.schema_3_parts())

    def faults(self) -> Iterator[tuple[str, str]]:
        """What makes it invalid, as field and cause. Override it for what spans several fields."""
        for field in fields_of(type(self)):
            for cause in dict.fromkeys(field.faults(getattr(self, field.name))):
                yield field.name, cause

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        """The fields to write, from those given as flags and those of the version being revised, if any.

        Override it for a default that depends on the files. Nothing is validated yet, and required fields
        may be missing. Raises HdrError.
        """
        return earlier | given

    @classmethod
    def schema_extras(cls) -> dict[str, Any]:
        """JSON Schema keywords for what spans several fields."""
        return {}


class AtBase(enum.Enum):
    """How `hdr check --base` judges a kind."""

    FAILS = enum.auto()
    """It must hold now, and a breach since the base fails too."""
    ONLY_NEW = enum.auto()
    """Only a breach since the base fails, so that a team can adopt the rule before cleaning up."""
    LISTED = enum.auto()
    """A breach since the base is listed for the reviewer and passes: a commit does not say who made it."""
    STATE = enum.auto()
    """It must hold now. The base plays no part."""


class Traits(Struct, frozen=True, kw_only=True):
    """How the guard treats a kind of `FileCheck`. The defaults are the strict choices."""

    keeps_content: bool = True
    """hdr keeps a copy of every file in scope, to compare with and to restore."""
    only_watches: bool = False
    """It only needs to hear of changes, so no copy is kept for it."""
    at_base: AtBase = AtBase.FAILS
    follows_moves: bool = False
    """A moved file is compared with what it was before the move."""
    skips_ignored: bool = False
    """Files that git ignores are not judged."""
    exempts_drafts: bool = False
    """An agent may still change a file that it added and that is not committed yet."""
    exempts_unmerged: bool = False
    """Anyone may still change a file that the main branch has never had."""
    is_history: bool = False
    """The files are a record that only grows, so even a person's rewrite is pointed out."""
    freezes_files: bool = False
    """Any edit to a file in scope breaks it, so hdr's own commands leave those files alone."""
    binds_people: bool = True
    """A person's change can break it too."""
    holds_hooks: bool = False
    """The files are harness settings that make hdr run."""
    undo_hint: str = ""
    """A way to undo a breach by hand, offered beside `hdr restore`."""


_STRICT = Traits()


class FileCheck(Check, frozen=True):
    """A check on files. The guard asks it about each change, foreseen or already made."""

    @property
    def traits(self) -> Traits:
        """A kind whose traits do not depend on its fields just assigns them."""
        return _STRICT

    @property
    def searched_pattern(self) -> str | None:
        """An RE2 pattern that a file must hold to break it. hdr keeps a copy of the files that do."""
        return None

    @property
    def required_pattern(self) -> str | None:
        """An RE2 pattern that a file must lack to break it. hdr keeps a copy of the files that do."""
        return None

    @property
    def generators(self) -> tuple[str, ...]:
        """The command patterns through which an agent may change the files."""
        return ()

    def scopes(self, files: Files) -> Iterable[Scope]:
        """The paths whose changes can break it."""
        raise NotImplementedError

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        """How the change to `path`, which is in one of its scopes, breaks it.

        By default: it held before the change, and is known not to hold after it.
        """
        try:
            outcome = self.evaluate(after)
        except UnknownContent:
            return None
        if outcome.status == "PASS":
            return None
        try:
            return outcome.message if self.evaluate(before).status == "PASS" else None
        except UnknownContent:
            return outcome.message

    def stops(self, example: str, files: Files) -> bool | None:
        """By default an example is a path, and it is stopped if the check covers it."""
        return any(scope.covers(example) for scope in self.scopes(files))

    def matching_lines(self, path: str, files: Files) -> list[int]:
        """With a `searched_pattern`: the line index of each match in the file. Raises Unsearchable."""
        return []

    def keeps_history_of(self, folder: str) -> bool:
        """Whether it forbids rewriting anything in this folder, which is relative to the root."""
        return False


class ToolUse(Struct, frozen=True):
    tool: str
    effects: Effects
    files: Files
    """The repository before the call."""


Gate = Callable[[ToolUse], Iterable[tuple[str, str]]]
"""From a call to the ids of the rules that forbid it, each with what it forbids. That text is logged, so it
names the rule's pattern and never quotes the call."""


class CallCheck(Check, frozen=True):
    """A check on tool calls. It is judged before the call, and leaves nothing to find afterwards."""

    is_hook_time: ClassVar[bool] = True
    reads_commands: ClassVar[bool] = True
    """It judges a call's shell commands, so scripts and tasks are followed for it."""

    def evaluate(self, files: Files) -> Outcome:
        return Outcome("PASS", f"{self.summary()}, enforced at hook time")

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        """One gate for all the checks of this kind, by rule id, so that many cost little more than one."""
        raise NotImplementedError


def unreadable(path: str, error: OSError) -> Outcome:
    missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
    return Outcome("ERROR", f"{path} is missing" if missing else f"{path}: {reason(error)}", (path,))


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

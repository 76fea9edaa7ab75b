"""The types of a check's fields. Each type brings its validation, its JSON Schema and its flag.

A field is an `Annotated` type. msgspec reads its `Meta`, whose description is also the flag's help.
The marks below say the rest.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Meta

from hdrd.files.globs import GlobSet, compile_glob
from hdrd.files.patterns import compile_pattern

_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\.""")
_SHELL_OPERATOR = re.compile(r"[|;]|&&|\s>")


class Flag(NamedTuple):
    """The flag that gives a field, where that is not the field's name. Empty if no flag gives it."""

    name: str


class Valid(NamedTuple):
    """A test of the value, or of each item if the mark is on a list's item type."""

    fault: Callable[[Any], str | None]


class NamesPath:
    """The value is a path or a glob in the repository."""


class IsGlob:
    """The path may hold wildcards."""


class Schema3:
    """The field is new in schema 3, so it must have a default."""


class Field(NamedTuple):
    """What a field's type says about it."""

    name: str
    flag: str
    help: str
    is_required: bool
    is_list: bool
    value_type: type
    """What its flag gives: str, int or bool."""
    names_paths: bool
    is_glob: bool
    is_schema_3: bool
    choices: tuple[str, ...]
    hint: Any
    tests: tuple[tuple[Valid, bool], ...]
    """Each with whether it is for the items of a list."""

    def paths(self, value: Any) -> tuple[str, ...]:
        """The paths and globs that the value names, without exclusions."""
        if not (self.names_paths and value):
            return ()
        if isinstance(value, str):
            return (value,)
        return GlobSet(value).included if self.is_glob else tuple(value)

    def faults(self, value: Any) -> Iterator[str]:
        for test, is_for_items in self.tests if value is not msgspec.UNSET else ():
            yield from filter(None, map(test.fault, value if is_for_items else [value]))


@functools.cache
def fields_of(kind: type[msgspec.Struct]) -> tuple[Field, ...]:
    return tuple(map(_describe, msgspec.structs.fields(kind)))


def _describe(field: msgspec.structs.FieldInfo) -> Field:
    parts = list(_parts(field.type))
    flags = [part.name for part in parts if isinstance(part, Flag)]
    helps = [part.description for part in parts if isinstance(part, Meta) and part.description]
    return Field(
        field.name,
        flags[-1] if flags else "--" + field.name.replace("_", "-"),
        helps[-1] if helps else "",
        field.required,
        any(get_origin(part) is tuple for part in parts),
        next((part for part in parts if part is bool or part is int), str),
        any(part is NamesPath for part in parts),
        any(part is IsGlob for part in parts),
        any(part is Schema3 for part in parts),
        next((get_args(part) for part in parts if get_origin(part) is Literal), ()),
        field.type,
        tuple(_tests(field.type)),
    )


def _parts(hint: Any) -> Iterator[Any]:
    """The type and every type and mark inside it. An outer mark comes after an inner one."""
    yield hint
    for inner in get_args(hint):
        yield from _parts(inner)


def _tests(hint: Any, is_in_list: bool = False) -> Iterator[tuple[Valid, bool]]:
    if isinstance(hint, Valid):
        yield hint, is_in_list
    for inner in get_args(hint):
        yield from _tests(inner, is_in_list or get_origin(hint) is tuple)


def path_fault(path: str) -> str | None:
    if not path.strip():
        return f"{path[:200]!r} is blank"
    if path.startswith("/") or ".." in path.split("/"):
        return f"{path[:200]!r} must be relative to the repository root, without .."
    if "\0" in path or _SURROGATE.search(path):
        return f"{path[:200]!r} holds a character that no file name can"
    return None


def _glob_fault(glob: str) -> str | None:
    if fault := path_fault(glob):
        return fault
    # Either would load, match nothing, and leave its writer believing in a rule that does not hold.
    if glob.startswith("!"):
        return f"{glob[:200]!r} begins with !, but only an entry in a list of globs can exclude"
    if "\\" in glob:
        return f"{glob[:200]!r} holds a backslash; separate folders with /, and write [*] for a literal *"
    try:
        compile_glob(glob)
    except ValueError as error:
        return f"{glob[:200]!r} {error}"
    return None


def _listed_glob_fault(glob: str) -> str | None:
    if glob.startswith("!!") or glob.strip() == "!":
        return f"{glob[:200]!r} excludes nothing; write one ! and then a glob"
    return _glob_fault(glob.removeprefix("!"))


def _only_exclusions_fault(globs: tuple[str, ...]) -> str | None:
    if globs and all(glob.startswith("!") for glob in globs):
        return "holds only exclusions; add what the rule covers, such as **"
    return None


def _pattern_fault(pattern: str) -> str | None:
    if _SURROGATE.search(pattern):
        return "holds half of a surrogate pair"
    try:
        compile_pattern(pattern)
    except ValueError as error:
        return str(error)
    return None


def _blank_fault(text: str) -> str | None:
    return None if text.strip() else "must hold no blank item"


def _command_fault(text: str) -> str | None:
    if _SHELL_OPERATOR.search(_QUOTED.sub("", text)):
        return f"{text[:80]!r} can never match: a pattern is one command, without | ; && or >"
    return None


def _repeat_fault(values: tuple[str, ...]) -> str | None:
    return "lists a value twice" if len(set(values)) < len(values) else None


def _path_schema(forbidden: str = "") -> Meta:
    outside = r"^/|(^|/)\.\.(/|$)|\x00"
    return Meta(extra_json_schema={"pattern": r"\S", "not": {"pattern": outside + forbidden}})


NOT_EMPTY = Meta(min_length=1)
NOT_BLANK = Meta(extra_json_schema={"pattern": r"\S"})
UNIQUE = Meta(extra_json_schema={"uniqueItems": True})
NO_REPEATS = Valid(_repeat_fault)

Text = Annotated[str, NOT_EMPTY]
Texts = Annotated[tuple[Text, ...], NOT_EMPTY]
Name = Annotated[Text, NOT_BLANK, Valid(_blank_fault)]
CommandPattern = Annotated[Name, Valid(_command_fault)]
Path = Annotated[
    Text, _path_schema(), Valid(path_fault), NamesPath, Meta(description="A path from the root.")
]
Glob = Annotated[
    Text,
    _path_schema(r"|^!|\\"),
    Valid(_glob_fault),
    NamesPath,
    IsGlob,
    Meta(description="A glob from the root."),
]
_ListedGlob = Annotated[
    Text,
    _path_schema(r"|^!(!|/|\.\.(/|$)|\s*$)|\\"),
    Valid(_listed_glob_fault),
    NamesPath,
    IsGlob,
    Meta(description="A glob from the root. One that starts with ! excludes."),
]
Globs = Annotated[
    tuple[_ListedGlob, ...],
    NOT_EMPTY,
    Valid(_only_exclusions_fault),
    Meta(extra_json_schema={"contains": {"pattern": "^[^!]"}}),
    Flag("--path"),
]
Pattern = Annotated[Text, Valid(_pattern_fault), Meta(description="An RE2 pattern.")]

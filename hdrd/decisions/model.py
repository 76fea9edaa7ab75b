"""A decision, its history and its check."""

import functools
import operator
from collections.abc import Iterator
from typing import Annotated, Literal, cast

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from hdrd.checks import KINDS
from hdrd.checks.base import Check as Check
from hdrd.checks.fields import NOT_BLANK, Text
from hdrd.decisions.sources import DECISIONS_FOLDER as DECISIONS_FOLDER
from hdrd.files.strict_json import same_value

ID_PATTERN = "^HDR-[0-9]{3,}$"
SCHEMA_3_FIELDS = ("note", "level", "instead", "examples")
"""The fields of an entry that earlier schemas lack."""
Words = Annotated[Text, NOT_BLANK]
Level = Literal["deny", "ask", "warn"]
Note = Annotated[Words, Meta(description="Why this entry was appended.")]
Date = Annotated[str | None, Meta(extra_json_schema={"pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"})]


class Examples(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A rule's own tests: commands, tool names, texts or paths, as suits its kind."""

    stops: tuple[Text, ...] = ()
    allows: tuple[Text, ...] = ()


class Ruling(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A history entry that puts a decision in force."""

    date: Date = None
    title: Words
    rationale: Words
    note: Note | UnsetType = UNSET
    level: Annotated[Level, Meta(description="deny, unless given.")] | UnsetType = UNSET
    instead: Annotated[Words, Meta(description="What an agent should do instead.")] | UnsetType = UNSET
    check: Check
    examples: Examples | UnsetType = UNSET

    def schema_3_parts(self) -> Iterator[tuple[str, str]]:
        for name in SCHEMA_3_FIELDS:
            if getattr(self, name) is not UNSET:
                yield name, f"`{name}`"
        yield from ((f"check.{field}", what) for field, what in self.check.schema_3_parts())

    def needs_schema_3(self) -> bool:
        return any(self.schema_3_parts()) or self.check.needs_schema_3()


@functools.cache
def ruling_shape(*kinds: str) -> type[Ruling]:
    """`Ruling` for msgspec to read or describe: it picks a check's kind by its tag only from a union."""
    union = functools.reduce(operator.or_, map(KINDS.__getitem__, kinds))
    fields = [("check", union)]
    shape = msgspec.defstruct(
        "Ruling", fields, bases=(Ruling,), kw_only=True, namespace={"__doc__": Ruling.__doc__}
    )
    return cast(type[Ruling], shape)


class Retirement(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A history entry that ends a decision."""

    date: Date = None
    status: Literal["retired"]
    rationale: Words
    note: Note | UnsetType = UNSET

    def schema_3_parts(self) -> Iterator[tuple[str, str]]:
        if self.note is not UNSET:
            yield "note", "`note`"

    def needs_schema_3(self) -> bool:
        return self.note is not UNSET


Entry = Ruling | Retirement


class Decision(Struct, frozen=True, weakref=True):
    id: str
    """With the name of its source, unless that is the repository's own log: `NAME/HDR-004`."""
    history: tuple[Entry, ...]
    source: str
    """Its file: relative to the root, or absolute if it lies outside."""
    schema_version: int = 2
    supersedes: tuple[str, ...] = ()

    @property
    def last_ruling(self) -> Ruling:
        return next(entry for entry in reversed(self.history) if isinstance(entry, Ruling))

    def extends(self, earlier: "Decision") -> bool:
        """Whether the earlier history is this one's beginning, as it must be after an append."""
        old, new = earlier.history, self.history[: len(earlier.history)]
        if earlier.schema_version == 1:
            # Rewritten as schema 2, the first entry may gain a date.
            new = (msgspec.structs.replace(new[0], date=None),)
        if self.schema_version == 1 and self.supersedes != earlier.supersedes:
            return False
        return same_value(msgspec.to_builtins(old), msgspec.to_builtins(new))

    def has_entries_of(self, other: "Decision") -> bool:
        return all(entry in self.history for entry in other.history)

    def says_the_same(self, other: "Decision") -> bool:
        """Whether the two differ at most in id, file, layout, and between schemas 2 and 3."""
        is_alike = (self.schema_version == 1) == (other.schema_version == 1)
        return is_alike and self.extends(other) and other.extends(self)


class Rule(Struct, frozen=True):
    """A decision as it is in force now."""

    id: str
    title: str
    rationale: str
    check: Check
    source: str
    level: Level = "deny"
    instead: str = ""

    @classmethod
    def of(cls, decision: Decision) -> "Rule":
        last = decision.last_ruling
        level: Level = "deny" if last.level is UNSET else last.level
        instead = "" if last.instead is UNSET else last.instead
        return cls(decision.id, last.title, last.rationale, last.check, decision.source, level, instead)


class Problem(Struct, frozen=True, omit_defaults=True):
    """Why a decision file cannot be used."""

    source: str
    place: str
    cause: str
    needs_upgrade: bool = False
    """The file may be valid for a newer hdr, so the way out is to upgrade hdr and not to edit the file."""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.source, self.place, self.cause)))


class InvalidDecision(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def id_number(decision_id: str) -> int:
    return int(decision_id.rpartition("-")[2])

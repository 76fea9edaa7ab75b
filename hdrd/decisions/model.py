"""A decision, its history and its check."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from hdrd.decisions.strict_json import same_value

DECISIONS_FOLDER = ".hdr/decisions"
ID_PATTERN = "^HDR-[0-9]{3,}$"
Text = Annotated[str, Meta(min_length=1)]
Texts = Annotated[tuple[Text, ...], Meta(min_length=1)]
HookEvent = Literal["SessionStart", "PreToolUse", "PostToolUse", "Stop"]
Harness = Literal["claude", "codex", "opencode", "pi"]
HookEvents = Annotated[tuple[HookEvent, ...], Meta(min_length=1)]
Pointer = Annotated[str, Meta(description="An RFC 6901 pointer, such as /mode")]


class _Check(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="kind"):
    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class JsonEquals(_Check, frozen=True, tag="json_equals"):
    """The JSON value at the pointer equals `expected`."""

    path: Text
    pointer: Pointer
    expected: Any


class ValueEquals(_Check, frozen=True, tag="value_equals"):
    """The value at the pointer in a TOML, YAML or commented JSON file equals `expected`."""

    path: Text
    pointer: Pointer
    expected: Any


class FileSha256(_Check, frozen=True, tag="file_sha256"):
    """The file's SHA-256 is the pinned one."""

    path: Text
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$", max_length=64)]


class PathExists(_Check, frozen=True, tag="path_exists"):
    """The path exists."""

    path: Text


class PathAbsent(_Check, frozen=True, tag="path_absent"):
    """Nothing matches the glob."""

    path: Text


class TextAbsent(_Check, frozen=True, tag="text_absent"):
    """No file that the globs match holds the RE2 pattern."""

    paths: Texts
    pattern: Text


class AppendOnly(_Check, frozen=True, tag="append_only"):
    """Files under the path are added, but never edited, replaced or removed."""

    path: Text


class AgentReadOnly(_Check, frozen=True, tag="agent_read_only"):
    """Agents change what the globs match only through the `written_by` commands."""

    paths: Texts
    written_by: tuple[Text, ...] = ()


class ToolDenied(_Check, frozen=True, tag="tool_denied"):
    """Agents do not use these tools."""

    tools: Texts


class CommandDenied(_Check, frozen=True, tag="command_denied"):
    """Agents do not run commands that match these word patterns."""

    commands: Texts


class HdrHooks(_Check, frozen=True, tag="hdr_hooks"):
    """hdr is registered for every listed event in every listed harness."""

    harnesses: Annotated[tuple[Harness, ...], Meta(min_length=1)]
    events: HookEvents


class ClaudeHook(_Check, frozen=True, tag="claude_hook"):
    """The older form of hdr_hooks, for Claude Code only. It has `events` or `event`."""

    events: HookEvents | UnsetType = UNSET
    event: HookEvent | UnsetType = UNSET


Check = (
    JsonEquals
    | ValueEquals
    | FileSha256
    | PathExists
    | PathAbsent
    | TextAbsent
    | AppendOnly
    | AgentReadOnly
    | ToolDenied
    | CommandDenied
    | HdrHooks
    | ClaudeHook
)


class Ruling(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A history entry that puts a decision in force."""

    date: str | None = None
    title: Text
    rationale: Text
    check: Check


class Retirement(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A history entry that ends a decision."""

    date: str | None = None
    status: Literal["retired"]
    rationale: Text


Entry = Ruling | Retirement


class Decision(Struct, frozen=True):
    id: str
    history: tuple[Entry, ...]
    source: str
    """Its file, relative to the root."""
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
        """Whether the two differ at most in id, file and layout."""
        return self.schema_version == other.schema_version and self.extends(other) and other.extends(self)


class Rule(Struct, frozen=True):
    """A decision as it is in force now."""

    id: str
    title: str
    rationale: str
    check: Check
    source: str


class Problem(Struct, frozen=True):
    """Why a decision file cannot be used."""

    source: str
    place: str
    cause: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.source, self.place, self.cause)))


class InvalidDecision(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def id_number(decision_id: str) -> int:
    return int(decision_id[4:])

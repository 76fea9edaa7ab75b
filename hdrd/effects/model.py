"""What a tool call asks for, in no harness's terms, and what follows from it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from msgspec import Struct, field

from hdrd.files.view import Change


class Read(Struct):
    """A call that changes no file: reading, searching, fetching, planning."""

    paths: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    """Globs that limit a search to some files. `*` for a search without one."""


class Write(Struct):
    path: str
    content: str


class Replacement(Struct):
    old: str
    new: str
    everywhere: bool = False


class Edit(Struct):
    path: str
    replacements: tuple[Replacement, ...]


class NotebookEdit(Struct):
    path: str
    source: str
    cell_id: str | None = None
    cell_type: str | None = None
    mode: str = "replace"


class Patch(Struct):
    text: str


class Shell(Struct):
    command: str
    background: bool = False


class Opaque(Struct):
    """A call that may change anything, such as an MCP tool's."""

    reads: tuple[str, ...] = ()
    """The files that it reads, as far as its name and its input tell."""


Action = Read | Write | Edit | NotebookEdit | Patch | Shell | Opaque
UNKNOWN_WORD = "\0"
IMPOSSIBLE = -1
"""The facts at a point that the call cannot reach. Every bit is set, so joining it changes nothing."""


class Inner(NamedTuple):
    """A command in a task of the team's, and what is certain of it once the task has run."""

    command: "Command"
    always_runs: bool
    runs_on_success: bool
    succeeds_on_success: bool


class Command(tuple[str, ...]):
    """A simple command's words, and the circumstances in which it runs. Only the words are compared."""

    env: Mapping[str, str] = MappingProxyType({})
    """The variables that the call itself sets or exports for it."""
    cwd: str | None = None
    via: str = ""
    """Empty if the call spells it out; else "team" or "agent", for whose script or task holds it."""
    is_sure = False
    """It has run if the call exits 0: both commands of `a; b`, `a | b` and `a && b`, but not `a || b`'s b."""
    always_runs = False
    """It has run however the call exits: `cd src && lint`'s lint, but not `build && lint`'s."""
    decides_status = False
    """It has succeeded if the call exits 0."""
    is_opaque = False
    """It may change files beyond those foreseen."""
    is_wrapper = False
    """It runs other commands of the list."""
    started: float = 0
    ended: float = 0
    """Times on the call's own clock, which `Effects.changed_at` uses too."""
    input: bytes | str | None = None
    bit = 0
    """Stands for "it has run" among facts. The next higher bit stands for "it has succeeded"."""
    facts = 0
    """What is certain when it starts."""
    previous: "Command | None" = None
    script: tuple[str, ...] = ()
    """The file on disk that it runs as a script, and that file's arguments."""
    files: Mapping[str, Change] = MappingProxyType({})
    """If it is opaque, what the call has changed when it starts."""
    inner: tuple[Inner, ...] = ()

    @property
    def stdin(self) -> str | None:
        """The text on its standard input, if any is known. UNKNOWN_WORD stands for an unknown part."""
        return self.input.decode(errors="replace") if isinstance(self.input, bytes) else self.input

    @property
    def can_run(self) -> bool:
        """False on a way that is surely not taken, as in `false && lint`."""
        return self.facts != IMPOSSIBLE

    @property
    def needs(self) -> "list[Command]":
        """The earlier commands that have succeeded if this one runs."""
        found = []
        for command in self._earlier(self.facts >> 1):
            found += [command, *(each.command for each in command.inner if each.succeeds_on_success)]
        return found

    @property
    def follows(self) -> "list[Command]":
        """The earlier commands that have run, with whatever status, if this one runs."""
        found = []
        for command in self._earlier(self.facts):
            passed = self.facts >> 1 & command.bit
            ran = (it.command for it in command.inner if it.always_runs or (passed and it.runs_on_success))
            found += [command, *ran]
        return found

    def spelled(self, words: "list[str] | tuple[str, ...]") -> "Command":
        """The same run under other words, as `pytest` is for `python -m pytest`."""
        other = Command(words)
        other.__dict__.update(self.__dict__)
        return other

    def _earlier(self, facts: int) -> "list[Command]":
        found, command = [], self.previous
        while command is not None:
            if command.bit & facts:
                found.append(command)
            command = command.previous
        return found[::-1]


class Request(Struct):
    """What was predicted, with paths as the call spells them."""

    action: Action
    cwd: str
    home: str


class Line(NamedTuple):
    text: str
    cwd: str
    home: str


class Effects(Struct):
    """Every path is absolute, with symlinks resolved as the call would resolve them."""

    changes: dict[str, Change] = field(default_factory=dict)
    """Each changed path's final state, as `Overlay.changes`."""
    late_edits: list[str] = field(default_factory=list)
    """Files surely edited in place after an unknown program, which may have changed what the edit finds."""
    reads: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    """Like `reads`, with those of the branches that are probably not taken. See `content_reads`."""
    changed_at: dict[str, int] = field(default_factory=dict)
    """When each path is last changed: see `Command.started`."""
    real_folders: dict[str, str] = field(default_factory=dict)
    """Folders as the call names them, and resolved, for a second look at the same call."""
    folders: list[str] = field(default_factory=list)
    """Other folders than the call's own in which it runs programs."""
    commands: list[Command] = field(default_factory=list)
    """Every simple command that may run, wrappers peeled off; UNKNOWN_WORD stands for an unknown word."""
    team_commands: list[Command] = field(default_factory=list)
    """Those inside the team's scripts and tasks, once they are followed. No rule denies them."""
    stands_for: tuple[str, ...] = ()
    """The `written_by` patterns that it counts as matching, because only the team's commit hook writes."""
    opaque: bool = False
    """It may change files beyond `changes`."""
    background: bool = False
    """Something it starts may outlive the call."""
    is_rough: bool = False
    """Some output was not worked out: `changes` has every path, but is no ground for a verdict on one."""
    unreadable: str = ""
    """Why `commands` may lack a command that the call spells out, as a clause: "it is too long"."""
    request: Request | None = None

    @property
    def line(self) -> Line | None:
        """The request, if it is a shell call."""
        it = self.request
        return Line(it.action.command, it.cwd, it.home) if it and isinstance(it.action, Shell) else None

    @property
    def credited(self) -> list[Command]:
        """The commands that count as a generator or as a required command: none from an agent's script."""
        return [command for command in self.commands if not command.via] + self.team_commands

    def changes_after(self, command: Command) -> list[str]:
        """The foreseen changes that may be made once the command has ended."""
        return [path for path in self.changes if self.changed_at.get(path, command.ended) >= command.ended]

"""What a tool call asks for, in no harness's terms, and what follows from it."""

from msgspec import Struct, field

from hdrd.files.view import Change


class Read(Struct):
    """A call that changes no file: reading, searching, fetching, planning."""

    paths: tuple[str, ...] = ()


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


Action = Read | Write | Edit | NotebookEdit | Patch | Shell | Opaque
UNKNOWN_WORD = "\0"


class Effects(Struct):
    """Every path is absolute, with symlinks resolved as the call would resolve them."""

    changes: dict[str, Change] = field(default_factory=dict)
    """Each changed path's final state, as `Overlay.changes`."""
    late_edits: list[str] = field(default_factory=list)
    """Files surely edited in place after an unknown program, which may have changed what the edit finds."""
    reads: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """Other folders than the call's own in which it runs programs."""
    commands: list[tuple[str, ...]] = field(default_factory=list)
    """Every simple command that may run, wrappers peeled off; UNKNOWN_WORD stands for an unknown word."""
    opaque: bool = False
    """It may change files beyond `changes`."""
    background: bool = False
    """Something it starts may outlive the call."""
    is_rough: bool = False
    """Some output was not worked out: `changes` has every path, but is no ground for a verdict on one."""
    unreadable: str = ""
    """Why `commands` may lack a command that the call spells out, as a clause: "it is too long"."""

"""The tree that the parser builds and the interpreter walks."""

from __future__ import annotations

from msgspec import Struct, field


class Quoted(Struct):
    text: str


class Parameter(Struct):
    """`$name` or `${name[index]OPERATORargument/replacement}`; `prefix` is `#` or `!`."""

    name: str
    quoted: bool
    prefix: str = ""
    index: Word | None = None
    operator: str = ""
    argument: Word = ()
    replacement: Word = ()


class Substitution(Struct):
    """`$(...)`, or with `pipe` set to `<` or `>`, a process substitution."""

    body: Node
    quoted: bool
    pipe: str = ""


class Arithmetic(Struct):
    expression: Word


Part = str | Quoted | Parameter | Substitution | Arithmetic
"""A plain string is unquoted text."""
Word = tuple[Part, ...]


class Assignment(Struct):
    name: str
    value: Word | list[Word]
    appends: bool = False


class Redirect(Struct):
    descriptor: int | None
    operator: str
    target: Word
    """For a heredoc, its body."""
    written: str = ""


class Simple(Struct):
    words: list[Word] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)


class Condition(Struct):
    """`[[ ... ]]`."""

    words: list[Word]


class Calculation(Struct):
    """`(( ... ))`."""

    expression: Word


class Sequence(Struct):
    steps: list[Node]


class Chain(Struct):
    """`a && b || c`."""

    first: Node
    rest: list[tuple[str, Node]]


class Pipeline(Struct):
    stages: list[Node]


class Negated(Struct):
    body: Node


class Subshell(Struct):
    body: Node


class Background(Struct):
    body: Node


class Redirected(Struct):
    body: Node
    redirects: list[Redirect]


class If(Struct):
    condition: Node
    then: Node
    otherwise: Node


class For(Struct):
    name: str
    words: list[Word]
    body: Node


class While(Struct):
    condition: Node
    body: Node
    step: Node | None = None


class Case(Struct):
    subject: Word
    arms: list[tuple[list[Word], Node]]


class Function(Struct):
    name: str
    body: Node


class Garbled(Struct):
    """Text with a syntax error: any of these commands may or may not run."""

    commands: list[Node]


Node = (
    Simple
    | Condition
    | Calculation
    | Sequence
    | Chain
    | Pipeline
    | Negated
    | Subshell
    | Background
    | Redirected
    | If
    | For
    | While
    | Case
    | Function
    | Garbled
)
DECLARERS = frozenset({"export", "local", "declare", "typeset", "readonly"})


def literal(word: Word) -> str:
    """The word's text if it is written plainly, else nothing."""
    return word[0] if len(word) == 1 and isinstance(word[0], str) else ""

"""The structure of a script (lists, pipelines, compound commands), from tree-sitter-bash."""

import functools
import threading

import tree_sitter
import tree_sitter_bash
from msgspec import Struct

from hdrd.effects.shell.syntax import (
    Background,
    Calculation,
    Case,
    Chain,
    Condition,
    For,
    Function,
    Garbled,
    If,
    Negated,
    Node,
    Pipeline,
    Redirect,
    Redirected,
    Sequence,
    Simple,
    Subshell,
    While,
    Word,
    literal,
)
from hdrd.effects.shell.words import BadSyntax

MAX_SKELETON_BYTES = 32_000
_SHORT_BYTES = 80
_CHAINS = ("list", "pipeline")
NEGATION = Sequence([])
"""Stands for `!`, as a pipeline's first stage: the grammar cannot negate a compound command."""
Leaf = Simple | Sequence | Condition | Calculation | list[Word] | tuple[Calculation, ...]
_LANGUAGE = tree_sitter.Language(tree_sitter_bash.language())


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.parser = tree_sitter.Parser(_LANGUAGE)


_thread = _PerThread()


class _Shape(Struct, frozen=True):
    """A node of the grammar's tree. Lists and pipelines are flat."""

    type: str
    is_named: bool
    start_byte: int
    end_byte: int
    children: "list[_Shape]"


def _parsed(skeleton: bytes) -> _Shape:
    root = _thread.parser.parse(skeleton + b"\n").root_node
    if root.has_error:
        raise BadSyntax
    return _shape_of(root)


# Commands differ without end, but most have one of a few short skeletons, such as `c && c | c`.
_remembered = functools.lru_cache(maxsize=256)(_parsed)


def _shape_of(node: tree_sitter.Node) -> _Shape:
    kind = node.type
    # A command of one letter has nothing more to tell.
    is_letter = kind == "command" and node.end_byte - node.start_byte == 1
    children, pending = [], [] if is_letter else node.children[::-1]
    while pending:
        if (child := pending.pop()).type in _CHAINS and kind in _CHAINS:
            pending += reversed(child.children)
        else:
            children.append(_shape_of(child))
    return _Shape(kind, node.is_named, node.start_byte, node.end_byte, children)


class Skeleton:
    """Keywords and operators, with `c` for everything between them."""

    def __init__(self) -> None:
        self.is_sound = True
        """False once it leaves out something that matters, such as a `case` arm falling through."""
        self._text = bytearray()
        self._leaves: dict[int, Leaf] = {}
        self._redirects: dict[int, list[Redirect]] = {}

    def add(self, text: str) -> None:
        if text != "\n" or (self._text and not self._text.endswith(b"\n")):
            self._text += text.encode() if text == "\n" else b" " + text.encode()

    def add_leaf(self, leaf: Leaf) -> None:
        self._text += b" c"
        self._leaves[len(self._text)] = leaf

    def trailing_redirects(self) -> list[Redirect]:
        """Those of the compound command that ends here, to be filled in."""
        return self._redirects.setdefault(len(self._text), [])

    def tree(self) -> Node:
        if self._text.rstrip() == b" c" and isinstance(only := self._leaves[2], Simple):
            return only
        try:
            if len(self._text) > MAX_SKELETON_BYTES or not self.is_sound:
                raise BadSyntax
            parse = _remembered if len(self._text) <= _SHORT_BYTES else _parsed
            return self._sequence(parse(bytes(self._text)).children)
        except (BadSyntax, RecursionError):
            return Garbled([leaf for leaf in self._leaves.values() if not isinstance(leaf, list | tuple)])

    def _sequence(self, nodes: list[_Shape]) -> Node:
        steps: list[Node] = []
        for node in nodes:
            if node.is_named:
                steps.append(self._statement(node))
            elif node.type == "&":
                steps[-1] = Background(steps[-1])
        return steps[0] if len(steps) == 1 else Sequence(steps)

    def _statement(self, node: _Shape) -> Node:
        kind = node.type
        if kind in _CHAINS:
            return self._chain(node)
        if kind == "function_definition":
            name = self._leaves.get(node.children[0].end_byte)
            if not isinstance(name, Simple) or len(name.words) != 1:
                raise BadSyntax
            return Function(literal(name.words[0]), self._statement(node.children[-1]))
        body = self._command(node) if kind == "command" else self._compound(kind, node.children)
        redirects = self._redirects.get(node.end_byte)
        return Redirected(body, redirects) if redirects else body

    def _command(self, node: _Shape) -> Node:
        leaf = self._leaves.get(node.start_byte + 1)
        if node.children or leaf is None or isinstance(leaf, (list, tuple)):
            raise BadSyntax
        return leaf

    def _chain(self, node: _Shape) -> Node:
        """Regroups the operators, since the grammar reads `a | b | c || d` as `a | b | (c || d)`."""
        links: list[tuple[str, Node]] = []
        stages: list[Node] = []
        operator = ""
        for part in node.children:
            if part.type in ("&&", "||"):
                links.append((operator, _pipeline(stages)))
                operator, stages = part.type, []
            elif part.type != "|":
                stages.append(self._statement(part))
        links.append((operator, _pipeline(stages)))
        return Chain(links[0][1], links[1:]) if len(links) > 1 else links[0][1]

    def _compound(self, kind: str, children: list[_Shape]) -> Node:
        if kind == "compound_statement":
            return self._sequence(children)
        if kind == "subshell":
            return Subshell(self._sequence(children))
        if kind == "if_statement":
            return self._if(children)
        if kind == "while_statement":
            condition = self._sequence(children[:-1])
            body = self._sequence(children[-1].children)
            return While(Negated(condition) if children[0].type == "until" else condition, body)
        if kind == "for_statement":
            return self._for(self._leaves.get(children[1].end_byte), self._sequence(children[-1].children))
        if kind == "case_statement":
            arms = [child.children for child in children if child.type == "case_item"]
            subject = self._words(children[1])[0]
            return Case(subject, [(self._words(arm[0]), self._sequence(arm[1:])) for arm in arms])
        raise BadSyntax

    def _words(self, node: _Shape) -> list[Word]:
        if not isinstance(words := self._leaves.get(node.end_byte), list):
            raise BadSyntax
        return words

    def _if(self, children: list[_Shape]) -> Node:
        clauses = [child for child in children if child.type in ("elif_clause", "else_clause")]
        otherwise: Node = Sequence([])
        first = [child for child in children if child.type not in ("elif_clause", "else_clause")]
        for clause in reversed([first, *(clause.children for clause in clauses)]):
            then = next((at for at, child in enumerate(clause) if child.type == "then"), 0)
            body = self._sequence(clause[then:])
            otherwise = If(self._sequence(clause[:then]), body, otherwise) if then else body
        return otherwise

    @staticmethod
    def _for(header: Leaf | None, body: Node) -> Node:
        if isinstance(header, list):
            return For(literal(header[0]), header[1:], body)
        if not isinstance(header, tuple) or len(header) != 3:
            raise BadSyntax
        start, condition, step = header
        return Sequence(
            [Negated(start), While(condition if condition.expression else Sequence([]), body, step)]
        )


def _pipeline(stages: list[Node]) -> Node:
    commands = [stage for stage in stages if stage is not NEGATION] if NEGATION in stages else stages
    pipeline = commands[0] if len(commands) == 1 else Pipeline(commands)
    return Negated(pipeline) if (len(stages) - len(commands)) % 2 else pipeline

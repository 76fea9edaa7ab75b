"""Codex's `.rules` files. They are Starlark programs, which are parsed with Python's grammar and never run.

Strings, lists, names, `+` and loops over lists are worked out. Any other statement is named as not carried.
"""

import ast
import itertools
import math
import operator
import re
import shlex
import warnings
from collections.abc import Iterator
from typing import Any

from hdrd.harnesses.permissions import MAX_ALTERNATIVES, NotCarried, PermissionFormat, Restriction
from hdrd.text import one_line

_PARAMETERS = ("pattern", "decision", "match", "not_match", "justification")
_MAX_STEPS = 200_000
_COMPUTED = "it is computed, and hdr does not run the file"


def _read(text: str) -> Iterator[Restriction]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply") from None
    return _Reader(text).statements(module.body)


class _Reader:
    def __init__(self, text: str) -> None:
        self._lines = re.split(r"\r\n|\r|\n", text)
        self._names: dict[str, Any] = {}
        self._steps = 0

    def statements(self, body: list[ast.stmt]) -> Iterator[Restriction]:
        for statement in body:
            try:
                yield from self._statement(statement)
            except (NotCarried, RecursionError) as error:
                # It may have changed any name that it mentions, so what depends on those is unknown too.
                if not _is_rule(statement):
                    for node in ast.walk(statement):
                        self._names.pop(node.id if isinstance(node, ast.Name) else "", None)
                source = " ".join(self._lines[statement.lineno - 1 : statement.end_lineno][:20])
                cause = str(error) if isinstance(error, NotCarried) else _COMPUTED
                yield Restriction(f"line {statement.lineno}: {one_line(source, 100)}", differences=[cause])

    def _statement(self, statement: ast.stmt) -> Iterator[Restriction]:
        self._spend(1)
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self._names[name] = self._value(value)
            case ast.For(ast.Name(name), items, body) if isinstance(values := self._value(items), list):
                for self._names[name] in values:
                    yield from self.statements(body)
            case ast.Expr(ast.Call(ast.Name("prefix_rule"), positional, keywords)):
                nodes: dict[str | None, ast.expr] = dict(zip(_PARAMETERS, positional, strict=False))
                nodes |= {each.arg: each.value for each in keywords}
                if unknown := [name for name in nodes if name not in _PARAMETERS]:
                    raise NotCarried(
                        f"prefix_rule has no parameter {unknown[0]}" if unknown[0] else _COMPUTED
                    )
                # `allow`, the default, grants something, and hdr never grants.
                if "decision" in nodes and self._value(nodes["decision"]) != "allow":
                    yield _restriction({name: self._value(node) for name, node in nodes.items()})
            case ast.Expr(ast.Call(ast.Name("network_rule"), positional, keywords)):
                if "allow" not in map(self._value, [*positional, *(each.value for each in keywords)]):
                    raise NotCarried("hdr has no rule on hosts")
            case ast.Expr(ast.Call(ast.Name("host_executable")) | ast.Constant()) | ast.Pass():
                pass
            case _:
                raise NotCarried(_COMPUTED)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.List(items) | ast.Tuple(items):
                self._spend(len(items))
                return [self._value(item) for item in items]
            case ast.BinOp(left, ast.Add(), right):
                one, other = self._value(left), self._value(right)
                if isinstance(one, str | list) and type(one) is type(other):
                    self._spend(len(one) + len(other))
                    return operator.add(one, other)
        raise NotCarried(_COMPUTED)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise ValueError(f"its loops and lists take more than {_MAX_STEPS} steps")


def _is_rule(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("prefix_rule" | "network_rule"))):
            return True
    return False


def _restriction(given: dict[str | None, Any]) -> Restriction:
    if given["decision"] not in ("forbidden", "prompt"):
        raise NotCarried("the decision must be allow, prompt or forbidden")
    pattern = given.get("pattern")
    places = (
        [[each] if isinstance(each, str) else each for each in pattern] if isinstance(pattern, list) else []
    )
    if not (places and all(map(_is_words, places))):
        raise NotCarried("the pattern must be a list of words, or of lists of words")
    if math.prod(map(len, places)) > MAX_ALTERNATIVES:
        raise NotCarried(f"it stands for more than {MAX_ALTERNATIVES} commands")
    commands = list(dict.fromkeys(map(shlex.join, itertools.product(*places))))
    entry = " ".join(words[0] if len(words) == 1 else f"({'|'.join(words)})" for words in places)
    found = Restriction(entry, "deny" if given["decision"] == "forbidden" else "ask", "commands", commands)
    found.reason = reason.strip() if isinstance(reason := given.get("justification"), str) else ""
    found.stops, found.allows = (
        _examples(given.get("match")) or commands[:1],
        _examples(given.get("not_match")),
    )
    if "*" in entry:
        found.differences.append("in hdr a * stands for any text within a word")
    return found


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, str) for each in value)


def _examples(given: Any) -> list[str]:
    examples = given if isinstance(given, list) else []
    usable = (each for each in examples if isinstance(each, str) or _is_words(each))
    return [each if isinstance(each, str) else shlex.join(each) for each in usable]


FORMAT = PermissionFormat((".codex/rules/*.rules",), ".rules", _read)

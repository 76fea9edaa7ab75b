"""The tool calls that a script of Codex's code mode spells out. The JavaScript is read, never run."""

import re
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
    r"|[\w$]+(?:\.\d+)?|=>|&&|\|\||\?[.?]|\S",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_BRANCHING = frozenset(
    ["if", "for", "while", "switch", "catch", "function", "return", "=>", "?", "??", "&&", "||"]
)
_WORDS = {"true": True, "false": False, "null": None}


class Script(NamedTuple):
    calls: list[tuple[str, Any]]
    """Each tool with its input, for the calls that are sure to be made and whose input is spelled out."""
    has_others: bool


class _Computed(Exception):
    """The value is known only when the script runs."""


def read_script(source: str) -> Script:
    tokens = [token for token in _TOKEN.findall(source) if not token.startswith(("//", "/*"))] + [""] * 4
    constants: dict[str, Any] = dict(_WORDS)
    calls, has_others, may_branch = [], False, False
    for at, token in enumerate(tokens):
        may_branch |= token in _BRANCHING
        try:
            if token == "const" and tokens[at + 2] == "=":
                constants.pop(tokens[at + 1], None)
                value, end = _value(tokens, at + 3, constants)
                if isinstance(value, str) and (tokens[end] == ";" or tokens[end].isidentifier()):
                    constants[tokens[at + 1]] = value
            elif token == "tools":
                if may_branch or (tokens[at + 1], tokens[at + 3]) != (".", "("):
                    raise _Computed
                value, end = ({}, at + 4) if tokens[at + 4] == ")" else _value(tokens, at + 4, constants)
                if tokens[end] not in (")", ","):
                    raise _Computed
                calls.append((tokens[at + 2], value))
        except (_Computed, RecursionError, IndexError):
            has_others |= token == "tools"
    return Script(calls, has_others)


def _value(tokens: list[str], at: int, constants: dict[str, Any]) -> tuple[Any, int]:
    """The literal that starts at a token, and the place after it."""
    token = tokens[at]
    if token in ("{", "["):
        closing, entries = "}" if token == "{" else "]", dict[Any, Any]()
        at += 1
        while tokens[at] != closing:
            key: str | int = len(entries)
            if token == "{":
                key = _text(tokens[at]) if _is_text(tokens[at]) else tokens[at]
                at += 2 if tokens[at + 1] == ":" else 0
            entries[key], at = _value(tokens, at, constants)
            if tokens[at] not in (",", closing):
                raise _Computed
            at += tokens[at] == ","
        return entries if token == "{" else list(entries.values()), at + 1
    if _is_text(token):
        return _text(token), at + 1
    if token in constants or token[:1].isdigit():
        return constants.get(token), at + 1  # No number bears on a rule.
    raise _Computed


def _is_text(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'`"


def _text(token: str) -> str:
    if token[0] == "`" and "${" in _ESCAPE.sub("_", token):
        raise _Computed
    text = _ESCAPE.sub(_unescaped, token[1:-1])
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(found: re.Match[str]) -> str:
    code = found[1] or found[2] or found[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(found[4], found[4])

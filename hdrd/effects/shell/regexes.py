"""Shell wildcards and POSIX regular expressions, translated for RE2, which runs in linear time."""

import functools
import re
from collections.abc import Callable
from typing import Any

import re2

from hdrd.effects.files import encode

MAX_PATTERN = 4096
_BRACKET_REST = r"\]?+(?:\[:[a-z]{1,6}:\]|[^\]]){0,200}+\]"
BRACKET = r"\[\^?+" + _BRACKET_REST
_WILDCARD_TOKEN = re.compile(rf"\\.|\[[!^]?+{_BRACKET_REST}|\*+|.", re.DOTALL)
_POSIX_TOKEN = re.compile(rf"\\.|{BRACKET}|.", re.DOTALL)
_IN_BRACKET = re.compile(r"\[:[a-z]+:\]|\\[nt]|[\\\[\]]")
_WILD = re.compile(r"[*?\[\\]")
_ESCAPED = {code: f"\\{chr(code)}" for code in range(1, 128) if re.match(r"[^\w\s]", chr(code))}
_POSIX_ESCAPES = {r"\<": r"\b", r"\>": r"\b", r"\`": r"\A", r"\'": r"\z"} | {
    f"\\{letter}": f"\\{letter}" for letter in "wWsSbBntrfv"
}


class Unsupported(Exception):
    """Valid or not, this is beyond what hdr evaluates."""


@functools.lru_cache(maxsize=512)
def compiled(pattern: str, *, longest: bool = False) -> Any:
    """An RE2 pattern over bytes."""
    if len(pattern) > 4 * MAX_PATTERN or "\0" in pattern:
        raise Unsupported
    options = re2.Options()
    options.log_errors = False
    options.longest_match = longest
    options.max_mem = 1 << 20
    try:
        return re2.compile(encode(pattern), options)
    except re2.error:
        raise Unsupported from None


def escaped(text: str) -> str:
    return text.translate(_ESCAPED)


def _bracket(token: str, negators: str) -> str:
    negated = token[1] in negators
    inside = _IN_BRACKET.sub(lambda it: it[0] if len(it[0]) > 1 else "\\" + it[0], token[1 + negated : -1])
    return f"[{'^' * negated}{inside}]"


def wildcard_regex(pattern: str, star: str = ".*") -> str:
    if len(pattern) > MAX_PATTERN:
        raise Unsupported
    pieces = ["(?s)"]
    for token in _WILDCARD_TOKEN.findall(pattern):
        if token[0] in "*?":
            pieces.append("." if token == "?" else star)
        else:
            pieces.append(_bracket(token, "!^") if len(token) > 2 else escaped(token[-1]))
    return "".join(pieces)


def wildcard(pattern: str) -> Callable[[str], bool]:
    """A test for whole strings. Raises Unsupported."""
    head, star, tail = pattern.partition("*")
    if not _WILD.search(head + tail) and "\0" not in pattern:
        if not star:
            return lambda text: text == pattern
        return lambda text: text.startswith(head) and text.endswith(tail, len(head))
    matches = compiled(wildcard_regex(pattern)).fullmatch
    return lambda text: matches(encode(text)) is not None


def posix_regex(pattern: str, *, extended: bool) -> str:
    if len(pattern) > MAX_PATTERN:
        raise Unsupported
    tokens = _POSIX_TOKEN.findall(pattern)
    pieces: list[str] = []
    for at, token in enumerate(tokens):
        starts = not pieces or pieces[-1] in ("(", "|")
        if len(token) > 2:
            pieces.append(_bracket(token, "^"))
        elif token in _POSIX_ESCAPES:
            pieces.append(_POSIX_ESCAPES[token])
        elif token in ("[", "\\") or (len(token) == 2 and token[1].isalnum()):
            raise Unsupported
        elif token[-1] in "(){}|+?":
            is_operator = extended == (len(token) == 1)
            if is_operator and token[-1] == "?" and (starts or pieces[-1] in "*+?"):
                raise Unsupported
            pieces.append(token[-1] if is_operator else "\\" + token[-1])
        elif token == "*":
            pieces.append(r"\*" if starts or pieces[-1] == "^" else "*")
        elif token == "^":
            pieces.append("^" if extended or starts else r"\^")
        elif token == "$":
            pieces.append("$" if extended or tokens[at + 1 : at + 2] in ([], [r"\)"], [r"\|"]) else r"\$")
        else:
            pieces.append(token if token in ".," else escaped(token[-1]))
    return "(?s)" + "".join(pieces).replace("{,", "{0,")

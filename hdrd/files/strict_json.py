"""JSON without its ambiguities: no duplicate keys, no NaN, bounded depth."""

import codecs
import json
import math
import re
from typing import Any

MAX_DEPTH = 200
LONG_NUMBER = "it holds a number with thousands of digits"
"""Python refuses to read one, in words meant for programmers."""
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*+:)?|[{}]|(NaN|-?Infinity|-?[0-9][-+.0-9eE]*)')


class _Ambiguous(Exception):
    """Raised by the decoder's hooks, which do not know where in the text they are."""


def decode_text(content: bytes) -> str:
    """UTF-8 with or without a BOM, or UTF-16 with one. Raises ValueError."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def loads(text: str) -> Any:
    """Raises ValueError with the place and the cause."""
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(_explain(text, error)) from None
    except _Ambiguous:
        raise ValueError(_first_ambiguity(text)) from None
    except RecursionError:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
    except ValueError:
        raise ValueError(LONG_NUMBER) from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    return value


def same_value(left: Any, right: Any) -> bool:
    """Equality in which 1 is 1.0 but `true` is not 1, at any depth."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same_value, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _explain(text: str, error: json.JSONDecodeError) -> str:
    rest = text[error.pos :]
    if not text.strip():
        return "the file is empty"
    if text.startswith("<<<<<<<") or "\n<<<<<<<" in text:
        return "it holds merge conflict markers"
    if rest.startswith("```"):
        cause = "remove the Markdown code fence"
    elif rest.startswith(("//", "/*", "#")):
        cause = "JSON has no comments"
    elif (
        rest.lstrip(", \t\r\n").startswith(("}", "]"))
        and text[: error.pos + 1].rstrip("}] \t\r\n")[-1:] == ","
    ):
        cause = "JSON allows no comma after the last item"
    elif rest.startswith(tuple("'“”")):
        cause = 'JSON strings take straight double quotes (")'
    elif rest[:1] not in "\t\r\n" and not rest[:1].isprintable():
        cause = f"unexpected character U+{ord(rest[0]):04X}"
    else:
        cause = error.msg.removesuffix(" at").lower()
    return f"invalid JSON at line {error.lineno}, column {error.colno}: {cause}"


def _first_ambiguity(text: str) -> str:
    keys: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        string, colon, number = token.groups()
        if token[0] == "{":
            keys.append(set())
        elif token[0] == "}":
            keys.pop()
        elif colon and (key := json.loads(string)) not in keys[-1]:
            keys[-1].add(key)
        elif colon or (number and not _is_finite(number)):
            cause = f"duplicate key {json.dumps(key)}" if colon else f"{number[:40]} is not a finite number"
            line = text.count("\n", 0, token.start()) + 1
            return f"{cause} at line {line}"
    return "it holds a duplicate key or a number that is not finite"


def _is_finite(number: str) -> bool:
    try:
        json.loads(number, parse_constant=_finite, parse_float=_finite)
    except (_Ambiguous, ValueError):
        return False
    return True


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [item for item in level if isinstance(item, dict | list)]
        if not holders:
            return
        level = [inner for item in holders for inner in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(f"nested deeper than {MAX_DEPTH} levels")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _Ambiguous
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _Ambiguous
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_finite, parse_float=_finite)

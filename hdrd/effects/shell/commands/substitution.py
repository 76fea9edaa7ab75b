"""The `s///` that sed and Perl share."""

from collections.abc import Callable
from typing import Any

from hdrd.effects.files import SimulatedFiles
from hdrd.effects.shell.regexes import Unsupported

Part = bytes | int | Callable[[bytes], bytes]
"""Literal text, a group's number, or a change of case for the parts that follow."""


def _upper_first(text: bytes) -> bytes:
    return text[:1].upper() + text[1:]


CASE_CHANGES: dict[str, Part] = {"U": bytes.upper, "L": bytes.lower, "E": bytes, "u": _upper_first}


def substituted(
    files: SimulatedFiles, regex: Any, text: bytes, parts: list[Part], first: int, every: bool
) -> bytes | None:
    """Replace the `first` match, and later ones too if `every`. None if nothing matched."""
    pieces = []
    position = count = 0
    previous_end = -1
    for found in regex.finditer(text):
        files.charge(512)
        start, end = found.span()
        if start == end == previous_end:
            continue
        previous_end = end
        count += 1
        if count >= first:
            pieces += [text[position:start], _filled(files, found, parts, regex.groups)]
            position = end
            if not every:
                break
    return b"".join([*pieces, text[position:]]) if pieces else None


def _filled(files: SimulatedFiles, found: Any, parts: list[Part], groups: int) -> bytes:
    pieces = []
    case: Callable[[bytes], bytes] = bytes
    for part in parts:
        if callable(part):
            if _upper_first in (case, part) and case is not bytes:
                raise Unsupported
            case = part
            continue
        if isinstance(part, int) and part > groups:
            raise Unsupported
        piece = part if isinstance(part, bytes) else found.group(part) or b""
        if case is not bytes and not piece.isascii():
            raise Unsupported
        files.charge(len(piece) + 64)
        pieces.append(case(piece))
        if case is _upper_first and piece:
            case = bytes
    return b"".join(pieces)

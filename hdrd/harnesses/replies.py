"""Turns the parts of a reply into the JSON that a hook prints."""

from collections.abc import Iterable
from typing import Any

import msgspec

from hdrd.text import printable

Fields = dict[str, Any]
NO_OBJECTION = b"{}"
MAX_LENGTH = 9_800  # Harnesses cut a text at 10,000, after adding a few words of their own.
_CUT = "\n[Cut short. `hdr status` shows the rest.]"


def encode(parts: Iterable[Fields]) -> bytes:
    """One object with the fields of every part. Objects under the same name are merged."""
    whole: Fields = {}
    for part in parts:
        for name, value in part.items():
            whole[name] = whole.get(name, {}) | value if isinstance(value, dict) else value
    return msgspec.json.encode(whole)


def joined(texts: list[str], *, in_bytes: bool = False) -> str:
    """The texts as one, cut to `MAX_LENGTH` characters or bytes."""
    whole = printable("\n\n".join(texts)[: MAX_LENGTH + 1])
    if len(whole.encode() if in_bytes else whole) <= MAX_LENGTH:
        return whole
    room = MAX_LENGTH - len(_CUT)
    return (whole.encode()[:room].decode(errors="ignore") if in_bytes else whole[:room]) + _CUT

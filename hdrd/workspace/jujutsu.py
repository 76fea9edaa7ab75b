"""What Jujutsu (jj) did in a work tree that it shares with git, read from its operation log.

jj keeps the files on disk in a commit of their own, and git's HEAD at that commit's parent. So git's log
does not say what jj put on disk, and has no entry at all for a step between two siblings.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.files.view import read_regular

# Field numbers in jj's protocol buffers.
_OPERATION_ID, _WORKSPACE = 2, 3
_VIEW_ID, _PARENT, _METADATA, _DESCRIPTION = 1, 2, 3, 3
_WORKING_COPIES, _KEY, _VALUE = 8, 1, 2


class Operation(NamedTuple):
    description: str
    old: str
    new: str
    """The working copy's commit before and after."""


def latest_operation(top: str) -> str:
    """Empty without jj, or if its files are in a format that is not known."""
    try:
        return _first(read_regular(f"{top}/.jj/working_copy/checkout"), _OPERATION_ID).hex()
    except (OSError, ValueError):
        return ""


def operations_since(top: str, known: str) -> list[Operation] | None:
    """Oldest first. None if the log does not lead back to `known`."""
    store, found = f"{top}/.jj/repo/op_store", []
    try:
        checkout = read_regular(f"{top}/.jj/working_copy/checkout")
        name, workspace = _first(checkout, _OPERATION_ID).hex(), _first(checkout, _WORKSPACE)
        while True:
            operation = read_regular(f"{store}/operations/{name}")
            view = read_regular(f"{store}/views/{_first(operation, _VIEW_ID).hex()}")
            copies = {_first(each, _KEY): _first(each, _VALUE) for each in _fields(view, _WORKING_COPIES)}
            description = _first(_first(operation, _METADATA), _DESCRIPTION).decode(errors="replace")
            found.append((description, copies[workspace].hex()))
            if name == known:
                break
            name = _first(operation, _PARENT).hex()
    except (OSError, ValueError, KeyError):
        return None
    steps = itertools.pairwise(found)
    return [Operation(what, old, new) for (what, new), (_, old) in steps if old != new][::-1]


def _first(message: bytes, number: int) -> bytes:
    return next(_fields(message, number), b"")


def _fields(message: bytes, number: int) -> Iterator[bytes]:
    """The strings, byte strings and messages that a field holds. Raises ValueError."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        if key & 7 not in (0, 2):
            raise ValueError("neither a number nor a string")
        size, at = _varint(message, at)
        if key & 7 == 2:
            if key >> 3 == number:
                yield message[at : at + size]
            at += size


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a number is cut off")

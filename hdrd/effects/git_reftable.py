"""Reads the refs in one reftable file, which `git init --ref-format=reftable` uses in place of ref files.

The format is git's `Documentation/technical/reftable`.
"""

import contextlib
import functools
import re

from hdrd.effects.files import decode

_DELETED, _COMMIT, _PEELED_TAG, _SYMBOLIC = range(4)
_PADDING = re.compile(rb"\0*")
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\0-\x7f]")


@functools.lru_cache(maxsize=16)
def refs_in(table: bytes) -> dict[str, str]:
    """By name, what a ref file would hold. Empty for a ref that this table deletes. Treat it as read-only."""
    refs: dict[str, str] = {}
    id_size = 32 if table[4:5] == b"\2" and table[24:28] == b"s256" else 20
    # The first block's length includes the file's header.
    start, at = 0, 28 if table[4:5] == b"\2" else 24
    with contextlib.suppress(ValueError):  # git cannot work with a damaged table either.
        while table[at : at + 1] == b"r":
            end = start + int.from_bytes(table[at + 1 : at + 4])
            restarts = int.from_bytes(table[end - 2 : end])
            if end <= at:
                break
            _read_block(table[at + 4 : end - 2 - 3 * restarts], id_size, refs)
            padding = _PADDING.match(table, end)
            start = at = padding.end() if padding else end
    return refs


def _read_block(block: bytes, id_size: int, refs: dict[str, str]) -> None:
    at, name = 0, b""
    while at < len(block):
        shared, at = _number(block, at)
        sized, at = _number(block, at)
        size, kind = divmod(sized, 8)
        name = name[:shared] + block[at : at + size]
        _, at = _number(block, at + size)
        if kind == _SYMBOLIC:
            size, at = _number(block, at)
            value = f"ref: {decode(block[at : at + size])}"
        else:
            size = id_size * {_COMMIT: 1, _PEELED_TAG: 2}.get(kind, 0)
            value = "" if kind == _DELETED else block[at : at + id_size].hex()
        refs[decode(name)] = value
        at += size


def _number(block: bytes, at: int) -> tuple[int, int]:
    """A variable-length number, and the place after it."""
    if not (found := _VARINT.match(block, at)):
        raise ValueError("a number is cut off")
    value = -1
    for byte in found[0]:
        value = (value + 1) << 7 | byte & 0x7F
    return value, found.end()

"""Giving the memory of a large scan back to the system. Only glibc needs to be asked."""

import ctypes
import sys

_TRIM_THRESHOLD, _SPARE_BYTES = -1, 256 << 10


def keep_lean() -> None:
    """Call it before the scan. After one large buffer, glibc would keep as much spare in every thread."""
    _call("mallopt", _TRIM_THRESHOLD, _SPARE_BYTES)


def give_back() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)

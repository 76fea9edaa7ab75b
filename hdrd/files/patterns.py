"""Users' regular expressions, run by RE2 so that none can take more than linear time."""

import functools
import re
from typing import Any

import re2

from hdrd.files.globs import RE2_OPTIONS

_QUOTES_TO_ITS_END = re.compile(r"(?s)(?:\\Q.*?\\E|\\[^Q]|[^\\])*+\\Q")


def as_group(pattern: str) -> str:
    r"""For use inside a larger pattern. A `\Q` without its `\E` would quote what follows there too."""
    return f"(?:{pattern}\\E)" if _QUOTES_TO_ITS_END.match(pattern) else f"(?:{pattern})"


@functools.lru_cache(maxsize=16384)
def compile_pattern(pattern: str) -> Any:
    """A pattern over UTF-8 bytes in which `^` and `$` match at each line. Raises ValueError."""
    try:
        compiled = re2.compile(f"(?m){pattern}".encode(), RE2_OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ValueError(f"not an RE2 pattern ({cause}); RE2 has no lookaround or backreferences") from None
    if compiled.search(b"") and compiled.search(b"x\n"):
        raise ValueError("matches every file, even an empty one")
    return compiled

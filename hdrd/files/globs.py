"""Path globs, relative to the repository root.

`*`, `?` and `[...]` stay within one name, `**` crosses folders, `{a,b}` lists alternatives, and a
leading dot is not special. A glob that matches a folder covers everything in it. In a list of globs,
one that starts with `!` excludes.
"""

import functools
import math
import re
from collections.abc import Callable, Iterable, Sequence

import re2

from hdrd.text import some

_WILD = re.compile(r"[*?\[{]")
_TOKEN = re.compile(r"(?:^|(?<=[/{,]))\*\*/|\*\*+|\[[!^]?+\]?+[^\]/]*\]|.", re.DOTALL)
_SIMPLE = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}
RE2_OPTIONS = re2.Options()
RE2_OPTIONS.log_errors = False


class Glob:
    def __init__(self, text: str) -> None:
        """Raises ValueError if the text is no glob."""
        self.parts = [part for part in text.split("/") if part not in ("", ".")]
        self.text = "/".join(self.parts) or "**"
        fixed = next((at for at, part in enumerate(self.parts) if _WILD.search(part)), len(self.parts))
        self.base = "/".join(self.parts[:fixed])
        """The leading part without wildcards: every match is this path or lies below it."""
        self.depth = math.inf if "**" in self.text else len(self.parts) - fixed
        """How many levels below `base` the topmost match can lie."""
        self.is_literal = bool(self.parts) and fixed == len(self.parts)
        last = self.text.rpartition("/")[2]
        self.ending = re.split(r"[*?\]}]", last)[-1]
        """What the last name of every topmost match ends with."""
        self.asks_only_ending = last != self.ending == last.lstrip("*")
        """Whether that is all that the glob asks of that name."""
        is_plain = "{" not in self.text and "[" not in self.text
        self._word = max(re.split("[*?/]", self.text), key=len) if is_plain else self.ending
        """Every match holds it. Looking for it clears most paths sooner than the pattern."""
        if not self.is_literal:
            try:
                self._match = _matcher([self.text])
            except re2.error:
                raise ValueError("has an invalid [...] range or an unclosed {") from None

    def matches(self, relative: str) -> bool:
        if self.is_literal:
            return relative == self.base or relative.startswith(self.base + "/")
        return self._word in relative and self._match(relative.encode(errors="replace")) is not None


@functools.lru_cache(maxsize=16384)
def compile_glob(text: str) -> Glob:
    return Glob(text)


class GlobSet:
    """A list of globs. An exclusion wins wherever it stands in the list."""

    def __init__(self, globs: Sequence[str]) -> None:
        self.included = tuple(glob for glob in globs if not glob.startswith("!"))
        self.excluded = tuple(glob[1:] for glob in globs if glob.startswith("!"))

    def matches(self, name: str) -> bool:
        return any_matches(self.included, name) and not any_matches(self.excluded, name)

    def __str__(self) -> str:
        exceptions = f" (but not {some(list(self.excluded))})" if self.excluded else ""
        return some(list(self.included)) + exceptions


def any_matches(globs: Sequence[str], name: str) -> bool:
    return any(compile_glob(glob).matches(name) for glob in globs)


def sieve(globs: Iterable[str]) -> Callable[[str], bool]:
    """One quick test for many globs: a name that fails it matches none of them."""
    try:
        match = _matcher(compile_glob(glob).text for glob in globs)
    except re2.error:  # Too many for one pattern.
        return lambda name: True
    return lambda name: match(name.encode(errors="replace")) is not None


def _matcher(globs: Iterable[str]) -> Callable[[bytes], object]:
    """Matches what any of the globs does, and everything below that. Raises re2.error."""
    either = "|".join(map(_translate, globs))
    match: Callable[[bytes], object] = re2.compile(
        f"(?s)(?:{either})(?:/.*)?".encode(), RE2_OPTIONS
    ).fullmatch
    return match


def _translate(glob: str) -> str:
    pieces = []
    depth = 0
    for token in _TOKEN.findall(glob):
        if token in _SIMPLE:
            pieces.append(_SIMPLE[token])
        elif token.startswith("**"):
            pieces.append(".*")
        elif len(token) > 2:
            # Web frameworks name folders `[id]`, so brackets match themselves too, as in a shell.
            pieces.append(f"(?:{_one_of(token[1:-1])}|{re2.escape(token)})")
        elif token == "{":
            depth += 1
            pieces.append("(?:")
        elif depth and token in ",}":
            depth -= token == "}"
            pieces.append("|" if token == "," else ")")
        else:
            pieces.append(re2.escape(token))
    return "".join(pieces)


def _one_of(members: str) -> str:
    escaped = re.sub(r"[\\\[]|-\Z", r"\\\g<0>", members)
    return f"[^{escaped[1:]}/]" if escaped[0] in "!^" else f"[{escaped}]"

"""The paths and globs that a record names. Most paths are ruled out without compiling the glob."""

import re
from typing import NamedTuple, Self

from hdrd.files.globs import Glob, compile_glob

_NOT_LITERAL = re.compile(r"[\[{].*[\]}]|[*?/]")


class Pattern(NamedTuple):
    """A glob that is compiled only once a path comes close to matching it."""

    text: str
    base: str
    """Every match is this path or lies below it."""
    fragment: str
    """Every match holds this text."""

    @classmethod
    def of(cls, text: str) -> Self:
        """Raises ValueError if the text is no glob."""
        glob = Glob(text)
        return cls(glob.text, glob.base, max(_NOT_LITERAL.split(glob.text[len(glob.base) :]), key=len))

    @classmethod
    def literal(cls, path: str) -> Self:
        base = "/".join(part for part in path.split("/") if part not in ("", "."))
        return cls(base, base, "") if base else cls.of("**")

    @classmethod
    def ending(cls, tail: str) -> Self:
        """Any path that ends in `tail`, which holds no wildcard."""
        return cls(f"**/{tail}", "", tail)

    def matches(self, path: str) -> bool:
        # The brackets in a path such as app/[id]/page.tsx may be meant as they stand.
        if path == self.text or path.startswith(self.text + "/"):
            return True
        return self.text != self.base and self.fragment in path and compile_glob(self.text).matches(path)

"""A text file as lines that can be edited and written back with every other byte unchanged."""

import codecs
import errno
import re
from typing import Self

from hdrd.files.view import read_regular

MAX_RECORD_BYTES = 2 << 20
_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE_END = re.compile(r"(\r\n|\n|\r)")


class Source:
    """Lines count from 1. The last of `lines` is what follows the last line end, so it is often empty."""

    def __init__(self, content: bytes) -> None:
        self._bom = next((bom for bom in _BOMS if content.startswith(bom)), b"")
        preferred = _BOMS.get(self._bom, "utf-8")
        for self._encoding in (preferred, "cp1252", "latin-1"):
            try:
                text = content[len(self._bom) :].decode(self._encoding)
                break
            except UnicodeDecodeError:
                continue
        pieces = _LINE_END.split(text)
        self.lines: list[str] = pieces[::2]
        self._ends: list[str] = [*pieces[1::2], ""]
        self.newline = self._ends[0] or "\n"

    @classmethod
    def read(cls, path: str) -> Self:
        source = cls(read_regular(path, MAX_RECORD_BYTES))
        if "\0" in source.lines[0]:
            raise OSError(errno.EILSEQ, "Not text; save it as UTF-8", path)
        return source

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def encode(self) -> bytes:
        text = "".join(line + end for line, end in zip(self.lines, self._ends, strict=True))
        # Markdown spells what an old encoding lacks as a character reference.
        return self._bom + text.encode(self._encoding, "xmlcharrefreplace")

    def replace(self, first: int, last: int, lines: list[str]) -> None:
        """Put `lines` in the place of lines `first` to `last`."""
        lines = lines or [""] * (last == len(self.lines))
        self.lines[first - 1 : last] = lines
        self._ends[first - 1 : last] = ([self.newline] * (len(lines) - 1) + [self._ends[last - 1]])[
            : len(lines)
        ]

    def insert(self, after: int, lines: list[str]) -> None:
        if after == len(self.lines):
            self.replace(after, after, [self.lines[-1], *lines])
        else:
            self.lines[after:after] = lines
            self._ends[after:after] = [self.newline] * len(lines)

    def insert_paragraph(self, after: int, lines: list[str]) -> None:
        """Insert `lines` with a blank line on either side, adding only those that are missing."""
        before = [""] if after and self.lines[after - 1].strip() else []
        following = [""] if after < len(self.lines) and self.lines[after].strip() else []
        self.insert(after, [*before, *lines, *following])

    def last_filled(self, up_to: int | None = None) -> int:
        """The last line with any text, or 0."""
        numbers = range(len(self.lines) if up_to is None else up_to, 0, -1)
        return next((number for number in numbers if self.lines[number - 1].strip()), 0)

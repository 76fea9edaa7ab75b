"""Files as text, and what the kinds that ban something in them share."""

import collections
import contextlib
from typing import Annotated

from msgspec import Meta

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits, Unsearchable
from hdrd.checks.fields import Globs, Pattern, Schema3
from hdrd.files.globs import GlobSet
from hdrd.files.patterns import compile_pattern
from hdrd.files.scope import Reach, Scope, scopes_of
from hdrd.files.view import Kind, UnknownContent
from hdrd.text import some

MAX_TEXT_BYTES = 8 << 20
Unless = Annotated[
    Pattern,
    Schema3,
    Meta(description="An RE2 pattern. A match does not count if its line or the one above has it."),
]


def as_text(content: bytes, limit: int = MAX_TEXT_BYTES) -> bytes | None:
    """The content as patterns see it: UTF-8 with plain newlines. None if it is binary or too large."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16", "replace").encode()
    if len(content) > limit or b"\0" in content[:8000]:
        return None
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def searchable(content: bytes) -> bytes:
    return as_text(content) or b""


def known_text(path: str, files: Files, limit: int = MAX_TEXT_BYTES) -> bytes | None:
    """None unless the path is a text file whose content is known."""
    if files.last_text is None or files.last_text[0] != (path, limit):
        text = None
        with contextlib.suppress(OSError, UnknownContent):
            if files.view.kind(path) is Kind.FILE:
                text = as_text(files.view.read(path), limit)
        files.last_text = ((path, limit), text)
    return files.last_text[1]


def text_at(path: str, files: Files, limit: int = MAX_TEXT_BYTES) -> bytes:
    return known_text(path, files, limit) or b""


def example_text(example: str) -> bytes:
    return searchable(example.encode(errors="replace"))


def counting(lines: list[int], text: bytes, unless: str | None) -> list[int]:
    """Those matches, given by line index, that `unless` does not excuse."""
    if not (unless and lines):
        return lines
    search, texts = compile_pattern(unless).search, text.split(b"\n")
    excusing = {at for at in {*lines, *(line - 1 for line in lines if line)} if search(texts[at])}
    return [line for line in lines if line not in excusing and line - 1 not in excusing]


class BanCheck(FileCheck, frozen=True):
    """Something is banned in the files. An agent may not raise the number of matches in one."""

    paths: Globs

    traits = Traits(
        keeps_content=False,
        at_base=AtBase.ONLY_NEW,
        follows_moves=True,
        skips_ignored=True,
        undo_hint="remove the text",
    )

    @property
    def banned(self) -> str:
        """The pattern, as messages show it."""
        raise NotImplementedError

    @property
    def excuse(self) -> str | None:
        """The `unless` pattern."""
        raise NotImplementedError

    def summary(self) -> str:
        unless = f", unless marked /{self.excuse}/" if self.excuse else ""
        return f"no {self.banned} in {GlobSet(self.paths)}{unless}"

    def remedy(self) -> str:
        if not self.excuse:
            return ""
        return f"Where it is really needed, mark its line or the one above to match /{self.excuse}/."

    def repair(self, files: Files) -> str:
        return f"Remove the matches. {self.remedy()}".strip()

    def scopes(self, files: Files) -> list[Scope]:
        return scopes_of(Reach.UNIGNORED_FILES, self.paths)

    def evaluate(self, files: Files) -> Outcome:
        found = {}
        for path in files.listed(self.scopes(files)):
            try:
                if lines := self.matching_lines(path, files):
                    found[files.name(path)] = lines
            except Unsearchable as error:
                return Outcome("ERROR", _unsearchable(files.name(path), error), (files.name(path),))
        if not found:
            return Outcome("PASS", self.summary())
        places = some([f"{name}:{lines[0] + 1}" for name, lines in found.items()])
        return Outcome(
            "FAIL", f"{self.banned} occurs at {places}", tuple(found), sum(map(len, found.values()))
        )

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        try:
            new = self.matching_lines(path, after)
        except Unsearchable as error:
            is_same = text_at(path, before) == text_at(path, after) != b""
            return None if is_same else _unsearchable(after.name(path), error)
        try:
            old = self.matching_lines(path, before) if new else []
        except Unsearchable:
            old = []
        if len(new) <= len(old):
            return None
        line = _first_new(new, text_at(path, after), old, text_at(path, before))
        return f"{after.name(path)}:{line + 1} gains a match of {self.banned}"


def _first_new(new: list[int], text: bytes, old: list[int], old_text: bytes) -> int:
    """The first of the `new` matches whose line no old one accounts for."""
    lines, old_lines = text.split(b"\n"), old_text.split(b"\n")
    known = collections.Counter(old_lines[line] for line in old)
    for line in new:
        known[lines[line]] -= 1
        if known[lines[line]] < 0:
            return line
    return new[-1]


def _unsearchable(name: str, error: Unsearchable) -> str:
    return f"{name} cannot be searched: {error}"

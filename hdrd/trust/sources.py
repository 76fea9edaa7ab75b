"""What the source of a test file says about the names that its tests have in a report."""

import contextlib
import fnmatch
import functools
import posixpath
import re
from typing import NamedTuple

from hdrd.files.view import read_regular

SCRIPTS = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts")
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\]|\\.)*`"""
_CALL = re.compile(r"(?<![\w.$])[xf]?(describe|context|suite|it|test|specify)((?:\s*\.\s*\w+)*)\s*(?=[(`<])")
_TAKES_A_TABLE = re.compile(r"\.\s*(?:each|for|skipIf|runIf)\b")
_TOKEN = re.compile(rf"//.*|{_STRING}|[()]")
_FIRST_ARGUMENT = re.compile(rf"\s*\(\s*(?:({_STRING})\s*(\+)?)?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_DEFINITION = re.compile(r"\b(?:def|func|fn|fun|void|function|Task)\s+(?:\([^()]*\)\s*)?(\w+|`[^`\n]+`)")


class Title(NamedTuple):
    """The title of a test or a group. Its fixed pieces are separated by what is filled in at run time."""

    pieces: tuple[str, ...]

    @classmethod
    def of(cls, text: str, is_template: bool = True) -> "Title":
        text = " ".join(text.split())
        pieces = re.split(r"\$\{[^}]*\}|%[a-zA-Z#$%]|\$[\w.#]+", text) if is_template else [text]
        return cls(tuple(pieces))

    @property
    def weight(self) -> int:
        return sum(len(piece.strip()) for piece in self.pieces)

    def ends(self, name: str) -> bool:
        return self._matches(f" {name}", "")

    def is_in(self, name: str) -> bool:
        return self._matches(f" {name} ", " *")

    def _matches(self, text: str, after: str) -> bool:
        if not all(piece in text for piece in self.pieces):
            return False
        literal = (re.sub(r"[*?\[]", r"[\g<0>]", piece) for piece in self.pieces)
        return fnmatch.fnmatchcase(text, f"* {'*'.join(literal)}{after}")


class SourceFile:
    def __init__(self, root: str, path: str) -> None:
        self._root, self.path = root, path
        self.stem, self.extension = posixpath.splitext(path)

    @functools.cached_property
    def text(self) -> str:
        with contextlib.suppress(OSError):
            return read_regular(f"{self._root}/{self.path}").decode(errors="replace")
        return ""

    def defines(self, name: str) -> bool:
        """Whether it has a test of this name, parameters and subtests aside."""
        if self.extension not in SCRIPTS and not self._functions.isdisjoint(bare(name).split("::")):
            return True
        return any(title.weight and title.ends(name) for title in self.titles)

    def may_have(self, name: str) -> bool:
        """False only if the test is surely gone."""
        if self.extension in SCRIPTS:
            return any(title.ends(name) for title in self.titles)
        last = bare(name).rpartition("::")[2]
        return self.defines(name) or not last.isidentifier() or bool(re.search(rf"\b{last}\b", self.text))

    @functools.cached_property
    def _functions(self) -> set[str]:
        return {name.strip("`") for name in _DEFINITION.findall(self.text)}

    @functools.cached_property
    def titles(self) -> list[Title]:
        if self.extension not in SCRIPTS:
            found = re.findall(rf"\b(?:it|test)\s*\(?\s*({_STRING})", self.text)
            return [Title.of(_unquoted(literal), is_template=False) for literal in found]
        return [title for is_group, title in self._calls if not is_group]

    @functools.cached_property
    def groups(self) -> list[Title]:
        """The titles of its `describe` blocks."""
        return [title for is_group, title in self._calls if is_group]

    @functools.cached_property
    def _calls(self) -> list[tuple[bool, Title]]:
        found = []
        for call in _CALL.finditer(self.text):
            has_table = bool(_TAKES_A_TABLE.search(call[2]))
            argument = _FIRST_ARGUMENT.match(
                self.text, self._after_table(call.end()) if has_table else call.end()
            )
            if argument:
                literal = argument[1] or "`${}`"
                text = _unquoted(literal) + "${}" * bool(argument[2])
                title = Title.of(text, has_table or literal.startswith("`") or bool(argument[2]))
                found.append((call[1] in ("describe", "context", "suite") or "describe" in call[2], title))
        return found

    def _after_table(self, start: int) -> int:
        depth = 0
        for token in _TOKEN.finditer(self.text, start):
            depth += (token[0] == "(") - (token[0] == ")")
            if depth <= 0:
                return token.end()
        return len(self.text)


def bare(name: str) -> str:
    """A test's name without its parameters or subtest."""
    return re.split(r"[\[(/]", name)[0]


def _unquoted(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else " " if escape[2] in "nrt" else escape[2]

    return _ESCAPE.sub(character, literal[1:-1])

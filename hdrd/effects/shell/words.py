"""Reads words: quotes, escapes and `$` expansions."""

import abc
import re
from typing import Self

from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.escapes import unescaped
from hdrd.effects.shell.syntax import Arithmetic, Node, Parameter, Part, Quoted, Substitution, Word

MAX_NESTING = 32
_SPECIAL = "\\\\$`'\""
_BARE = re.compile(f"[^ \t\n;&|<>(){_SPECIAL}]+")
_BARE_REGEX = re.compile(f"[^ \t\n{_SPECIAL}]+")
_BARE_UNTIL = {stops: re.compile(f"[^{re.escape(stops)}{_SPECIAL}]+") for stops in ("}", "/}", "]")}
_IN_QUOTES = re.compile(r'[^\\$`"]+')
_IN_HEREDOC = re.compile(r"[^\\$`]+")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_VARIABLE = r"\$[A-Za-z_][A-Za-z0-9_]*+"
# Such as `src/$name.py` and `"at $line"`, which one match reads whole.
_WITH_VARIABLES = re.compile(
    rf'(?:((?:{_BARE.pattern}+|{_VARIABLE})++)|"((?:{_IN_QUOTES.pattern}+|{_VARIABLE})++)")(?=[ \t\n;&|)]|\Z)'
)
_PIECE = re.compile(rf"({_VARIABLE})|([^$]+)")
_BRACED_NAME = re.compile(r"([#!](?=[\w@*]))?([A-Za-z_][A-Za-z0-9_]*|[0-9]+|[@*#?$!-])")
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@*]|")
_ANSI_QUOTED = re.compile(r"((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"((?:[^`\\]|\\.)*+)`", re.DOTALL)
_EXTENDED_GLOB = re.compile(r"(?<=[?*+@!])\([^()\s]+\)")
_OLD_ARITHMETIC = re.compile(r"\[[^\]]{0,200}\]")
_PARENTHESIS = re.compile(r"[()]")


class BadSyntax(Exception):
    pass


def _parts(text: str, *, quoted: bool) -> Word:
    return tuple(
        [
            Parameter(variable[1:], quoted) if variable else Quoted(plain) if quoted else plain
            for variable, plain in _PIECE.findall(text)
        ]
    )


class WordReader(abc.ABC):
    def __init__(self, text: str, position: int, depth: int) -> None:
        if depth > MAX_NESTING:
            raise BadSyntax
        self.text = text
        self.position = position
        self.depth = depth

    @abc.abstractmethod
    def nested(self, text: str, position: int = 0) -> Self:
        """A reader one level deeper."""

    @abc.abstractmethod
    def script(self, *, closed: bool) -> Node:
        """Read commands, up to and including a `)` if `closed`."""

    @abc.abstractmethod
    def give_up(self) -> None:
        """Note that some text was skipped, which may hold commands."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def skip(self, prefix: str) -> bool:
        if present := self.text.startswith(prefix, self.position):
            self.position += len(prefix)
        return present

    def word(self, bare: re.Pattern[str] = _BARE) -> Word:
        if bare is _BARE and (found := self.take(_WITH_VARIABLES)):
            return _parts(found[1] or found[2], quoted=not found[1])
        parts: list[Part] = []
        while True:
            if found := self.take(bare):
                parts.append(found[0])
            if self.text[self.position : self.position + 1] in ("", " ", "\n", ";"):
                return tuple(parts)
            if self.skip("'"):
                end = self.text.find("'", self.position)
                if end < 0:
                    raise BadSyntax
                parts.append(Quoted(self.text[self.position : end]))
                self.position = end + 1
            elif self.skip('"') or self.skip('$"'):
                parts += self._quoted(_IN_QUOTES, '$`"\\') or [Quoted("")]
                if not self.skip('"'):
                    raise BadSyntax
            elif (part := self._unquoted_part(bare)) is None:
                return tuple(parts)
            elif part != "":
                parts.append(part)

    def regex_word(self) -> Word:
        return self.word(_BARE_REGEX)

    def _unquoted_part(self, bare: re.Pattern[str]) -> Part | None:
        if self.skip("\\"):
            self.position += 1
            escaped = self.text[self.position - 1 : self.position]
            return "" if escaped == "\n" else Quoted(escaped or "\\")
        if self.skip("$'"):
            if not (found := self.take(_ANSI_QUOTED)):
                raise BadSyntax
            return Quoted(unescaped(found[1]).partition("\0")[0])
        if self.skip("<(") or self.skip(">("):
            pipe = self.text[self.position - 2]
            return Substitution(self._closed_script(), True, pipe)
        if bare is _BARE and self.take(_EXTENDED_GLOB):
            return Quoted(UNKNOWN_WORD)
        return self._expansion(quoted=False)

    def expanding_text(self, text: str) -> Word:
        """Text in which only `$`, backticks and backslashes are special, as in a heredoc."""
        try:
            return tuple(self.nested(text)._quoted(_IN_HEREDOC, "$`\\"))
        except BadSyntax:
            self.give_up()
            return (Quoted(UNKNOWN_WORD),)

    def _quoted(self, plain: re.Pattern[str], escapable: str) -> list[Part]:
        parts: list[Part] = []
        while True:
            if found := self.take(plain):
                parts.append(Quoted(found[0]))
            if self.skip("\\"):
                following = self.text[self.position : self.position + 1]
                if not self.skip("\n"):
                    escapes = bool(following) and following in escapable
                    self.position += escapes
                    parts.append(Quoted(following if escapes else "\\"))
            elif part := self._expansion(quoted=True):
                parts.append(part)
            else:
                return parts

    def _expansion(self, *, quoted: bool) -> Part | None:
        if self.skip("`"):
            if not (found := self.take(_BACKTICKED)):
                raise BadSyntax
            inner = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", found[1])
            return Substitution(self.nested(inner).script(closed=False), quoted)
        if not self.skip("$"):
            return None
        if found := self.take(_NAME):
            return Parameter(found[0], quoted)
        if (expression := self.arithmetic()) is not None:
            return Arithmetic(self.expanding_text(expression))
        if self.skip("("):
            return Substitution(self._closed_script(), quoted)
        if self.skip("{"):
            inner_reader = self.nested(self.text, self.position)
            parameter = inner_reader._braced(quoted)
            self.position = inner_reader.position
            return parameter
        if found := self.take(_OLD_ARITHMETIC):
            if "$(" in found[0] or "`" in found[0]:
                self.give_up()
            return Quoted(UNKNOWN_WORD)
        return Quoted("$") if quoted else "$"

    def _closed_script(self) -> Node:
        inner = self.nested(self.text, self.position)
        node = inner.script(closed=True)
        self.position = inner.position
        return node

    def arithmetic(self) -> str | None:
        """What stands between `((` and `))` here, unless these are two subshells."""
        if not self.text.startswith("((", self.position):
            return None
        depth = 0
        for found in _PARENTHESIS.finditer(self.text, self.position + 2):
            depth += 1 if found[0] == "(" else -1
            if depth > MAX_NESTING:
                break
            if depth < 0:
                if not self.text.startswith("))", found.start()):
                    return None
                start, self.position = self.position + 2, found.end() + 1
                return self.text[start : found.start()]
        raise BadSyntax

    def _braced(self, quoted: bool) -> Parameter:
        found = self.take(_BRACED_NAME)
        parameter = Parameter(found[2], quoted, found[1] or "") if found else Parameter("", quoted)
        if self.skip("["):
            parameter.index = self.word(_BARE_UNTIL["]"])
            self.skip("]")
        if operator := self.take(_OPERATOR):
            parameter.operator = operator[0]
        replaces = parameter.operator.startswith("/")
        parameter.argument = self.word(_BARE_UNTIL["/}" if replaces else "}"])
        if replaces and self.skip("/"):
            parameter.replacement = self.word(_BARE_UNTIL["}"])
        if not self.skip("}"):
            raise BadSyntax
        return parameter

"""Finds the simple commands in shell text in one pass, without recursion and without building a tree.

It is the fallback for text that the parser or the interpreter gave up on, so it uses neither of them.
It accepts any text, expands nothing, and puts UNKNOWN_WORD in the place of each expansion.
"""

import re
from collections.abc import Callable
from functools import cached_property

from msgspec import Struct, field

from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.escapes import unescaped

CHARACTERS_PER_TOKEN = 256
"""Searching this much text costs about as much as handling one token."""
_EXPANSION = (
    r"(?P<escape>\\.?)|`(?P<backticks>(?:[^`\\]|\\.)*+)`|(?P<opening>\$[({])"
    r"|(?P<variable>\$(?:[A-Za-z_]\w*+|[0-9@*#?$!-]))"
)
_QUOTING = r"""'(?P<single>[^']*+)'?|\$'(?P<ansi>(?:[^'\\]|\\.)*+)'?|(?P<double>\$?")"""
_SYNTAX = (
    r"(?P<blank>[ \t]++)|(?P<pipe>[<>]\()|(?P<redirect><<<|<<-?|<[&>]|>[>&|]|&>>?|[<>])"
    r"|(?P<operator>&&|\|[|&]?|;;&?|;&|[;&\n()])"
)
_TOKENS = {
    context: re.compile(f"{own}|{_EXPANSION}|(?P<text>[^{special}\\\\$`]++|.)", re.DOTALL)
    for context, own, special in [
        ("script", f"{_SYNTAX}|{_QUOTING}", " \t\n;&|<>()'\""),
        ("quotes", '(?P<closing>")', '"'),
        ("braces", rf"(?P<closing>\}})|{_QUOTING}", "}'\""),
        ("parentheses", r"(?P<closing>\))|(?P<inner>\()", "()"),
        ("heredoc", "(?!)", ""),
    ]
}
_DELIMITER = re.compile(r"""[ \t]*+((?:[^ \t\n;&|<>()\\'"]|\\.|'[^']*+'|"[^"]*+")++)""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+(?:\[[^\]]*+\])?\+?=")
_DESCRIPTOR = re.compile(r"[0-9]+|\{\w+\}")
_EMPTY_PARENTHESES = re.compile(r"[ \t]*+\)")
_SKIPPED_KEYWORDS = frozenset("if then elif else fi while until do done esac { } !".split())
_HEADER_KEYWORDS = frozenset("for select case function [[".split())


class FlatCommand(Struct):
    words: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    """The assignments before its words."""
    input: str | None = None
    """Its heredoc or here-string."""
    piped_from: "FlatCommand | None" = None
    outputs: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""


class _Level(Struct):
    """One open quote, substitution or bracket. Only a script uses the fields after `parts`."""

    context: str
    parts: list[str] = field(default_factory=list)
    """The word being read."""
    is_quoted: bool = False
    command: FlatCommand = field(default_factory=FlatCommand)
    redirect: str = ""
    """The operator whose target is the next word."""
    header: str = ""
    """Set while the words are no command: a keyword such as `for`, or "patterns" or "array"."""
    header_words: int = 0
    subshells: int = 0
    heredocs: list[tuple[FlatCommand, str, str]] = field(default_factory=list)


def scan(script: str, spend: Callable[[int], None]) -> list[FlatCommand]:
    """`spend` is told of the work done, in tokens, and may raise to stop it."""
    found: list[FlatCommand] = []
    pending = [(script, "script")]
    while pending:
        _Scan(*pending.pop(), found, pending, spend).run()
    return found


class _Scan:
    """Reads one text. Backticks and heredocs are added to `pending`, to be read as texts of their own."""

    def __init__(
        self,
        text: str,
        context: str,
        found: list[FlatCommand],
        pending: list[tuple[str, str]],
        spend: Callable[[int], None],
    ) -> None:
        self._text, self._at = text, 0
        self._levels = [_Level(context)]
        self._found, self._pending, self._spend = found, pending, spend

    def run(self) -> None:
        self._spend(len(self._text) // CHARACTERS_PER_TOKEN)
        while token := _TOKENS[self._levels[-1].context].match(self._text, self._at):
            self._spend(1)
            self._at = token.end()
            kind = token.lastgroup or ""
            self._take(self._levels[-1], kind, token[kind])
        while self._levels:
            self._close()

    def _take(self, level: _Level, kind: str, text: str) -> None:
        if kind == "text":
            if text[0] == "#" and level.context == "script" and not level.parts:
                end = self._text.find("\n", self._at)
                self._at = len(self._text) if end < 0 else end
            else:
                level.parts.append(text)
        elif kind == "blank":
            self._end_word(level)
        elif kind == "operator":
            self._operator(level, text)
        elif kind == "redirect":
            self._redirect(level, text)
        elif kind == "closing":
            self._close()
        elif kind == "double":
            self._levels.append(_Level("quotes"))
        elif text == "${" and kind == "opening":
            self._levels.append(_Level("braces"))
        elif kind in ("opening", "pipe", "inner"):
            is_data = kind == "inner" or (kind == "opening" and self._opens_arithmetic())
            self._levels.append(_Level("parentheses" if is_data else "script"))
        elif kind in ("variable", "backticks"):
            level.parts.append(UNKNOWN_WORD)
            if kind == "backticks":
                escaped = r'\\([$`\\"])' if level.context == "quotes" else r"\\([$`\\])"
                self._pending.append((re.sub(escaped, r"\1", text), "script"))
        elif kind != "escape" or text != "\\\n":
            if kind == "escape" and (level.context == "script" or text[1:] in '$`"\\'):
                text = text[1:]
            level.parts.append(unescaped(text) if kind == "ansi" else text)
            level.is_quoted |= len(level.parts) == 1

    def _close(self) -> None:
        level = self._levels.pop()
        if level.context == "script":
            self._end_command(level)
        if self._levels:
            outer = self._levels[-1]
            outer.parts.append("".join(level.parts) if level.context == "quotes" else UNKNOWN_WORD)
            outer.is_quoted |= len(outer.parts) == 1

    @cached_property
    def _closers(self) -> dict[int, int]:
        """Where each parenthesis is closed."""
        self._spend(self._text.count("(") // 4)
        closers, opened = {}, []
        for found in re.finditer(r"[()]", self._text):
            if found[0] == "(":
                opened.append(found.start())
            elif opened:
                closers[opened.pop()] = found.start()
        return closers

    def _opens_arithmetic(self) -> bool:
        """Whether the `(` just read starts `((...))`, and not two subshells."""
        if not self._text.startswith("(", self._at) or self._at not in self._closers:
            return False
        return self._text.startswith("))", self._closers[self._at])

    def _end_word(self, level: _Level) -> None:
        if not level.parts:
            return
        word, command = "".join(level.parts), level.command
        bare = "" if level.is_quoted else word
        level.parts, level.is_quoted = [], False
        if level.redirect:
            if level.redirect == "<<<":
                command.input = word
            elif ">" in level.redirect:
                command.outputs.append(word)
            level.redirect = ""
        elif level.header:
            self._header_word(level, bare)
        elif command.words and command.words not in (["time"], ["time", "-p"]):
            command.words.append(word)
        elif bare in _HEADER_KEYWORDS:
            level.header, level.header_words, command.words = bare, 0, []
        elif _ASSIGNMENT.match(bare):
            name, _, command.env[name] = word.partition("=")
        elif bare not in _SKIPPED_KEYWORDS:
            command.words.append(word)

    @staticmethod
    def _header_word(level: _Level, word: str) -> None:
        level.header_words += 1
        if level.header == "case" and level.header_words == 2:
            level.header = "patterns"
        elif (
            level.header == "function"
            or (level.header, word) in (("[[", "]]"), ("patterns", "esac"))
            or (level.header in ("for", "select") and (level.header_words, word) == (2, "do"))
        ):
            level.header = ""

    def _end_command(self, level: _Level) -> None:
        self._end_word(level)
        if level.command.words:
            self._found.append(level.command)
        level.command, level.redirect = FlatCommand(), ""

    def _operator(self, level: _Level, operator: str) -> None:
        if operator == "(":
            return self._open_parenthesis(level)
        self._end_word(level)
        if operator == "\n" and level.heredocs:
            self._read_heredocs(level)
        if level.header in ("patterns", "array") and operator == ")":
            level.header = ""
        elif level.header in ("", "for", "select") or operator == ";":
            ended, level.header = level.command, "patterns" if operator in (";;", ";&", ";;&") else ""
            if ended.words or operator != "\n":
                self._end_command(level)
            if operator in ("|", "|&"):
                level.command.piped_from = ended
            elif operator == ")" and level.subshells:
                level.subshells -= 1
            elif operator == ")" and len(self._levels) > 1:
                self._close()
        return None

    def _open_parenthesis(self, level: _Level) -> None:
        is_negation = level.parts == ["!"] and not level.command.words
        if level.parts and level.parts[-1].endswith(("?", "*", "+", "@", "!")) and not is_negation:
            self._levels.append(_Level("parentheses"))  # An extended glob.
            return
        word = "".join(level.parts)
        self._end_word(level)
        if level.header in ("[[", "patterns"):
            return
        if _ASSIGNMENT.fullmatch(word):
            level.header = "array"
        elif empty := _EMPTY_PARENTHESES.match(self._text, self._at):
            self._at, level.command = empty.end(), FlatCommand()  # The word before names a function.
        elif self._opens_arithmetic():
            self._levels.append(_Level("parentheses"))
        else:
            self._end_command(level)
            level.subshells += 1

    def _redirect(self, level: _Level, operator: str) -> None:
        if not level.is_quoted and _DESCRIPTOR.fullmatch("".join(level.parts)):
            level.parts = []
        self._end_word(level)
        if operator in ("<<", "<<-") and (delimiter := _DELIMITER.match(self._text, self._at)):
            self._at = delimiter.end()
            level.heredocs.append((level.command, operator, delimiter[1]))
        elif level.header != "[[":
            level.redirect = operator

    def _read_heredocs(self, level: _Level) -> None:
        for command, operator, written in level.heredocs:
            self._spend(50)  # For compiling the pattern.
            delimiter = re.sub(r"""['"\\]""", "", written)
            indent = "\t*+" if operator == "<<-" else ""
            ending = r"(?:\n|\Z|(?=\)))" if len(self._levels) > 1 else r"(?:\n|\Z)"
            end = re.compile(f"\n{indent}{re.escape(delimiter)}{ending}").search(self._text, self._at - 1)
            command.input = self._text[self._at : end.start() + 1 if end else None]
            self._at = end.end() if end else len(self._text)
            if delimiter == written and ("$(" in command.input or "`" in command.input):
                self._pending.append((command.input, "heredoc"))
        level.heredocs.clear()

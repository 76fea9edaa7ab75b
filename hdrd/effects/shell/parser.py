"""From text to a tree, in two steps.

tree-sitter-bash gets the structure right, but misreads words without saying so (`$a/$b.sql`, a line that
starts with a backslash, most of what may follow a heredoc marker), and is quadratic in a heredoc's line.
So words and heredocs are read here, and the grammar sees a skeleton in which each command is one letter.
"""

import re
from typing import Self

from msgspec import Struct, field

from hdrd.effects.shell.grammar import NEGATION, Leaf, Skeleton
from hdrd.effects.shell.plain_lines import KEYWORDS, PLAIN
from hdrd.effects.shell.syntax import (
    DECLARERS,
    Assignment,
    Calculation,
    Condition,
    Garbled,
    Node,
    Quoted,
    Redirect,
    Simple,
    Word,
    literal,
)
from hdrd.effects.shell.words import BadSyntax, WordReader

_END = r"(?=[ \t\n;&|<>()]|\Z)"
_WORD_END = r"(?=[ \t\n;&|<>)]|\Z)"
_TOKEN = re.compile(
    r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?(?:"
    r"(?P<redirect>(?P<descriptor>[0-9]{1,4}|\{\w{1,40}\})?"
    r"(?P<arrow><<<|<<-?|<[&>]|>[>&|]|&>>?|[<>](?!\()))"
    r"|(?P<operator>&&|\|[|&]?|;;&?|;&|[;&\n()])"
    r"|(?P<assignment>(?P<name>[A-Za-z_][A-Za-z0-9_]*+)(?P<element>\[[^\] \n]{0,80}\])?(?P<plus>\+)?=)"
    rf"|(?P<plain>{PLAIN}){_WORD_END}"
    r"|(?P<end>\Z)|(?P<word>))"
)
# Most words are plain or simply quoted, and one match reads such a word whole.
_SIMPLE_WORD = re.compile(
    rf"""[ \t]*+(?!#)({PLAIN})?(?:'([^']*+)'|"((?:[^"\\$`]|\\[^"\\$`\n])*+)")?(?=[ \t\n;&|)]|\Z)"""
)
_KEYWORD = re.compile(f"(?:time +-p|{'|'.join(map(re.escape, KEYWORDS))}){_END}")
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
_GAP = re.compile(r"(?:[ \t\n]|\\\n|#[^\n]*)*+")
_EMPTY_PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")
_CONDITION_OPERATOR = re.compile(r"&&|\|\||[()]|[<>](?!\()")
_DELIMITER = re.compile(r"""(?:[^ \t\n;&|<>()\\'"]|\\.|'[^']*'|"[^"]*")++""")
_IN = re.compile(f"in{_END}")
_ESAC = re.compile(f"esac{_END}")
_NAMED_DESCRIPTOR = 10
_SEPARATORS = frozenset({";", ";;", "&", "&&", "|", "||", "\n"})
_CLOSERS = frozenset({"fi", "done", "esac", "}", ")"})


class Found(Struct):
    commands: list[Simple] = field(default_factory=list)
    """Every simple command that was read, however deep."""
    is_complete: bool = True
    """False if a syntax error or a limit may have kept a command out of the tree."""


def parse(text: str) -> tuple[Node, Found]:
    scanner = _Scanner(text, 0, 0, Found())
    return scanner.script(closed=False), scanner.found


class _Scanner(WordReader):
    def __init__(self, text: str, position: int, depth: int, found: Found) -> None:
        super().__init__(text, position, depth)
        self.found = found
        self._skeleton = Skeleton()
        self._command: Simple | None = None
        self._trailing: list[Redirect] | None = None
        """Where redirections go after a compound command's end."""
        self._heredocs: list[tuple[Redirect, str]] = []
        self._open_parentheses = 0

    def nested(self, text: str, position: int = 0) -> Self:
        return type(self)(text, position, self.depth + 1, self.found)

    def script(self, *, closed: bool) -> Node:
        first = len(self.found.commands)
        try:
            self._scan(closed)
        except BadSyntax:
            if closed:
                raise
            tree: Node = Garbled(list(self.found.commands[first:]))
        else:
            tree = self._skeleton.tree()
        if isinstance(tree, Garbled):
            self.give_up()
        return tree

    def give_up(self) -> None:
        self.found.is_complete = False

    def _scan(self, closed: bool) -> None:
        while token := _TOKEN.match(self.text, self.position):
            kind, self.position = token.lastgroup, token.end()
            if kind == "end":
                if closed:
                    raise BadSyntax
                return
            if kind == "redirect":
                self._redirect(token["descriptor"], token["arrow"])
            elif kind == "operator":
                if closed and token[kind] == ")" and not self._open_parentheses:
                    return
                self._operator(token[kind], closed)
            elif kind == "assignment":
                self._assignment(token)
            elif kind and (self._command is not None or not self._keyword(token.start(kind))):
                words = (self._command or self._current()).words
                words.append((token[kind],) if kind == "plain" else self._required_word())
                if literal(words[0]) not in DECLARERS:
                    while word := self._simple_word():
                        words.append(word)

    def _simple_word(self) -> Word:
        """Empty if the next word, if there is one, takes more reading."""
        if not (found := _SIMPLE_WORD.match(self.text, self.position)):
            return ()
        self.position = found.end()
        plain, single, double = found.groups()
        quoted = double if single is None else single
        if quoted is None:
            return (plain,) if plain else ()
        return (plain, Quoted(quoted)) if plain else (Quoted(quoted),)

    def _required_word(self) -> Word:
        if word := self._simple_word():
            return word
        self.take(_BLANKS)
        if not (word := self.word()):
            raise BadSyntax
        return word

    def _current(self) -> Simple:
        if self._command is None:
            self._command = Simple()
            self.found.commands.append(self._command)
            self._leaf(self._command)
        return self._command

    def _leaf(self, leaf: Leaf) -> None:
        self._skeleton.add_leaf(leaf)
        self._trailing = None

    def _mark(self, text: str) -> None:
        if self._trailing is not None and text not in _SEPARATORS:
            # Bash needs no `;` in `{ a; } fi`, but the grammar does.
            self._skeleton.add(";")
        self._skeleton.add(text)
        self._command = None
        self._trailing = self._skeleton.trailing_redirects() if text in _CLOSERS else None

    def _operator(self, operator: str, closed: bool) -> None:
        if operator == "(":
            self.position -= 1
            if self._command is not None and self.take(_EMPTY_PARENTHESES):
                return self._mark("()")
            if (expression := self.arithmetic()) is not None:
                return self._compound_leaf(Calculation(self.expanding_text(expression)))
            self.position += 1
        self._open_parentheses += (operator == "(") - (operator == ")")
        if operator in (";;", ";&", ";;&"):
            self._skeleton.is_sound &= operator == ";;"
            self._mark(";;")
            if self._heredocs and self.take(_BLANKS) and self.skip("\n"):
                self._heredoc_bodies(closed)
            return self._case_patterns()
        self._mark("|" if operator == "|&" else operator)
        if operator == "\n" and self._heredocs:
            self._heredoc_bodies(closed)
        return None

    def _compound_leaf(self, leaf: Leaf) -> None:
        self._leaf(leaf)
        self._trailing = self._skeleton.trailing_redirects()

    def _assignment(self, token: re.Match[str]) -> None:
        command = self._current()
        if command.words and literal(command.words[0]) not in DECLARERS:
            self.position = token.start("assignment")
            command.words.append(self.word())
            return
        value: Word | list[Word]
        if self.skip("("):
            value = []
            while self.take(_GAP) and not self.skip(")"):
                value.append(self._required_word())
        else:
            value = self.word()
        name = token["name"] + ("[]" if token["element"] else "")
        command.assignments.append(Assignment(name, value, bool(token["plus"])))

    def _redirect(self, descriptor: str | None, operator: str) -> None:
        redirects = self._current().redirects if self._trailing is None else self._trailing
        number = None if not descriptor else int(descriptor) if descriptor.isdecimal() else _NAMED_DESCRIPTOR
        redirect = Redirect(number, operator, ())
        if operator in ("<<", "<<-"):
            self.take(_BLANKS)
            if not (delimiter := self.take(_DELIMITER)):
                raise BadSyntax
            self._heredocs.append((redirect, delimiter[0]))
        else:
            redirect.target = self._required_word()
        redirects.append(redirect)

    def _heredoc_bodies(self, closed: bool) -> None:
        for redirect, written in self._heredocs:
            delimiter = re.sub(r"""['"\\]""", "", written)
            indent = "\t*+" if redirect.operator == "<<-" else ""
            ending = r"(?:\n|\Z|(?=\)))" if closed else r"(?:\n|\Z)"
            last_line = re.compile(f"\n{indent}{re.escape(delimiter)}{ending}")
            end = last_line.search(self.text, self.position - 1)
            body = self.text[self.position : end.start() + 1 if end else None]
            self.position = end.end() if end else len(self.text)
            if body and not body.endswith("\n"):
                body += "\n"
            if indent:
                body = re.sub(r"(?m)^\t+", "", body)
            redirect.written = body
            redirect.target = self.expanding_text(body) if delimiter == written else (Quoted(body),)
        self._heredocs.clear()

    def _keyword(self, start: int) -> bool:
        if not (found := _KEYWORD.match(self.text, start)):
            return False
        self.position = found.end()
        keyword = found[0]
        if keyword == "[[":
            self._compound_leaf(self._condition())
        elif keyword in ("for", "select"):
            self._mark("for")
            self._leaf(self._loop_header())
            self._mark(";")
        elif keyword == "case":
            self._mark(keyword)
            self._leaf([self._required_word()])
            if not (self.take(_GAP) and self.take(_IN)):
                raise BadSyntax
            self._mark("in")
            self._case_patterns()
        elif keyword == "function":
            self._leaf(Simple([self._required_word()]))
            self.take(_EMPTY_PARENTHESES)
            self._mark("()")
        elif keyword == "!":
            self._leaf(NEGATION)
            self._mark("|")
        elif not keyword.startswith("time"):
            self._mark(keyword)
        return True

    def _condition(self) -> Condition:
        words: list[Word] = []
        while self.take(_GAP) and not self.skip("]]"):
            if words[-1:] == [("=~",)]:
                words.append(self.regex_word())
            else:
                operator = self.take(_CONDITION_OPERATOR)
                words.append((operator[0],) if operator else self._required_word())
        return Condition(words)

    def _loop_header(self) -> Leaf:
        """The variable and the words to go through, or the three parts of `((a; b; c))`."""
        self.take(_BLANKS)
        header: Leaf
        if (expression := self.arithmetic()) is not None:
            header = tuple(Calculation(self.expanding_text(part)) for part in expression.split(";"))
        else:
            header = [self._required_word()]
            if self.take(_GAP) and self.take(_IN):
                while self.take(_BLANKS) and not self.text.startswith("#", self.position):
                    if not (word := self.word()):
                        break
                    header.append(word)
            else:
                header.append(self.expanding_text("$@"))
        self.take(_BLANKS)
        self.skip(";")
        self.take(_GAP)
        return header

    def _case_patterns(self) -> None:
        self.take(_GAP)
        if self.take(_ESAC):
            return self._mark("esac")
        self.skip("(")
        patterns = [self._required_word()]
        while self.take(_BLANKS) and self.skip("|"):
            patterns.append(self._required_word())
        if not self.skip(")"):
            raise BadSyntax
        self._leaf(patterns)
        return self._skeleton.add(")")

"""`test`, `[`, `[[` and other commands that are run for their status."""

import operator
import re
from collections.abc import Callable

from hdrd.effects.files import UNKNOWN, encode
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.expansion import expand_pattern, expand_text
from hdrd.effects.shell.process import Command, Process, UnknownPath, known
from hdrd.effects.shell.regexes import Unsupported, compiled, escaped, posix_regex, wildcard
from hdrd.effects.shell.status import FAILED, OK, UNKNOWABLE, ExitStatus, status_of
from hdrd.effects.shell.syntax import Condition, Part, Quoted
from hdrd.files.view import Kind

_ORDERINGS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_BINARY = {"=", "==", "!=", "=~", "<", ">", "-nt", "-ot", "-ef", *_ORDERINGS}
_KINDS = {"-f": Kind.FILE, "-d": Kind.FOLDER, "-L": Kind.LINK, "-h": Kind.LINK}
_INTEGER = re.compile(r"\s*-?[0-9]{1,18}\s*")
_DIFF = Options("U|unified? C= x|exclude= I= L|label= n= i?")


class _Expression:
    def __init__(self, shell: Process, words: list[str], *, patterns: bool) -> None:
        self._shell = shell
        self._pending = words[::-1]
        self._patterns = patterns

    def value(self) -> ExitStatus:
        try:
            status = self._any() if self._pending else FAILED
        except IndexError:
            return UNKNOWABLE
        return UNKNOWABLE if self._pending else status

    def _accept(self, *words: str) -> bool:
        if found := bool(self._pending) and self._pending[-1] in words:
            self._pending.pop()
        return found

    def _any(self) -> ExitStatus:
        status = self._all()
        while self._accept("-o", "||"):
            status = max(status, self._all())
        return status

    def _all(self) -> ExitStatus:
        status = self._term()
        while self._accept("-a", "&&"):
            status = min(status, self._term())
        return status

    def _term(self) -> ExitStatus:
        pending = self._pending
        word = pending.pop()
        try:
            if len(pending) > 1 and pending[-1] in _BINARY:
                return self._compared(word, pending.pop(), pending.pop())
            if pending and word == "!":
                return self._term().negated()
            if pending and word == "(":
                status = self._any()
                pending.pop()
                return status
            if pending and len(word) == 2 and word[0] == "-":
                return self._checked(word, pending.pop())
        except (Unsupported, UnknownPath):
            return UNKNOWABLE
        except OSError:
            return FAILED
        return self._checked("-n", word)

    def _compared(self, left: str, how: str, right: str) -> ExitStatus:
        if not known(left, right):
            return UNKNOWABLE
        if how in ("=", "==", "!="):
            equal = wildcard(right)(left) if self._patterns else left == right
            return status_of(equal == (how != "!="))
        if how == "=~":
            return status_of(bool(compiled(posix_regex(right, extended=True)).search(encode(left))))
        if how in _ORDERINGS and _INTEGER.fullmatch(left) and _INTEGER.fullmatch(right):
            return status_of(_ORDERINGS[how](int(left), int(right)))
        return UNKNOWABLE

    def _checked(self, how: str, word: str) -> ExitStatus:
        if how in ("-n", "-z"):
            filled = status_of(True if word.strip("\0") else None if word else False)
            return filled if how == "-n" else filled.negated()
        if how[1] not in "efdLhsrwx":
            return UNKNOWABLE
        files = self._shell.files
        path = self._shell.path(word, follow=how not in ("-L", "-h"))
        kind = files.kind(path)
        if files.is_doubtful(path):
            return UNKNOWABLE
        if kind is None or how in _KINDS:
            return status_of(kind is not None and kind is _KINDS[how])
        if how == "-s" and kind is Kind.FILE:
            content = files.content(path)
            return status_of(bool(content) if isinstance(content, bytes) else None)
        return UNKNOWABLE if how == "-x" else OK


def _test(shell: Process, words: list[str]) -> ExitStatus:
    if words[0].endswith("[") and words[-1] != "]":
        return FAILED
    return _Expression(shell, words[1 : -1 if words[0].endswith("[") else None], patterns=False).value()


def _regex_part(shell: Process, part: Part) -> str:
    text = part if isinstance(part, str) else expand_text(shell, (part,))
    return escaped(text) if isinstance(part, Quoted) or getattr(part, "quoted", False) else text


def run_condition(shell: Process, node: Condition) -> ExitStatus:
    words: list[str] = []
    for word in node.words:
        if words[-1:] == ["=~"]:
            words.append("".join(_regex_part(shell, part) for part in word))
        elif words[-1:] in (["="], ["=="], ["!="]):
            words.append(expand_pattern(shell, word))
        else:
            words.append(expand_text(shell, word))
    return _Expression(shell, words, patterns=True).value()


def _compare(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _DIFF.read(words)
    shell.note_reads(arguments.operands)
    same = None
    if (shell.status_matters or shell.observed) and len(arguments.operands) == 2:
        try:
            first, second = map(shell.read, arguments.operands)
        except OSError:
            first = second = UNKNOWN
        if isinstance(first, bytes) and isinstance(second, bytes):
            same = True if first == second else False if arguments.only("q s u U brief silent") else None
    if not same:
        shell.emit(UNKNOWN)
    return status_of(same)


COMMANDS: dict[str, Command] = {
    "test": _test,
    "[": _test,
    "true": lambda shell, words: OK,
    ":": lambda shell, words: OK,
    "false": lambda shell, words: FAILED,
    "cmp": _compare,
    "diff": _compare,
}

"""Reads a command's words by its program's table."""

import functools
import itertools
from collections import deque
from collections.abc import Sequence

from hdrd.effects.programs.line import Line
from hdrd.effects.programs.operands import add_implied
from hdrd.effects.programs.table import UNKNOWN_SYNTAX, Option, names_of, opposite, syntax_of

_MAX_CACHED_CHARACTERS = 4096
_MAX_START_WORDS = 3
_LONG_BUNDLE = 64
"""Past this many letters, a repeated one in `-vvv` is skipped, which keeps a huge word cheap."""
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def read(command: Sequence[str]) -> Line:
    """`command` starts with the program's name. Never raises, and reads no file but the program's table."""
    if len(" ".join(command)) > _MAX_CACHED_CHARACTERS:
        return _Reader(command).read()
    return _read_cached(tuple(command))


@functools.lru_cache(maxsize=64)
def _read_cached(command: tuple[str, ...]) -> Line:
    return _Reader(command).read()


def read_outline(command: Sequence[str]) -> Line:
    """Has the `subcommand`, `inner` and `folders` that `read` gives, but may lack the flags and operands."""
    start = tuple(itertools.takewhile(str.isalpha, command[:_MAX_START_WORDS]))
    line = _read_start(start)
    if not line.subcommand or line.inner or (letters := line.syntax.steering_letters) is None:
        return read(command)
    for word in command[len(start) :]:
        if word.startswith("-") and not letters.isdisjoint(word):
            return read(command)
    return line


@functools.lru_cache(maxsize=64)
def _read_start(words: tuple[str, ...]) -> Line:
    return read_pattern(words)


def read_pattern(words: Sequence[str]) -> Line:
    """Supplies no default subcommand: the pattern `git stash` covers `git stash pop` too."""
    return _Reader(words, is_pattern=True).read()


def read_arguments(words: Sequence[str]) -> Line:
    """Reads the words for a script, whose options are unknown."""
    return read(["", *words])


class _Reader:
    def __init__(self, command: Sequence[str], *, is_pattern: bool = False) -> None:
        self._words = deque(command)
        self._is_pattern = is_pattern
        self._line = Line("", UNKNOWN_SYNTAX)
        self._open_flag = ""
        """The word before, if it was an unknown flag, which may take a value."""

    def read(self) -> Line:
        line, words = self._line, self._words
        self._start()
        while words:
            word = words.popleft()
            if word == "--":
                self._dashes()
            elif word.startswith("-") and word != "-":
                self._option_word(word)
            else:
                self._plain_word(word)
                self._open_flag = ""
        default = line.syntax.entry.default
        if default and not (self._is_pattern or line.operands or line.has("--version")):
            self._enter(default)
        if line.inner:
            line.inner[:0] = line.syntax.entry.runs_with.split()
        if line.operands:
            add_implied(line)
        return line

    def _start(self) -> None:
        line = self._line
        word = self._words.popleft() if self._words else ""
        line.program = word if word.isalpha() else names_of(word)[-1]
        line.syntax = syntax_of(line.program)
        if longer := line.syntax.entry.stands_for:
            self._words.extendleft(reversed(longer.split()))
            self._start()

    def _enter(self, command: str) -> None:
        line = self._line
        syntax = line.syntax.below(command)
        if longer := syntax.entry.stands_for:
            self._words.extendleft(reversed(longer.split()))
            line.syntax, line.subcommand = syntax_of(line.program), ()
        else:
            line.syntax, line.subcommand = syntax, (*line.subcommand, command)

    def _take_rest(self) -> list[str]:
        rest = list(self._words)
        self._words.clear()
        return rest

    def _dashes(self) -> None:
        line = self._line
        if default := line.syntax.entry.default:
            self._enter(default)
        entry = line.syntax.entry
        before = entry.runs_after if entry.runs_after is not None else entry.passes_after
        if entry.dashes == "run" or (entry.runs_after is not None and len(line.operands) >= entry.runs_after):
            line.inner = self._take_rest()
        elif before is not None or (line.syntax.has_commands and not line.operands):
            return  # The operands or the subcommand are still to come.
        elif entry.dashes == "pass":
            line.passed_on = self._take_rest()
        else:
            line.dashes_at = len(line.operands)
            line.operands += self._take_rest()

    def _plain_word(self, word: str) -> None:
        line, words = self._line, self._words
        syntax, entry = line.syntax, line.syntax.entry
        if syntax.has_commands and not line.operands:
            if command := syntax.command(word):
                return self._enter(command)
            if word.startswith("+") and "toolchain" in syntax.style:
                return self._set(word, None)
            if self._open_flag and words and syntax.command(words[0]):
                return self._set(self._open_flag, word)
            if entry.otherwise and word != "*":
                words.appendleft(word)
                return self._enter(entry.otherwise)
        if len(line.operands) == entry.runs_after:
            line.inner = [word, *self._take_rest()]
            if entry.dashes == "pass" and line.inner[1:2] == ["--"]:
                del line.inner[1]
            return None
        if self._open_flag:
            line.maybe_values[len(line.operands)] = self._open_flag
        line.operands.append(word)
        if len(line.operands) == entry.passes_after:
            if words and words[0] == "--":
                words.popleft()
            line.passed_on = self._take_rest()
        return None

    def _option_word(self, word: str) -> None:
        syntax = self._line.syntax
        if (option := syntax.options.get(word)) or (len(word) == 2 and "words" not in syntax.style):
            self._option(word, option, None)
            return
        is_one_option = word.startswith("--") or "words" in syntax.style
        name, equals, value = ("-" + word.lstrip("-") if "words" in syntax.style else word).partition("=")
        if is_one_option or (len(name) > 2 and name in syntax.options):
            self._option(name, syntax.option(name), value if equals else None)
            return
        for at, letter in enumerate(word[1:], 2):
            if at > _LONG_BUNDLE and f"-{letter}" in self._line.written_flags:
                continue
            option = syntax.options.get(f"-{letter}")
            if (option and option.takes) or word[at : at + 1] == "=":
                self._option(f"-{letter}", option, word[at:].removeprefix("=") if word[at:] else None)
                return
            self._option(f"-{letter}", option, None)

    def _option(self, written: str, option: Option | None, value: str | None) -> None:
        line, words = self._line, self._words
        line.written_flags.add(written)
        self._open_flag = written if option is None and value is None else ""
        name, takes = (option.name, option.takes) if option else (written, "")
        if value is None and words and self._is_value(takes, words[0]):
            value = words.popleft()
        if value is not None and takes == "=FOLDER":
            line.folders.append(value)
        elif value is not None and takes == "=PROGRAM":
            line.inner, value = [value, *self._take_rest()], None
        elif value is not None and takes == "=SCRIPT":
            line.inner = ["sh", "-c", value]
        elif takes == "=CODE":
            line.passed_on = self._take_rest()
        elif value and not takes and "booleans" in line.syntax.style:
            is_on = _BOOLEANS.get(value.lower())
            if is_on is not None and (option or value.isalpha()):
                name, value = name if is_on else opposite(name), None
        means = line.syntax.means
        if means and (replacement := means.get(f"{name}={value}")):
            name, value = replacement, None
        if name not in means:
            self._set(name, value)
        for each in means.get(name, "").split():
            flag, equals, fixed = each.partition("=")
            self._set(flag, fixed if equals else value)

    def _is_value(self, takes: str, word: str) -> bool:
        if takes.startswith("="):
            # A pattern may name a flag and leave its value open.
            may_have_none = self._is_pattern or takes == "=OPTIONAL"
            return not (may_have_none and word.startswith("-") and word != "-")
        if not takes:
            return word in ("true", "false") and "spaced-booleans" in self._line.syntax.style
        return takes == "#" and word.isdecimal()

    def _set(self, flag: str, value: str | None) -> None:
        flags = self._line.flags
        if flags:
            for rival in (opposite(flag), *self._line.syntax.rivals.get(flag, ())):
                if rival != flag:
                    flags.pop(rival, None)
            if flag.startswith("--no-") and "words" in self._line.syntax.style:
                flags.pop(flag[4:], None)
        values = flags.setdefault(flag, [])
        if value is not None:
            values.append(value)

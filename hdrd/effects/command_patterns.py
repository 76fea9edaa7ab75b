"""Word patterns such as `git push --force`, matched against parsed commands."""

import re
import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct, field

from hdrd.effects.tool_syntax import ATTACHED_VALUE_OPTIONS, LISTS_FOLLOW, SINGLE_DASH_WORDS, VALUE_OPTIONS

_VERSION_SUFFIX = re.compile(r"(?:\.exe|\.cmd|@[^@]*|[.-]?\d{1,9})\Z")
_MAX_NAME = 255
_NO_OPTIONS: frozenset[str] = frozenset()


class _Line(Struct):
    """A command line after its program's name."""

    operands: list[str] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    values: set[tuple[str, str]] = field(default_factory=set)
    maybe_values: dict[int, str] = field(default_factory=dict)
    """Operands, by index, that may instead be the value of the flag before them."""
    strict: bool = False
    """The program's options are known, so its first operand is its subcommand."""


class PatternSet:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._by_program: dict[str, dict[str, list[_Line]]] = {}
        for pattern in patterns:
            if words := _words(pattern):
                names = _names(words[0])
                readings = _readings(_read(names[-1], words[1:]))
                self._by_program.setdefault(names[0], {})[pattern] = readings

    def matching(self, command: tuple[str, ...]) -> list[str]:
        """The patterns that this simple command matches."""
        names = _names(command[0]) if command and self._by_program else []
        candidates = [self._by_program[name] for name in names if name in self._by_program]
        if not candidates:
            return []
        line = _read(names[-1], command[1:])
        return [
            pattern
            for patterns in candidates
            for pattern, readings in patterns.items()
            if any(_matches(names[-1], wanted, line) for wanted in readings)
        ]


def _words(pattern: str) -> list[str]:
    try:
        return shlex.split(pattern)
    except ValueError:
        return pattern.split()


def _names(program: str) -> list[str]:
    """`/usr/bin/pip3.12` answers to pip3.12, pip3 and pip."""
    names = [program.rpartition("/")[2][:_MAX_NAME]]
    while (shorter := _VERSION_SUFFIX.sub("", names[-1])) and shorter != names[-1]:
        names.append(shorter)
    return names


def _read(program: str, words: Sequence[str]) -> _Line:
    takes_value = VALUE_OPTIONS.get(program, _NO_OPTIONS)
    attached = ATTACHED_VALUE_OPTIONS.get(program, _NO_OPTIONS)
    line = _Line(strict=program in VALUE_OPTIONS)
    remaining = iter(words)
    open_flag = ""
    for word in remaining:
        if word == "--":
            line.operands += map(_plain, remaining)
        elif word.startswith("-") and word != "-":
            *switches, (flag, value) = _flags(program, word, takes_value | attached)
            line.flags.update([flag], (switch for switch, _ in switches))
            if value is None and flag in takes_value:
                value = next(remaining, "")
            if value is not None:
                line.values.add((flag, _plain(value)))
            open_flag = flag if value is None else ""
        elif line.operands or not word.startswith("+"):  # `cargo +nightly build`
            if open_flag:
                line.maybe_values[len(line.operands)] = open_flag
                line.values.add((open_flag, _plain(word)))
            if not line.operands:
                inherited = _NO_OPTIONS if program == "git" else takes_value
                takes_value = inherited | VALUE_OPTIONS.get(f"{program} {word}", _NO_OPTIONS)
                attached = ATTACHED_VALUE_OPTIONS.get(f"{program} {word}", attached)
            line.operands.append(_plain(word))
            open_flag = ""
    return line


def _flags(program: str, word: str, takes_value: frozenset[str]) -> list[tuple[str, str | None]]:
    """The flags in one word, each with its attached value."""
    if program in SINGLE_DASH_WORDS:
        word = "-" + word.lstrip("-")
    if word.startswith("--") or program in SINGLE_DASH_WORDS:
        flag, equals, value = word.partition("=")
        return [(flag, value if equals else None)]
    flags: list[tuple[str, str | None]] = []
    for at, letter in enumerate(word[1:], 2):
        if f"-{letter}" in takes_value or word[at : at + 1] == "=":
            return [*flags, (f"-{letter}", word[at:].removeprefix("=") or None)]
        flags.append((f"-{letter}", None))
    return flags


def _plain(operand: str) -> str:
    return operand.removeprefix("./").rstrip("/") or operand


def _readings(pattern: _Line) -> list[_Line]:
    """In `deploy --env prod`, prod may be an operand or the flag's value."""
    if not pattern.maybe_values:
        return [pattern]
    unsure = {(flag, pattern.operands[at]) for at, flag in pattern.maybe_values.items()}
    certain = [word for at, word in enumerate(pattern.operands) if at not in pattern.maybe_values]
    as_operands = _Line(pattern.operands, pattern.flags, pattern.values - unsure)
    return [as_operands, _Line(certain, pattern.flags, pattern.values)]


def _matches(program: str, wanted: _Line, line: _Line) -> bool:
    if not (wanted.flags <= line.flags and wanted.values <= line.values):
        return False
    at = 0
    previous = program
    for index, word in enumerate(wanted.operands):
        if previous in LISTS_FOLLOW:
            return set(wanted.operands[index:]) <= set(line.operands[at:])
        while at in line.maybe_values and line.operands[at] != word and (at or not line.strict):
            at += 1
        if line.operands[at : at + 1] != [word]:
            return False
        at += 1
        previous = word
    return True

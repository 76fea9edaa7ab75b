"""Patterns such as `git push --force`, matched against what a command means.

A pattern is read by the same tables as a command. It matches if the command has all that the pattern has.
"""

import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Sequence

from hdrd.effects.model import UNKNOWN_WORD, Command
from hdrd.effects.programs import Line, read
from hdrd.effects.programs.operands import plain, spellings, wanted_operands
from hdrd.effects.programs.reader import read_arguments, read_pattern
from hdrd.effects.programs.table import UNKNOWN_SYNTAX, main_name, names_of, syntax_of
from hdrd.effects.wildcards import fits

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_HOME = re.compile(r"\A(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl")
_LIST_FOLLOWS = frozenset("install uninstall add remove push checkout restore".split())
"""In a program without a table, the operands after one of these may come in any order."""
_MAX_NESTING = 8
_MAX_REMEMBERED = 1_000
_Group = dict[str, list[tuple[str, "_Pattern"]]]
"""Patterns with their texts, by the first word of their subcommand."""


class PatternSet:
    def __init__(self, patterns: Iterable[str], *, strict: bool = False) -> None:
        """`strict` is for patterns that excuse a command: see `_Pattern`."""
        self._index: dict[str, _Group] = {}
        """By program. The key is "" where a pattern leaves the program or the subcommand open."""
        self._by_word: dict[str, tuple[list[str], list[_Group]]] = {}
        for text in dict.fromkeys(patterns):
            if words := pattern_words(text):
                pattern = _Pattern(words, strict=strict)
                for each in filter(None, (pattern, pattern.script)):
                    by_subcommand = self._index.setdefault(each.key, {})
                    first = "".join(each.line.subcommand[:1])
                    by_subcommand.setdefault(first, []).append((text, each))

    def matching(self, command: tuple[str, ...]) -> list[str]:
        """The patterns that this simple command matches."""
        if not (command and self._index):
            return []
        if (known := self._by_word.get(command[0])) is None:
            known = self._look_up(command[0])
        names, groups = known
        if not groups:
            return []
        line = read(command)
        firsts = ["", *line.subcommand[:1]]
        if line.syntax.entry.also:
            firsts += [words[0] for words in _subcommands(line)[1:]]
        run = command if isinstance(command, Command) else Command(command)
        found = []
        for group in groups:
            for first in firsts:
                for text, pattern in group.get(first, ()):
                    if pattern.matches(run, names, line) and text not in found:
                        found.append(text)
        return found

    def _look_up(self, word: str) -> tuple[list[str], list[_Group]]:
        names = names_of(word)
        keys = dict.fromkeys([*names, main_name(names[-1]), ""])
        known = names, [self._index[key] for key in keys if key in self._index]
        if len(self._by_word) < _MAX_REMEMBERED and len(word) < 256:
            self._by_word[word] = known
        return known


def pattern_words(pattern: str) -> list[str]:
    try:
        words = shlex.split(pattern)
    except ValueError:
        words = pattern.split()
    # A command's words come with the home folder filled in.
    return [_HOME.sub(lambda _: os.path.expanduser("~"), word) for word in words]


def needs_schema_3(pattern: str) -> bool:
    """Whether the first release would misread it."""
    return "*" in pattern or bool(ASSIGNMENT.match(pattern.lstrip()))


class _Pattern:
    """If strict, the program's folder counts, and a flag counts only where it takes effect."""

    def __init__(self, words: list[str], *, strict: bool, depth: int = 0) -> None:
        self._strict = strict
        self._env, rest = _split_assignments(words)
        program, *arguments = rest or ["*"]
        self._name = names_of(program)[0]
        self.line = line = read_pattern([program, *arguments]) if arguments else Line("", UNKNOWN_SYNTAX)
        # A name alone means that very program: `gradle` leaves `./gradlew` alone.
        names_itself = not arguments or (strict and "/" in program)
        self._program = self._name if names_itself or line.program in names_of(program) else line.program
        self.key = "" if "*" in self._program else self._program
        self._answers_to_main_name = not names_itself
        has_folder = strict or "*" in program or self._name.endswith(_SCRIPT_ENDINGS)
        self._folder = _relative(posixpath.dirname(program)) if has_folder else ""
        self._passed = read_arguments(line.passed_on)
        self._operands = [*line.subcommand, *wanted_operands(line), *wanted_operands(self._passed)]
        self._inner: _Pattern | None = None
        if line.inner and depth < _MAX_NESTING:
            self._inner = _Pattern(line.inner, strict=strict, depth=depth + 1)
        self.script: _Pattern | None = None
        """`php artisan migrate` also means `./artisan migrate`."""
        if self._inner and self._inner.key and line.syntax.entry.interprets and not line.flags:
            self.script = _Pattern(
                words[: len(words) - len(rest)] + line.inner, strict=strict, depth=_MAX_NESTING
            )

    def matches(self, command: Command, names: list[str], line: Line) -> bool:
        for name, value in self._env.items():
            if name not in command.env or not fits(value, command.env[name]):
                return False
        return (
            self._has_flags(line)
            and self._has_operands(line, command.cwd)
            and self._is_the_program(command, names, line)
            and self._has_inner(command, line)
            and (not line.is_rehearsal or self._covers_rehearsal(line))
        )

    def _is_the_program(self, command: Command, names: list[str], line: Line) -> bool:
        is_named = any(fits(self._program, name) for name in names) or (
            self._answers_to_main_name and self._program == line.program
        )
        return is_named and (not self._folder or _is_in(self._folder, command))

    def _covers_rehearsal(self, line: Line) -> bool:
        """A pattern that itself asks for help or a dry run matches one."""
        return self.line.asks_for_help if line.asks_for_help else self.line.is_rehearsal

    def _has_flags(self, line: Line) -> bool:
        wanted = self.line
        for flag, values in wanted.flags.items():
            if flag in line.flags and (not values or _has_flag(line, flag, values)):
                continue
            # The table does not know this flag, so it may be meant for a subcommand or a script.
            if flag in wanted.syntax.options:
                return False
            handed_on = [] if self._strict else line.passed_on or line.inner[1:]
            is_written = not values and _has_spelling(line, flag)
            if not (is_written or (handed_on and _has_flag(read_arguments(handed_on), flag, values))):
                return False
        if self._strict:
            for flag, weaker in line.syntax.outweighs.items():
                if line.has(flag) and not wanted.has(flag) and wanted.has(*weaker.split()):
                    return False
        if not self._passed.flags:
            return True
        passed = read_arguments(line.passed_on)
        return all(_has_flag(passed, flag, values) for flag, values in self._passed.flags.items())

    def _has_operands(self, line: Line, cwd: str | None) -> bool:
        wanted = self.line
        if wanted.dashes_at == len(wanted.operands) and not line.after_dashes:
            return False
        if self._strict and wanted.after_dashes and not line.after_dashes:
            return False
        if not self._operands or line.subcommand[: len(self._operands)] == tuple(self._operands):
            return True
        if not (line.syntax.entry.also or all(map(fits, self._operands, line.subcommand))):
            return False
        offered = spellings(line)
        skippable = set(line.maybe_values)
        if line.passed_on:
            passed = read_arguments(line.passed_on)
            skippable.update(len(offered) + at for at in passed.maybe_values)
            offered += spellings(passed)
        elif line.inner and not self._inner:
            offered += [(plain(word),) for word in line.inner]
        if cwd:
            offered = [(*each, _from(cwd, each[0])) if each[0].startswith(cwd) else each for each in offered]
        # In `deploy --env prod`, prod may be the flag's value, which a command can give anywhere.
        given = {
            len(wanted.subcommand) + at
            for at, flag in wanted.maybe_values.items()
            if _has_flag(line, flag, [wanted.operands[at]])
        }
        readings = [self._operands, [word for at, word in enumerate(self._operands) if at not in given]]
        return any(
            _in_order(reading, subcommand, offered, skippable, is_list=bool(line.syntax.entry.operands))
            for reading in readings[: 1 + bool(given)]
            for subcommand in _subcommands(line)
        )

    def _has_inner(self, command: Command, line: Line) -> bool:
        if self._inner is None:
            return True
        for _ in range(_MAX_NESTING):
            assigned, words = _split_assignments(line.inner)
            if not words:
                break
            inner = command.spelled(words)
            inner.env = {**command.env, **assigned}
            if line.folders:
                inner.cwd = None
            line = read(inner)
            if self._inner.matches(inner, names_of(inner[0]), line):
                return True
        return False


def _split_assignments(words: list[str]) -> tuple[dict[str, str], list[str]]:
    start = next((at for at, word in enumerate(words) if not ASSIGNMENT.match(word)), len(words))
    return dict(word.split("=", 1) for word in words[:start]), words[start:]


def _subcommands(line: Line) -> list[tuple[str, ...]]:
    also = line.syntax.entry.also
    holding = {"always", *line.flags, *["operands"] * bool(line.operands)} if also else ()
    return [line.subcommand, *(tuple(words.split()) for when, words in also.items() if when in holding)]


def _has_spelling(line: Line, flag: str) -> bool:
    """Whether a flag is in force under any of its names, as `-f` is in `git push --force`."""
    options = line.syntax.options
    if "*" in flag:
        return any(fits(flag, name) for name in (*line.flags, *line.written_flags))
    if flag not in options:
        return False
    name = options[flag].name
    return all(each in line.flags for each in line.syntax.means.get(name, name).split())


def _has_flag(line: Line, flag: str, values: list[str]) -> bool:
    if flag not in line.flags:
        return False
    if not values:
        return True
    given = line.flags[flag] + [line.operands[at] for at, name in line.maybe_values.items() if name == flag]
    # `git commit` has a -c of its own, beside git's.
    options = (line.syntax.options.get(flag), syntax_of(line.program).options.get(flag))
    if any(option and option.takes == "=NAME" for option in options):
        given, values = list(map(_lower_name, given)), list(map(_lower_name, values))
    forms = {form for value in given for form in _value_forms(value)}
    return all(any(fits(plain(value).removesuffix("=true"), form) for form in forms) for value in values)


def _lower_name(value: str) -> str:
    name, equals, setting = value.partition("=")
    return name.lower() + equals + setting


def _value_forms(value: str) -> list[str]:
    """`-DskipTests=true` is also `-DskipTests`, and `-P a,b` also `-P b`."""
    name, _, setting = value.partition("=")
    return [plain(value), *value.split(","), *([] if setting == "false" else [name])]


def _in_order(
    wanted: list[str],
    subcommand: Sequence[str],
    operands: list[tuple[str, ...]],
    skippable: set[int],
    *,
    is_list: bool,
) -> bool:
    """Whether the subcommand and operands start with the wanted words. A list may have them anywhere."""
    if not all(map(fits, wanted, subcommand)):
        return False
    at = 0
    for index in range(len(subcommand), len(wanted)):
        if is_list or (index and wanted[index - 1] in _LIST_FOLLOWS):
            forms = {form for each in operands[at:] for form in each}
            return all(_is_among(word, forms) for word in wanted[index:])
        while at < len(operands) and not _is_among(wanted[index], operands[at]):
            if at not in skippable:
                return False
            at += 1
        if at == len(operands):
            return False
        at += 1
    return True


def _is_among(pattern: str, words: set[str] | tuple[str, ...]) -> bool:
    return any(fits(pattern, word) for word in words) if "*" in pattern else pattern in words


def _from(folder: str, path: str) -> str:
    return "." if path == folder else path.removeprefix(folder + "/")


def _relative(folder: str) -> str:
    return "/".join(part for part in folder.split("/") if part not in ("", ".", ".."))


def _is_in(folder: str, command: Command) -> bool:
    """Whether the program's own folder ends with this one, as far as can be known."""
    path = command[0]
    if "/" not in path and not path.endswith(_SCRIPT_ENDINGS):
        return False
    if command.cwd and UNKNOWN_WORD not in path:
        path = posixpath.normpath(posixpath.join(command.cwd, path))
    known = "/" + _relative(posixpath.dirname(path.rpartition(UNKNOWN_WORD)[2]))
    is_whole = path.startswith("/") and UNKNOWN_WORD not in path
    return fits(f"*/{folder}", known) or (not is_whole and f"/{folder}".endswith(known.rstrip("/")))

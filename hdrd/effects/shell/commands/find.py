"""find: walks the view only when the expression changes files or its output is used."""

import posixpath
import re
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from hdrd.effects.files import UNKNOWN, child_of, encode, name_of
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.commands.entries import remove
from hdrd.effects.shell.process import Command, Process, UnknownPath, known
from hdrd.effects.shell.regexes import Unsupported, compiled, posix_regex, wildcard
from hdrd.effects.shell.status import FAILED, LIKELY, OK, UNKNOWABLE, ExitStatus, status_of
from hdrd.files.view import Kind

_KINDS = {"f": Kind.FILE, "d": Kind.FOLDER, "l": Kind.LINK}
_ALWAYS_TRUE = frozenset("-true -xdev -mount -noleaf -daystart -nowarn -warn -ignore_readdir_race".split())
_UNKNOWABLE_TESTS = frozenset("-readable -writable -executable -nouser -nogroup".split())
_UNKNOWABLE_WITH_VALUE = re.compile(
    r"-(?:[acm](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|links|inum|samefile|i?lname|xtype|fstype|used)"
)
_SIZE = re.compile(r"([-+]?)([0-9]{1,12})([bckMG]?)")
_UNITS = {"": 512, "b": 512, "c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")


class _Entry(Struct):
    shown: str
    path: str
    kind: Kind | None
    pruned: bool = False


class _Batch(Struct):
    """An `-exec ... +`, with the paths it surely gets and those it may get."""

    command: list[str]
    forks: int
    sure: list[str]
    unsure: list[str]


_Test = Callable[[_Entry], ExitStatus]


class _Find:
    def __init__(self, shell: Process, expression: list[str]) -> None:
        self._shell = shell
        self._pending = expression[::-1]
        self._cost = 64 * len(expression)
        self._depths = {"-mindepth": 0, "-maxdepth": 1 << 30}
        self._children_first = self._has_action = self._extended = False
        self._batches: list[_Batch] = []
        test = self._any() if expression else lambda entry: OK
        if self._pending:
            raise Unsupported
        self._test = test if self._has_action else partial(self._both, test, partial(self._print, "\n"))

    def _accept(self, *words: str) -> bool:
        if found := bool(self._pending) and self._pending[-1] in words:
            self._pending.pop()
        return found

    def _next(self) -> str:
        if not self._pending:
            raise Unsupported
        return self._pending.pop()

    def _any(self) -> _Test:
        test = self._all()
        while self._accept("-o", "-or"):
            test = _negated(partial(self._both, _negated(test), _negated(self._all())))
        return test

    def _all(self) -> _Test:
        test = self._term()
        while self._pending and self._pending[-1] not in ("-o", "-or", ")"):
            self._accept("-a", "-and")
            test = partial(self._both, test, self._term())
        return test

    def _both(self, first: _Test, second: _Test, entry: _Entry) -> ExitStatus:
        status = first(entry)
        if status is not UNKNOWABLE:
            return second(entry) if status > 0 else FAILED
        return min(status, self._shell.one_of(partial(second, entry), lambda: FAILED))

    def _term(self) -> _Test:
        word = self._next()
        if word in ("!", "-not"):
            return _negated(self._term())
        if word == "(":
            test = self._any()
            self._next()
            return test
        if word in ("-maxdepth", "-mindepth", "-regextype", "-depth", "-d") or word in _ALWAYS_TRUE:
            self._option(word)
            return lambda entry: OK
        return self._predicate(word) or self._action(word)

    def _option(self, word: str) -> None:
        if word in self._depths:
            if not (value := self._next()).isdecimal():
                raise Unsupported
            self._depths[word] = int(value[:9])
        elif word == "-regextype":
            self._extended = self._next().endswith(("extended", "egrep"))
        self._children_first |= word in ("-depth", "-d")

    def _predicate(self, word: str) -> _Test | None:
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename"):
            fold = str.lower if word.startswith("-i") else str
            part = name_of if word in ("-name", "-iname") else str
            if not known(pattern := self._next()):
                return lambda entry: UNKNOWABLE
            matches = wildcard(fold(pattern))
            return lambda entry: status_of(matches(fold(part(entry.shown))))
        if word in ("-regex", "-iregex"):
            pattern = self._next()
            if not self._extended:
                pattern = re.sub(r"\\.|[+?]", lambda it: {"+": r"\+", "?": r"\?"}.get(it[0], it[0]), pattern)
            regex = compiled("(?i)" * (word == "-iregex") + posix_regex(pattern, extended=self._extended))
            return lambda entry: status_of(regex.fullmatch(encode(entry.shown)) is not None)
        if word == "-type":
            kinds = [_KINDS.get(letter, Kind.OTHER) for letter in self._next().split(",")]
            return lambda entry: status_of(entry.kind in kinds)
        if _UNKNOWABLE_WITH_VALUE.fullmatch(word):
            if (size := _SIZE.fullmatch(self._next())) and word == "-size":
                return partial(self._has_size, size)
        elif word not in _UNKNOWABLE_TESTS:
            tests: dict[str, _Test] = {
                "-empty": self._is_empty,
                "-prune": self._prune,
                "-false": lambda _: FAILED,
            }
            return tests.get(word)
        return lambda entry: UNKNOWABLE

    def _action(self, word: str) -> _Test:
        if word == "-quit":
            # Which entry comes first depends on the file system.
            raise Unsupported
        self._has_action = True
        if word in ("-print", "-print0"):
            return partial(self._print, "\n" if word == "-print" else "\0")
        if word in ("-printf", "-ls"):
            if word == "-printf":
                self._next()
            return self._print_details
        if word == "-delete":
            self._children_first = True
            return self._delete
        if word not in ("-exec", "-execdir"):
            raise Unsupported
        command: list[str] = []
        while (last := self._next()) != ";" and (last != "+" or command[-1:] != ["{}"]):
            command.append(last)
        if last == ";" or word == "-execdir":
            return partial(self._execute, command, word == "-execdir")
        self._batches.append(_Batch(command[:-1], self._shell.forks, [], []))
        return partial(self._collect, self._batches[-1])

    def _collect(self, batch: _Batch, entry: _Entry) -> ExitStatus:
        (batch.sure if self._shell.forks == batch.forks else batch.unsure).append(entry.shown)
        return OK

    def _print_details(self, entry: _Entry) -> ExitStatus:
        self._shell.emit(UNKNOWN)
        return OK

    def _has_size(self, size: re.Match[str], entry: _Entry) -> ExitStatus:
        content = self._shell.files.content(entry.path) if entry.kind is Kind.FILE else None
        if not isinstance(content, bytes):
            return UNKNOWABLE
        excess = -(-len(content) // _UNITS[size[3]]) - int(size[2])
        return status_of(excess > 0 if size[1] == "+" else excess < 0 if size[1] else excess == 0)

    def _is_empty(self, entry: _Entry) -> ExitStatus:
        files = self._shell.files
        if entry.kind is Kind.FOLDER:
            return status_of(not files.listing(entry.path) if not files.incomplete else None)
        content = files.content(entry.path) if entry.kind is Kind.FILE else b"-"
        return status_of(not content if isinstance(content, bytes) else None)

    def _prune(self, entry: _Entry) -> ExitStatus:
        entry.pruned = True
        return OK

    def _print(self, ending: str, entry: _Entry) -> ExitStatus:
        self._shell.emit(encode(entry.shown + ending))
        return OK

    def _delete(self, entry: _Entry) -> ExitStatus:
        return self._shell.each([entry.shown], lambda word: remove(self._shell, word, empty_folder=True))

    def _execute(self, command: list[str], in_folder: bool, entry: _Entry) -> ExitStatus:
        shown = f"./{name_of(entry.shown)}" if in_folder else entry.shown
        run = partial(self._shell.run_program, [word.replace("{}", shown) for word in command])
        outer, self._shell.testing = self._shell.testing, True
        try:
            folder = posixpath.dirname(entry.shown.rstrip("/")) or "."
            return self._shell.within(folder, run) if in_folder else self._shell.subshell(run)
        finally:
            self._shell.testing = outer

    def visit(self, shown: str, path: str, depth: int = 0) -> None:
        files = self._shell.files
        files.charge(self._cost)
        entry = _Entry(shown, path, files.kind(path))
        is_tested = depth >= self._depths["-mindepth"] and entry.kind is not None
        if is_tested and not self._children_first:
            self._test(entry)
        if entry.kind is Kind.FOLDER and not entry.pruned and depth < self._depths["-maxdepth"]:
            # Huge folders of dependencies come last, so that a bound cuts off those and not the project.
            for name in sorted(files.listing(path), key=_is_bulky):
                self.visit(child_of(shown, name), child_of(path, name), depth + 1)
        if is_tested and self._children_first:
            self._test(entry)

    def run_batches(self) -> None:
        shell = self._shell
        for batch in self._batches:
            if batch.sure:
                shell.subshell(partial(shell.run_program, batch.command + batch.sure))
            if batch.unsure:
                shell.maybe(partial(shell.subshell, partial(shell.run_program, batch.command + batch.unsure)))


def _is_bulky(name: str) -> bool:
    return name in ("node_modules", ".git", ".venv", "venv", "target", "vendor")


def _negated(test: _Test) -> _Test:
    return lambda entry: test(entry).negated()


def _commands_in(words: list[str]) -> list[list[str]]:
    commands: list[list[str]] = []
    collecting = False
    for word in words:
        if collecting:
            collecting = word not in (";", "+")
            commands[-1] += [word.replace("{}", UNKNOWN_WORD)] * collecting
        elif collecting := word in _RUNNING:
            commands.append([])
    return commands


def _find(shell: Process, words: list[str]) -> ExitStatus:
    rest = words[1 + (words[1:2] in (["-P"], ["-H"], ["-L"])) :]
    count = next(
        (at for at, word in enumerate(rest) if word.startswith("-") or word in ("(", "!")), len(rest)
    )
    starts, commands = rest[:count] or ["."], _commands_in(rest)
    writes = any(word == "-delete" or word.startswith(("-fprint", "-fls")) for word in rest)
    acts = writes or any(shell.follows(command[0]) for command in commands if command)
    if acts or (shell.observed and not shell.skips_reading()):
        try:
            search = _Find(shell, rest[count:])
            paths = [shell.path(start, follow=words[1:2] in (["-H"], ["-L"])) for start in starts]
        except (Unsupported, UnknownPath):
            pass
        else:
            for start, path in zip(starts, paths, strict=True):
                search.visit(start, path)
            search.run_batches()
            doubtful = shell.files.incomplete or "-L" in words[:2] or any(map(shell.files.is_doubtful, paths))
            if not doubtful:
                # Patterns see the commands even if nothing was found to run them on.
                opaque = shell.effects.opaque
                for command in commands:
                    shell.aside(partial(shell.run_program, command))
                shell.effects.opaque = opaque
                return LIKELY
    if writes:
        shell.lose_track()
    for command in commands:
        shell.maybe(partial(shell.subshell, partial(shell.run_program, command)))
    shell.emit(UNKNOWN)
    return LIKELY


COMMANDS: dict[str, Command] = {"find": _find}

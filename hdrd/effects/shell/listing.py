"""Completes the list of a call's commands after the parser or the interpreter gave up.

A changed file is still found after the call, but a denied command can only be stopped before it. So every
command is listed as it is written, with those that it wraps, or else the call is marked as unreadable.
"""

import errno
import logging
from collections.abc import Iterable
from functools import partial

from hdrd.effects.files import OutOfBounds, SimulatedFiles, failure, name_of
from hdrd.effects.model import UNKNOWN_WORD, Command, Effects
from hdrd.effects.shell.commands import command_for, runs_others
from hdrd.effects.shell.commands.shells import is_shell_script
from hdrd.effects.shell.escapes import unescaped
from hdrd.effects.shell.flat_scan import CHARACTERS_PER_TOKEN, FlatCommand, scan
from hdrd.effects.shell.flow import MAX_STEPS, ShellState
from hdrd.effects.shell.interpreter import Interpreter
from hdrd.effects.shell.status import LIKELY, ExitStatus
from hdrd.effects.shell.streams import Source
from hdrd.files.view import Kind

MAX_TOKENS = 500_000
_Env = tuple[tuple[str, str], ...]


def list_commands(scripts: Iterable[str], commands: Iterable[list[str]], effects: Effects) -> None:
    """Add what these scripts and commands run to `effects.commands`, or set `effects.unreadable`."""
    listed = Effects(commands=effects.commands)
    try:
        lister = _Lister(listed)
        for script in scripts:
            lister.run_text(script)
        for words in commands:
            lister.run_program(words)
        lister.finish()
    except (OutOfBounds, RecursionError, MemoryError):
        effects.unreadable = "it is too long or too deeply nested"
    except Exception as error:
        logging.getLogger(__name__).exception("Could not list the commands of a shell call")
        effects.unreadable = f"hdr failed while reading it ({type(error).__name__})"
    effects.background |= listed.background


class _Lister(Interpreter):
    """Queues what a wrapper such as `sudo` or `bash -c` runs instead of running it, so nothing recurses."""

    def __init__(self, effects: Effects) -> None:
        super().__init__(
            SimulatedFiles(_NoFiles()), effects, ShellState(UNKNOWN_WORD, {}, exported=frozenset())
        )
        self._tokens_left = MAX_TOKENS
        self._scripts: list[tuple[str, _Env]] = []
        self._programs: list[tuple[tuple[str, ...], str, _Env]] = []
        """Each with the text on its standard input, and its variables."""
        self._seen: set[object] = set()
        self._input = UNKNOWN_WORD
        self._saved: dict[str, list[str]] = {}
        """The texts that the call writes to files, by file name."""
        self._files_run: set[str] = set()

    def run_text(self, script: str) -> ExitStatus:
        if (entry := (script, self._variables())) not in self._seen:
            self._seen.add(entry)
            self._scripts.append(entry)
        return LIKELY

    def run_program(self, words: list[str]) -> ExitStatus:
        self._spend(len(words) // 8 + sum(map(len, words)) // CHARACTERS_PER_TOKEN)
        program = tuple(words), self._input, self._variables()
        if words and program not in self._seen:
            self._seen.add(program)
            self._programs.append(program)
        return LIKELY

    def finish(self) -> None:
        while self._scripts or self._programs:
            while self._scripts:
                self._read(*self._scripts.pop())
            while self._programs:
                self._unwrap(*self._programs.pop())
            for name in self._files_run & self._saved.keys():
                if is_shell_script(script := "\n".join(self._saved.pop(name))):
                    self.run_text(script)

    def _spend(self, tokens: int) -> None:
        self._tokens_left -= tokens
        if self._tokens_left < 0:
            raise OutOfBounds

    def _variables(self) -> _Env:
        return tuple(sorted(self.environment().items()))

    def _export(self, env: dict[str, str]) -> None:
        self._spend(len(env))
        self.steps_left = MAX_STEPS
        self.scope.variables, self.scope.exported = dict(env), frozenset(env)

    def _read(self, script: str, env: _Env) -> None:
        exported = dict(env)
        printed: dict[int, str] = {}
        for command in scan(script, self._spend):
            piped = printed.get(id(command.piped_from), UNKNOWN_WORD)
            self._input = piped if command.input is None else command.input
            self._export(exported | command.env)
            self.run_program(command.words)
            if command.words[0] == "export":
                exported.update(word.partition("=")[::2] for word in command.words if "=" in word)
            if (text := _printed(command, self._input)) != UNKNOWN_WORD:
                printed[id(command)] = text
                for path in command.outputs + (command.words[1:] if command.words[0] == "tee" else []):
                    self._spend(len(text) // CHARACTERS_PER_TOKEN)
                    self._saved.setdefault(name_of(path), []).append(text)

    def _unwrap(self, words: tuple[str, ...], text: str, env: _Env) -> None:
        self._export(dict(env))
        commands = self.effects.commands
        self.running = Command(words)
        self.running.input = None if text == UNKNOWN_WORD else text
        self.running.env = dict(env)
        commands.append(self.running)
        if "/" in words[0]:
            self._files_run.add(name_of(words[0]))
        if runs_others(list(words)):
            self._spend(10 + len(text) // CHARACTERS_PER_TOKEN)
            self._input, self.steps_left, known = text, MAX_STEPS, len(commands)
            self.streams = {0: Source(self.as_data(text), text=text)}
            self.subshell(partial(command_for(list(words)), self, list(words)))
            while self.exit_traps:
                self.run_text(self.exit_traps.pop())
            # `bash file` and `source file` list the file as a command.
            self._files_run.update(name_of(added[0]) for added in commands[known:])


def _printed(command: FlatCommand, given: str) -> str:
    """The text that a command prints, where the line spells it out. A shell may go on to run it."""
    name, *arguments = command.words
    if name in ("echo", "printf"):
        words = arguments[arguments[:1] in (["-e"], ["-n"]) :]
        return unescaped((" " if name == "echo" else "\n").join(words))
    return given if name in ("cat", "tee") else UNKNOWN_WORD


class _NoFiles:
    """A view with nothing in it."""

    def kind(self, path: str) -> Kind | None:
        return None

    def read(self, path: str) -> bytes:
        raise failure(errno.ENOENT, path)

    def digest(self, path: str) -> str:
        raise failure(errno.ENOENT, path)

    def target(self, path: str) -> str:
        raise failure(errno.ENOENT, path)

    def names(self, path: str) -> list[str]:
        return []

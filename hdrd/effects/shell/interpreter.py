"""Walks the tree, and hands each simple command to its entry in the table."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

from hdrd.effects.files import UNKNOWN, OutOfBounds, SimulatedFiles, joined
from hdrd.effects.model import IMPOSSIBLE, UNKNOWN_WORD, Command, Effects
from hdrd.effects.shell import control, syntax
from hdrd.effects.shell.arithmetic import calculate
from hdrd.effects.shell.commands import FOLLOWED, command_for, may_be_predicted, runs_others, uses_input
from hdrd.effects.shell.commands.conditions import run_condition
from hdrd.effects.shell.expansion import expand, expand_text
from hdrd.effects.shell.flow import Jump, ShellState, Value
from hdrd.effects.shell.parser import parse
from hdrd.effects.shell.plain_lines import read_plain
from hdrd.effects.shell.process import Process, UnknownPath
from hdrd.effects.shell.redirection import run_redirected
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.status import FAILED, OK, UNKNOWABLE, ExitStatus, status_of
from hdrd.effects.shell.streams import Capture, Source, Stream

MAX_DEPTH = 60
_MAX_PROVED = 1_000
"""Later commands get no bit, so nothing is certain of them."""
_HIDE_STATUS = frozenset({"find", "fd", "fdfind", "watch", "setsid", "coproc"})
"""These may succeed although a command that they run fails."""
_CHECKED_BY_ERREXIT = (syntax.Simple, syntax.Pipeline, syntax.Subshell, syntax.Condition, syntax.Calculation)


class Interpreter(Process):
    _examined = 0
    _predicts = False
    _depth = 0
    _in_pipeline = False

    def __init__(self, files: SimulatedFiles, effects: Effects, scope: ShellState) -> None:
        Process.__init__(self, files, effects, scope)
        self.written: list[syntax.Simple] = []
        """Every simple command parsed so far, whether or not it was reached."""
        self.scripts: list[str] = []
        """Every text given to the parser: the call's own, and those of `eval`, `bash -c` and the like."""
        self.garbled: list[str] = []
        """The texts that the parser could not read to the end."""
        self.abandoned: list[list[str]] = []
        """Wrappers whose emulation failed, perhaps before it reached the command that they run."""
        self._home = scope.variables.get("HOME")
        self._shadowed: list[dict[str, Value]] = []
        """For each running function, what its local variables hide."""

    def run_text(self, script: str) -> ExitStatus:
        self.scripts.append(script)
        self.files.charge(len(script) * 2)
        if plain := read_plain(script):
            self.written += plain[1]
            return self.run(plain[0])
        tree, found = parse(script)
        self.written += found.commands
        if not found.is_complete:
            self.garbled.append(script)
        return self.run(tree)

    @property
    def status_matters(self) -> bool:
        return (self.testing or "errexit" in self.scope.options) and self.may_change_files

    @property
    def may_change_files(self) -> bool:
        self._predicts |= any(map(may_be_predicted, self.written[self._examined :]))
        self._examined = len(self.written)
        return self._predicts

    def run(self, node: syntax.Node) -> ExitStatus:
        self.steps_left -= 1
        if self.steps_left < 0 or self._depth > MAX_DEPTH:
            raise OutOfBounds
        self._depth += 1
        proof = self.proof  # `ends(OK)`, spelled out since every node comes here.
        proof.if_ok &= proof.if_failed
        proof.if_failed = IMPOSSIBLE
        try:
            status = self.last_status = _RUNNERS[type(node)](self, node)
        finally:
            self._depth -= 1
        if "errexit" in self.scope.options and not self.testing and isinstance(node, _CHECKED_BY_ERREXIT):
            self.proof.exit_on_failure()
            if status is UNKNOWABLE:
                return self.maybe(_abort)
            if status < UNKNOWABLE:
                _abort()
        return status

    def follows(self, program: str) -> bool:
        return self.is_thorough or program.rpartition("/")[2] in FOLLOWED

    def run_program(self, words: list[str]) -> ExitStatus:
        if not words:
            return OK
        self.steps_left -= 1 + len(words) // 50
        if self.steps_left < 0 or self._depth > MAX_DEPTH:
            raise OutOfBounds
        outer = self.running
        command = self.running = self.start(words)
        self._depth += 1
        try:
            status = command_for(words)(self, words)
        except (OSError, UnknownPath, Unsupported) as error:
            status = FAILED if isinstance(error, OSError) else self.lose_track(words)
            if runs_others(words):
                self.abandoned.append(words)
        except Jump as jump:
            self._end(command, jump.status)
            self.proof.jump(jump.kind)
            raise
        finally:
            self._depth -= 1
            self.running = outer
        self._end(command, status)
        if status is not OK and self.streams.get(2):
            with contextlib.suppress(OSError):
                self.complain()
        return status

    def start(self, words: list[str]) -> Command:
        """List a command with its circumstances."""
        commands, scope, proof = self.effects.commands, self.scope, self.proof
        command = Command(words)
        if commands:
            command.previous = commands[-1]
        if len(commands) < _MAX_PROVED:
            command.bit = 1 << 2 * len(commands)
        command.facts = proof.if_ok & proof.if_failed
        proof.if_ok = proof.if_failed = command.facts | command.bit
        command.started = command.ended = self.files.clock = self.files.clock + 1
        if self.via:
            command.via = self.via
        if UNKNOWN_WORD not in scope.cwd:
            command.cwd = scope.cwd
        if len(scope.exported) > 2 or scope.variables.get("HOME") != self._home:
            command.env = self.environment()
        if isinstance(source := self.streams.get(0), Source):
            data = source.data
            command.input = data if isinstance(data, bytes) and not source.position else source.text or None
        commands.append(command)
        return command

    def environment(self) -> dict[str, str]:
        self.step(len(self.scope.exported) // 50)
        values = {name: self.scope.variables.get(name, UNKNOWN_WORD) for name in self.scope.exported}
        return {
            name: value
            for name, value in values.items()
            if isinstance(value, str) and name != "PWD" and (name, value) != ("HOME", self._home)
        }

    def _end(self, command: Command, status: ExitStatus) -> None:
        commands, proof = self.effects.commands, self.proof
        command.ended = self.files.clock = self.files.clock + 1
        if command.ended == command.started + 1:
            proof.ends(status)
        else:
            command.is_wrapper = True
            if command[0] in _HIDE_STATUS:
                proof.ends(UNKNOWABLE)
        proof.if_ok |= command.bit << 1
        if commands[-1] is not command:
            self._share(command)

    def _share(self, command: Command) -> None:
        """Give what is now known of a command to its other spellings."""
        for other in reversed(self.effects.commands):
            if other is command:
                return
            if other.started == command.started:
                other.ended, other.is_wrapper = command.ended, command.is_wrapper
                other.is_opaque, other.files = command.is_opaque, command.files

    def _simple(self, node: syntax.Simple) -> ExitStatus:
        if not self._in_pipeline:
            self.pipeline_reads = len(self.effects.reads)
        words = expand(self, node.words)
        if not node.redirects:
            return self._command(node, words)
        body = partial(self._command, node, words)
        return run_redirected(self, node.redirects, body, keep=words == ["exec"])

    def _command(self, node: syntax.Simple, words: list[str]) -> ExitStatus:
        if not words:
            self.last_status = OK
            self._assign(node.assignments)
            return self.last_status
        if words[0] in syntax.DECLARERS:
            return self._declare(node.assignments, words)
        if not node.assignments:
            return self._call(words) if self.scope.functions else self.run_program(words)
        hidden = self._values([assignment.name for assignment in node.assignments])
        exported = self.scope.exported
        self._assign(node.assignments)
        self.scope.exported = exported.union(hidden)
        try:
            return self._call(words)
        finally:
            self.scope.variables.update(hidden)
            self.scope.exported = exported

    def _values(self, names: list[str]) -> dict[str, Value]:
        return {
            name: self.scope.variables.get(name, None if name == "IFS" else UNKNOWN_WORD) for name in names
        }

    def _assign(self, assignments: list[syntax.Assignment]) -> None:
        for assignment in assignments:
            name, written = assignment.name, assignment.value
            value = expand(self, written) if isinstance(written, list) else expand_text(self, written)
            if name.endswith("[]") or (isinstance(value, list) and any("]=" in each for each in value)):
                name, value = name.removesuffix("[]"), UNKNOWN_WORD
            elif assignment.appends:
                old = self.scope.variables.get(name, UNKNOWN_WORD) or ""
                self.files.charge(len(old))
                if isinstance(value, list):
                    value = [*(old if isinstance(old, list) else [old] * bool(old)), *value]
                else:
                    value = old + value if isinstance(old, str) else UNKNOWN_WORD
            self.scope.variables[name] = value

    def _declare(self, assignments: list[syntax.Assignment], words: list[str]) -> ExitStatus:
        command = self.start(words)
        flags = "".join(word for word in words if word.startswith("-"))
        others = [word.partition("=") for word in words[1:] if not word.startswith("-")]
        names = [assignment.name for assignment in assignments] + [name for name, _, _ in others]
        if self._shadowed and words[0] not in ("export", "readonly") and "g" not in flags:
            self._shadowed[-1] = self._values(names) | self._shadowed[-1]
            self.scope.variables.update({name: None for name, _, _ in others})
        self._assign(assignments)
        self.scope.variables.update({name: value for name, equals, value in others if equals})
        if set(flags) & set("Ailnu"):
            self.scope.variables.update(dict.fromkeys(names, UNKNOWN_WORD))
        if words[0] == "export" or "x" in flags:
            self.scope.exported = self.scope.exported.union(names)
        if not names or "p" in flags:
            self.emit(UNKNOWN)
        self.proof.ends(OK)
        self._end(command, OK)
        return OK

    def _call(self, words: list[str]) -> ExitStatus:
        if (function := self.scope.functions.get(words[0])) is None:
            return self.run_program(words)
        outer, self.scope.arguments = self.scope.arguments, words[1:]
        self._shadowed.append({})
        try:
            return self.landing(("return",), partial(self.run, function))
        finally:
            self.scope.variables.update(self._shadowed.pop())
            self.scope.arguments = outer

    def _define(self, node: syntax.Function) -> ExitStatus:
        self.scope.functions = self.scope.functions | {node.name: node.body}
        return OK

    def _pipeline(self, node: syntax.Pipeline) -> ExitStatus:
        stages = node.stages
        # Working out what a stage prints means reading files, so it is done only for a stage that acts on it.
        if self.observed or self.is_thorough or self.status_matters:
            last_user = len(stages)
        else:
            last_user = len(stages) - 1
            while last_user and not uses_input(stages[last_user], self.scope.functions):
                last_user -= 1
        outer = self._in_pipeline
        if not outer:
            self.pipeline_reads = len(self.effects.reads)
        self._in_pipeline = True
        statuses = []
        proof, ends = self.proof, []
        start = proof.if_ok, proof.if_failed
        streams: dict[int, Stream] = {}
        try:
            for at, stage in enumerate(stages):
                pipe = Capture(self.doubt) if at < last_user else None
                if at < len(stages) - 1:
                    streams[1] = pipe
                proof.if_ok, proof.if_failed = start
                statuses.append(self.subshell(partial(self.run, stage), streams))
                ends.append((proof.if_ok, proof.if_failed))
                streams = {0: Source(joined(pipe.pieces) if pipe else UNKNOWN, self.doubt)}
        finally:
            self._in_pipeline = outer
        proof.piped(ends, pipefail="pipefail" in self.scope.options)
        return min(statuses) if "pipefail" in self.scope.options else statuses[-1]

    def _subshell(self, node: syntax.Subshell) -> ExitStatus:
        return self.subshell(partial(self.run, node.body))

    def _background(self, node: syntax.Background) -> ExitStatus:
        facts = self.proof.facts
        self.subshell(partial(self.run, node.body))
        self.proof.facts = facts
        self.scope.jobs += 1
        return OK

    def _redirected(self, node: syntax.Redirected) -> ExitStatus:
        return run_redirected(self, node.redirects, partial(self.run, node.body))

    def _calculation(self, node: syntax.Calculation) -> ExitStatus:
        value = calculate(expand_text(self, node.expression), self.scope.variables)
        status = status_of(None if value is None else value != 0)
        self.proof.ends(status)
        return status

    def _condition(self, node: syntax.Condition) -> ExitStatus:
        status = run_condition(self, node)
        self.proof.ends(status)
        return status


def _abort() -> ExitStatus:
    raise Jump("exit", FAILED)


_RUNNERS: dict[type, Callable[[Interpreter, Any], ExitStatus]] = {
    syntax.Simple: Interpreter._simple,
    syntax.Pipeline: Interpreter._pipeline,
    syntax.Subshell: Interpreter._subshell,
    syntax.Background: Interpreter._background,
    syntax.Redirected: Interpreter._redirected,
    syntax.Function: Interpreter._define,
    syntax.Calculation: Interpreter._calculation,
    syntax.Condition: Interpreter._condition,
    syntax.Sequence: control.run_sequence,
    syntax.Chain: control.run_chain,
    syntax.Negated: control.run_negated,
    syntax.If: control.run_if,
    syntax.Case: control.run_case,
    syntax.For: control.run_for,
    syntax.While: control.run_while,
    syntax.Garbled: control.run_garbled,
}

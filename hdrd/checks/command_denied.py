from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Self

from msgspec import Meta

from hdrd.checks.base import CallCheck, Files, Gate, ToolUse
from hdrd.checks.fields import NOT_EMPTY, CommandPattern, Flag, Schema3
from hdrd.effects.command_patterns import PatternSet, needs_schema_3, pattern_words
from hdrd.effects.model import Command, Shell
from hdrd.effects.pattern_mistakes import why_unmatchable
from hdrd.effects.programs import read
from hdrd.text import some


class CommandDenied(CallCheck, frozen=True, tag="command_denied"):
    """Agents do not run these commands, however they are spelled."""

    commands: Annotated[
        tuple[CommandPattern, ...],
        NOT_EMPTY,
        Flag("--command"),
        Meta(description="A program with some of its words. * stands for any text within a word."),
    ]
    unless: Annotated[
        tuple[CommandPattern, ...],
        Schema3,
        Meta(description="A pattern for the commands among those that are allowed."),
    ] = ()

    example = "--command 'git stash' --unless 'git stash list'"

    def summary(self) -> str:
        exceptions = f", other than {_listed(self.unless)}" if self.unless else ""
        return f"agents do not run {_listed(self.commands)}{exceptions}"

    def remedy(self) -> str:
        if self.unless:
            return f"The decision allows {_listed(self.unless)}. Use that, or tell the person what you need."
        listed = _listed(self.commands)
        return f"Use what the decision prefers rather than {listed}, or tell the person what you need."

    def needs_schema_3(self) -> bool:
        return super().needs_schema_3() or any(map(needs_schema_3, self.commands))

    def warnings(self) -> Iterator[str]:
        yield from filter(None, map(why_unmatchable, self.commands + self.unless))
        exceptions = {tuple(pattern_words(exception)): exception for exception in self.unless}
        for pattern in self.commands if exceptions else ():
            words = tuple(pattern_words(pattern))
            for start, exception in exceptions.items():
                if start and words[: len(start)] == start:
                    yield f"{pattern[:80]!r} is never denied: unless {exception[:80]!r} allows all of it"

    def stops(self, example: str, files: Files) -> bool:
        from hdrd.effects.predict import predict  # Slow to import, and most commands need no shell.

        effects = predict(
            Shell(example), files.root, files.view, files.places[0].home if files.places else ""
        )
        return any(self.gate({"": self})(ToolUse("", effects, files)))

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        return _Gate(checks)


class _Gate:
    def __init__(self, checks: Mapping[str, CommandDenied]) -> None:
        self._checks = checks
        self._rules_by_pattern: dict[str, list[str]] = {}
        for rule_id, check in checks.items():
            for pattern in check.commands:
                self._rules_by_pattern.setdefault(pattern, []).append(rule_id)
        self._denied = PatternSet(self._rules_by_pattern)
        self._allowed = PatternSet((each for check in checks.values() for each in check.unless), strict=True)

    def __call__(self, use: ToolUse) -> list[tuple[str, str]]:
        commands = use.effects.commands
        found: dict[tuple[str, str], None] = {}
        for at, command in enumerate(commands):
            for pattern in self._denied.matching(command):
                for rule_id in self._rules_by_pattern[pattern]:
                    breach = rule_id, f"`{pattern}` is run"
                    if breach not in found and not self._is_allowed(self._checks[rule_id], commands, at):
                        found[breach] = None
        if use.effects.unreadable:
            cause = f"hdr cannot tell which commands the call runs, because {use.effects.unreadable}"
            found.update(dict.fromkeys((rule_id, cause) for rule_id in self._checks))
        return list(found)

    def _is_allowed(self, check: CommandDenied, commands: Sequence[Command], at: int) -> bool:
        """Whether an `unless` covers the command, another spelling of it, or the wrapper that runs it."""
        if not check.unless:
            return False
        command = commands[at]
        return any(
            exception in check.unless and self._reaches(exception, check, other, command)
            for other in _same_run(commands, at)
            for exception in self._allowed.matching(other)
        )

    def _reaches(self, exception: str, check: CommandDenied, wrapper: Command, command: Command) -> bool:
        """`uv run --frozen` excuses a denied `uv run`, and then not a `pip install` that it runs too."""
        return (
            wrapper is command
            or (wrapper.started == command.started and not command.via and command.started > 0)
            or command[0] in pattern_words(exception)[1:]
            or set(check.commands).isdisjoint(self._denied.matching(wrapper))
        )


def _same_run(commands: Sequence[Command], at: int) -> Iterator[Command]:
    """The command, its other spellings, and its wrappers."""
    command = commands[at]
    yield command
    if command.via or not command.started:
        # A script's commands share one time, and listed ones have none. Only the words show a wrapper.
        while at and read(commands[at - 1]).inner == list(commands[at]):
            at -= 1
            yield commands[at]
        return
    for later in range(at + 1, len(commands)):
        if commands[later].started != command.started or commands[later].via:
            break
        yield commands[later]
    for earlier in reversed(range(at)):
        other = commands[earlier]
        if other.started <= command.started and other.ended >= command.ended and not other.via:
            yield other


def _listed(patterns: Sequence[str]) -> str:
    return some([f"`{pattern}`" for pattern in patterns])

from collections.abc import Sequence

from hdrd.checks.base import Files, Gate, Outcome
from hdrd.decisions.model import CommandDenied, Rule
from hdrd.effects.command_patterns import PatternSet
from hdrd.text import some

HOOK_TIME = True


def summary(check: CommandDenied) -> str:
    return f"agents do not run {_commands(check)}"


def remedy(check: CommandDenied) -> str:
    return f"Use what the decision prefers rather than {_commands(check)}, or tell the person what you need."


def evaluate(check: CommandDenied, files: Files) -> Outcome:
    return Outcome("PASS", f"{summary(check)}, enforced at hook time")


def gate(rules: Sequence[Rule]) -> Gate:
    by_pattern: dict[str, list[Rule]] = {}
    for rule in rules:
        assert isinstance(rule.check, CommandDenied)
        for pattern in rule.check.commands:
            by_pattern.setdefault(pattern, []).append(rule)
    patterns = PatternSet(by_pattern)
    return lambda _, effects: [
        (rule, f"`{pattern}` is run")
        for command in effects.commands
        for pattern in patterns.matching(command)
        for rule in by_pattern[pattern]
    ]


def _commands(check: CommandDenied) -> str:
    return some([f"`{command}`" for command in check.commands])

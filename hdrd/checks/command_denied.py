from collections.abc import Mapping
from typing import Annotated, Self

from msgspec import Meta

from hdrd.checks.base import CallCheck, Gate
from hdrd.checks.fields import NOT_EMPTY, CommandPattern, Flag
from hdrd.effects.command_patterns import PatternSet
from hdrd.text import some


class CommandDenied(CallCheck, frozen=True, tag="command_denied"):
    """Agents do not run commands that match these word patterns."""

    commands: Annotated[
        tuple[CommandPattern, ...], NOT_EMPTY, Flag("--command"), Meta(description="A word pattern.")
    ]

    example = "--command 'pip install' --command 'git push --force'"

    def summary(self) -> str:
        return f"agents do not run {self._listed()}"

    def remedy(self) -> str:
        return (
            f"Use what the decision prefers rather than {self._listed()}, or tell the person what you need."
        )

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        by_pattern: dict[str, list[str]] = {}
        for rule_id, check in checks.items():
            for pattern in check.commands:
                by_pattern.setdefault(pattern, []).append(rule_id)
        patterns = PatternSet(by_pattern)
        return lambda use: [
            (rule_id, f"`{pattern}` is run")
            for command in use.effects.commands
            for pattern in patterns.matching(command)
            for rule_id in by_pattern[pattern]
        ]

    def _listed(self) -> str:
        return some([f"`{command}`" for command in self.commands])

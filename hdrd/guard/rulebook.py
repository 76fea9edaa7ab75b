"""The rules in force in one work tree, arranged so that an event meets only those it concerns."""

import functools
from collections.abc import Iterator
from typing import Any

from hdrd.checks import CALL_KINDS, FILE_KINDS
from hdrd.checks.base import Files
from hdrd.decisions.log import Log
from hdrd.decisions.model import DECISIONS_FOLDER, AgentReadOnly, AppendOnly, HdrHooks, Rule, TextAbsent
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Effects
from hdrd.files.patterns import compile_pattern
from hdrd.files.scope import Scope
from hdrd.files.view import is_within

LOG_INTEGRITY = Rule(
    "LOG-INTEGRITY",
    "The decision log and its evidence only grow",
    "A decision that an agent can rewrite binds nobody.",
    AppendOnly(".hdr/evidence"),
    "",
)
CONFIG_HOOKS = Rule(
    "CONFIG-HOOKS",
    "hdr's hooks stay switched on",
    "Without them no decision is enforced.",
    HdrHooks(("claude", "codex", "opencode", "pi"), ()),
    "",
)
BUILT_IN = (LOG_INTEGRITY, CONFIG_HOOKS)
# These bring files without a trace in git's logs.
STASH, SQUASH = "git stash", "git merge --squash"


class Rulebook:
    def __init__(self, log: Log, files: Files) -> None:
        self.log = log
        self.by_id = {rule.id: rule for rule in (*log.rules, *BUILT_IN)}
        self.by_scope: dict[Scope, list[Rule]] = {}
        for rule in (*log.rules, *(BUILT_IN if log.decisions else [LOG_INTEGRITY])):
            if kind := FILE_KINDS.get(type(rule.check)):
                for scope in kind.scopes(rule.check, files):
                    self.by_scope.setdefault(scope, []).append(rule)
        self._gates = [
            kind.gate(rules)
            for shape, kind in CALL_KINDS.items()
            if (rules := [rule for rule in log.rules if type(rule.check) is shape])
        ]
        checks = [rule.check for rule in log.rules]
        self.patterns = tuple(sorted({check.pattern for check in checks if isinstance(check, TextAbsent)}))
        generators = {
            pattern for check in checks if isinstance(check, AgentReadOnly) for pattern in check.written_by
        }
        self._notable = PatternSet({*generators, STASH, SQUASH})
        self.log_rule = next(filter(_guards_the_log, log.rules), LOG_INTEGRITY)
        """The rule that is named when the decision log is tampered with."""

    def forbidding(self, tool: str, effects: Effects) -> Iterator[tuple[Rule, str]]:
        for gate in self._gates:
            yield from gate(tool, effects)

    def notable_commands(self, effects: Effects) -> tuple[str, ...]:
        """The patterns that matter once the call has run. The commands themselves are never stored."""
        return tuple({found for command in effects.commands for found in self._notable.matching(command)})

    def is_about_text(self, rule_id: str) -> bool:
        return rule_id in self.by_id and isinstance(self.by_id[rule_id].check, TextAbsent)

    def has_occurrences(self, text: bytes) -> bool:
        return any(pattern.search(text) for pattern in self._any_pattern)

    @functools.cached_property
    def _any_pattern(self) -> list[Any]:
        try:
            return [compile_pattern("|".join(f"(?:{pattern})" for pattern in self.patterns))]
        except ValueError:
            # Together they can be too large, or name one group twice.
            return [compile_pattern(pattern) for pattern in self.patterns]


def _guards_the_log(rule: Rule) -> bool:
    if not isinstance(rule.check, AppendOnly):
        return False
    folder = "".join(f"/{name}" for name in rule.check.path.split("/") if name not in ("", "."))
    return is_within(f"/{DECISIONS_FOLDER}", folder)

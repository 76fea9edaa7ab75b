"""The rules in force in one work tree, arranged so that an event meets only those it concerns."""

import functools
from collections.abc import Container, Iterable
from typing import Any

from hdrd.blame.breach import Breach
from hdrd.checks import HOOKS_CHECK, LOG_CHECK, SOURCE_CHECK
from hdrd.checks.base import CallCheck, FileCheck, Files, ToolUse, Traits
from hdrd.checks.duty import DutyCheck
from hdrd.decisions.log import Log
from hdrd.decisions.model import DECISIONS_FOLDER, Level, Rule
from hdrd.decisions.sources import is_own
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Effects
from hdrd.files.patterns import as_group, compile_pattern
from hdrd.files.scope import Scope
from hdrd.guard.people_only import RULE_SOURCES

LOG_INTEGRITY = Rule(
    "LOG-INTEGRITY",
    "The decision log and its evidence only grow",
    "A decision that an agent can rewrite binds nobody.",
    LOG_CHECK,
    "",
)
CONFIG_HOOKS = Rule(
    "CONFIG-HOOKS",
    "hdr's hooks stay switched on",
    "Without them no decision is enforced.",
    HOOKS_CHECK,
    "",
)
CONFIG_SOURCE = Rule(
    "CONFIG-SOURCE",
    "People choose where hdr comes from",
    "Teammates and cloud agents install what these files say.",
    SOURCE_CHECK,
    "",
)
BUILT_IN = (LOG_INTEGRITY, CONFIG_HOOKS, CONFIG_SOURCE, RULE_SOURCES)
# These bring files without a trace in git's logs.
STASH, SQUASH, COMMIT_TREE = "git stash", "git merge --squash", "git commit-tree"


class Rulebook:
    def __init__(self, log: Log, files: Files) -> None:
        self.log = log
        self.by_id = {rule.id: rule for rule in (*log.rules, *BUILT_IN)}
        self.by_scope: dict[Scope, list[Rule]] = {}
        for rule in (*log.rules, *(BUILT_IN if log.decisions else [LOG_INTEGRITY, RULE_SOURCES])):
            for scope in rule.check.scopes(files) if isinstance(rule.check, FileCheck) else ():
                self.by_scope.setdefault(scope, []).append(rule)
        by_kind: dict[type[CallCheck], dict[str, CallCheck]] = {}
        for rule in log.rules:
            if isinstance(rule.check, CallCheck):
                by_kind.setdefault(type(rule.check), {})[rule.id] = rule.check
        self._gates = [kind.gate(checks) for kind, checks in by_kind.items()]
        checks = [rule.check for rule in log.rules if isinstance(rule.check, FileCheck)]
        self._duties = {rule.id for rule in log.rules if traits(rule).only_watches}
        self.has_duties = bool(self._duties)
        self._searching = {rule.id for rule in log.rules if counts_matches(rule)}
        self.patterns = tuple(sorted({check.searched_pattern for check in checks if check.searched_pattern}))
        self.required_patterns = {check.required_pattern for check in checks if check.required_pattern}
        self.merged_scopes = [
            scope
            for scope, rules in self.by_scope.items()
            if any(traits(rule).exempts_unmerged for rule in rules)
        ]
        """Those in which it matters what the main branch has had."""
        self.generators = {pattern for check in checks for pattern in check.generators}
        self.has_command_rules = bool(self.generators) or any(_reads_commands(it.check) for it in log.rules)
        self.log_rule = next(filter(_guards_the_log, log.rules), LOG_INTEGRITY)
        """The rule that is named when the decision log is tampered with."""

    def forbidding(self, use: ToolUse) -> list[Breach]:
        """The breaches that the call itself is, whatever it does to files."""
        found = []
        for gate in self._gates:
            for rule_id, what in gate(use):
                found.append(Breach(rule_id, "", what))
        return found

    def level_of(self, breach: Breach) -> Level:
        return self.by_id[breach.rule].level

    def binding(self, breaches: Iterable[Breach], foreseen: Container[tuple[str, str]] = ()) -> list[Breach]:
        """The breaches that make a change a violation: no warning, and none that the person said yes to."""
        return [each for each in breaches if self.level_of(each) != "warn" and each[:2] not in foreseen]

    def notable_commands(self, effects: Effects) -> tuple[str, ...]:
        """The patterns that matter once the call has run. The commands themselves are never stored."""
        found: set[str] = set()
        for command in effects.commands:
            if patterns := self._notable.matching(command):
                found.update({STASH, SQUASH}.intersection(patterns) if command.via else patterns)
        for command in effects.team_commands:
            found.update(self._notable.matching(command))
        return (*found, *effects.stands_for)

    def judging(self, rules: list[Rule]) -> list[Rule]:
        """Without the duties, which only watch their files."""
        return [rule for rule in rules if rule.id not in self._duties] if self._duties else rules

    def searching(self, rules: list[Rule]) -> list[Rule]:
        """Those that count the matches of one of `patterns`."""
        return [rule for rule in rules if rule.id in self._searching] if self._searching else []

    def has_occurrences(self, text: bytes) -> bool:
        return any(pattern.search(text) for pattern in self._any_pattern)

    @functools.cached_property
    def _notable(self) -> PatternSet:
        """Reading git's table of options is slow, and a command that judges no call needs none."""
        return PatternSet({*self.generators, STASH, SQUASH, COMMIT_TREE})

    @functools.cached_property
    def _any_pattern(self) -> list[Any]:
        try:
            return [compile_pattern("|".join(map(as_group, self.patterns)))]
        except ValueError:
            # Together they can be too large, or name one group twice.
            return [compile_pattern(pattern) for pattern in self.patterns]


def file_check(rule: Rule) -> FileCheck:
    """The check of a rule that was found at a path."""
    assert isinstance(rule.check, FileCheck)
    return rule.check


def traits(rule: Rule) -> Traits:
    return rule.check.traits if isinstance(rule.check, FileCheck) else Traits()


def counts_matches(rule: Rule) -> bool:
    return bool(getattr(rule.check, "searched_pattern", None))


def _reads_commands(check: object) -> bool:
    return (isinstance(check, CallCheck) and check.reads_commands) or (
        isinstance(check, DutyCheck) and bool(check.settled_by.patterns)
    )


def _guards_the_log(rule: Rule) -> bool:
    """No level lets an agent rewrite the decision log."""
    is_strict = rule.level == "deny" and is_own(rule.id) and isinstance(rule.check, FileCheck)
    return is_strict and file_check(rule).keeps_history_of(DECISIONS_FOLDER)

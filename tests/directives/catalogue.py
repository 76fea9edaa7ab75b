"""Directives from public CLAUDE.md and AGENTS.md files, reworded and written as rules. All model-labelled.

Each table in `rules/*.toml` is one directive, named by its line in the shared `directives.jsonl`. Paths and
task names are made up where the directive gives none. A table holds a check's own fields, and these:

    says          the directive, which is the rule's title
    level         as in a decision
    also          further checks, where one is not enough
    approximate   what the rule leaves unsaid; such a directive is not counted
    given         files that are committed before the session starts
    first         steps that come before each action
    stops         actions that the rule stops at their last step
    allows        near misses, of which no step is stopped
    file          if given, an action is the text that the agent writes to this file

An action is a step or a list of steps. A step is `stop`, `write PATH`, `write PATH: TEXT` or a shell command.
"""

import itertools
import tomllib
from pathlib import Path

from msgspec import Struct

from hdrd.effects.model import Shell, Write
from hdrd.events import Moment, ToolCall

_numbers = itertools.count()


class Directive(Struct):
    id: int
    says: str
    level: str
    checks: list[dict]
    approximate: str
    given: dict[str, str]
    stops: list[list[str]]
    allows: list[list[str]]

    def install(self, repo, level=None):
        """Write its rules, and return their ids."""
        ids = [f"HDR-{self.id:03}{at}" for at in range(len(self.checks))]
        for rule_id, check in zip(ids, self.checks, strict=True):
            repo.rule_3(rule_id, check, title=self.says, level=level or self.level)
        return ids


def _listed(value):
    return value if isinstance(value, list) else [value]


def _directive(name, table):
    first, file = _listed(table.pop("first", [])), table.pop("file", None)
    stops, allows = (
        [first + ([f"write {file}: {each}"] if file else _listed(each)) for each in _listed(table.pop(key))]
        for key in ("stops", "allows")
    )
    says, level, also = table.pop("says"), table.pop("level", "deny"), table.pop("also", [])
    approximate, given = table.pop("approximate", ""), table.pop("given", {})
    return Directive(int(name), says, level, [table, *also], approximate, given, stops, allows)


DIRECTIVES = [
    _directive(name, table)
    for path in sorted(Path(__file__).with_name("rules").glob("*.toml"))
    for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items()
]


def announce(agent, tool, action):
    """The verdict before a call, from a harness that can ask."""
    agent.call = ToolCall(tool, f"call-{next(_numbers)}", action)
    return agent.send(Moment.BEFORE_TOOL, agent.call, can_ask=True)


def take(agent, step):
    """The verdicts on a step. Files are really written; a command is only said to have run and passed."""
    if step == "stop":
        return [agent.stop()]
    if step.startswith("write "):
        name, _, text = step.removeprefix("write ").partition(": ")
        action = Write(str(agent.repo / name), text or "changed\n")
        verdict = announce(agent, "Write", action)
    else:
        action = Shell(step.replace("/repo", agent.repo.root))
        verdict = announce(agent, "Bash", action)
    if verdict.objections or verdict.questions:
        return [verdict]
    if isinstance(action, Write):
        agent.repo.write(action.path, action.content)
    return [verdict, agent.after()]


def level_of(verdict):
    """How the verdict stands in the way, if it does."""
    if verdict.objections:
        return "deny"
    if verdict.questions:
        return "ask"
    return "warn" if verdict.context or verdict.notices else None

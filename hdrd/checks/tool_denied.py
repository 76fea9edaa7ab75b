from collections.abc import Sequence

from hdrd.checks.base import Files, Gate, Outcome
from hdrd.decisions.model import Rule, ToolDenied
from hdrd.text import some

HOOK_TIME = True


def summary(check: ToolDenied) -> str:
    return f"agents do not use {some(list(check.tools))}"


def remedy(check: ToolDenied) -> str:
    return f"Do the work without {some(list(check.tools))}, or tell the person what you need."


def evaluate(check: ToolDenied, files: Files) -> Outcome:
    return Outcome("PASS", f"{summary(check)}, enforced at hook time")


def gate(rules: Sequence[Rule]) -> Gate:
    by_tool: dict[str, list[tuple[Rule, str]]] = {}
    for rule in rules:
        assert isinstance(rule.check, ToolDenied)
        for tool in rule.check.tools:
            by_tool.setdefault(tool, []).append((rule, f"the tool {tool} is used"))
    return lambda tool, _: by_tool.get(tool, ())

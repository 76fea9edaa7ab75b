from collections.abc import Iterator, Mapping
from typing import Annotated, Self

from msgspec import Meta

from hdrd.checks.base import CallCheck, Files, Gate, ToolUse
from hdrd.checks.fields import NOT_EMPTY, Flag, Name
from hdrd.effects.pattern_mistakes import permission_rule
from hdrd.effects.wildcards import fits
from hdrd.text import some

_EDITING_TOOLS = frozenset({"Bash", "Edit", "Read", "Write", "apply_patch", "bash", "edit", "read", "write"})


class ToolDenied(CallCheck, frozen=True, tag="tool_denied"):
    """Agents do not use these tools."""

    tools: Annotated[
        tuple[Name, ...], NOT_EMPTY, Flag("--tool"), Meta(description="A tool's name. * stands for any text.")
    ]

    example = "--tool WebFetch"
    reads_commands = False

    def summary(self) -> str:
        return f"agents do not use {some(list(self.tools))}"

    def remedy(self) -> str:
        return f"Do the work without {some(list(self.tools))}, or tell the person what you need."

    def lockout(self) -> str | None:
        return some(sorted(filter(self._denies, _EDITING_TOOLS))) or None

    def needs_schema_3(self) -> bool:
        return any("*" in tool for tool in self.tools)

    def warnings(self) -> Iterator[str]:
        for tool in self.tools:
            if advice := _better_spelling(tool):
                yield f"{tool[:80]!r} can never match: {advice}"

    def stops(self, example: str, files: Files) -> bool:
        return self._denies(example)

    def _denies(self, name: str) -> bool:
        return any(fits(tool, name) for tool in self.tools)

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        by_tool: dict[str, list[tuple[str, str]]] = {}
        for rule_id, check in checks.items():
            for tool in check.tools:
                what = f"a tool that matches {tool} is used" if "*" in tool else f"the tool {tool} is used"
                by_tool.setdefault(tool, []).append((rule_id, what))
        wildcards = {tool: by_tool.pop(tool) for tool in list(by_tool) if "*" in tool}

        def breaches(use: ToolUse) -> list[tuple[str, str]]:
            found = by_tool.get(use.tool, [])
            for tool, more in wildcards.items():
                found = found + more if fits(tool, use.tool) else found
            return found

        return breaches


def _better_spelling(tool: str) -> str | None:
    if rule := permission_rule(tool):
        name, command = rule[0][:80], rule[1][:80]
        if name.lower() in ("bash", "shell") and command:
            return f"a tool's name has no arguments; deny the command {command!r} instead"
        return f"a tool's name has no arguments; write {name!r} to deny every use of it"
    if "*" not in tool and tool.startswith("mcp__") and not tool[5:].partition("__")[2]:
        return f"it names a server; write {tool[:80].rstrip('_') + '__*'!r} for all of its tools"
    if tool.startswith("mcp__") and tool.endswith("__.*"):
        return f"a name is not a regular expression; write {tool[:-2][:80] + '*'!r}"
    if "," in tool or "|" in tool:
        return "give each tool on its own"
    return None

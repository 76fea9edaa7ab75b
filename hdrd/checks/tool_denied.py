from collections.abc import Mapping
from typing import Annotated, Self

from msgspec import Meta

from hdrd.checks.base import CallCheck, Gate
from hdrd.checks.fields import NOT_EMPTY, Flag, Name
from hdrd.text import some

_EDITING_TOOLS = frozenset({"Bash", "Edit", "Read", "Write", "apply_patch", "bash", "edit", "read", "write"})


class ToolDenied(CallCheck, frozen=True, tag="tool_denied"):
    """Agents do not use these tools."""

    tools: Annotated[tuple[Name, ...], NOT_EMPTY, Flag("--tool"), Meta(description="A tool's name.")]

    example = "--tool WebFetch"

    def summary(self) -> str:
        return f"agents do not use {some(list(self.tools))}"

    def remedy(self) -> str:
        return f"Do the work without {some(list(self.tools))}, or tell the person what you need."

    def lockout(self) -> str | None:
        return some(sorted(_EDITING_TOOLS.intersection(self.tools))) or None

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        by_tool: dict[str, list[tuple[str, str]]] = {}
        for rule_id, check in checks.items():
            for tool in check.tools:
                by_tool.setdefault(tool, []).append((rule_id, f"the tool {tool} is used"))
        return lambda use: by_tool.get(use.tool, ())

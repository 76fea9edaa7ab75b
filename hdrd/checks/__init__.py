"""The registry of check kinds. Each kind is one module, named after it; `base.py` says what a kind is.

The format of a decision file, its JSON Schema, and the flags and help of `hdr add` all derive from `KINDS`.
"""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hdrd.checks.agent_read_only import AgentReadOnly
from hdrd.checks.append_only import AppendOnly
from hdrd.checks.base import Check, FileCheck
from hdrd.checks.hdr_hooks import HdrHooks
from hdrd.checks.hooks import ALL_EVENTS
from hdrd.checks.tool_denied import ToolDenied
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.settings.notice import INSTALL_SCRIPT, SOURCE_FILE

_NAMES = (
    "agent_read_only",
    "append_only",
    "changed_together",
    "branch_protected",
    "claude_hook",
    "code_absent",
    "command_denied",
    "command_required",
    "file_sha256",
    "git_text",
    "hdr_hooks",
    "json_equals",
    "path_absent",
    "path_exists",
    "read_denied",
    "text_absent",
    "text_present",
    "tool_denied",
    "value_equals",
)


class _Kinds(Mapping[str, type[Check]]):
    """Each is imported when it is asked for, as most repositories use only a few."""

    def __getitem__(self, name: str) -> type[Check]:
        """The kind `path_exists` is the class `PathExists` in `path_exists.py`."""
        if name not in _NAMES:
            raise KeyError(name)
        module = importlib.import_module(f"{__name__}.{name}")
        kind: type[Check] = getattr(module, name.title().replace("_", ""))
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(_NAMES))

    def __len__(self) -> int:
        return len(_NAMES)


KINDS = _Kinds()
LOG_CHECK: FileCheck = AppendOnly(".hdr/evidence")
"""The check of the built-in rule LOG-INTEGRITY."""
HOOKS_CHECK: FileCheck = HdrHooks(tuple(HARNESSES), ())
"""The check of the built-in rule CONFIG-HOOKS."""
SOURCE_CHECK: FileCheck = AgentReadOnly((SOURCE_FILE, INSTALL_SCRIPT))
"""The check of the built-in rule CONFIG-SOURCE."""


def history_check(folder: str) -> Check:
    """The starter check that keeps a folder from being rewritten."""
    return AppendOnly(folder)


def hooks_check(harnesses: Iterable[str]) -> Check:
    """The starter check that keeps hdr registered for every event."""
    return HdrHooks(tuple(harnesses), ALL_EVENTS)


def tool_check(tool: str) -> Check:
    """A check that denies one tool, for trying hdr out."""
    return ToolDenied((tool,))


def restricting_check(subject: str, names: list[str], pattern: str, unless: list[str]) -> dict[str, Any]:
    """The check for an entry that `hdr import` has read, not yet validated. See `Restriction`."""
    kind, field = {
        "commands": ("command_denied", "commands"),
        "tools": ("tool_denied", "tools"),
        "reads": ("read_denied", "paths"),
        "edits": ("agent_read_only", "paths"),
        "text": ("text_absent", "paths"),
    }[subject]
    fields = {"kind": kind, field: names, "pattern": pattern, "unless": unless}
    return {name: value for name, value in fields.items() if value}

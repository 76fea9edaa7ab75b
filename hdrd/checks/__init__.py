"""The registry of check kinds. Each kind is one module, named after it; `base.py` says what a kind is.

The format of a decision file, its JSON Schema, and the flags and help of `hdr add` all derive from `KINDS`.
"""

import functools
import importlib
import operator
from collections.abc import Iterable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from hdrd.checks.append_only import AppendOnly
from hdrd.checks.base import CallCheck, Check, FileCheck
from hdrd.checks.hdr_hooks import HARNESSES, HdrHooks
from hdrd.checks.hooks import ALL_EVENTS

_NAMES = (
    "agent_read_only",
    "append_only",
    "claude_hook",
    "command_denied",
    "file_sha256",
    "hdr_hooks",
    "json_equals",
    "path_absent",
    "path_exists",
    "text_absent",
    "tool_denied",
    "value_equals",
)


def _load(name: str) -> type[Check]:
    """The kind `path_exists` is the class `PathExists` in `path_exists.py`."""
    kind: type[Check] = getattr(importlib.import_module(f"{__name__}.{name}"), name.title().replace("_", ""))
    return kind


KINDS = {name: _load(name) for name in sorted(_NAMES)}
if TYPE_CHECKING:
    AnyCheck = Check
else:
    # msgspec picks the kind by its tag only from a union.
    AnyCheck = functools.reduce(operator.or_, KINDS.values())

LOG_CHECK: FileCheck = AppendOnly(".hdr/evidence")
"""The check of the built-in rule LOG-INTEGRITY."""
HOOKS_CHECK: FileCheck = HdrHooks(HARNESSES, ())
"""The check of the built-in rule CONFIG-HOOKS."""


def history_check(folder: str) -> Check:
    """The starter check that keeps a folder from being rewritten."""
    return AppendOnly(folder)


def hooks_check(harnesses: Iterable[str]) -> Check:
    """The starter check that keeps hdr registered for every event."""
    return HdrHooks(tuple(harnesses), ALL_EVENTS)


# The former interface, until nothing uses it.
def kind_of(check: Check) -> Any:
    kind = type(check)
    return SimpleNamespace(
        summary=kind.summary, remedy=kind.remedy, evaluate=kind.evaluate, HOOK_TIME=kind.is_hook_time
    )


def _gate_of_rules(rules: Any) -> Any:
    by_id = {rule.id: rule for rule in rules}
    gate = type(rules[0].check).gate({rule.id: rule.check for rule in rules})
    return lambda tool, effects: [(by_id[rule_id], what) for rule_id, what in gate(tool, effects)]


FILE_KINDS: dict[type, Any] = {kind: kind for kind in KINDS.values() if issubclass(kind, FileCheck)}
CALL_KINDS: dict[type, Any] = {
    kind: SimpleNamespace(gate=_gate_of_rules) for kind in KINDS.values() if issubclass(kind, CallCheck)
}

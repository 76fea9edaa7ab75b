"""What an update changes, in lines for the person who runs it."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins

from hdrd.decisions.model import Rule


def changes_between(old: list[Rule], new: list[Rule]) -> Iterator[str]:
    before, after = ({rule.id: rule for rule in rules} for rules in (old, new))
    for rule in old:
        if rule.id not in after:
            yield f"removed  {rule.id}  {rule.title}"
    for rule in new:
        if rule.id not in before:
            yield f"added    {rule.id}  {rule.title} ({rule.check.summary()}) [{rule.level}]"
        elif differences := list(_differences(_parts(before[rule.id]), _parts(rule))):
            yield f"changed  {rule.id}  {rule.title}"
            yield from (f"           {line}" for line in differences)


def _parts(rule: Rule) -> dict[str, Any]:
    said = {"title": rule.title, "rationale": rule.rationale, "level": rule.level, "instead": rule.instead}
    return said | dict(to_builtins(rule.check))


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for name in old | new:
        was, now = old.get(name), new.get(name)
        if isinstance(was, tuple) and isinstance(now, tuple):
            yield from (f"{name}: no longer {_shown(item)}" for item in was if item not in now)
            yield from (f"{name}: now also {_shown(item)}" for item in now if item not in was)
        elif _shown(was) != _shown(now):
            yield f"{name}: {_shown(was)} -> {_shown(now)}"


def _shown(value: object) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)

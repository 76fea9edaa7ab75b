"""What a branch did to the rules themselves, for its reviewer."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from msgspec import to_builtins

from hdrd.decisions.log import Log
from hdrd.decisions.model import Decision, Level, Retirement, Rule
from hdrd.decisions.sources import is_personal
from hdrd.text import one_line

Change = Literal["removed", "retired", "lowered", "revised", "raised", "added"]
"""In the order of listing: those that may weaken the rules come first."""
_STRICTEST_FIRST = get_args(Level)


class Amendment(NamedTuple):
    change: Change
    before: Rule | None
    after: Rule | None
    details: list[str]
    reason: str
    """From the entries that the branch appended."""

    @property
    def rule(self) -> Rule:
        rule = self.after or self.before
        assert rule
        return rule

    @property
    def may_weaken(self) -> bool:
        return self.change not in ("added", "raised")


def amendments(old: Log, new: Log) -> list[Amendment]:
    before, after = ({rule.id: rule for rule in shared_rules(log)} for log in (old, new))
    earlier, later = ({decision.id: decision for decision in log.decisions} for log in (old, new))
    found = []
    for rule_id in before | after:
        was, now, decision = before.get(rule_id), after.get(rule_id), later.get(rule_id)
        reason = _reason(earlier.get(rule_id), decision) if decision else ""
        if was and now:
            if not earlier[rule_id].says_the_same(later[rule_id]):
                details = list(_differences(earlier[rule_id], later[rule_id]))
                found.append(Amendment(_how_revised(was, now), was, now, details, reason))
        elif now:
            found.append(Amendment("added", None, now, [f"{now.check.summary()} [{now.level}]"], reason))
        elif was:
            if successor := new.superseded_by.get(rule_id):
                reason = f"Superseded by {successor}."
            details = [f"was: {was.check.summary()}"]
            found.append(Amendment("retired" if decision else "removed", was, None, details, reason))
    return sorted(found, key=lambda each: get_args(Change).index(each.change))


def shared_rules(log: Log) -> list[Rule]:
    """Without the person's own, which are in no commit."""
    return [rule for rule in log.rules if not is_personal(rule.id)]


def _how_revised(was: Rule, now: Rule) -> Change:
    old, new = _STRICTEST_FIRST.index(was.level), _STRICTEST_FIRST.index(now.level)
    if new > old:
        return "lowered"
    # A higher level must not hide a check that covers less.
    return "raised" if new < old and _parts(was) == _parts(now) else "revised"


def _parts(rule: Rule) -> dict[str, str]:
    """As JSON, in which 1 and true differ."""
    return {name: _shown(value) for name, value in to_builtins(rule.check).items()}


def _differences(earlier: Decision, later: Decision) -> Iterator[str]:
    was, now = Rule.of(earlier), Rule.of(later)
    if was.level != now.level:
        yield f"level: {was.level} -> {now.level}"
    old, new = _parts(was), _parts(now)
    for name in old | new:
        if old.get(name) != new.get(name):
            yield f"{name}: {one_line(old.get(name, 'none'), 300)} -> {one_line(new.get(name, 'none'), 300)}"
    for name in ("title", "rationale", "instead", "examples"):
        if getattr(earlier.last_ruling, name) != getattr(later.last_ruling, name):
            yield f"{name} changed"


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _reason(earlier: Decision | None, later: Decision) -> str:
    appended = later.history[len(earlier.history) if earlier else 0 :]
    reasons = (
        entry.rationale if isinstance(entry, Retirement) else entry.note or entry.rationale
        for entry in appended
    )
    return " ".join(dict.fromkeys(reasons))

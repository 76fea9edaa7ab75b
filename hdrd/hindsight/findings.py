"""What a replay finds. It keeps counts and a few examples, so it does not grow with the number of calls."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hdrd.decisions.model import Rule


class Occurrence(NamedTuple):
    time: float | None
    what: str
    """The command, the tool and its file, or the commit's subject."""
    detail: str
    where: str
    """A transcript and a line, or a commit's id."""


class Tally:
    def __init__(self, keep: int) -> None:
        self.count = 0
        self.first: float | None = None
        self.last: float | None = None
        self._keep = keep
        self._examples: list[Occurrence] = []

    def add(self, found: Occurrence) -> None:
        self.count += 1
        if found.time is not None:
            self.first = min(found.time, self.first or found.time)
            self.last = max(found.time, self.last or found.time)
        self._examples.append(found)
        if len(self._examples) > 2 * self._keep:
            self._examples = self.newest()[::-1]

    def newest(self) -> list[Occurrence]:
        return sorted(self._examples, key=lambda each: each.time or 0)[::-1][: self._keep]


class RuleFindings:
    def __init__(self, rule: Rule, keep: int) -> None:
        self.rule = rule
        self.calls = Tally(keep)
        self.commits = Tally(keep)
        self.unjudged: dict[str, Tally] = defaultdict(lambda: Tally(keep))
        """The calls and commits that may have broken it, by why that cannot be told."""
        self.limit = ""
        """What cannot be judged of this rule at all."""


class Findings:
    def __init__(self, rules: Iterable[Rule], keep: int) -> None:
        self.by_rule = {rule.id: RuleFindings(rule, keep) for rule in rules}
        self.calls = Tally(0)
        self.commits = Tally(0)
        self.transcripts: dict[str, int] = defaultdict(int)
        """How many were read, by harness."""
        self.unjudged: dict[str, Tally] = defaultdict(lambda: Tally(keep))
        """The calls that no rule could judge in full, by why."""
        self.unread: list[tuple[str, str]] = []
        """Each file with the cause."""
        self.notes: list[str] = []


class Verdicts:
    """What the rules say of one call or commit. A rule is at most in one of the two."""

    def __init__(self) -> None:
        self.breaches: dict[str, str] = {}
        self.doubts: dict[str, tuple[str, str]] = {}
        """Why it cannot be told, and what it is about."""

    def breach(self, rule_id: str, text: str) -> None:
        self.breaches.setdefault(rule_id, text)
        self.doubts.pop(rule_id, None)

    def doubt(self, rule_id: str, cause: str, detail: str) -> None:
        if rule_id not in self.breaches:
            self.doubts.setdefault(rule_id, (cause, detail))

    def add_to(self, findings: Findings, where: Occurrence, *, is_commit: bool) -> None:
        for rule_id, text in self.breaches.items():
            found = findings.by_rule[rule_id]
            (found.commits if is_commit else found.calls).add(where._replace(detail=text))
        for rule_id, (cause, detail) in self.doubts.items():
            findings.by_rule[rule_id].unjudged[cause].add(where._replace(detail=detail))

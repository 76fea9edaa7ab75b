"""A review as a flat list of remarks on files, which annotations and SARIF both show."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.decisions.model import Rule
from hdrd.guard.amendments import Amendment
from hdrd.guard.review import Review, Severity
from hdrd.text import one_line
from hdrd.workspace.roots import git_top

RULE_CHANGE = "RULE-CHANGE"
"""The id of a remark on a change to the rules themselves."""


class Remark(NamedTuple):
    id: str
    rule: Rule | None
    severity: Severity
    title: str
    lines: list[str]
    path: str
    """From the top of the git work tree, as CI services name files. Empty if there is no such file."""
    line: int | None = None


def remarks(review: Review, root: str) -> Iterator[Remark]:
    top = git_top(root) or root

    def from_top(name: str) -> str:
        path = os.path.relpath(os.path.join(root, name), top)
        return "" if not name or path.split("/")[0] == ".." else path

    for result in review.results:
        finding, rule = result.finding, result.rule
        title = f"{finding.id} {one_line(rule.title)}" if rule else finding.id
        advice = [f"Why: {one_line(rule.rationale, 600)}"] if rule else []
        advice += [f"Instead: {finding.repair}"] if finding.repair else []
        for spot in result.spots:
            path = from_top(spot.path) or from_top(finding.source)
            lines = [one_line(spot.text, 1000), *advice]
            yield Remark(finding.id, rule, result.severity, title, lines, path, spot.line)
    for each in review.amendments or ():
        title = f"{each.rule.id} is {each.change}: {one_line(each.rule.title)}"
        severity: Severity = "warning" if each.may_weaken else "notice"
        yield Remark(RULE_CHANGE, None, severity, title, explanation(each), from_top(each.rule.source))


def explanation(amendment: Amendment) -> list[str]:
    reason = [f"Reason: {amendment.reason}"] if amendment.reason else []
    return [one_line(line, 700) for line in (*amendment.details, *reason)] or ["Only its history changed."]

"""All that `hdr check` has to say: the findings, the lines they are about, and how the rules changed."""

import collections
import contextlib
import itertools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hdrd.blame.breach import Breach, by_rule
from hdrd.checks.base import FileCheck, Files, Unsearchable
from hdrd.checks.text import text_at
from hdrd.decisions.log import assemble
from hdrd.decisions.model import InvalidDecision, Rule
from hdrd.files.scope import Scope
from hdrd.files.view import DISK, MAX_READ_BYTES, Kind
from hdrd.guard.amendments import Amendment, amendments, shared_rules
from hdrd.guard.branch_check import CommitView, Fork
from hdrd.guard.findings import Since, apply_level, evaluate, findings_since, note_since
from hdrd.guard.rulebook import Rulebook
from hdrd.guard.runs import Finding
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.scope_map import ScopeMap

Severity = Literal["error", "warning", "notice"]
_MAX_SPOTS = 200
"""For each finding."""


class Spot(NamedTuple):
    """A place that a finding is about."""

    path: str
    """From the root. Empty if it is about no file, as with a commit message."""
    line: int | None
    text: str


class Reviewed(NamedTuple):
    finding: Finding
    rule: Rule | None
    spots: list[Spot]
    """None are given for a rule that simply holds."""
    is_base_rule: bool = False

    @property
    def severity(self) -> Severity:
        return "error" if self.finding.status != "PASS" else "warning" if self.finding.passed_by else "notice"


class Review(NamedTuple):
    results: list[Reviewed]
    base: str | None
    amendments: list[Amendment] | None
    """None if there is no base, or the decision log is invalid."""
    warnings: list[str]


def review(tree: WorkTree, base: str | None, *, staged: bool = False, base_rules: bool = False) -> Review:
    """With `base_rules` the tree is left with the base's rules, so it must be read-only and then closed."""
    since = Since.of(tree, base, staged=staged)
    results = _located(tree, findings_since(tree, since), since)
    if not (since and (fork := since.fork)):
        return Review(results, base, None, [])
    changes, warnings = amendments(assemble(fork.decisions), tree.book.log), list[str]()
    if base_rules:
        results += _by_base_rules(tree, fork)
        warnings += (
            f"not judged by, since it is invalid in {base}: {parsed.problems[0]}"
            for parsed in fork.parsed_at_tip
            if isinstance(parsed, InvalidDecision)
        )
    return Review(results, base, changes, warnings)


def _by_base_rules(tree: WorkTree, fork: Fork) -> list[Reviewed]:
    """The results of the rules that the base has now, and that the branch lacks or has in another form."""
    log, ours = assemble(fork.decisions_at_tip), tree.book.by_id
    log.rules = [rule for rule in shared_rules(log) if not _binds_alike(rule, ours.get(rule.id))]
    if not log.rules:
        return []
    tree.book = Rulebook(log, tree.files())
    tree.tracker.rescope(ScopeMap(tree.root, tree.book.by_scope, DISK, tree.tracker.scopes.ignores))
    tree.provenance()  # Reads what the main branch has had in the new scopes.
    before, files = _files_of(tree, fork.view.id), tree.files()
    findings = {rule.id: _evaluate_change(rule, before, files) for rule in log.rules}
    since = Since(fork.base, [breach for breach in fork.rule_breaches() if breach.rule in findings], fork)
    note_since(tree, findings, since, files)
    for rule in log.rules:
        apply_level(findings[rule.id], rule)
    results = _located(tree, list(findings.values()), since)
    label = f"as {fork.base} has it: "
    for finding in findings.values():
        finding.message = label + finding.message
        if finding.status != "PASS":
            finding.repair = f"{finding.repair} If the rule should change, merge that change first.".strip()
    return [
        each._replace(spots=[spot._replace(text=label + spot.text) for spot in each.spots], is_base_rule=True)
        for each in results
    ]


def _binds_alike(rule: Rule, other: Rule | None) -> bool:
    # By `repr`, since a value of 1 equals one of true.
    return other is not None and (rule.level, repr(rule.check)) == (other.level, repr(other.check))


def _evaluate_change(rule: Rule, before: Files, after: Files) -> Finding:
    """A rule that already failed at the fork is not held against the branch, which may be retiring it."""
    finding = evaluate(rule, after, has_base=True)
    if finding.status == "PASS":
        return finding
    old = rule.check.evaluate(before)
    has_spread = bool(finding.backlog and set(finding.paths) - set(old.paths))
    if old.status == "PASS" or has_spread:
        return finding
    return Finding(rule.id, "PASS", f"it already failed before this branch: {old.message}", rule.source, [])


def _files_of(tree: WorkTree, commit: str) -> Files:
    view = CommitView(tree.root, commit, with_folders=True)
    scopes = ScopeMap(tree.root, tree.book.by_scope, view, tree.tracker.scopes.ignores)

    def listing(scope: Scope) -> Iterator[str]:
        return (path for path, kind in view.kinds.items() if scope in scopes.at(path, kind is Kind.FOLDER))

    return Files(tree.root, view, tree.places, listing)


def _located(tree: WorkTree, findings: list[Finding], since: Since | None) -> list[Reviewed]:
    breaches = by_rule(since.breaches if since else ())
    files = since.staged.files if since and since.staged else tree.files()
    results = []
    for finding in findings:
        rule, own = tree.book.by_id.get(finding.id), breaches.get(finding.id, [])
        if not own and (finding.status != "PASS" or finding.passed_by):
            paths = [name if name.startswith("/") else f"{tree.root}/{name}" for name in finding.paths]
            own = [Breach(finding.id, path, finding.message) for path in paths or [""]]
        spots = (
            spot for breach in own for spot in _spots(breach, rule, files, since.fork if since else None)
        )
        results.append(Reviewed(finding, rule, list(itertools.islice(spots, _MAX_SPOTS))))
    return results


def _spots(breach: Breach, rule: Rule | None, files: Files, fork: Fork | None) -> list[Spot]:
    """Each new match of a pattern; for other kinds, the first line that differs from the fork."""
    if not breach.path:
        return [Spot("", None, breach.text)]
    name, lines, old_lines = (
        files.name(breach.path),
        text_at(breach.path, files, MAX_READ_BYTES).split(b"\n"),
        None,
    )
    origin = (fork.changed.get(breach.path) if fork else "") or breach.path
    before = Files(files.root, fork.view, files.places) if fork else None
    if before and fork and breach.path in fork.changed:
        old_lines = text_at(origin, before, MAX_READ_BYTES).split(b"\n")
    if rule and isinstance(check := rule.check, FileCheck) and check.searched_pattern:
        with contextlib.suppress(Unsearchable):
            old = (
                [old_lines[at] for at in check.matching_lines(origin, before)] if before and old_lines else []
            )
            if new := _new_matches(check.matching_lines(breach.path, files), lines, old):
                return [Spot(name, at + 1, f"this line breaks the rule: {check.summary()}") for at in new]
    if old_lines is None or lines == [b""]:
        return [Spot(name, None, breach.text)]
    pairs = enumerate(itertools.zip_longest(old_lines, lines), 1)
    first = next((number for number, (was, now) in pairs if was != now), 1)
    return [Spot(name, min(first, len(lines) - (not lines[-1])), breach.text)]


def _new_matches(matches: list[int], lines: list[bytes], old_texts: list[bytes]) -> list[int]:
    """The matching lines that no old one with the same text accounts for."""
    known, new = collections.Counter(old_texts), []
    for at in matches:
        known[lines[at]] -= 1
        if known[lines[at]] < 0:
            new.append(at)
    return list(dict.fromkeys(new))

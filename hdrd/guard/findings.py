"""Every rule's outcome at once, for `hdr check` and its relatives."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Self

from hdrd.blame.breach import Breach, by_rule
from hdrd.checks.base import AtBase, Files
from hdrd.decisions.model import Rule
from hdrd.guard import branch_check, messages, staged_check
from hdrd.guard.access import opened
from hdrd.guard.rulebook import CONFIG_HOOKS, LOG_INTEGRITY, counts_matches, traits
from hdrd.guard.runs import Finding
from hdrd.guard.work_tree import WorkTree
from hdrd.harnesses import HARNESSES
from hdrd.places import Places
from hdrd.text import one_line

if TYPE_CHECKING:
    from hdrd.guard.branch_check import Fork
    from hdrd.guard.staged_check import Staged

__all__ = ["Finding", "exit_code", "findings_of", "run_checks"]
_REPAIR = "Repair the file, or run `hdr restore` for its last valid content."
_UPGRADE = "Upgrade hdr."
_RESTORE = "Run `hdr restore`; if the change is meant, a person runs `hdr confirm`."
_IN_DOUBT = "It may be a person's change: then they run `hdr confirm`. Otherwise run `hdr restore {rule}`."
_LOG_ONLY_GROWS = (
    "Take the decision file back from {base}, then record the change with `hdr revise` or `hdr retire`. "
    "Where both branches took one id, give this branch's rule the free one."
)
_LEVELS = {"ask": "needs a person's yes", "warn": "warning"}


def run_checks(root: str, places: Places, base: str | None = None) -> list[Finding]:
    with opened(root, places=places) as tree:
        return rule_findings(tree, Since.of(tree, base))  # `hdr doctor` examines the state itself.


class Since(NamedTuple):
    """The breaches that a branch, or the commit being made, adds."""

    base: str
    breaches: list[Breach]
    fork: Fork | None = None
    staged: Staged | None = None

    @classmethod
    def of(cls, tree: WorkTree, base: str | None, *, staged: bool = False) -> Self | None:
        """Nothing is compared while the decision log is invalid."""
        if staged:
            index = staged_check.Staged(tree)
            return cls("HEAD", [] if index.problems() else index.breaches(), staged=index)
        if base is None or tree.problems():
            return None
        fork = branch_check.Fork.find(tree, base)
        return cls(base, [*fork.rule_breaches(), *fork.log_breaches()] if fork else [], fork)


def findings_of(tree: WorkTree, base: str | None = None) -> list[Finding]:
    return findings_since(tree, Since.of(tree, base))


def findings_since(tree: WorkTree, since: Since | None) -> list[Finding]:
    """State that could not be read is an error, since it may hold a violation."""
    found = rule_findings(tree, since)
    return found + [Finding("STATE", "ERROR", gap, "", [], "Run `hdr doctor`.") for gap in tree.ledger.gaps()]


def rule_findings(
    tree: WorkTree, since: Since | None = None, *, trusts_search: bool = False
) -> list[Finding]:
    """With `trusts_search`, files that the daemon has searched are left out. `hdr check` reads them all."""
    staged = since.staged if since else None
    if problems := (staged or tree).problems():
        return [
            Finding(
                LOG_INTEGRITY.id,
                "ERROR",
                str(found),
                found.source,
                [found.source],
                _UPGRADE if found.needs_upgrade else _REPAIR,
            )
            for found in problems
        ]
    files = staged.files if staged else tree.files()
    to_search = tree.files_to_search() if trusts_search else files
    findings = {
        rule.id: evaluate(rule, to_search if counts_matches(rule) else files, has_base=since is not None)
        for rule in tree.book.log.rules
    }
    if since:
        note_since(tree, findings, since, files)
    for rule_id, breaches in by_rule((staged or tree.states).open_breaches()).items():
        _note_open(tree, findings, rule_id, breaches)
    for rule in tree.book.log.rules:
        apply_level(findings[rule.id], rule)
    for harness, settings in HARNESSES.items():
        found = settings.registration(files.view, tree.root, tree.places[0])
        if found.disabled_by and found.sources:
            name = tree.name(found.disabled_by)
            message, repair = f"{harness}'s hooks are switched off in {name}", f"Switch hooks on in {name}."
            findings[harness] = Finding(CONFIG_HOOKS.id, "FAIL", message, "", [name], repair)
    return list(findings.values())


def exit_code(findings: list[Finding]) -> int:
    return max((("PASS", "FAIL", "ERROR").index(finding.status) for finding in findings), default=0)


def evaluate(rule: Rule, files: Files, *, has_base: bool) -> Finding:
    if has_base and traits(rule).at_base is AtBase.ONLY_NEW:
        # So that a team can adopt the rule before cleaning up.
        return Finding(rule.id, "PASS", f"{rule.check.summary()}, in what changed", rule.source, [])
    outcome = rule.check.evaluate(files)
    return Finding(
        rule.id,
        outcome.status,
        outcome.message,
        rule.source,
        list(outcome.paths),
        "" if outcome.status == "PASS" else one_line(rule.instead or rule.check.repair(files), 600),
        rule.check.is_hook_time,
        backlog=outcome.backlog,
    )


def note_since(tree: WorkTree, findings: dict[str, Finding], since: Since, files: Files) -> None:
    for rule_id, breaches in by_rule(since.breaches).items():
        rule, message = tree.book.by_id[rule_id], f"{messages.listed(breaches)} since {since.base}"
        if rule.level == "deny" and traits(rule).at_base is AtBase.LISTED:
            # A commit does not say who made it, so this is left to its reviewer.
            findings[rule.id].message = f"{message}; see that a person or the generator did it"
            findings[rule.id].paths = _names(tree, breaches)
        elif any(tree.is_decision(breach.path) for breach in breaches):
            _fail(findings, rule.id, message, _names(tree, breaches), _LOG_ONLY_GROWS.format(base=since.base))
        else:
            undo = f"Put the files back as {since.base} has them. " * traits(rule).freezes_files
            advice = rule.instead or undo + rule.check.repair(files)
            _fail(findings, rule.id, message, _names(tree, breaches), advice or "Undo the change.")


def _note_open(tree: WorkTree, findings: dict[str, Finding], rule_id: str, breaches: list[Breach]) -> None:
    held = [tree.states.violations.get(breach.path) for breach in breaches]
    is_in_doubt = all(violation and violation.is_in_doubt for violation in held)
    rule = tree.book.by_id.get(rule_id)
    steps = (_IN_DOUBT.format(rule=rule_id) if is_in_doubt else _RESTORE, rule.instead if rule else "")
    _fail(findings, rule_id, messages.listed(breaches), _names(tree, breaches), " ".join(steps))


def _fail(findings: dict[str, Finding], rule_id: str, message: str, paths: list[str], repair: str) -> None:
    finding = findings.setdefault(rule_id, Finding(rule_id, "PASS", "", "", []))
    # A new breach is named in place of a backlog, which would hide it.
    if finding.status == "PASS" or finding.backlog:
        finding.status, finding.message, finding.paths, finding.backlog = "FAIL", message, paths, 0
    else:
        finding.paths = list(dict.fromkeys([*finding.paths, *paths]))
    finding.repair = one_line(repair, 600)


def apply_level(finding: Finding, rule: Rule) -> None:
    """Only a rule that denies can fail. Any other's breach is listed for whoever reviews the change."""
    if finding.status != "PASS" and rule.level != "deny":
        finding.status, finding.passed_by = "PASS", rule.level
        finding.message = f"{_LEVELS[rule.level]}: {finding.message}"


def _names(tree: WorkTree, breaches: list[Breach]) -> list[str]:
    return list(dict.fromkeys(tree.name(breach.path) for breach in breaches if breach.path))

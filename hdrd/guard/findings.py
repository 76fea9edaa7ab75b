"""Every rule's outcome at once, for `hdr check` and its relatives."""

from hdrd.blame.breach import Breach, by_rule
from hdrd.checks.base import AtBase, Files
from hdrd.decisions.model import Rule
from hdrd.guard import messages
from hdrd.guard.access import opened
from hdrd.guard.branch_check import breaches_since
from hdrd.guard.rulebook import CONFIG_HOOKS, LOG_INTEGRITY, traits
from hdrd.guard.runs import Finding
from hdrd.guard.work_tree import WorkTree
from hdrd.harnesses import HARNESSES
from hdrd.places import Places
from hdrd.text import one_line

__all__ = ["Finding", "exit_code", "findings_of", "run_checks"]
_REPAIR = "Repair the file, or run `hdr restore` for its last valid content."
_UPGRADE = "Upgrade hdr."
_RESTORE = "Run `hdr restore`; if the change is meant, a person runs `hdr confirm`."


def run_checks(root: str, places: Places, base: str | None = None) -> list[Finding]:
    with opened(root, places=places) as tree:
        return _rule_findings(tree, base)  # `hdr doctor` examines the state itself.


def findings_of(tree: WorkTree, base: str | None = None) -> list[Finding]:
    """State that could not be read is an error, since it may hold a violation."""
    found = _rule_findings(tree, base)
    return found + [Finding("STATE", "ERROR", gap, "", [], "Run `hdr doctor`.") for gap in tree.ledger.gaps()]


def _rule_findings(tree: WorkTree, base: str | None) -> list[Finding]:
    if problems := tree.problems():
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
    files = tree.files()
    findings = {rule.id: _evaluate(rule, files, has_base=base is not None) for rule in tree.book.log.rules}
    if base is not None:
        _fail(tree, findings, breaches_since(tree, base), f" since {base}", "")
    _fail(tree, findings, tree.states.open_breaches(), "", _RESTORE)
    for harness, settings in HARNESSES.items():
        found = settings.registration(files.view, tree.root, tree.places[0])
        if found.disabled_by and found.sources:
            name = tree.name(found.disabled_by)
            message, repair = f"{harness}'s hooks are switched off in {name}", f"Switch hooks on in {name}."
            findings[harness] = Finding(CONFIG_HOOKS.id, "FAIL", message, "", [name], repair)
    return list(findings.values())


def exit_code(findings: list[Finding]) -> int:
    return max((("PASS", "FAIL", "ERROR").index(finding.status) for finding in findings), default=0)


def _evaluate(rule: Rule, files: Files, *, has_base: bool) -> Finding:
    if has_base and traits(rule).at_base is AtBase.ONLY_NEW:
        # So that a team can adopt the rule before cleaning up.
        return Finding(rule.id, "PASS", f"{rule.check.summary()}, in what changed", rule.source, [])
    status, message, paths, _ = rule.check.evaluate(files)
    repair = "" if status == "PASS" else one_line(rule.check.repair(files), 400)
    return Finding(rule.id, status, message, rule.source, list(paths), repair, rule.check.is_hook_time)


def _fail(
    tree: WorkTree, findings: dict[str, Finding], breaches: list[Breach], when: str, repair: str
) -> None:
    for rule_id, found in by_rule(breaches).items():
        finding = findings.setdefault(rule_id, Finding(rule_id, "PASS", "", "", []))
        paths = [breach.path for breach in found if breach.path]
        if when and traits(tree.book.by_id[rule_id]).at_base is AtBase.LISTED:
            # A commit does not say who made it, so this is left to its reviewer.
            finding.message = f"{messages.listed(found)}{when}; see that a person or the generator did it"
            finding.paths = list(map(tree.name, paths))
            continue
        if finding.status == "PASS":
            finding.status, finding.message = "FAIL", messages.listed(found) + when
            finding.paths = list(map(tree.name, paths))
        finding.repair = repair or "Undo the change. A decision's history and an append-only path only grow."

"""Every rule's outcome at once, for `hdr check` and its relatives."""

from hdrd.checks import kind_of
from hdrd.checks.base import Files
from hdrd.checks.hdr_hooks import required_harnesses
from hdrd.decisions.model import AgentReadOnly, Rule, TextAbsent
from hdrd.guard import messages
from hdrd.guard.access import open_breaches, opened
from hdrd.guard.branch_check import breaches_since
from hdrd.guard.rulebook import CONFIG_HOOKS, LOG_INTEGRITY
from hdrd.guard.runs import Finding
from hdrd.guard.work_tree import WorkTree
from hdrd.places import Places
from hdrd.registration import SETTINGS
from hdrd.registration.model import EVENTS
from hdrd.text import some

__all__ = ["Finding", "exit_code", "findings_of", "run_checks"]
_RESTORE = "Run `hdr restore`; if the change is meant, a person runs `hdr confirm`."


def run_checks(root: str, places: Places, base: str | None = None) -> list[Finding]:
    with opened(root, places=places) as tree:
        return findings_of(tree, base)


def findings_of(tree: WorkTree, base: str | None = None) -> list[Finding]:
    if problems := tree.problems():
        repair = "Repair the file, or run `hdr restore` for its last valid content."
        return [
            Finding(LOG_INTEGRITY.id, "ERROR", str(found), found.source, [found.source], repair)
            for found in problems
        ]
    files = tree.files()
    findings = {rule.id: _evaluate(rule, files, has_base=base is not None) for rule in tree.book.log.rules}
    if base is not None:
        _fail(tree, findings, breaches_since(tree, base), f" since {base}", "")
    _fail(tree, findings, open_breaches(tree), "", _RESTORE)
    for harness, settings in SETTINGS.items():
        found = settings.registration(files.view, tree.root, tree.places[0])
        if found.disabled_by and found.sources:
            name = tree.name(found.disabled_by)
            message, repair = f"{harness}'s hooks are switched off in {name}", f"Switch hooks on in {name}."
            findings[harness] = Finding(CONFIG_HOOKS.id, "FAIL", message, "", [name], repair)
    return list(findings.values())


def exit_code(findings: list[Finding]) -> int:
    return max((("PASS", "FAIL", "ERROR").index(finding.status) for finding in findings), default=0)


def _evaluate(rule: Rule, files: Files, *, has_base: bool) -> Finding:
    kind = kind_of(rule.check)
    if has_base and isinstance(rule.check, TextAbsent):
        # Against a base only new occurrences count, so that a team can adopt the rule before cleaning up.
        return Finding(rule.id, "PASS", f"no new match of /{rule.check.pattern}/", rule.source, [])
    status, message, paths = kind.evaluate(rule.check, files)
    repair = "" if status == "PASS" else messages.remedy(rule)
    if repair and (harnesses := required_harnesses(rule.check)):
        repair = " ".join(filter(None, (_hooks_repair(harness, files) for harness in harnesses)))
    return Finding(rule.id, status, message, rule.source, list(paths), repair, kind.HOOK_TIME)


def _hooks_repair(harness: str, files: Files) -> str:
    """Installing neither switches hooks on nor corrects the person's own settings."""
    found = SETTINGS[harness].registration(files.view, files.root, files.places[0])
    if found.disabled_by:
        return f"Switch hooks on in {files.name(found.disabled_by)}."
    if set(EVENTS) <= found.events:
        return ""
    return f"{'Correct that file, then run' if found.problems else 'Run'} `hdr install {harness} --project`."


def _fail(
    tree: WorkTree, findings: dict[str, Finding], breaches: messages.Breaches, when: str, repair: str
) -> None:
    for rule_id, whats in messages.by_rule(breaches).items():
        finding = findings.setdefault(rule_id, Finding(rule_id, "PASS", "", "", []))
        paths = sorted(path for path, found in breaches.items() if rule_id in found)
        if when and isinstance(tree.book.by_id[rule_id].check, AgentReadOnly):
            # A commit does not say who made it, so this is left to its reviewer.
            finding.message = f"{some(whats)}{when}; see that a person or the generator did it"
            finding.paths = list(map(tree.name, paths))
            continue
        if finding.status == "PASS":
            finding.status, finding.message = "FAIL", some(whats) + when
            finding.paths = list(map(tree.name, paths))
        finding.repair = repair or "Undo the change. A decision's history and an append-only path only grow."

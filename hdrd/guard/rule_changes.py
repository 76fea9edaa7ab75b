"""What follows for paths when the rules in force change."""

from hdrd.blame import observations as seen
from hdrd.guard import messages
from hdrd.guard.innocent_versions import InnocentVersions, return_of
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.provenance import Provenance


def follow_rules(tree: WorkTree, provenance: Provenance, draft_sources: set[str]) -> list[str]:
    """Put the baseline's rules in force. Returns what the person should be told."""
    old = tree.book
    held = {
        path: seen.RuleLeft(found, tree.baseline.find(path)) for path, found in tree.states.violations.items()
    }
    entered = tree.refresh_rules()
    if tree.book.log.rules == old.log.rules:
        return []
    tree.pending.update(tree.states.violations)
    _draft_agents_own_files(tree, provenance, entered)
    _wake_dormant(tree)
    if provenance.git_acted:
        for path, left in held.items():
            if tree.book.by_id.keys().isdisjoint(left.violation.breaches):
                tree.observe(path, left)
        reopen_tainted(tree, provenance, entered)
    return messages.rule_changes(old, tree.book, draft_sources)


def reopen_tainted(tree: WorkTree, provenance: Provenance, entered: set[str] | None) -> None:
    """A path that was not watched before took its baseline from the disk, which may hold a committed
    violation. `entered` are those paths, or none for all."""
    if not provenance.git_folder:
        return
    versions = InnocentVersions(tree, provenance)
    for path in provenance.each([f"{tree.root}/{name}" for name in versions.taints.by_name]):
        is_new = entered is None or path in entered or path not in tree.baseline
        if is_new and tree.tracker.scopes.at(path) and path not in tree.states.violations:
            good, taint = versions.of("HEAD", path)
            if taint:
                tree.baseline.set_version(path, good)
                tree.observe(path, return_of(taint, tree.tracker.state(path), None))
                tree.pending.add(path)


def _draft_agents_own_files(tree: WorkTree, provenance: Provenance, entered: set[str]) -> None:
    """An agent's own new rule does not lock the uncommitted files that it wrote before the rule."""
    if not (provenance.git_folder and tree.states.drafts):
        return
    own = {
        path
        for path in entered
        if path in tree.tracker.seen and (rules := tree.rules_at(path))
        if all(tree.states.is_draft(f"{tree.root}/{rule.source}") for rule in rules)
    }
    for path in own - provenance.committed(own).keys():
        tree.observe(path, seen.OwnRuleAdded(tree.baseline.state(path)))


def _wake_dormant(tree: WorkTree) -> None:
    for path, (violation, baseline) in list(tree.states.dormant.items()):
        if not tree.book.by_id.keys().isdisjoint(violation.breaches):
            if tree.tracker.state(path) == violation.state:
                tree.baseline.set(path, baseline)
            tree.observe(path, seen.RuleReturned(tree.tracker.state(path)))

import time

from hdrd.cli.common import JsonOption, RootOption, project_root, require_person
from hdrd.cli.held import Targets, choose
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes import Shape
from hdrd.decisions.log import is_meant
from hdrd.guard.access import confirm, end_background_jobs, opened
from hdrd.guard.duties import owed_now
from hdrd.store.audit import LogEntry
from hdrd.workspace.roots import has_hdr


class ConfirmedJson(Shape, frozen=True):
    path: str
    decisions: list[str]


class ConfirmJson(Shape, frozen=True):
    confirmed: list[ConfirmedJson]
    duties: list[str]
    """The rules under which agents owe nothing any more."""


def command(targets: Targets = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Accept changes that hdr holds against an agent as your own.

    Agents then no longer owe what a rule asks after those changes, such as a command that must pass.
    With no argument it accepts them all, and takes agents' background jobs to have ended.
    """
    require_person("confirm")
    top = project_root(root)
    with opened(top, read_only=False, create=has_hdr(top)) as tree:
        breaches = {path: found.breaches for path, found in tree.states.rewrites.items()}
        breaches |= {path: found.breaches for path, found in tree.states.violations.items()}
        owed = {breach.rule: breach.text for breach in owed_now(tree)}
        debts = [rule_id for rule_id in tree.ledger.debts if not targets or _is_named(rule_id, targets)]
        others = [target for target in targets or () if not any(is_meant(each, target) for each in debts)]
        paths = choose(tree, breaches, others) if others or not targets else []
        confirm(tree, paths)
        for rule_id in debts:
            tree.ledger.debts.put(rule_id, None)
        if duties := [rule_id for rule_id in debts if rule_id in owed]:
            tree.ledger.log(LogEntry(time.time(), "confirm", "hdr confirm", decisions=tuple(duties)))
        if not targets:
            end_background_jobs(tree)
    if as_json:
        confirmed = [ConfirmedJson(tree.name(path), list(breaches[path])) for path in paths]
        print_json(ConfirmJson(confirmed, duties))
        return
    for path in paths:
        say(f"Confirmed {', '.join(breaches[path])}: {'; '.join(breaches[path].values())}")
    for rule_id in duties:
        say(f"Confirmed {rule_id}, so agents no longer owe this: {owed[rule_id]}")
    if not (paths or duties):
        say("Nothing to confirm.")


def _is_named(rule_id: str, targets: list[str]) -> bool:
    return any(is_meant(rule_id, target) for target in targets)

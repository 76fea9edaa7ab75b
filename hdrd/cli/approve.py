import time
from typing import Annotated

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root, require_person
from hdrd.cli.output import print_json, say
from hdrd.decisions.log import is_meant
from hdrd.errors import HdrError
from hdrd.guard.access import opened
from hdrd.guard.approvals import APPROVAL_SECONDS, grant
from hdrd.guard.messages import named
from hdrd.store.audit import LogEntry


def command(
    rule_id: Annotated[str, typer.Argument(metavar="ID")],
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let one call through a rule that asks first, in this work tree, within 15 minutes.

    It is the call that the rule last asked about, or else the next one.
    """
    require_person("approve")
    with opened(project_root(root), read_only=False, create=True) as tree:
        rule = next((rule for rule in tree.book.by_id.values() if is_meant(rule.id, rule_id)), None)
        if rule is None:
            raise HdrError(f"{rule_id}: no such rule is in force.\n`hdr list` shows the ids.")
        if rule.level == "deny":
            raise HdrError(
                f"{rule.id} denies, and nothing approves a denial.\n"
                f"To have it ask instead: hdr revise {rule.id} --level ask --note WHY"
            )
        if rule.level == "warn":
            raise HdrError(f"{rule.id} only warns, so there is nothing to approve.")
        was_asked = grant(tree.ledger.approvals, rule.id)
        tree.ledger.log(LogEntry(time.time(), "approve", "hdr approve", decisions=(rule.id,)))
    if as_json:
        print_json(
            {"approved": rule.id, "call": "asked" if was_asked else "next", "seconds": APPROVAL_SECONDS}
        )
    else:
        call = "the call that it last asked about" if was_asked else "the next call"
        say(f"Approved: {named(rule)} lets {call} through once, within {APPROVAL_SECONDS // 60} minutes.")

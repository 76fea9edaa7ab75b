import os
import re
from typing import Annotated, Any

import typer

from hdrd.checks import kind_of
from hdrd.cli import check_flags as flags
from hdrd.cli.common import JsonOption, RootOption, hdr_root, print_json, run_by_agent, say, warn
from hdrd.cli.rules import checked, describe, today, valid_log
from hdrd.decisions.model import DECISIONS_FOLDER, AppendOnly, Decision
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.guard.access import opened, vouch
from hdrd.guard.log_changes import lockout
from hdrd.store.folders import is_known
from hdrd.workspace.git import git


def command(
    title: Annotated[str, typer.Option(help="The decision, stated as an outcome.")],
    rationale: flags.Rationale,
    kind_name: Annotated[str | None, typer.Argument(metavar="KIND", help="The same as --kind.")] = None,
    kind: flags.Kind = None,
    paths: flags.Paths = None,
    pointer: flags.Pointer = None,
    expected: flags.Expected = None,
    sha256: flags.Sha256 = None,
    pattern: flags.Pattern = None,
    tools: flags.Tools = None,
    commands: flags.Commands = None,
    written_by: flags.WrittenBy = None,
    harnesses: flags.Harnesses = None,
    events: flags.Events = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a new rule with the next free id.

    Example: hdr add append_only --path migrations --title "Migrations are final" --why "They have run"
    """
    top = hdr_root(root)
    given = flags.Given(
        paths, pointer, expected, sha256, pattern, tools, commands, written_by, harnesses, events
    )
    check = flags.build_check(top, kind or kind_name, given)
    decision = _write(top, {"date": today(), "title": title, "rationale": rationale, "check": check})
    written = decision.last_ruling.check
    with opened(top, read_only=run_by_agent()) as tree:
        vouch(tree, [f"{top}/{decision.source}"])
        outcome = kind_of(written).evaluate(written, tree.files())
    if as_json:
        print_json(describe(tree.book.log, decision))
    else:
        say(f"Added {decision.id} in {decision.source}: {kind_of(written).summary(written)}")
    if outcome.status != "PASS":
        warn(f"{decision.id} does not hold yet: {outcome.message}")
    elif isinstance(written, AppendOnly) and not os.path.lexists(f"{top}/{written.path}"):
        warn(f"{decision.id} protects nothing yet: there is no {written.path} in {top}")


def _write(root: str, entry: dict[str, Any]) -> Decision:
    # An id that another branch or an earlier commit used would collide at the next merge.
    names = git(root, "log", "--all", "--format=", "--name-only", "--", DECISIONS_FOLDER) or b""
    taken = re.findall("HDR-[0-9]{3,100}", os.fsdecode(names))
    if is_known(root):
        # A decision whose file an agent removed is still in force.
        with opened(root) as tree:
            taken += [decision.id for decision in tree.decisions.values()]
    log = valid_log(root)
    while True:
        decision_id = log.free_id(taken)
        decision, content = checked(root, decision_id, f"{DECISIONS_FOLDER}/{decision_id}.json", (entry,))
        if run_by_agent() and (fault := lockout(decision)):
            raise HdrError(f"{fault}.")
        try:
            atomic.create(f"{root}/{decision.source}", content)
        except FileExistsError:
            taken.append(decision_id)
        else:
            return decision

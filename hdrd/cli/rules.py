"""What the commands about rules share."""

import datetime
import re
from typing import Any

from hdrd.checks import kind_of
from hdrd.cli.common import warn
from hdrd.decisions.log import Log, escapes, load_log
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, Entry, InvalidDecision, Retirement, id_number
from hdrd.decisions.parse import parse_decision, render_decision
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.store.folders import is_known
from hdrd.text import some

SETTLE_FIRST = "Run `hdr restore` to undo it, or `hdr confirm` to accept it, first."


def valid_log(root: str) -> Log:
    log = load_log(root)
    if note := tampering(root):
        warn(note)
    if log.problems:
        raise HdrError(
            "\n".join([*map(str, log.problems), "Repair the decision log first; see `hdr validate`."])
        )
    return log


def tampering(root: str) -> str:
    """Says which decision files do not show the rules that are in force, if any."""
    if not is_known(root):
        return ""
    from hdrd.guard.access import opened

    with opened(root) as tree:
        held = [path for path, found in tree.ledger.violations.items() if found.by != "person"]
        names = sorted(map(tree.name, filter(tree.is_decision, held)))
    return f"{some(names)}: a change that an agent may have made is not in force." if names else ""


def empty_log_error(root: str) -> HdrError:
    return HdrError(f"{root}/{DECISIONS_FOLDER}: no decision files.\nRun `hdr init` to start the log.")


def is_meant(rule_id: str, wanted: str) -> bool:
    """An id may be given as a bare number, or in lower case."""
    number = re.fullmatch(r"(?i)(?:HDR-?)?([0-9]{1,100})", wanted)
    if number and rule_id.startswith("HDR-"):
        return id_number(rule_id) == int(number[1])
    return rule_id == wanted.upper()


def find_decision(log: Log, wanted: str) -> Decision:
    found = [decision for decision in log.decisions if decision.id == wanted]
    found = found or [decision for decision in log.decisions if is_meant(decision.id, wanted)]
    if len(found) != 1:
        raise HdrError(f"{DECISIONS_FOLDER}: no decision {wanted}.\n`hdr list` shows the ids.")
    return found[0]


def standing(log: Log, decision: Decision) -> str:
    if decision.id in log.superseded_by:
        return "superseded"
    return "retired" if isinstance(decision.history[-1], Retirement) else "active"


def describe(log: Log, decision: Decision) -> dict[str, Any]:
    ruling = decision.last_ruling
    return {
        "id": decision.id,
        "status": standing(log, decision),
        "title": ruling.title,
        "rationale": ruling.rationale,
        "check": ruling.check,
        "summary": kind_of(ruling.check).summary(ruling.check),
        "date": decision.history[-1].date,
        "source": decision.source,
    }


def today() -> str:
    return datetime.date.today().isoformat()


def checked(
    root: str, decision_id: str, source: str, history: tuple[Entry | dict[str, Any], ...]
) -> tuple[Decision, bytes]:
    """The decision and its file's bytes, held to the same rules as a file written by hand."""
    try:
        decision = parse_decision(render_decision(decision_id, history), source)
        if problems := list(escapes(decision, root)):
            raise InvalidDecision(*problems)
    except InvalidDecision as error:
        causes = [f"{found.place.rpartition('.')[2]}: {found.cause}" for found in error.problems]
        raise HdrError("\n".join([*causes, "Nothing was written."])) from None
    return decision, render_decision(decision_id, decision.history)


def append_entry(root: str, decision: Decision, entry: Entry | dict[str, Any]) -> Decision:
    """A person's append. It is in force at once, and no agent is blamed for it."""
    from hdrd.guard.access import opened, vouch

    path = f"{root}/{decision.source}"
    for old in load_log(root).decisions if decision.supersedes else ():
        if old.id in decision.supersedes and not isinstance(old.history[-1], Retirement):
            raise HdrError(
                f"{decision.source}: this schema 1 record supersedes {old.id}, which schema 2 cannot say.\n"
                f"Run `hdr retire {old.id}` first."
            )
    grown, content = checked(root, decision.id, decision.source, (*decision.history, entry))
    with opened(root, read_only=False) as tree:
        if path in tree.ledger.violations:
            raise HdrError(f"{decision.source}: holds a change that an agent may have made.\n{SETTLE_FIRST}")
        atomic.write(path, content)
        vouch(tree, [path])
    return grown

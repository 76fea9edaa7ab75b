"""What the commands about rules share."""

from collections.abc import Mapping
from typing import Any, Self

from hdrd.cli.output import warn
from hdrd.cli.shapes import Json, Shape, as_in_file
from hdrd.decisions import authoring
from hdrd.decisions.log import Log, load_log
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, Examples, Rule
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
        way_out = "Upgrade hdr" if log.needs_upgrade else "Repair the decision log"
        raise HdrError("\n".join([*map(str, log.problems), f"{way_out} first; see `hdr validate`."]))
    return log


def tampering(root: str) -> str:
    """Says which decision files do not show the rules that are in force, if any."""
    if not is_known(root):
        return ""
    from hdrd.guard.access import opened

    with opened(root) as tree:
        held = [path for path, found in tree.states.violations.items() if found.by != "person"]
        names = sorted(map(tree.name, filter(tree.is_decision, held)))
    return f"{some(names)}: a change that an agent may have made is not in force." if names else ""


def empty_log_error(root: str) -> HdrError:
    return HdrError(f"{root}/{DECISIONS_FOLDER}: no decision files.\nRun `hdr init` to start the log.")


class RuleJson(Shape, frozen=True):
    """A rule in `--json` output. These fields are released: add to them, but rename none."""

    id: str
    status: str
    title: str
    rationale: str
    check: Json
    """As in the decision file."""
    summary: str
    date: str | None
    source: str
    level: str
    instead: str | None
    note: str | None
    examples: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, log: Log, decision: Decision) -> Self:
        last, rule = decision.last_ruling, Rule.of(decision)
        examples = last.examples or Examples()
        return cls(
            id=decision.id,
            status=log.standing(decision),
            title=last.title,
            rationale=last.rationale,
            check=as_in_file(last.check),
            summary=last.check.summary(),
            date=decision.history[-1].date,
            source=decision.source,
            level=rule.level,
            instead=rule.instead or None,
            note=decision.history[-1].note or None,
            examples={"stops": examples.stops, "allows": examples.allows},
        )


def level_mark(level: str) -> str:
    return "" if level == "deny" else f" [{level}]"


def extra_lines(entry: Mapping[str, Any]) -> list[str]:
    """The advice, note and examples of a history entry or a `RuleJson`, for a terminal."""
    lines = [f"{name.title()}: {entry[name]}" for name in ("instead", "note") if entry.get(name)]
    return lines + [
        f"{name.title()}: {text}" for name, texts in entry.get("examples", {}).items() for text in texts
    ]


def append_entry(root: str, log: Log, decision: Decision, entry: authoring.RawEntry) -> Decision:
    """A person's append. It is in force at once, and no agent is blamed for it."""
    from hdrd.guard.access import opened, vouch

    path = f"{root}/{decision.source}"
    grown, content = authoring.appended(root, log, decision, entry)
    with opened(root, read_only=False) as tree:
        if path in tree.states.violations:
            raise HdrError(f"{decision.source}: holds a change that an agent may have made.\n{SETTLE_FIRST}")
        atomic.write(path, content)
        vouch(tree, [path])
    return grown

"""What the commands about rules share."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from hdrd.cli.common import hdr_root, project_root
from hdrd.cli.output import warn
from hdrd.cli.shapes import Json, Shape, as_in_file
from hdrd.decisions import authoring
from hdrd.decisions.log import Log, load_all, load_log
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, Examples, Rule
from hdrd.decisions.sources import PERSONAL, is_own, is_personal, personal_source
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.files.view import DISK
from hdrd.guard.in_force import files_surely_in_force
from hdrd.guard.shared_blame import SharedBlame, Vouched
from hdrd.places import Places
from hdrd.store.folders import is_known
from hdrd.text import some

if TYPE_CHECKING:
    from pathlib import Path

SETTLE_FIRST = "Run `hdr restore` to undo it, or `hdr confirm` to accept it, first."


def valid_log(root: str, *, only_personal: bool = False) -> Log:
    """The rules of every source, or only the person's."""
    places = Places.of()
    log = load_log(root, [personal_source(places)]) if only_personal else load_all(root, places)
    if note := tampering(root, only_personal=only_personal):
        warn(note)
    if log.problems:
        way_out = "Upgrade hdr" if log.needs_upgrade else "Repair the decision log"
        raise HdrError("\n".join([*map(str, log.problems), f"{way_out} first; see `hdr validate`."]))
    return log


def find_decision(option: Path | None, wanted: str, *, user: bool) -> tuple[str, Log, Decision]:
    """The root, its log, and the decision that a person named. A personal one needs no repository."""
    wanted = f"{PERSONAL}/{wanted}" if user and is_own(wanted) else wanted
    only_personal = user or is_personal(wanted.lower())
    root = project_root(option) if only_personal else hdr_root(option)
    log = valid_log(root, only_personal=only_personal)
    return root, log, log.find(wanted)


def tampering(root: str, *, only_personal: bool = False) -> str:
    """Says which decision files do not show the rules that are in force, if any."""
    names = _held_personal()
    if is_known(root) and not only_personal and (names or not files_surely_in_force(root, Places.of())):
        from hdrd.guard.access import opened

        with opened(root) as tree:
            held = [path for path, found in tree.states.violations.items() if found.by != "person"]
            names = sorted(map(tree.name, filter(tree.is_decision, held)))
    return f"{some(names)}: a change that an agent may have made is not in force." if names else ""


def _held_personal() -> list[str]:
    return SharedBlame().held_in(personal_source(Places.of()).folder)


def vouch_for_personal(path: str) -> None:
    """No repository's running agent is blamed for what the person just wrote."""
    SharedBlame().put(path, Vouched(DISK.digest(path)))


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

    path = os.path.join(root, decision.source)
    grown, content = authoring.appended(root, log, decision, entry)
    if is_personal(decision.id):
        if path in _held_personal():
            raise HdrError(f"{path}: holds a change that an agent may have made.\n{SETTLE_FIRST}")
        atomic.write(path, content)
        vouch_for_personal(path)
        return grown
    with opened(root, read_only=False) as tree:
        if path in tree.states.violations:
            raise HdrError(f"{decision.source}: holds a change that an agent may have made.\n{SETTLE_FIRST}")
        atomic.write(path, content)
        vouch(tree, [path])
    return grown

"""Writing decision files: new rules, appended entries and the starter rules.

What is written is held to the same rules as a file written by hand. Who may write is the caller's question.
"""

import datetime
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from hdrd.checks import history_check, hooks_check
from hdrd.checks.base import Check
from hdrd.decisions.flaws import flaws
from hdrd.decisions.log import Log, escapes
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, Entry, InvalidDecision, Retirement, Ruling
from hdrd.decisions.parse import NEWEST_SCHEMA, UPGRADE_HINT, parse_decision, render_decision
from hdrd.decisions.sources import OWN, Source, is_own, is_personal, plain_id, source_name
from hdrd.errors import HdrError
from hdrd.files import atomic

RawEntry = dict[str, Any]
"""A history entry that has not been validated yet."""


class DecisionFile(NamedTuple):
    decision: Decision
    content: bytes


class Extras(NamedTuple):
    """The optional parts of a ruling. None keeps an earlier version's, and an empty value removes it."""

    level: str | None = None
    instead: str | None = None
    note: str | None = None
    stops: list[str] | None = None
    allows: list[str] | None = None

    def fields(self, earlier: Ruling | None = None) -> RawEntry:
        """As they are written. Defaults are left out, since they would need schema 3 for nothing."""
        old = to_builtins(earlier) if earlier else {}
        # A note explains one entry, so it is never carried over.
        kept = {"level": old.get("level"), "instead": old.get("instead"), **old.get("examples", {})}
        parts = kept | {name: value for name, value in self._asdict().items() if value is not None}
        examples = {name: list(filter(None, parts.pop(name, ()))) for name in ("stops", "allows")}
        parts["examples"] = {name: texts for name, texts in examples.items() if texts}
        return {name: value for name, value in parts.items() if value and (name, value) != ("level", "deny")}


def ruling(title: str, rationale: str, check: Check | dict[str, Any], **extras: Any) -> RawEntry:
    return {"date": _today(), "title": title, "rationale": rationale, "check": check, **extras}


def retirement(rationale: str) -> RawEntry:
    return {"date": _today(), "status": "retired", "rationale": rationale}


def create(
    root: str,
    log: Log,
    entry: RawEntry,
    taken: Iterable[str] = (),
    objection: Callable[[Decision], str | None] = lambda _: None,
    source: Source = OWN,
) -> Decision:
    """Write a new decision under an id that is neither in the log nor `taken`. No file is replaced."""
    taken = list(taken)
    while True:
        decision_id = log.free_id(taken, source)
        decision, content = _validated(
            root, decision_id, f"{source.folder}/{plain_id(decision_id)}.json", (entry,)
        )
        if fault := objection(decision):
            raise HdrError(f"{fault}.")
        try:
            atomic.create(os.path.join(root, decision.source), content)
        except FileExistsError:
            taken.append(decision_id)
        else:
            return decision


def appended(root: str, log: Log, decision: Decision, entry: RawEntry) -> DecisionFile:
    """The decision's file with one more entry. It is not written yet."""
    if not (is_own(decision.id) or is_personal(decision.id)):
        pack = source_name(decision.id)
        raise HdrError(
            f"{decision.id} belongs to the pack {pack}, which is changed only at its origin.\n"
            f"Change it there and run `hdr pack update {pack}`, or run `hdr pack remove {pack}`."
        )
    for old in log.decisions:
        if old.id in decision.supersedes and not isinstance(old.history[-1], Retirement):
            raise HdrError(
                f"{decision.source}: this schema 1 record supersedes {old.id}, which schema 2 cannot say.\n"
                f"Run `hdr retire {old.id}` first."
            )
    return _validated(root, decision.id, decision.source, (*decision.history, entry), decision.schema_version)


def write_starters(root: str, log: Log, harnesses: list[str]) -> list[Decision]:
    """Give a log the rules that protect it and hdr's hooks, and return those that were written."""
    if not os.path.lexists(ignore := f"{root}/.hdr/.gitignore"):
        atomic.create(ignore, b"runs/\n")
    return [create(root, log, entry) for entry in _missing_starters(log, harnesses)]


def _missing_starters(log: Log, harnesses: list[str]) -> Iterator[RawEntry]:
    """A starter that was ever decided, even if since retired, is not brought back."""
    decided = [entry.check for known in log.decisions for entry in known.history if isinstance(entry, Ruling)]
    if history_check(DECISIONS_FOLDER) not in decided:
        yield ruling(
            "Decisions are added, never rewritten",
            "The log shows what was decided and why only if nobody can quietly change it.",
            history_check(DECISIONS_FOLDER),
        )
    if not any(check.required_harnesses for check in decided):
        yield ruling(
            "hdr runs in every harness we use",
            "A decision binds an agent only while its harness asks hdr.",
            hooks_check(harnesses),
        )


def upgrade_notice(log: Log, written: Iterable[Decision]) -> str | None:
    """What to say when one of the written files is the first of schema 3 in a log that had none."""
    first = next(filter(_blocks_first_release, written), None)
    if first is None or any(map(_blocks_first_release, log.decisions)):
        return None
    return (
        f"{first.source} is this repository's first file of schema 3. Teammates and CI must upgrade hdr: "
        "a release that reads only schema 2 blocks agents on it."
    )


def _blocks_first_release(decision: Decision) -> bool:
    """It reads no other source than the repository's own log."""
    return decision.schema_version >= 3 and is_own(decision.id)


def unwritten(root: str, entry: RawEntry) -> Decision:
    """A rule that is only tried or shown. Raises HdrError for what `hdr add` would refuse."""
    return _parsed(root, "HDR-000", "", (entry,))


def _parsed(root: str, decision_id: str, source: str, history: tuple[Entry | RawEntry, ...]) -> Decision:
    try:
        content = render_decision(plain_id(decision_id), history, NEWEST_SCHEMA)
        decision = parse_decision(content, source, source_name(decision_id))
        problems = list(escapes(decision, root)) or list(flaws(decision, root))
    except InvalidDecision as error:
        problems = list(error.problems)
    if problems:
        causes = (f"{each.place.rpartition('.')[2]}: {each.cause}" for each in problems)
        raise HdrError("\n".join(cause.removesuffix(UPGRADE_HINT) for cause in causes))
    return decision


def _validated(
    root: str, decision_id: str, source: str, history: tuple[Entry | RawEntry, ...], old_version: int = 2
) -> DecisionFile:
    """The file for a history whose last entry is new."""
    in_file = plain_id(decision_id)
    try:
        decision = _parsed(root, decision_id, source, history)
    except HdrError as error:
        raise HdrError(f"{error}\nNothing was written.") from None
    # Schema 2 where it will do, since the first release blocks agents on a file of schema 3.
    version = max(old_version, 3 if decision.history[-1].needs_schema_3() else 2)
    return DecisionFile(
        replace(decision, schema_version=version), render_decision(in_file, decision.history, version)
    )


def _today() -> str:
    return datetime.date.today().isoformat()

"""A subject is a rule or a record, reduced to what evidence and scores need to know about it."""

import contextlib
import datetime
import hashlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from hdrd.decisions.log import Log
from hdrd.decisions.model import Check
from hdrd.records.model import split_test
from hdrd.records.names import parse_name
from hdrd.trust.entries import RecordName, RuleName, SubjectName
from hdrd.trust.path_patterns import Pattern

if TYPE_CHECKING:
    from hdrd.records.model import Record


class Claim(Struct, frozen=True):
    observable: str
    threshold: str
    verify_after: datetime.date | None

    def __str__(self) -> str:
        return f"{self.observable} {self.threshold}".strip()


class Structure(Struct, frozen=True, omit_defaults=True):
    decision: str = ""
    """The start of the decision's text, on one line."""
    affected: tuple[Pattern, ...] = ()
    invariants: tuple[str, ...] = ()
    post_conditions: tuple[str, ...] = ()
    admissibility: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    problems: tuple[str, ...] = ()


class GuardTest(NamedTuple):
    pattern: Pattern
    selector: str
    """The part after `::`, if only some of the file's tests are meant."""

    def __str__(self) -> str:
        return "::".join(filter(None, (self.pattern.text, self.selector)))


class Subject(Struct, frozen=True):
    id: str
    """What to type on a command line."""
    kind: Literal["rule", "record"]
    path: str
    title: str
    status: str
    is_live: bool
    name: SubjectName
    structure: Structure
    guard_tests: tuple[GuardTest, ...] = ()
    code_references: tuple[Pattern, ...] = ()
    enforced_by: tuple[str, ...] = ()
    replaced_parts: tuple[str, ...] = ()
    """A line for each clause that a later record supersedes, naming the clause and that record."""

    @property
    def governed(self) -> tuple[Pattern, ...]:
        return *self.structure.affected, *(test.pattern for test in self.guard_tests), *self.code_references

    @property
    def watched(self) -> tuple[Pattern, ...]:
        """The paths whose change is drift: the affected ones or, if none are named, all it governs."""
        return self.structure.affected or self.governed


def rule_subjects(log: Log) -> Iterator[Subject]:
    in_force = {rule.id for rule in log.rules}
    for decision in log.decisions:
        ruling, is_live = decision.last_ruling, decision.id in in_force
        status = "active" if is_live else "superseded" if decision.id in log.superseded_by else "retired"
        structure = Structure(ruling.title, tuple(_check_patterns(ruling.check)))
        name = RuleName(decision.id)
        yield Subject(decision.id, "rule", decision.source, ruling.title, status, is_live, name, structure)


def record_subject(root: str, record: "Record", structure: Structure, label: str) -> Subject:
    digest = hashlib.sha256(structure.decision.encode()).hexdigest()[:16] if structure.decision else ""
    number = (record.date or "") if record.number is None else str(record.number)
    referenced = dict.fromkeys(reference.path.removeprefix("./") for reference in record.code_references)
    is_replaced = any(not link.clause for link in record.superseded_by)
    return Subject(
        id=label,
        kind="record",
        path=record.path,
        title=record.title,
        status="superseded" if is_replaced else record.status or "",
        is_live=record.is_live,
        name=RecordName(record.path, number, parse_name(record.slug).words, record.title, digest),
        structure=structure,
        guard_tests=tuple(_guard_tests(record)),
        code_references=tuple(
            Pattern.literal(path) if os.path.exists(f"{root}/{path}") else Pattern.ending(path)
            for path in referenced
            if ".." not in path.split("/")
        ),
        enforced_by=tuple(dict.fromkeys(rule.value for rule in record.enforced_by)),
        replaced_parts=tuple(
            f"{link.clause} (by {link.ref})" for link in record.superseded_by if link.clause
        ),
    )


def _check_patterns(check: Check) -> Iterator[Pattern]:
    return map(Pattern.of if check.takes_globs else Pattern.literal, check.named_paths)


def _guard_tests(record: "Record") -> Iterator[GuardTest]:
    for test in record.guard_tests:
        path, selector = split_test(test.value)
        # `hdr lint` reports a guard test that names no file.
        with contextlib.suppress(ValueError):
            if ".." not in path.split("/"):
                yield GuardTest(Pattern.of(path), selector)

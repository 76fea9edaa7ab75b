"""A decision as a test specification."""

from typing import Any

from msgspec import Struct

from hdrd.trust.overview import Repository
from hdrd.trust.subjects import Claim, Subject


class Specification(Struct):
    id: str
    title: str
    path: str
    status: str | None
    decision: str
    affected_paths: list[str]
    invariants: tuple[str, ...]
    post_conditions: tuple[str, ...]
    admissibility: tuple[str, ...]
    claims: tuple[Claim, ...]
    guard_tests: list[str]
    checks: dict[str, Any]
    """By rule id: this rule's own check, or the checks of the rules that enforce this record."""

    @property
    def is_empty(self) -> bool:
        return not any((self.invariants, self.post_conditions, self.admissibility, self.claims, self.checks))


def specify(repository: Repository, subject: Subject) -> Specification:
    structure = subject.structure
    rule_ids = (subject.id,) if subject.kind == "rule" else subject.enforced_by
    return Specification(
        id=subject.id,
        title=subject.title,
        path=subject.path,
        status=subject.status or None,
        decision=structure.decision,
        affected_paths=[pattern.text for pattern in structure.affected],
        invariants=structure.invariants,
        post_conditions=structure.post_conditions,
        admissibility=structure.admissibility,
        claims=structure.claims,
        guard_tests=list(map(str, subject.guard_tests)),
        checks={rule.id: rule.check for rule in repository.log.rules if rule.id in rule_ids},
    )

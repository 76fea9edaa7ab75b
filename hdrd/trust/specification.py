"""A decision as a test specification."""

import shlex
from collections.abc import Iterator
from typing import Any

import msgspec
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


def markdown_lines(spec: Specification) -> Iterator[str]:
    yield f"# Test specification for {spec.id}: {spec.title}"
    yield f"\nFrom `{spec.path}`" + (f" ({spec.status})." if spec.status else ".")
    if spec.decision:
        yield f"\n> {spec.decision}"
    checks = [f"{rule}: `{msgspec.json.encode(check).decode()}`" for rule, check in spec.checks.items()]
    sections = (
        ("Affected paths", "The code under test.", [f"`{path}`" for path in spec.affected_paths]),
        ("Invariants", "Each holds for every input and in every state.", spec.invariants),
        ("Post-conditions", "Each holds once the decision is carried out.", spec.post_conditions),
        ("Admissibility", "The limits on what may be done; test that each is kept.", spec.admissibility),
        ("Claims", "Each is measured once its date has come.", list(map(_claim_line, spec.claims))),
        ("Checks", "hdr enforces these itself.", checks),
        ("Guard tests", "The tests go here.", [f"`{test}`" for test in spec.guard_tests]),
    )
    for heading, purpose, entries in sections:
        if entries:
            yield f"\n## {heading}\n\n{purpose}\n"
            yield from (f"{number}. {entry}" for number, entry in enumerate(entries, 1))
    yield f"\nAttach the results with `hdr evidence add {shlex.quote(spec.id)} --junit REPORT.xml`."


def _claim_line(claim: Claim) -> str:
    threshold = f": {claim.threshold}" if claim.threshold else ""
    return (
        claim.observable + threshold + (f" (verify after {claim.verify_after})" if claim.verify_after else "")
    )

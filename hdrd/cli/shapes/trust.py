"""Evidence, claims, notes and what needs verifying."""

from __future__ import annotations

import datetime
from typing import TYPE_CHECKING, Self

from hdrd.cli.shapes import Shape

if TYPE_CHECKING:
    from hdrd.trust.assessment import Weighed
    from hdrd.trust.evidence_folder import EvidenceFolder
    from hdrd.trust.notes import Overlap
    from hdrd.trust.overview import Assessment
    from hdrd.trust.scan import Concern
    from hdrd.trust.snapshots import Drift
    from hdrd.trust.subjects import Claim


class DriftJson(Shape, frozen=True):
    changed: list[str]
    added: list[str]
    removed: list[str]

    @classmethod
    def of(cls, drift: Drift | None) -> Self | None:
        return None if drift is None else cls(drift.changed, drift.added, drift.removed)


class ClaimJson(Shape, frozen=True):
    observable: str
    threshold: str
    verify_after: datetime.date | None

    @classmethod
    def of(cls, claim: Claim) -> Self:
        return cls(claim.observable, claim.threshold, claim.verify_after)


class ClaimNameJson(Shape, frozen=True):
    observable: str
    threshold: str


class EvidenceJson(Shape, frozen=True):
    id: str
    path: str
    recorded: datetime.datetime
    kind: str
    verdict: str
    cl: int
    test: str | None
    claim: ClaimNameJson | None
    summary: str
    expires: datetime.date | None
    status: str
    superseded_by: str | None
    expired: bool
    drift: DriftJson | None
    score: float | None
    arithmetic: str | None

    @classmethod
    def of(cls, item: Weighed, ledger: EvidenceFolder) -> Self:
        evidence, claim = item.evidence, item.evidence.claim
        kind = "claim" if claim else "test" if evidence.test else "observation"
        return cls(
            id=evidence.id,
            path=ledger.paths[evidence.id],
            recorded=evidence.recorded,
            kind="measurement" if evidence.is_measurement else kind,
            verdict=evidence.verdict,
            cl=evidence.level,
            test=evidence.test or None,
            claim=ClaimNameJson(claim.observable, claim.threshold) if claim else None,
            summary=evidence.summary,
            expires=evidence.expires,
            status="active" if item.score else "superseded",
            superseded_by=item.superseded_by,
            expired=item.is_expired,
            drift=DriftJson.of(item.drift),
            score=float(item.score.value) if item.score else None,
            arithmetic=item.score.arithmetic if item.score else None,
        )


class AssessmentJson(Shape, frozen=True):
    id: str
    kind: str
    path: str
    title: str
    r_eff: float | None
    state: str
    reasons: list[str]

    @classmethod
    def of(cls, found: Assessment) -> Self:
        return cls(found.id, found.kind, found.path, found.title, found.r_eff, found.state, found.reasons)


class ConcernJson(Shape, frozen=True):
    kind: str
    id: str
    title: str
    path: str
    r_eff: float | None
    state: str
    message: str
    next_step: str
    paths: list[str]

    @classmethod
    def of(cls, it: Concern) -> Self:
        return cls(it.kind, it.id, it.title, it.path, it.r_eff, it.state, it.message, it.next_step, it.paths)


class OverlapJson(Shape, frozen=True):
    kind: str
    id: str
    text: str
    containment: float
    level: str

    @classmethod
    def of(cls, overlap: Overlap) -> Self:
        return cls(overlap.kind, overlap.id, overlap.text, overlap.containment, overlap.level)

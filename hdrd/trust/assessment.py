"""How far one decision can be trusted now. This is computed from its evidence, and never stored."""

import datetime
from decimal import Decimal

from msgspec import Struct

from hdrd.trust import scores
from hdrd.trust.entries import BaselineEntry, ClaimName, Evidence, Snapshot
from hdrd.trust.evidence_folder import EvidenceFolder
from hdrd.trust.snapshots import Drift, drift_between
from hdrd.trust.subjects import Claim, Subject


class Weighed(Struct, frozen=True):
    """One item of evidence, and what it counts for today."""

    evidence: Evidence
    score: scores.Score | None
    """None once it is superseded."""
    superseded_by: str | None = None
    is_expired: bool = False
    drift: Drift | None = None


class Standing(Struct, frozen=True):
    subject: Subject
    weighed: list[Weighed]
    """Oldest first."""
    baseline: BaselineEntry | None
    baseline_drift: Drift | None
    today: datetime.date

    @property
    def active(self) -> list[Weighed]:
        return [item for item in self.weighed if item.score]

    @property
    def r_eff(self) -> float | None:
        return None if self._exact_r_eff is None else float(self._exact_r_eff)

    @property
    def state(self) -> scores.State:
        return scores.state_of(self._exact_r_eff)

    @property
    def _exact_r_eff(self) -> Decimal | None:
        return scores.r_eff(item.score for item in self.weighed if item.score)

    def claim_status(self, claim: Claim) -> str:
        """The verdict of the claim's evidence; without any, "waiting" until its date and then "due"."""
        topic = ClaimName(claim.observable, claim.threshold).topic
        for item in self.active:
            if item.evidence.topic == topic:
                return item.evidence.verdict
        return "due" if claim.verify_after and claim.verify_after <= self.today else "waiting"


def assess(
    subject: Subject,
    entries: list[BaselineEntry | Evidence],
    ledger: EvidenceFolder,
    now: Snapshot | None,
    today: datetime.date,
) -> Standing:
    """`entries` are the subject's own, oldest first. Without `now`, drift is not looked for."""

    def drift_since(then: Snapshot) -> Drift | None:
        if now is None or now.digest == then.digest:
            return None
        listed = ledger.files_of(then)
        return Drift() if listed is None else drift_between(listed, now.files or {})

    evidence = [entry for entry in entries if isinstance(entry, Evidence)]
    successors = _successors(evidence)
    weighed = []
    for item in evidence:
        if item.id in successors:
            weighed.append(Weighed(item, None, superseded_by=successors[item.id]))
            continue
        drift, is_expired = drift_since(item.snapshot), item.expires is not None and item.expires < today
        score = scores.score(item.verdict, item.level, expired=is_expired, drifted=drift is not None)
        weighed.append(Weighed(item, score, is_expired=is_expired, drift=drift))
    baseline = next((entry for entry in reversed(entries) if isinstance(entry, BaselineEntry)), None)
    return Standing(subject, weighed, baseline, drift_since(baseline.snapshot) if baseline else None, today)


def _successors(evidence: list[Evidence]) -> dict[str, str]:
    """For each superseded item's id, the id of the first that superseded it."""
    successors: dict[str, str] = {}
    latest: dict[tuple[str, ...], str] = {}
    seen = set()
    for item in evidence:
        replaced = [earlier for earlier in item.supersedes if earlier in seen]
        if topic := item.topic:
            replaced += [latest[topic]] if topic in latest else []
            latest[topic] = item.id
        for earlier in replaced:
            successors.setdefault(earlier, item.id)
        seen.add(item.id)
    return successors

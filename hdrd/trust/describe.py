"""A decision's standing and specification, as JSON values and as text."""

from collections.abc import Iterator

from hdrd.text import counted, one_line
from hdrd.trust.assessment import Standing, Weighed


def r_eff_line(standing: Standing) -> str:
    if standing.r_eff is None:
        return "R_eff: unassessed (no evidence)"
    return f"R_eff {standing.r_eff} ({standing.state})"


def evidence_lines(item: Weighed) -> Iterator[str]:
    evidence = item.evidence
    about = evidence.label if evidence.topic else "observation"
    yield f"{evidence.id}  {evidence.recorded:%Y-%m-%d}  {evidence.verdict}, CL{evidence.level}  {about}"
    yield f"  {item.score.arithmetic}" if item.score else f"  superseded by {item.superseded_by}"
    if item.drift:
        yield f"  drift: {item.drift}"
    if evidence.expires:
        yield f"  {'expired after' if item.is_expired else 'valid until'} {evidence.expires}"
    if evidence.summary:
        yield f"  {one_line(evidence.summary)}"


def standing_lines(standing: Standing) -> Iterator[str]:
    active = standing.active
    lowest = f", the lowest score among {counted(len(active), 'active item')}" if active else ""
    yield r_eff_line(standing) + lowest
    for item in active:
        yield from (f"  {line}" for line in evidence_lines(item))
    if superseded := len(standing.weighed) - len(active):
        yield f"  {counted(superseded, 'superseded item')}: `hdr evidence list {standing.subject.id}`"
    if standing.baseline:
        since = standing.baseline_drift or "no drift"
        yield f"Baseline: {standing.baseline.recorded:%Y-%m-%d}, since then {since}"
    for number, claim in enumerate(standing.subject.structure.claims, 1):
        when = f", verify after {claim.verify_after}" if claim.verify_after else ""
        yield f"Claim {number}: {claim}{when} ({standing.claim_status(claim)})"

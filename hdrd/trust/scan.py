"""What needs attention, worst first, each with its next step."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

from msgspec import Struct

from hdrd.decisions.model import Problem
from hdrd.text import counted, some
from hdrd.trust.assessment import Standing, Weighed
from hdrd.trust.entries import ClaimName, Evidence
from hdrd.trust.scores import DEGRADED_BELOW, State
from hdrd.trust.snapshots import Drift
from hdrd.trust.subjects import Subject

Kind = Literal["unreadable", "failed", "expired", "drift", "weak", "claim_due"]
_VERDICT = "--verdict accepted|partial|failed"


class Concern(Struct, frozen=True):
    kind: Kind
    id: str
    title: str
    path: str
    r_eff: float | None
    state: State
    message: str
    next_step: str
    paths: list[str] = []


def worst_first(concerns: Iterable[Concern]) -> list[Concern]:
    """Unreadable files come first, then by score. A decision without evidence follows the degraded."""
    kinds = get_args(Kind)

    def rank(concern: Concern) -> tuple[bool, float, int]:
        r_eff = float(DEGRADED_BELOW) if concern.r_eff is None else concern.r_eff
        return concern.kind != "unreadable", r_eff, kinds.index(concern.kind)

    return sorted(concerns, key=rank)


def unreadable(problem: Problem) -> Concern:
    step = "Repair the file, or restore it from git; until then it counts for nothing."
    return Concern(
        "unreadable", "", "", problem.source, None, "unassessed", str(problem), step, [problem.source]
    )


def concerns_of(standing: Standing) -> Iterator[Concern]:
    subject = standing.subject
    command = shlex.quote(subject.id)

    def concern(kind: Kind, message: str, step: str, drift: Drift | None = None) -> Concern:
        paths = drift.paths if drift else []
        return Concern(
            kind,
            subject.id,
            subject.title,
            subject.path,
            standing.r_eff,
            standing.state,
            message,
            step,
            paths,
        )

    # A whole test suite goes stale at once: evidence with the same cause and cure is one concern.
    grouped: dict[tuple[Kind, str, str], list[Weighed]] = defaultdict(list)
    for item in standing.active:
        for kind, cause, advice in _faults(item):
            grouped[kind, cause, f"{advice} `{_renewal(subject, item.evidence)}`."].append(item)
    for (kind, cause, step), group in grouped.items():
        labels = some([item.evidence.label for item in group], 3)
        yield concern(kind, f"{cause}: {labels}", step, group[0].drift if kind == "drift" else None)
    if (drift := standing.baseline_drift) and not standing.active:
        step = f"Check that the decision still holds, then run `hdr measure {command} {_VERDICT}`."
        yield concern("drift", f"drift since the baseline ({drift})", step, drift)
    for number, claim in enumerate(subject.structure.claims, 1):
        if claim.verify_after and standing.claim_status(claim) == "due":
            overdue = counted((standing.today - claim.verify_after).days, "day")
            message = f"pending verification since {claim.verify_after} ({overdue}): {claim}"
            step = f"Measure it, then run `hdr evidence add {command} --claim {number} {_VERDICT}`."
            yield concern("claim_due", message, step)
    for cause in subject.structure.problems:
        yield concern("unreadable", f"{subject.path}: {cause}", "Correct the record.")


def _faults(item: Weighed) -> list[tuple[Kind, str, str]]:
    evidence = item.evidence
    faults: list[tuple[Kind, str, str]] = []
    if evidence.verdict == "failed":
        faults.append(("failed", "failed", "Supersede the decision, or fix the code and then run"))
    if item.is_expired:
        faults.append(("expired", f"expired after {evidence.expires}", "Check it again, then run"))
    if item.drift:
        faults.append(("drift", f"drift ({item.drift})", "Check it against the changed files, then run"))
    if not faults and item.score and item.score.value < DEGRADED_BELOW:
        cause = f"weak evidence ({evidence.verdict}, CL{evidence.level})"
        where = (
            "against a baseline (`hdr baseline`)"
            if evidence.is_measurement
            else "in the decision's own setting"
        )
        faults.append(("weak", cause, f"Check it {where}, then run"))
    return faults


def _renewal(subject: Subject, evidence: Evidence) -> str:
    """The command whose evidence supersedes this item."""
    name = shlex.quote(subject.id)
    if evidence.is_measurement:
        return f"hdr measure {name} {_VERDICT}"
    if evidence.test:
        return f"hdr evidence add {name} --junit REPORT.xml"
    for number, claim in enumerate(subject.structure.claims, 1):
        if ClaimName(claim.observable, claim.threshold).topic == evidence.topic:
            return f"hdr evidence add {name} --claim {number} {_VERDICT}"
    return f"hdr evidence add {name} --supersedes {evidence.id} {_VERDICT}"

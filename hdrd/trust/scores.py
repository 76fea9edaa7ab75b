"""The arithmetic of trust, in decimals so that the boundaries are exact."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from msgspec import Struct

Verdict = Literal["accepted", "partial", "failed"]
State = Literal["unassessed", "healthy", "degraded", "at risk"]

VERDICT_SCORES: dict[Verdict, Decimal] = {
    "accepted": Decimal("1.0"),
    "partial": Decimal("0.5"),
    "failed": Decimal("0.0"),
}
PENALTIES = {3: Decimal("0.0"), 2: Decimal("0.1"), 1: Decimal("0.4"), 0: Decimal("0.9")}
"""By congruence level: how closely the evidence's setting matches the decision's."""
EXPIRED_CAP = Decimal("0.1")
DRIFTED_CAP = Decimal("0.4")
DEGRADED_BELOW = Decimal("0.5")
AT_RISK_BELOW = Decimal("0.3")


class Score(Struct, frozen=True):
    value: Decimal
    arithmetic: str


def score(verdict: Verdict, level: int, *, expired: bool = False, drifted: bool = False) -> Score:
    base, penalty = VERDICT_SCORES[verdict], PENALTIES[level]
    value = max(Decimal("0.0"), base - penalty)
    arithmetic = f"max(0, {base} {verdict} - {penalty} CL{level}) = {value}"
    for applies, cap, cause in ((drifted, DRIFTED_CAP, "drift"), (expired, EXPIRED_CAP, "expiry")):
        if applies and value > cap:
            value = cap
            arithmetic += f", capped at {cap} by {cause}"
    return Score(value, arithmetic)


def r_eff(active: Iterable[Score]) -> Decimal | None:
    """The lowest score. An average would let good evidence hide bad evidence."""
    return min((each.value for each in active), default=None)


def state_of(value: Decimal | None) -> State:
    if value is None:
        return "unassessed"
    if value < AT_RISK_BELOW:
        return "at risk"
    return "degraded" if value < DEGRADED_BELOW else "healthy"

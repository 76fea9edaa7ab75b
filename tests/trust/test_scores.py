from decimal import Decimal

import pytest

from hdrd.trust.scores import r_eff, score, state_of


@pytest.mark.parametrize(
    ("verdict", "by_level"),
    [("accepted", "0.1 0.6 0.9 1.0"), ("partial", "0.0 0.1 0.4 0.5"), ("failed", "0.0 0.0 0.0 0.0")],
)
def test_a_score_is_the_verdict_less_the_penalty_and_never_negative(verdict, by_level):
    assert [str(score(verdict, level).value) for level in range(4)] == by_level.split()


@pytest.mark.parametrize(
    ("verdict", "level", "expired", "drifted", "expected"),
    [
        ("accepted", 3, False, True, "0.4"),
        ("accepted", 3, True, False, "0.1"),
        ("accepted", 3, True, True, "0.1"),
        ("partial", 2, False, True, "0.4"),
        ("partial", 1, False, True, "0.1"),
        ("failed", 3, True, True, "0.0"),
    ],
)
def test_a_cap_lowers_and_never_raises(verdict, level, expired, drifted, expected):
    assert score(verdict, level, expired=expired, drifted=drifted).value == Decimal(expected)


@pytest.mark.parametrize(
    ("value", "state"),
    [
        ("1", "healthy"),
        ("0.6", "healthy"),
        ("0.5", "healthy"),
        ("0.49", "degraded"),
        ("0.3", "degraded"),
        ("0.29", "at risk"),
        ("0", "at risk"),
    ],
)
def test_the_states_meet_at_one_half_and_three_tenths(value, state):
    assert state_of(Decimal(value)) == state


def test_r_eff_is_the_lowest_score_and_unassessed_without_any():
    assert r_eff([score("accepted", 3), score("partial", 3), score("accepted", 1)]) == Decimal("0.5")
    assert state_of(r_eff([])) == "unassessed"

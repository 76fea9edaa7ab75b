"""A breach: one way in which one rule is broken."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

Texts = dict[str, str]
"""One path's breaches as they are stored: each one's text, by rule id."""


class Breach(NamedTuple):
    rule: str
    path: str
    """Absolute. Empty where the call itself breaks the rule, as a denied command does."""
    text: str


def breaches_at(path: str, texts: Mapping[str, str]) -> list[Breach]:
    return [Breach(rule, path, text) for rule, text in texts.items()]


def texts_of(breaches: Iterable[Breach]) -> Texts:
    return {breach.rule: breach.text for breach in breaches}


def by_rule(breaches: Iterable[Breach]) -> dict[str, list[Breach]]:
    """In the order of their paths, with those of the call itself last."""
    grouped: dict[str, list[Breach]] = {}
    for breach in sorted(breaches, key=lambda breach: (not breach.path, breach.path)):
        grouped.setdefault(breach.rule, []).append(breach)
    return grouped

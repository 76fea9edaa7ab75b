"""How much of one decision is said again in another. docs/recall.md gives the method and its measurement."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Self

from msgspec import Struct

from hdrd.records.search.prose import Passage, passages
from hdrd.records.search.terms import EMPTY, EVERYDAY, NEGATIONS, term, terms, words

Vector = dict[str, float]

_TITLE_WEIGHT = 1.5
_DECISION_WEIGHT = 2
_HALF_WEIGHT_AFTER = 200
"""Terms into a section. A long record says what it is about first."""
_REPETITION_EXPONENT = 0.7
_MOST_TERMS = 600
_EVERYDAY_WEIGHT = 0.45
_UNSEEN_WEIGHT = 0.6
"""A term in no record may be a new subject, but is as often another word for an old one."""
_IMAGINED_RECORDS = 10
"""Added to the collection, so that a handful of records cannot make a term look common."""
_RARITY_EXPONENT = 0.4
_RAREST_SHARE = 0.02
"""All rarer terms weigh the same, so that scores do not depend on the size of the collection."""
_TYPICAL_TERMS, _FEWEST_TERMS = 30, 15
_LENGTH_EXPONENT = 0.35
_BYSTANDERS = 3
_BYSTANDER_WEIGHT = 0.5
_UNRELATED = 0.06
"""The likeness of two records on different subjects."""
_FEWEST_TERMS_IN_A_COPY = 3
_NUMBERING = re.compile(r"(?i)\A\s*(?:adr[\s-]*\d+\s*[.:)–—-]?|\d+\s*[.:)–—-])\s+")


class Profile(Struct, frozen=True, array_like=True):
    """A record or a draft, reduced to what is compared."""

    weights: Vector
    title_terms: list[str]
    title_negates: bool
    title_key: str
    body_key: str
    """Equal for bodies that differ only in fields and markup; empty if the body says next to nothing."""
    decision_key: str
    """The same for the section that states the decision."""

    @classmethod
    def of(cls, title: str, body: str, boilerplate: Container[str] = ()) -> Self:
        title = _NUMBERING.sub("", title)
        title_terms = [each for each in dict.fromkeys(terms(title)) if each not in EMPTY]
        written = list(passages(body))
        own = _weigh(passage for passage in written if passage.wording not in boilerplate)
        weights = defaultdict(float, own)
        for each in title_terms:
            weights[each] += _TITLE_WEIGHT
        heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_TERMS]
        says_something = len(own) >= _FEWEST_TERMS_IN_A_COPY
        return cls(
            {each: weights[each] ** _REPETITION_EXPONENT for each in heaviest},
            [each for each in title_terms if each in heaviest],
            not NEGATIONS.isdisjoint(terms(title)),
            " ".join(words(title)) or ascii(title.strip()),
            _key(written) if says_something else "",
            _key(passage for passage in written if passage.decides) if says_something else "",
        )


class Scale:
    """What each term is worth in one collection."""

    def __init__(self, records: int, records_with: Mapping[str, int]) -> None:
        self._records_with = records_with
        self._worth = {each: _worth(each, count, records) for each, count in records_with.items()}

    def knows(self, word: str) -> bool:
        return self._records_with[word] > 0

    def vector(self, weights: Vector) -> Vector:
        scaled = {each: weight * self._worth[each] for each, weight in weights.items()}
        length = math.hypot(*scaled.values())
        return {each: weight / length for each, weight in scaled.items()}

    def title_vector(self, profile: Profile) -> Vector:
        return self.vector(dict.fromkeys(profile.title_terms, 1))


def cosine(one: Vector, other: Vector) -> float:
    return sum(weight * other[each] for each, weight in one.items() if each in other)


def scores(draft: Vector, records: Sequence[Vector]) -> list[float]:
    """How far each record stands out, from 0 to 1.

    Records of one project share its vocabulary, and the more so the longer they are. So the likeness that
    the runners-up reach is discounted, and a long draft needs more than a short one.
    """
    likenesses = [_broad_likeness(draft, record) for record in records]
    ranked = sorted(likenesses, reverse=True)
    bystanders = (ranked[1:] + [_UNRELATED] * _BYSTANDERS)[:_BYSTANDERS]
    usual = _BYSTANDER_WEIGHT * sum(bystanders) / _BYSTANDERS
    for_length = math.pow(_TYPICAL_TERMS / max(len(draft), _FEWEST_TERMS), _LENGTH_EXPONENT)
    return [min(1, max(0, likeness - usual) * for_length) for likeness in likenesses]


def _broad_likeness(one: Vector, other: Vector) -> float:
    """The cosine, with its largest part halved: one shared word is a topic, not a decision."""
    parts = [weight * other[each] for each, weight in one.items() if each in other]
    return sum(parts) - max(parts, default=0) / 2


def _worth(word: str, records_with: int, records: int) -> float:
    share = max(records_with, 1) / (records + _IMAGINED_RECORDS)
    worth = math.pow(-math.log(max(share, _RAREST_SHARE)), _RARITY_EXPONENT)
    if word in EVERYDAY or word.isdigit() or len(word) == 1:
        worth *= _EVERYDAY_WEIGHT
    return worth if records_with else worth * _UNSEEN_WEIGHT


def _weigh(said: Iterable[Passage]) -> Vector:
    weights = defaultdict[str, float](float)
    so_far = {True: 0, False: 0}
    for wording, decides in said:
        weight = _DECISION_WEIGHT if decides else 1
        for each in map(term, wording.split()):
            if each not in EMPTY:
                so_far[decides] += 1
                weights[each] += weight / (1 + so_far[decides] / _HALF_WEIGHT_AFTER)
    return weights


def _key(said: Iterable[Passage]) -> str:
    text = " ".join(passage.wording for passage in said)
    return text and hashlib.blake2b(text.encode(), digest_size=12).hexdigest()

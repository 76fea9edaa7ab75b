"""Whether a draft says again what a record already says."""

import contextlib
import os
import re
from typing import Literal, NamedTuple

from msgspec import Struct

from hdrd.files.view import DISK
from hdrd.records import names
from hdrd.records.discovery import Override
from hdrd.records.search.cache import Cache, consult
from hdrd.records.search.model import Entry
from hdrd.records.search.prose import MAX_CHARACTERS, passages
from hdrd.records.search.similarity import Profile, cosine, scores
from hdrd.records.search.terms import quoted
from hdrd.records.source import Source

Recommendation = Literal["clear", "warn", "block"]
WARN_SCORE = 0.21
_SEVERITY = ("clear", "warn", "block")
_CANDIDATES = 5
_SHORTLIST = 30
_SHORTLIST_TERMS = 20
_COPY_LIKENESS = 0.8
_SAME_SUBJECT = 0.8
_SAME_SUBJECT_WITHOUT_BODY = 0.55
_MOST_TITLES_OVER_A_BODY = 2
"""A body that stands under more titles is a template."""
_CITED = 0.6
"""An author who refers to a record has read it, and borrows its words to say how the two differ."""
_ADR_NUMBER = re.compile(r"(?i)\badr[ -]?([0-9]{1,9})")


class Candidate(Struct, frozen=True):
    path: str
    number: int | None
    slug: str
    title: str
    status: str | None
    score: float
    """From 0 to 1."""
    recommendation: Recommendation
    reason: str
    successors: list[str]
    """The paths of the live records that replace it."""


class DuplicateCheck(Struct, frozen=True):
    recommendation: Recommendation
    candidates: list[Candidate]
    """The nearest records, the gravest first."""


class _Likeness(NamedTuple):
    score: float
    whole: float
    title: float


def check(root: str, folder_override: Override, title: str, body: str) -> DuplicateCheck:
    return consult(root, folder_override, lambda cache: _check(cache, root, title, body[:MAX_CHARACTERS]))


def _check(cache: Cache, root: str, title: str, body: str) -> DuplicateCheck:
    draft = Profile.of(title, body, _template_wording(root, cache.folders))
    if cache.titles_over(draft.body_key) > _MOST_TITLES_OVER_A_BODY:
        draft = Profile.of(title, "")
    profiles = {entry_id: cache.profile(entry_id) for entry_id in _shortlist(cache, draft)}
    scale = cache.scale([draft, *profiles.values()])
    whole, subject = scale.vector(draft.weights), scale.title_vector(draft)
    vectors = [scale.vector(profile.weights) for profile in profiles.values()]
    ranked = []
    for (entry_id, profile), vector, score in zip(
        profiles.items(), vectors, scores(whole, vectors), strict=True
    ):
        entry = cache.entry(entry_id)
        discount = _CITED if _cites(body, entry) else 1
        likeness = _Likeness(
            score * discount, cosine(whole, vector), cosine(subject, scale.title_vector(profile))
        )
        successors = [] if entry.live else [cache.entry(found).path for found in cache.successors(entry_id)]
        named = (entry.path, entry.number, entry.slug, entry.title, entry.status)
        candidate = Candidate(*named, *_judge(draft, profile, likeness, entry.live), successors)
        ranked.append(
            ((_SEVERITY.index(candidate.recommendation), candidate.score, likeness.whole), candidate)
        )
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    nearest = [candidate for _, candidate in ranked[:_CANDIDATES]]
    return DuplicateCheck(nearest[0].recommendation if nearest else "clear", nearest)


def _shortlist(cache: Cache, draft: Profile) -> list[int]:
    scale = cache.scale([draft])
    vector = scale.vector(draft.weights)
    telling = sorted(filter(scale.knows, vector), key=vector.__getitem__, reverse=True)[:_SHORTLIST_TERMS]
    matches = (
        cache.matches(" OR ".join(map(quoted, telling)), _SHORTLIST, records_only=True) if telling else []
    )
    found = [
        *cache.records_titled(draft.title_key, _CANDIDATES),
        *cache.records_saying(draft.body_key, _CANDIDATES),
        *(match.id for match in matches),
        *cache.last_records(_CANDIDATES),
    ]
    return list(dict.fromkeys(found))


def _judge(
    draft: Profile, record: Profile, likeness: _Likeness, live: bool
) -> tuple[float, Recommendation, str]:
    if reason := _sameness(draft, record, likeness):
        return 1.0, "block" if live else "warn", reason
    score = round(likeness.score, 3)
    if score >= WARN_SCORE or likeness.whole >= _COPY_LIKENESS:
        return max(score, WARN_SCORE), "warn", "much the same words"
    if likeness.title >= (_SAME_SUBJECT if draft.body_key else _SAME_SUBJECT_WITHOUT_BODY):
        return WARN_SCORE, "warn", "a similar title"
    return score, "clear", "little in common"


def _sameness(draft: Profile, record: Profile, likeness: _Likeness) -> str:
    """Only the same words in the same order count: a decision and its opposite share their vocabulary."""
    if draft.title_key == record.title_key:
        return "the same title"
    if likeness.title and draft.title_negates != record.title_negates:
        return ""
    if draft.body_key and draft.body_key == record.body_key:
        return "the same body"
    if draft.decision_key and draft.decision_key == record.decision_key and likeness.whole >= _COPY_LIKENESS:
        return "the same decision, word for word"
    return ""


def _cites(body: str, entry: Entry) -> bool:
    if any(entry.slug + ending in body for ending in names.EXTENSIONS) or f"[[{entry.slug}" in body:
        return True
    return any(int(number) == entry.number for number in _ADR_NUMBER.findall(body))


def _template_wording(root: str, folders: list[str]) -> set[str]:
    """The lines of the templates kept with the records. adr-tools keeps its own in `templates`."""
    wording = set()
    for folder in (os.path.join(root, folder, below) for folder in folders for below in ("", "templates")):
        for name in DISK.names(folder):
            if "template" in name.lower() and names.is_template(names.page_stem(name) or ""):
                with contextlib.suppress(OSError):
                    wording |= {passage.wording for passage in passages(Source.read(f"{folder}/{name}").text)}
    return wording

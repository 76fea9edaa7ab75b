"""Whether a draft says again what a record already says."""

import contextlib
import os
import re
from typing import Literal

from msgspec import Struct

from hdrd.records import names
from hdrd.records.discovery import Override
from hdrd.records.search.cache import Cache, consult
from hdrd.records.search.model import Entry
from hdrd.records.search.prose import MAX_CHARACTERS, passages
from hdrd.records.search.similarity import Profile, cosine, standing_out
from hdrd.records.search.terms import quoted
from hdrd.records.source import Source
from hdrd.view import DISK

Recommendation = Literal["clear", "warn", "block"]
WARN_SCORE = 0.21
_SEVERITY = ("clear", "warn", "block")
_CANDIDATES = 5
_SHORTLIST = 30
_SHORTLIST_TERMS = 20
_COPY_LIKENESS = 0.8
_SAME_SUBJECT = 0.8
_SAME_SUBJECT_WITHOUT_BODY = 0.55
_CITED = 0.7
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


def check(root: str, folder_override: Override, title: str, body: str) -> DuplicateCheck:
    return consult(root, folder_override, lambda cache: _check(cache, root, title, body[:MAX_CHARACTERS]))


def _check(cache: Cache, root: str, title: str, body: str) -> DuplicateCheck:
    draft = Profile.of(title, body, _template_wording(root, cache.folders))
    if (
        len({cache.profile(found).title_key for found in cache.records_saying(draft.body_key, _SHORTLIST)})
        > 2
    ):
        draft = Profile.of(title, "")  # A body that stands under many titles is a template.
    profiles = {entry_id: cache.profile(entry_id) for entry_id in _shortlist(cache, draft)}
    scale = cache.scale([draft, *profiles.values()])
    whole, subject = scale.vector(draft.weights), scale.title_vector(draft)
    likenesses = [cosine(whole, scale.vector(profile.weights)) for profile in profiles.values()]
    scores = standing_out(likenesses, draft)
    ranked = []
    for (entry_id, profile), likeness, score in zip(profiles.items(), likenesses, scores, strict=True):
        entry = cache.entry(entry_id)
        if _cites(body, entry):
            score *= _CITED
        title_likeness = cosine(subject, scale.title_vector(profile))
        if reason := _sameness(draft, profile, likeness, title_likeness):
            score = 1
            recommendation: Recommendation = "block" if entry.live else "warn"
        elif reason := _overlap(draft, score, likeness, title_likeness):
            score, recommendation = max(score, WARN_SCORE), "warn"
        else:
            reason, recommendation = "little in common", "clear"
        successors = [] if entry.live else [cache.entry(found).path for found in cache.successors(entry_id)]
        named = (entry.path, entry.number, entry.slug, entry.title, entry.status)
        candidate = Candidate(*named, round(score, 3), recommendation, reason, successors)
        ranked.append(((_SEVERITY.index(recommendation), score, likeness), candidate))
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


def _sameness(draft: Profile, record: Profile, likeness: float, title_likeness: float) -> str:
    """Only the same words in the same order count: a decision and its opposite share their vocabulary."""
    if draft.title_key == record.title_key:
        return "the same title"
    if title_likeness and draft.title_negates != record.title_negates:
        return ""
    if draft.body_key and draft.body_key == record.body_key:
        return "the same body"
    if draft.decision_key and draft.decision_key == record.decision_key and likeness >= _COPY_LIKENESS:
        return "the same decision, word for word"
    return ""


def _overlap(draft: Profile, score: float, likeness: float, title_likeness: float) -> str:
    if score >= WARN_SCORE or likeness >= _COPY_LIKENESS:
        return "much the same words"
    if title_likeness >= (_SAME_SUBJECT if draft.body_key else _SAME_SUBJECT_WITHOUT_BODY):
        return "a similar title"
    return ""


def _cites(body: str, entry: Entry) -> bool:
    if f"{entry.slug}.md" in body or f"[[{entry.slug}" in body:
        return True
    return any(int(number) == entry.number for number in _ADR_NUMBER.findall(body))


def _template_wording(root: str, folders: list[str]) -> set[str]:
    """The lines of the templates kept with the records. adr-tools keeps its own in `templates`."""
    wording = set()
    for folder in (os.path.join(root, folder, below) for folder in folders for below in ("", "templates")):
        for name in DISK.names(folder):
            if "template" in name.lower() and names.is_template(names.markdown_stem(name) or ""):
                with contextlib.suppress(OSError):
                    wording |= {passage.wording for passage in passages(Source.read(f"{folder}/{name}").text)}
    return wording

"""Ranked search over records and rules."""

from msgspec import Struct
from msgspec.structs import asdict

from hdrd.errors import HdrError
from hdrd.records.discovery import Override
from hdrd.records.search.cache import Cache, consult
from hdrd.records.search.model import OPPOSITE, Entry, Neighbour
from hdrd.records.search.terms import EMPTY, is_unspaced, quoted, term, words

MAX_QUERY_CHARACTERS = 10_000
_MOST_TERMS = 48
_SHORTEST_PREFIX = 4
_POOL = 100
"""Matches beyond the limit that may still rise into it."""
_WITH_EVERY_TERM = 3
_ENDED = 0.5
_RELATIONS = [relation for pair in OPPOSITE.items() for relation in pair]


class Hit(Entry, frozen=True):
    score: float
    """Relative to the best hit, which has 1."""
    via: str | None
    """The superseded entry whose match brought this one here."""
    successors: list[Neighbour]
    """The live entries that replace it in the end."""
    neighbours: list[Neighbour]


class Recall(Struct, frozen=True):
    query: str
    results: list[Hit]
    problems: list[str]
    """The files that could not be searched, and why."""


def recall(root: str, override: Override, query: str, limit: int) -> Recall:
    """The most relevant entries, of which the live ones come first."""
    if not query.strip():
        raise HdrError(
            "The query is empty.\nGive some words to search for; `hdr record list` shows every record."
        )
    if len(query) > MAX_QUERY_CHARACTERS:
        raise HdrError(
            f"The query is longer than {MAX_QUERY_CHARACTERS} characters.\nGive only its key words."
        )
    return consult(root, override, lambda cache: Recall(query, _hits(cache, query, limit), cache.problems()))


def _hits(cache: Cache, query: str, limit: int) -> list[Hit]:
    wanted = _query_terms(query)
    if not wanted:
        return []
    alternatives = [_spellings(each) for each in wanted]
    complete = cache.matching(" AND ".join(alternatives))
    phrase = quoted(" ".join(map(term, words(query)[:_MOST_TERMS])))
    scores, via = dict[int, float](), dict[int, int]()
    for match in cache.matches(" OR ".join([*alternatives, phrase]), limit + _POOL):
        score = match.relevance * (_WITH_EVERY_TERM if match.id in complete else 1)
        if match.live:
            if score >= scores.get(match.id, 0):
                scores[match.id] = score
                via.pop(match.id, None)
            continue
        scores[match.id] = score * _ENDED
        for successor in cache.successors(match.id):
            if score > scores.get(successor, 0):
                scores[successor], via[successor] = score, match.id
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
    hits = [_hit(cache, found, scores[found] / scores[best[0]], via.get(found)) for found in best]
    return sorted(hits, key=lambda hit: not hit.live)


def _query_terms(query: str) -> list[str]:
    found = words(query)
    # A run without spaces ends with its last character alone, which the pair before it already holds.
    distinct = dict.fromkeys(
        term(word)
        for before, word in zip(["", *found], found, strict=False)
        if not (is_unspaced(word) and len(word) == 1 and before[1:] == word)
    )
    return ([each for each in distinct if each not in EMPTY] or list(distinct))[:_MOST_TERMS]


def _spellings(wanted: str) -> str:
    """The term also as the start of a longer one. An exact match then counts twice."""
    if (len(wanted) >= _SHORTEST_PREFIX and not wanted.isdigit()) or is_unspaced(wanted):
        return f"({quoted(wanted)} OR {quoted(wanted)}*)"
    return quoted(wanted)


def _hit(cache: Cache, entry_id: int, score: float, via: int | None) -> Hit:
    successors = [
        Neighbour("superseded_by", "", entry.path, entry.label, entry.title, entry.status)
        for entry in map(cache.entry, cache.successors(entry_id))
    ]
    neighbours = sorted(
        cache.neighbours(entry_id), key=lambda each: (_RELATIONS.index(each.relation), each.path)
    )
    origin = None if via is None else cache.entry(via).path
    return Hit(
        **asdict(cache.entry(entry_id)),
        score=round(score, 3),
        via=origin,
        successors=successors,
        neighbours=neighbours,
    )

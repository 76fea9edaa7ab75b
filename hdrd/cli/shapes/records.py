"""Records, search results and lint findings."""

from typing import TYPE_CHECKING, Self

from hdrd.cli.shapes import Shape

if TYPE_CHECKING:
    from hdrd.records.lint import Finding
    from hdrd.records.model import Record, Supersession
    from hdrd.records.search.duplicates import Candidate
    from hdrd.records.search.model import Neighbour
    from hdrd.records.search.recall import Hit


class SupersessionJson(Shape, frozen=True):
    path: str | None
    ref: str
    clause: str | None

    @classmethod
    def of(cls, link: "Supersession") -> Self:
        return cls(link.path or None, link.ref, link.clause or None)


class RecordJson(Shape, frozen=True):
    path: str
    number: int | None
    slug: str
    title: str
    status: str | None
    status_raw: str | None
    date: str | None
    style: str
    live: bool
    supersedes: list[SupersessionJson]
    superseded_by: list[SupersessionJson]
    enforced_by: list[str]
    guard_tests: list[str]
    invalid_since: str | None
    invalidated_at: str | None

    @classmethod
    def of(cls, record: "Record") -> Self:
        since, noticed = record.field("invalid_since"), record.field("invalidated_at")
        return cls(
            record.path,
            record.number,
            record.slug,
            record.title,
            record.status,
            record.status_raw,
            record.date,
            record.style.value,
            record.is_live,
            list(map(SupersessionJson.of, record.supersedes)),
            list(map(SupersessionJson.of, record.superseded_by)),
            [mention.value for mention in record.enforced_by],
            [mention.value for mention in record.guard_tests],
            since.value if since else None,
            noticed.value if noticed else None,
        )


class NeighbourJson(Shape, frozen=True):
    relation: str
    clause: str
    path: str
    label: str
    title: str
    status: str | None

    @classmethod
    def of(cls, other: "Neighbour") -> Self:
        return cls(other.relation, other.clause, other.path, other.label, other.title, other.status)


class HitJson(Shape, frozen=True):
    kind: str
    path: str
    label: str
    number: int | None
    slug: str
    title: str
    status: str | None
    live: bool
    date: str | None
    summary: str
    score: float
    via: str | None
    successors: list[NeighbourJson]
    neighbours: list[NeighbourJson]

    @classmethod
    def of(cls, hit: "Hit") -> Self:
        return cls(
            hit.kind,
            hit.path,
            hit.label,
            hit.number,
            hit.slug,
            hit.title,
            hit.status,
            hit.live,
            hit.date,
            hit.summary,
            hit.score,
            hit.via,
            list(map(NeighbourJson.of, hit.successors)),
            list(map(NeighbourJson.of, hit.neighbours)),
        )


class CandidateJson(Shape, frozen=True):
    path: str
    number: int | None
    slug: str
    title: str
    status: str | None
    score: float
    recommendation: str
    reason: str
    successors: list[str]

    @classmethod
    def of(cls, near: "Candidate") -> Self:
        return cls(
            near.path,
            near.number,
            near.slug,
            near.title,
            near.status,
            near.score,
            near.recommendation,
            near.reason,
            near.successors,
        )


class LintFindingJson(Shape, frozen=True):
    path: str
    line: int
    rule: str
    severity: str
    message: str

    @classmethod
    def of(cls, found: "Finding") -> Self:
        return cls(found.path, found.line, found.rule, found.severity, found.message)

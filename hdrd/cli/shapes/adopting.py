"""The output of `hdr try --json` and `hdr import --json`."""

from hdrd.cli.shapes import Json, Shape


class OccurrenceJson(Shape, frozen=True):
    time: str | None
    what: str
    detail: str
    where: str


class TallyJson(Shape, frozen=True):
    count: int
    first: str | None
    last: str | None
    examples: list[OccurrenceJson]


class UnjudgedJson(TallyJson, frozen=True):
    cause: str


class TriedRuleJson(Shape, frozen=True):
    id: str | None
    title: str
    level: str
    check: Json
    calls: TallyJson
    commits: TallyJson
    unjudged: list[UnjudgedJson]
    never_judged: str | None


class UnreadJson(Shape, frozen=True):
    source: str
    cause: str


class TrialJson(Shape, frozen=True):
    transcripts: dict[str, int]
    calls: TallyJson
    commits: TallyJson
    rules: list[TriedRuleJson]
    unjudged: list[UnjudgedJson]
    unread: list[UnreadJson]
    notes: list[str]


class ImportedEntryJson(Shape, frozen=True):
    source: str
    entry: str
    status: str
    id: str | None
    level: str | None
    check: Json
    differences: list[str]


class ImportJson(Shape, frozen=True):
    written: bool
    sources: list[str]
    entries: list[ImportedEntryJson]
    unread: list[UnreadJson]

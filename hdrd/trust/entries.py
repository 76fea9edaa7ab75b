"""What a file under `.hdr/evidence/` holds."""

import datetime
from typing import Annotated

from msgspec import Meta, Struct

from hdrd.trust.scores import Verdict

EVIDENCE_FOLDER = ".hdr/evidence"
FORMAT_VERSION = 1


class RuleName(Struct, frozen=True, tag="rule", tag_field="kind"):
    id: str


class RecordName(Struct, frozen=True, tag="record", tag_field="kind"):
    """Identifies a record in several ways, so that it is still found when one or two of them change."""

    path: str
    number: str
    slug: str
    title: str
    decision_digest: str


SubjectName = RuleName | RecordName


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """The affected files at one moment."""

    digest: str
    files: dict[str, str] | None = None
    """Each file's hash; left out when an earlier entry with the same digest has them."""


class ClaimName(Struct, frozen=True):
    observable: str
    threshold: str

    @property
    def topic(self) -> tuple[str, ...]:
        return "claim", *("".join(text.casefold().split()) for text in (self.observable, self.threshold))


class _Stored(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    format_version: int
    id: str
    recorded: Annotated[datetime.datetime, Meta(tz=True)]
    order: int
    """Microseconds since 1970, but always above the entries before it, in case their clock was ahead."""


class BaselineEntry(_Stored, frozen=True, kw_only=True, tag="baseline"):
    subject: SubjectName
    snapshot: Snapshot


class Evidence(_Stored, frozen=True, kw_only=True, tag="evidence"):
    subject: SubjectName
    verdict: Verdict
    level: Annotated[int, Meta(ge=0, le=3)]
    is_measurement: bool = False
    test: str = ""
    is_guard_test: bool = False
    """Whether the record names the test's file, so that its deletion can be seen."""
    claim: ClaimName | None = None
    summary: str = ""
    expires: datetime.date | None = None
    supersedes: tuple[str, ...] = ()
    snapshot: Snapshot

    @property
    def topic(self) -> tuple[str, ...] | None:
        """Later evidence on the same topic supersedes this."""
        if self.claim:
            return self.claim.topic
        if self.test:
            return "test", self.test
        return ("measurement",) if self.is_measurement else None

    @property
    def label(self) -> str:
        if self.claim:
            return f'claim "{self.claim.observable}"'
        if self.test:
            return f"test {self.test}"
        return "measurement" if self.is_measurement else f"evidence {self.id}"


class Note(_Stored, frozen=True, kw_only=True, tag="note"):
    text: str


class RetiredNote(_Stored, frozen=True, kw_only=True, tag="retired_note"):
    note: str


EvidenceEntry = BaselineEntry | Evidence | Note | RetiredNote

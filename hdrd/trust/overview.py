"""A repository's decisions together with their evidence."""

import datetime
import functools
import re
from collections import defaultdict
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from hdrd.decisions.log import Log, load_log
from hdrd.errors import HdrError
from hdrd.records.discovery import discover
from hdrd.trust import record_cache, scan
from hdrd.trust.assessment import Standing, assess
from hdrd.trust.attachment import Attachment
from hdrd.trust.entries import BaselineEntry, Evidence, RuleName, Snapshot
from hdrd.trust.evidence_folder import EvidenceFolder
from hdrd.trust.scores import State
from hdrd.trust.snapshots import FileHashes, OutOfTime
from hdrd.trust.subjects import Subject, rule_subjects

if TYPE_CHECKING:
    from hdrd.records.collection import Collection

_RULE_ID = re.compile(r"(?i)HDR-([0-9]+)")


class Assessment(Struct, frozen=True):
    id: str
    kind: Literal["rule", "record"]
    path: str
    title: str
    r_eff: float | None
    state: State
    reasons: list[str]
    """What needs attention."""


class Trust:
    def __init__(self, subjects: list[Subject], ledger: EvidenceFolder, files: FileHashes) -> None:
        self.root = ledger.root
        self.subjects = subjects
        self.ledger = ledger
        self.files = files
        self.is_complete = True
        """False once the deadline of `files` has left some drift unchecked."""
        self._orphans: list[BaselineEntry | Evidence] = []
        self._today = datetime.date.today()
        self._attachment = Attachment(subjects)
        self._entries: dict[str, list[BaselineEntry | Evidence]] = defaultdict(list)
        self._attached = 0
        self._attach_new_entries()

    def snapshot(self, subject: Subject) -> Snapshot:
        return self.files.snapshot(subject.watched, without=subject.path)

    def standing(self, subject: Subject) -> Standing:
        self._attach_new_entries()
        entries = self._entries[subject.path]
        try:
            now = self.snapshot(subject) if entries and self.is_complete else None
        except OutOfTime:
            now, self.is_complete = None, False
        return assess(subject, entries, self.ledger, now, self._today)

    def concerns(self) -> list[scan.Concern]:
        """What needs attention in the live decisions and in the evidence folder, worst first."""
        live = (self.standing(subject) for subject in self.subjects if subject.is_live)
        found = [concern for standing in live for concern in scan.concerns_of(standing)]
        return scan.worst_first([*map(scan.unreadable, self.ledger.problems), *found])

    def warnings(self) -> list[str]:
        """A line for each evidence file that is unreadable, or is about a decision that is gone."""
        broken = [f"{problem}; the file counts for nothing" for problem in self.ledger.problems]
        return broken + self.orphan_warnings()

    def orphan_warnings(self) -> list[str]:
        latest = {
            name.id if isinstance(name := each.subject, RuleName) else name.path: each
            for each in self._orphans
        }
        return [
            f"{self.ledger.paths[each.id]} is about {gone}, which is not here"
            for gone, each in latest.items()
        ]

    def _attach_new_entries(self) -> None:
        for entry in self.ledger.entries[self._attached :]:
            if isinstance(entry, BaselineEntry | Evidence):
                subject = self._attachment.subject_of(entry.subject)
                (self._entries[subject.path] if subject else self._orphans).append(entry)
        self._attached = len(self.ledger.entries)


class Repository(Trust):
    """Trust as a command sees it: every rule and record, read from disk and found by name."""

    def __init__(self, root: str, log: Log | None = None) -> None:
        """`log` is the repository's own, if the caller has it already."""
        self.log = log or load_log(root)
        found = discover(root)
        self._read_records = functools.cache(lambda: record_cache.RecordCache(root).read(found))
        # Without records, nothing need load their parsers.
        records = self._read_records()[1] if found.paths else []
        super().__init__([*rule_subjects(self.log), *records], EvidenceFolder(root), FileHashes(root))

    @property
    def collection(self) -> "Collection":
        return self._read_records()[0]

    def find(self, ref: str) -> Subject:
        """The subject that a rule's id, or a record's number, slug, file name or path names."""
        rule_id = _RULE_ID.fullmatch(ref.strip())
        wanted = f"HDR-{rule_id[1]:0>3}" if rule_id else ref
        rules = [each for each in self.subjects if each.kind == "rule" and wanted in (each.id, each.path)]
        if len(rules) > 1:
            paths = " and ".join(rule.path for rule in rules)
            raise HdrError(f"{wanted} is the id of {paths}.\nGive one of them a free id.")
        if rules:
            return rules[0]
        if rule_id and not self.collection.matches(ref):
            broken = [str(problem) for problem in self.log.problems if wanted in problem.source]
            raise HdrError("\n".join(broken) or f"{wanted}: no such rule.\n`hdr list` shows the ids.")
        path = self.collection.find(ref).path
        return next(subject for subject in self.subjects if subject.path == path)


def assess_all(root: str, log: Log | None = None) -> list[Assessment]:
    """Assess every live rule and record. Each lists the unreadable evidence, which may be about it."""
    repository = Repository(root, log)
    unreadable = [f"unreadable evidence: {problem}" for problem in repository.ledger.problems[:3]]
    assessments = []
    for subject in (subject for subject in repository.subjects if subject.is_live):
        standing = repository.standing(subject)
        reasons = [concern.message for concern in scan.worst_first(scan.concerns_of(standing))]
        assessments.append(
            Assessment(
                subject.id,
                subject.kind,
                subject.path,
                subject.title,
                standing.r_eff,
                standing.state,
                reasons + unreadable,
            )
        )
    return assessments

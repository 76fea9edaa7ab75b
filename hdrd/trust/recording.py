"""Taking baselines and evidence."""

import datetime
import os
from fnmatch import fnmatchcase
from typing import NamedTuple

from hdrd.errors import HdrError
from hdrd.text import some
from hdrd.trust.entries import BaselineEntry, ClaimName, Evidence
from hdrd.trust.guard_tests import Report, Share
from hdrd.trust.junit import SUITE_FAILURE, Result
from hdrd.trust.overview import Trust
from hdrd.trust.scores import Verdict
from hdrd.trust.sources import SCRIPTS, SourceFile
from hdrd.trust.subjects import Subject

NO_BASELINE = "No baseline found — implementation may not be verified"
MAX_TESTS_PER_DECISION = 1000
MAX_SUMMARY_CHARS = 4000


class Details(NamedTuple):
    """The options that every kind of evidence accepts."""

    level: int = 3
    summary: str = ""
    expires: datetime.date | None = None
    supersedes: tuple[str, ...] = ()


def take_baseline(trust: Trust, subject: Subject) -> BaselineEntry:
    if subject.kind == "record" and not subject.watched:
        cause = "; ".join(subject.structure.problems) or "the record names no affected paths"
        raise HdrError(
            f"{subject.path}: {cause}, so there is nothing to snapshot.\n"
            "List the files or globs it governs under a heading `## Affected paths`."
        )
    return trust.ledger.add(BaselineEntry, subject=subject.name, snapshot=trust.snapshot(subject))


def measure(
    trust: Trust, subject: Subject, verdict: Verdict, summary: str, expires: datetime.date | None
) -> Evidence:
    """Record a measurement. Without a baseline it gets congruence level 1: no code is tied to it."""
    level = 3 if trust.standing(subject).baseline else 1
    return _add(trust, subject, verdict, Details(level, summary, expires), is_measurement=True)


def add_evidence(
    trust: Trust, subject: Subject, verdict: Verdict, details: Details, claim: str | None, test: str
) -> Evidence:
    about = None if claim is None else _find_claim(subject, claim)
    return _add(trust, subject, verdict, details, claim=about, test=test)


def share_of(report: Report, subject: Subject, chosen: str = "") -> Share:
    """The tests that `chosen` matches, else the subject's guard tests, else, if it names none, all."""
    if chosen:
        return Share([each for each in report.results if chosen in each.id or fnmatchcase(each.id, chosen)])
    return report.share(subject) if subject.guard_tests else Share(report.results)


def attach_results(
    trust: Trust, subject: Subject, report: Report, results: list[Result], details: Details
) -> list[Evidence]:
    """One item for each test that ran. A test listed twice has failed if either run did."""
    ran = dict.fromkeys(result.id for result in results if result.outcome != "skipped")
    failed = {result.id for result in results if result.outcome == "failed"}
    if len(ran) > MAX_TESTS_PER_DECISION:
        raise HdrError(
            f"{subject.id}: {len(ran)} tests match; the limit is {MAX_TESTS_PER_DECISION}.\n"
            "Name its guard tests in the record, or choose some with --test."
        )
    guarding = {result.id for result in report.share(subject).results} if subject.guard_tests else set()
    vanished = _vanished_tests(trust, subject, results, report)
    details = details._replace(supersedes=(*details.supersedes, *vanished))
    added = []
    for test in ran:
        verdict: Verdict = "failed" if test in failed else "accepted"
        added.append(_add(trust, subject, verdict, details, test=test, is_guard_test=test in guarding))
        details = details._replace(supersedes=())
    return added


def changed_since_report(trust: Trust, subject: Subject, report: str) -> str:
    """The affected files that are newer than the report, which therefore says nothing about them."""
    written = os.stat(report).st_mtime_ns
    files = {f"{trust.root}/{path}": path for path in trust.snapshot(subject).files or ()}
    return some(
        [path for full, path in files.items() if os.path.exists(full) and os.stat(full).st_mtime_ns > written]
    )


def _vanished_tests(trust: Trust, subject: Subject, results: list[Result], report: Report) -> list[str]:
    """Evidence that no later result would replace.

    That is about a deleted test, a file that failed to load and now loads, or a failure that was counted in
    doubt and now passes wherever it is.
    """
    reported = {result.id for result in results}
    passing = {result.id for result in report.results} - {
        result.id for result in report.results if result.outcome != "passed"
    }
    doubtful = {result.id for result in report.share(subject).doubtful} if subject.guard_tests else set()
    paths = trust.files.matching(test.pattern for test in subject.guard_tests)
    guards = [SourceFile(trust.root, path) for path in paths]
    ran = [result for result in results if result.outcome != "skipped" and not result.is_whole_file]
    loaded = {place for result in ran for place in (result.classname, result.suite, result.file)}
    loaded.update(path for result in ran if guards for path in report.origins.of(result).files)
    vanished = []
    for evidence in (item.evidence for item in trust.standing(subject).active):
        if not evidence.test or evidence.test in reported:
            continue
        place, _, name = evidence.test.partition("::")
        whole = place if name in ("", SUITE_FAILURE) else name
        loads_now = any(f"{each}.".startswith(f"{whole}.") for each in loaded)
        is_test = name not in ("", SUITE_FAILURE) and not name.endswith(SCRIPTS)
        is_deleted = is_test and evidence.is_guard_test and not any(guard.may_have(name) for guard in guards)
        if loads_now or is_deleted or evidence.test in passing & doubtful:
            vanished.append(evidence.id)
    return vanished


def _find_claim(subject: Subject, wanted: str) -> ClaimName:
    text = " ".join(wanted.casefold().split())
    numbered = dict(enumerate(subject.structure.claims, 1))
    exact = [claim for at, claim in numbered.items() if text in (str(at), claim.observable.casefold())]
    partly = [
        claim for claim in subject.structure.claims if not text.isdigit() and text in str(claim).casefold()
    ]
    if len(found := exact or partly) == 1:
        return ClaimName(found[0].observable, found[0].threshold)
    if not subject.structure.claims:
        raise HdrError(
            f"--claim {wanted}: {subject.id} makes no claims.\nAdd one under `Claims:` in a record."
        )
    choices = "\n".join(f"  {at}. {claim}" for at, claim in numbered.items())
    cause = "several claims match" if found else "no such claim"
    raise HdrError(f"--claim {wanted}: {cause} in {subject.path}.\nGive one of these numbers:\n{choices}")


def _add(trust: Trust, subject: Subject, verdict: Verdict, details: Details, **about: object) -> Evidence:
    if (length := len(details.summary)) > MAX_SUMMARY_CHARS:
        raise HdrError(f"--summary: {length} characters; the limit is {MAX_SUMMARY_CHARS}.\nShorten it.")
    for replaced in details.supersedes:
        if all(item.evidence.id != replaced for item in trust.standing(subject).weighed):
            raise HdrError(
                f"--supersedes {replaced}: {subject.id} has no such evidence.\n"
                f"`hdr evidence list {subject.id}` gives the ids."
            )
    snapshot = trust.snapshot(subject)
    return trust.ledger.add(
        Evidence, subject=subject.name, snapshot=snapshot, verdict=verdict, **details._asdict(), **about
    )

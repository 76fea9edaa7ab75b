"""`hdr evidence`."""

from pathlib import Path
from typing import Annotated

import typer

from hdrd.cli import trust_common as shared
from hdrd.cli.common import JsonOption, RootOption
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.shapes.trust import EvidenceJson
from hdrd.errors import HdrError
from hdrd.text import counted, some
from hdrd.trust import recording
from hdrd.trust.describe import evidence_lines, r_eff_line
from hdrd.trust.entries import Evidence
from hdrd.trust.guard_tests import Report, Share
from hdrd.trust.junit import Result, read_results
from hdrd.trust.overview import Repository
from hdrd.trust.subjects import Subject

app = typer.Typer(no_args_is_help=True, add_completion=False)
OptionalId = Annotated[str | None, typer.Argument(metavar="[ID]", help=shared.ID_HELP)]


@app.command()
def add(
    ref: OptionalId = None,
    verdict: Annotated[
        shared.VerdictChoice | None, typer.Option(case_sensitive=False, help="Whether the decision held.")
    ] = None,
    claim: Annotated[str | None, typer.Option(help="The claim it verifies: its number or its words.")] = None,
    test: Annotated[str, typer.Option(help="The test it comes from; with --junit, the tests to take.")] = "",
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="A JUnit XML report.")] = None,
    level: Annotated[
        int,
        typer.Option("--cl", min=0, max=3, help="3: this very setting; 2: similar; 1: other; 0: opposed."),
    ] = 3,
    summary: shared.SummaryOption = "",
    expires: shared.ExpiresOption = None,
    supersedes: Annotated[list[str] | None, typer.Option(help="The id of evidence it replaces.")] = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add one observation, or a test report. With no ID, a report goes to each record that it guards."""
    repository = shared.open_repository(root)
    subject = None if ref is None else shared.find_subject(repository, ref)
    details = recording.Details(level, summary, shared.expiry_date(expires), tuple(supersedes or ()))
    if junit:
        if verdict or claim:
            raise HdrError("--junit gives its own verdicts, for tests.\nLeave out --verdict and --claim.")
        if subject is None and (test or supersedes):
            raise HdrError("--test and --supersedes are about one decision.\nGive its ID.")
        added = _attach_report(repository, subject, str(junit), test, details)
    elif subject and verdict:
        added = {subject: [recording.add_evidence(repository, subject, verdict.value, details, claim, test)]}
    else:
        raise HdrError("Nothing to add.\nGive an ID and --verdict accepted|partial|failed, or --junit FILE.")
    if as_json:
        receipts = [shared.receipt_json(repository, each, items) for each, items in added.items()]
        print_json(receipts[0] if subject else {"decisions": receipts})
        return
    for each, items in added.items():
        failed = sum(item.verdict == "failed" for item in items)
        report = f"{counted(len(items), 'test result')} ({failed} failed, CL{level})"
        single = f"{items[0].label} ({items[0].verdict}, CL{level})"
        shared.say_receipt(repository, each, report if junit else single)


@app.command("list")
def list_evidence(ref: OptionalId = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """List the evidence of one decision or of all, superseded items included."""
    repository = shared.open_repository(root)
    standings = map(repository.standing, repository.subjects if ref is None else [repository.find(ref)])
    shown = [standing for standing in standings if standing.weighed or ref]
    if as_json:
        items = [
            {"decision": standing.subject.id, **EvidenceJson.of(item, repository.ledger).fields()}
            for standing in shown
            for item in standing.weighed
        ]
        print_json({"evidence": items, "warnings": repository.warnings()})
        return
    for standing in shown:
        say(f"{standing.subject.id}  {standing.subject.title}  {r_eff_line(standing)}")
        for item in standing.weighed:
            say(*(f"  {line}" for line in evidence_lines(item)))
    if not shown:
        say("No evidence yet. Add some with `hdr measure` or `hdr evidence add`.")


def _attach_report(
    repository: Repository, subject: Subject | None, path: str, chosen: str, details: recording.Details
) -> dict[Subject, list[Evidence]]:
    results = read_results(path)
    guarded = [each for each in repository.subjects if each.is_live and each.guard_tests]
    report = Report(repository.files, [subject] if subject else guarded, results)
    if not chosen and (subject is None or subject.guard_tests) and (lost := report.unplaced_failures()):
        warn(
            f"{path}: cannot tell which file {_named(lost, 'failed test')} came from, so no decision counts "
            "that. If it is a guard test, add it with an ID and --test"
        )
    added = {}
    for each in [subject] if subject else guarded:
        share = recording.share_of(report, each, chosen)
        _say_what_is_left_out(each, share)
        if any(result.outcome != "skipped" for result in share.results):
            added[each] = recording.attach_results(repository, each, report, share.results, details)
            if newer := recording.changed_since_report(repository, each, path):
                warn(f"{path} is older than {newer}; if the tests ran before that change, run them again")
    if not added:
        named = ", ".join(map(str, subject.guard_tests)) if subject else "any record's guard tests"
        wanted = f" matches {chosen or named}" if chosen or named else ""
        raise HdrError(
            f"{path}: no test that ran{wanted}, so nothing was recorded.\n"
            f"Run the guard tests, or choose tests with --test. The report starts with {results[0].id}."
        )
    return added


def _say_what_is_left_out(subject: Subject, share: Share) -> None:
    if skipped := sum(result.outcome == "skipped" for result in share.results):
        warn(f"{subject.id}: no evidence from {counted(skipped, 'skipped test')}")
    for outcome, fate in (("failed", "counted as failed"), ("passed", "not counted")):
        if doubtful := [result for result in share.doubtful if result.outcome == outcome]:
            warn(
                f"{subject.id}: {_named(doubtful, f'{outcome} test')} may be from a guard test or from "
                f"another file: {fate}. Have the reporter name files "
                "(JEST_JUNIT_ADD_FILE_ATTRIBUTE=true for jest-junit)"
            )
    if share.results and share.silent:
        warn(
            f"{subject.id}: the report has nothing from {some(list(share.silent))}; "
            "it did not run, or failed to load"
        )


def _named(results: list[Result], noun: str) -> str:
    names = [result.name if result.name == result.classname else result.id for result in results]
    return f"{counted(len(names), noun)} ({some(names)})"

from typing import Annotated

import typer

from hdrd.cli.common import JsonOption, RootOption, hdr_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import empty_log_error
from hdrd.cli.shapes.guard import FindingJson
from hdrd.decisions.log import strays
from hdrd.errors import HdrError, reason
from hdrd.guard.access import opened
from hdrd.guard.findings import exit_code, findings_of
from hdrd.guard.runs import Finding, save_run
from hdrd.text import one_line

BaseOption = Annotated[
    str | None,
    typer.Option(
        metavar="REF", help="Also require that append-only paths and histories only grew since REF."
    ),
]
StagedOption = Annotated[
    bool,
    typer.Option("--staged", help="Check what is staged for the next commit, as a pre-commit hook does."),
]


def command(
    base: BaseOption = None,
    staged: StagedOption = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    run(hdr_root(root), base, staged=staged, as_json=as_json, save=True)


def run(root: str, base: str | None, *, as_json: bool, save: bool, staged: bool = False) -> None:
    if staged and base is not None:
        raise HdrError(
            "--staged and --base do not go together.\nUse --staged before a commit, and --base in CI."
        )
    warnings = strays(root)
    for warning in warnings:
        warn(warning)
    with opened(root) as tree:
        findings = findings_of(tree, base, staged=staged)
    if not (findings or tree.decisions):
        raise empty_log_error(root)
    run_id = None
    try:
        run_id = save_run(root, findings).run_id if save else None
    except OSError as error:
        warn(f"the run is not saved: {error.filename}: {reason(error)}")
    code = exit_code(findings)
    if as_json:
        status = ("PASS", "FAIL", "ERROR")[code]
        described = list(map(FindingJson.of, findings))
        print_json({"status": status, "run_id": run_id, "findings": described, "warnings": warnings})
    else:
        say_findings(findings)
        passed = sum(finding.status == "PASS" for finding in findings)
        say(f"{passed} of {len(findings)} checks pass." + (f" Saved as run {run_id}." if run_id else ""))
    raise typer.Exit(code)


def say_findings(findings: list[Finding]) -> None:
    for finding in findings:
        say(f"{finding.status:<5}  {finding.id}  {one_line(finding.message, 1000)}")
        if finding.repair:
            say(f"       {finding.repair}")

from typing import Annotated

import typer

from hdrd.cli.check import say_findings
from hdrd.cli.common import JsonOption, RootOption, hdr_root
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes.guard import FindingJson
from hdrd.decisions.log import is_meant
from hdrd.errors import HdrError
from hdrd.guard.runs import Finding, load_run
from hdrd.workspace.git import commit_id, git_paths

_MAX_COMMITS = 20


def command(
    run_id: Annotated[str, typer.Argument(help="As `hdr check` printed it, or `latest`.")] = "latest",
    decision: Annotated[str | None, typer.Option(metavar="ID", help="Only this decision.")] = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    top = hdr_root(root)
    run = load_run(top, run_id)
    findings = [finding for finding in run.findings if not decision or is_meant(finding.id, decision)]
    if decision and not findings:
        raise HdrError(f"run {run.run_id} has no finding for {decision}.")
    head = run.head and commit_id(top, run.head)
    histories = [_history(top, head, finding) if head else [] for finding in findings]
    if as_json:
        pairs = zip(findings, histories, strict=True)
        traced = [FindingJson.of(finding).fields() | {"commits": commits} for finding, commits in pairs]
        print_json(
            {
                "run_id": run.run_id,
                "time": run.time,
                "head": run.head,
                "findings": traced,
                "format": run.format,
            }
        )
        return
    gone = " (a commit that this repository no longer has)" if run.head and not head else ""
    say(f"Run {run.run_id}, at {run.head or 'no commit'}{gone}")
    for finding, commits in zip(findings, histories, strict=True):
        say("")
        say_findings([finding])
        for commit in commits:
            say(f"       {commit['commit'][:10]}  {commit['date']}  {commit['author']}  {commit['subject']}")


def _history(root: str, head: str, finding: Finding) -> list[dict[str, str]]:
    paths = [path for path in (finding.source, *finding.paths[:100]) if path and not path.startswith("/")]
    if not paths:
        return []
    options = ("-z", f"-{_MAX_COMMITS}", "--format=%H%n%as%n%an%n%s")
    entries = git_paths(root, "log", *options, head, "--", *(f"./{path}" for path in paths))
    return [
        dict(zip(("commit", "date", "author", "subject"), entry.split("\n"), strict=False))
        for entry in entries
    ]

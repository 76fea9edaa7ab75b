"""`hdr check`, and `hdr inspect`, which is the same without saving the run."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from hdrd.cli.ci import github
from hdrd.cli.ci.remarks import explanation
from hdrd.cli.ci.sarif import sarif
from hdrd.cli.common import JsonOption, RootOption, hdr_root, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import empty_log_error
from hdrd.cli.shapes import Json
from hdrd.cli.shapes.guard import FindingJson, RuleChangeJson
from hdrd.decisions.log import strays
from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.errors import HdrError, reason
from hdrd.guard.access import opened
from hdrd.guard.findings import exit_code
from hdrd.guard.review import Review, review
from hdrd.guard.runs import Finding, save_run
from hdrd.text import counted, one_line
from hdrd.workspace.git import commit_id, git_line
from hdrd.workspace.sparse import missing_rules

BaseOption = Annotated[
    str | None,
    typer.Option(metavar="REF", help="Also judge what changed since REF, and list the rules that changed."),
]
BaseRulesOption = Annotated[
    bool, typer.Option("--base-rules", help="Judge by REF's rules as well, so that a branch cannot lift one.")
]
StagedOption = Annotated[
    bool,
    typer.Option("--staged", help="Check what is staged for the next commit, as a pre-commit hook does."),
]
FormatOption = Annotated[
    Literal["text", "json", "sarif"] | None,
    typer.Option("--format", help="text, unless given. Under GitHub Actions, annotations are added."),
]


def checking(*, save: bool) -> Callable[..., None]:
    def command(
        base: BaseOption = None,
        base_rules: BaseRulesOption = False,
        staged: StagedOption = False,
        output: FormatOption = None,
        root: RootOption = None,
        as_json: JsonOption = False,
    ) -> None:
        top = _root(root, base)
        if staged and base is not None:
            raise HdrError(
                "--staged and --base do not go together.\nUse --staged before a commit, and --base in CI."
            )
        if base_rules and base is None:
            raise HdrError("--base-rules needs a base.\nAdd --base REF, such as --base origin/main.")
        if as_json and output not in (None, "json"):
            raise HdrError(f"--json and --format {output} do not go together.\nLeave one out.")
        with opened(top) as tree:
            found = review(tree, base, staged=staged, base_rules=base_rules)
        found.warnings.extend(strays(top))
        for warning in found.warnings:
            warn(warning)
        if not (found.results or tree.decisions):
            raise empty_log_error(top)
        findings = [result.finding for result in found.results]
        _print(found, top, "json" if as_json else output or "text", _saved(top, findings) if save else None)
        raise typer.Exit(exit_code(findings))

    return command


command = checking(save=True)


def _root(option: Path | None, base: str | None) -> str:
    """A branch that removed `.hdr` is still compared with a base that has it."""
    top = project_root(option)
    is_gone = base and not (Path(top, ".hdr").is_dir() or missing_rules(top))
    tip = commit_id(top, base) if base and is_gone else None
    return top if tip and git_line(top, "ls-tree", tip, "--", DECISIONS_FOLDER) else hdr_root(option)


def _saved(root: str, findings: list[Finding]) -> str | None:
    try:
        return save_run(root, findings).run_id
    except OSError as error:
        warn(f"the run is not saved: {error.filename}: {reason(error)}")
        return None


def _print(found: Review, root: str, output: str, run_id: str | None) -> None:
    # The runner reads annotations from either stream, so a JSON document has standard output to itself.
    github.publish(found, root, _tally(found), sys.stdout if output == "text" else sys.stderr)
    if output != "text":
        print_json(sarif(found, root) if output == "sarif" else _as_json(found, run_id))
        return
    say_findings([result.finding for result in found.results])
    if found.amendments:
        say("", f"Rules changed since {found.base}:")
        for each in found.amendments:
            say(f"  {each.change:<7}  {each.rule.id}  {one_line(each.rule.title)}")
            say(*(f"           {line}" for line in explanation(each)))
        say("")
    say(_tally(found) + (f" Saved as run {run_id}." if run_id else ""))


def _tally(found: Review) -> str:
    passed = sum(result.finding.status == "PASS" for result in found.results)
    tally = f"{passed} of {len(found.results)} checks pass."
    if found.amendments is None:
        return tally
    changes = Counter(each.change for each in found.amendments)
    listed = ", ".join(f"{counted(count, 'rule')} {change}" for change, count in changes.items())
    return f"{tally} {listed or 'No rule changed'}."


def _as_json(found: Review, run_id: str | None) -> Json:
    return {
        "status": ("PASS", "FAIL", "ERROR")[exit_code([result.finding for result in found.results])],
        "run_id": run_id,
        "findings": [
            FindingJson.of(result.finding).fields() | {"base_rule": result.is_base_rule}
            for result in found.results
        ],
        "rule_changes": None if found.amendments is None else list(map(RuleChangeJson.of, found.amendments)),
        "warnings": found.warnings,
    }


def say_findings(findings: list[Finding]) -> None:
    for finding in findings:
        label = finding.passed_by.upper() or finding.status
        say(f"{label:<5}  {finding.id}  {one_line(finding.message, 1000)}")
        # Under `ask`, a person may well have agreed already.
        if finding.repair and finding.passed_by != "ask":
            say(f"       {finding.repair}")

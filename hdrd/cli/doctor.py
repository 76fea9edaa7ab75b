"""`hdr doctor`."""

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes.guard import FindingJson
from hdrd.decisions.log import load_log
from hdrd.decisions.sources import has_personal_rules
from hdrd.doctor.hooks import examine_harnesses
from hdrd.doctor.machine import examine_machine
from hdrd.errors import HdrError
from hdrd.guard.findings import Finding, exit_code, run_checks
from hdrd.places import Places
from hdrd.text import counted
from hdrd.workspace.roots import git_top, has_hdr


def command(root: RootOption = None, as_json: JsonOption = False) -> None:
    """Run the checks, examine the installation, and say how to repair what is wrong."""
    folder, places = project_root(root), Places.of()
    required = {name for rule in load_log(folder).rules for name in rule.check.required_harnesses}
    has_rules = has_hdr(folder) or (git_top(folder) == folder and has_personal_rules(places))
    findings = _checks(folder, places) if has_rules else []
    findings += examine_harnesses(folder, places, required) + examine_machine(folder)
    if as_json:
        print_json({"root": folder, "findings": list(map(FindingJson.of, findings))})
    else:
        for finding in findings:
            say(f"{finding.status} {finding.id}: {finding.message}")
            if finding.status != "PASS":
                say(f"     Repair: {finding.repair}")
        if not has_rules:
            say(f"{folder} has no rules to check: `hdr init` starts a decision log.")
        problems = sum(finding.status != "PASS" for finding in findings)
        say(f"{counted(problems, 'problem')}." if problems else "No problems.")
    raise typer.Exit(exit_code(findings))


def _checks(folder: str, places: Places) -> list[Finding]:
    try:
        return [finding.without_backlog() for finding in run_checks(folder, places)]
    except HdrError as error:
        cause, _, step = str(error).partition("\n")
        return [Finding("CHECKS", "ERROR", f"the rules cannot be checked: {cause}", "", [], step)]

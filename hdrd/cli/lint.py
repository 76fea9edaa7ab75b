"""`hdr lint`."""

import enum
import os
from pathlib import Path
from typing import Annotated

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes.records import LintFindingJson
from hdrd.records.collection import load_collection
from hdrd.records.discovery import existing
from hdrd.records.lint import Finding, fixing, review
from hdrd.records.writing.numbers import one_writer
from hdrd.text import counted
from hdrd.trust.structure import affected_paths
from hdrd.workspace.roots import git_top


class Format(enum.StrEnum):
    TEXT = "text"
    GITHUB = "github"


def command(
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Report only what came in since REF.")
    ] = None,
    disable: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Switch a rule off. Repeatable.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Mend what has one right answer.")] = False,
    output: Annotated[
        Format | None, typer.Option("--format", help="Default: github in GitHub Actions.")
    ] = None,
    folder: Annotated[Path | None, typer.Option("--dir", help="The folder that holds the records.")] = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find what is wrong or stale in the records."""
    top = project_root(root)
    disabled = [name for given in disable or [] for name in given.split(",")]
    fixed = []
    if fix:
        with one_writer(top):
            collection = load_collection(top, existing(top, folder))
            fixed = fixing.apply(collection, review(collection, base, disabled, affected_paths).mends)
    collection = load_collection(top, existing(top, folder))
    findings, older, mends = review(collection, base, disabled, affected_paths)
    errors = sum(finding.severity == "error" for finding in findings)
    warnings = len(findings) - errors
    if as_json:
        counts = {"errors": errors, "warnings": warnings, "records": len(collection.records)}
        print_json(
            {"findings": list(map(LintFindingJson.of, findings)), **counts, "older": older, "fixed": fixed}
        )
    else:
        annotate = output is Format.GITHUB or (output is None and os.environ.get("GITHUB_ACTIONS") == "true")
        for path in fixed:
            say(f"Fixed {path}")
        for finding in findings:
            say(_annotation(top, finding) if annotate else str(finding))
        tally = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
        say(f"{counted(len(collection.records), 'record')}: {tally}")
        if older:
            say(f"Not shown: {counted(older, 'finding')} that {base} has too. `hdr lint` lists them.")
        if mends and not fix:
            say("`hdr lint --fix` mends what has one right answer.")
    if errors or (strict and warnings):
        raise typer.Exit(1)


def _annotation(root: str, finding: Finding) -> str:
    def escaped(text: str, special: str = "") -> str:
        return "".join(f"%{ord(each):02X}" if each in f"%\r\n{special}" else each for each in text)

    path = os.path.relpath(f"{root}/{finding.path}", git_top(root) or root)
    place = f"file={escaped(path, ':,')},line={finding.line},title={finding.rule}"
    return f"::{finding.severity} {place}::{escaped(finding.message)}"

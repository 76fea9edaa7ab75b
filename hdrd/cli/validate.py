import sys

import typer

from hdrd.cli.common import JsonOption, RootOption, hdr_root, print_json, say, warn
from hdrd.cli.rules import empty_log_error, tampering
from hdrd.decisions.log import load_log
from hdrd.text import counted, printable


def command(root: RootOption = None, as_json: JsonOption = False) -> None:
    top = hdr_root(root)
    log = load_log(top)
    log.warnings += filter(None, [tampering(top)])
    for warning in log.warnings:
        warn(warning)
    if not (log.decisions or log.problems):
        raise empty_log_error(top)
    if as_json:
        counts = {"current": len(log.rules), "files": len(log.decisions)}
        status = "ERROR" if log.problems else "PASS"
        print_json({"status": status, **counts, "problems": log.problems, "warnings": log.warnings})
    elif not log.problems:
        say(f"PASS: {len(log.rules)} current decisions ({len(log.decisions)} decision files)")
    else:
        files = counted(len({problem.source for problem in log.problems}), "decision file")
        for line in (
            *(f"error: {found}" for found in log.problems),
            f"No check runs until you repair {files}.",
        ):
            print(printable(line), file=sys.stderr)
    if log.problems:
        raise typer.Exit(2)

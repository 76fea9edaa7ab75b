"""`hdr measure`."""

from typing import Annotated

import typer

from hdrd.cli import trust_common as shared
from hdrd.cli.common import JsonOption, RootOption
from hdrd.cli.output import print_json, say
from hdrd.trust.recording import NO_BASELINE, measure


def command(
    ref: shared.IdArgument,
    verdict: Annotated[shared.VerdictChoice, typer.Option(case_sensitive=False, help="Whether it worked.")],
    summary: shared.SummaryOption = "",
    expires: shared.ExpiresOption = None,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    repository = shared.open_repository(root)
    subject = shared.find_subject(repository, ref)
    evidence = measure(repository, subject, verdict.value, summary, shared.expiry_date(expires))
    warning = None if repository.standing(subject).baseline else NO_BASELINE
    if as_json:
        print_json({**shared.receipt_json(repository, subject, [evidence]), "warning": warning})
        return
    shared.say_receipt(repository, subject, f"a measurement ({evidence.verdict}, CL{evidence.level})")
    if warning:
        say(f"{warning}. For CL3, run `hdr baseline {subject.id}`, check the code and measure again.")

"""`hdr spec`."""

from hdrd.cli.common import JsonOption, RootOption, print_json, say, warn
from hdrd.cli.trust_common import IdArgument, find_subject, open_repository
from hdrd.trust.specification import markdown_lines, specify


def command(ref: IdArgument, root: RootOption = None, as_json: JsonOption = False) -> None:
    repository = open_repository(root)
    spec = specify(repository, find_subject(repository, ref))
    if spec.is_empty:
        warn(f"{spec.path} has nothing to test; add Invariants, Post-conditions, Admissibility or Claims")
    if as_json:
        print_json(spec)
    else:
        say("\n".join(markdown_lines(spec)))

"""`hdr spec`."""

import shlex
from collections.abc import Iterator

import msgspec

from hdrd.cli.common import JsonOption, RootOption
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.shapes import Json, as_in_file
from hdrd.cli.shapes.trust import ClaimJson
from hdrd.cli.trust_common import IdArgument, find_subject, open_repository
from hdrd.trust.specification import Specification, specify
from hdrd.trust.subjects import Claim


def command(ref: IdArgument, root: RootOption = None, as_json: JsonOption = False) -> None:
    repository = open_repository(root)
    spec = specify(repository, find_subject(repository, ref))
    if spec.is_empty:
        warn(f"{spec.path} has nothing to test; add Invariants, Post-conditions, Admissibility or Claims")
    if as_json:
        print_json(_as_json(spec))
    else:
        say(*_markdown_lines(spec))


def _as_json(spec: Specification) -> Json:
    return {
        "id": spec.id,
        "title": spec.title,
        "path": spec.path,
        "status": spec.status,
        "decision": spec.decision,
        "affected_paths": spec.affected_paths,
        "invariants": spec.invariants,
        "post_conditions": spec.post_conditions,
        "admissibility": spec.admissibility,
        "claims": list(map(ClaimJson.of, spec.claims)),
        "guard_tests": spec.guard_tests,
        "checks": {rule: as_in_file(check) for rule, check in spec.checks.items()},
    }


def _markdown_lines(spec: Specification) -> Iterator[str]:
    yield f"# Test specification for {spec.id}: {spec.title}"
    yield from ("", f"From `{spec.path}`" + (f" ({spec.status})." if spec.status else "."))
    if spec.decision:
        yield from ("", f"> {spec.decision}")
    checks = [f"{rule}: `{msgspec.json.encode(check).decode()}`" for rule, check in spec.checks.items()]
    sections = (
        ("Affected paths", "The code under test.", [f"`{path}`" for path in spec.affected_paths]),
        ("Invariants", "Each holds for every input and in every state.", spec.invariants),
        ("Post-conditions", "Each holds once the decision is carried out.", spec.post_conditions),
        ("Admissibility", "The limits on what may be done; test that each is kept.", spec.admissibility),
        ("Claims", "Each is measured once its date has come.", list(map(_claim_line, spec.claims))),
        ("Checks", "hdr enforces these itself.", checks),
        ("Guard tests", "The tests go here.", [f"`{test}`" for test in spec.guard_tests]),
    )
    for heading, purpose, entries in sections:
        if entries:
            yield from ("", f"## {heading}", "", purpose, "")
            yield from (f"{number}. {entry}" for number, entry in enumerate(entries, 1))
    yield ""
    yield f"Attach the results with `hdr evidence add {shlex.quote(spec.id)} --junit REPORT.xml`."


def _claim_line(claim: Claim) -> str:
    threshold = f": {claim.threshold}" if claim.threshold else ""
    return (
        claim.observable + threshold + (f" (verify after {claim.verify_after})" if claim.verify_after else "")
    )

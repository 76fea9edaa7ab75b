"""`hdr baseline`."""

from hdrd.cli.common import JsonOption, RootOption
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.trust_common import IdArgument, find_subject, open_repository
from hdrd.text import counted, some
from hdrd.trust.recording import take_baseline


def command(ref: IdArgument, root: RootOption = None, as_json: JsonOption = False) -> None:
    repository = open_repository(root)
    subject = find_subject(repository, ref)
    baseline = take_baseline(repository, subject)
    files, path = repository.ledger.files_of(baseline.snapshot) or {}, repository.ledger.paths[baseline.id]
    standing = repository.standing(subject)
    if not subject.watched:
        warn(f"the check of {subject.id} names no path, so its evidence cannot drift")
    if unmatched := [each.text for each in subject.watched if not repository.files.matching([each])]:
        warn(f"no file matches {some(unmatched)}; one added later counts as drift")
    if any(item.drift for item in standing.active):
        warn("earlier evidence has drifted, and only fresh evidence lifts that; see `hdr verify scan`")
    if as_json:
        print_json({"id": subject.id, "path": path, "files": files, "r_eff": standing.r_eff})
    else:
        say(f"Baseline of {counted(len(files), 'file')} for {subject.id}: {path}")

"""Why a valid rule cannot do what was meant: it fails its own examples, or its check warns of something.

`hdr add` and `hdr revise` refuse such a rule, and `hdr validate` names it. A flaw never makes a log invalid,
since an example's result may change with the repository or with hdr, and that must not block agents.
"""

from collections.abc import Iterator

from msgspec import UNSET

from hdrd.checks.base import Files
from hdrd.decisions.model import Decision, Problem, Ruling
from hdrd.errors import reason
from hdrd.files.view import DISK
from hdrd.places import Places


def flaws(decision: Decision, root: str) -> Iterator[Problem]:
    """Those of the last entry. Earlier ones are not in force and cannot be corrected."""
    if isinstance(entry := decision.history[-1], Ruling):
        place = f"history[{len(decision.history) - 1}]." if decision.schema_version > 1 else ""
        for cause in entry.check.warnings():
            yield Problem(decision.source, f"{place}check", cause)
        for cause in dict.fromkeys(_failed_examples(entry, Files(root, DISK, [Places.of()]))):
            yield Problem(decision.source, f"{place}examples", cause)


def _failed_examples(ruling: Ruling, files: Files) -> Iterator[str]:
    if ruling.examples is UNSET:
        return
    for must_stop, examples in ((True, ruling.examples.stops), (False, ruling.examples.allows)):
        for example in examples:
            shown = f"`{example[:400]}`"
            try:
                is_stopped = ruling.check.stops(example, files)
            except OSError as error:
                yield f"{shown} cannot be tried: {reason(error)}"
            except ValueError as error:
                yield f"{shown} cannot be tried: {error}"
            else:
                if is_stopped is None:
                    yield f"{ruling.check.kind} takes no examples"
                elif must_stop and not is_stopped:
                    yield f"the rule should stop {shown}, but allows it"
                elif is_stopped and not must_stop:
                    yield f"the rule should allow {shown}, but stops it"

"""Annotations and the job summary of GitHub Actions."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TextIO, get_args

from hdrd.cli.ci.remarks import Remark, explanation, remarks
from hdrd.cli.output import warn
from hdrd.errors import reason
from hdrd.guard.review import Review, Reviewed, Severity
from hdrd.text import escaped_line, one_line

_MAX_ANNOTATIONS = 50
"""GitHub keeps no more for a job."""
_MAX_SUMMARY_BYTES = 400_000
"""For each of two tables. GitHub drops a summary of more than 1 MiB."""
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&|~$@#:!]")


def publish(review: Review, root: str, tally: str, stream: TextIO) -> None:
    """Does nothing outside GitHub Actions."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    found = sorted(remarks(review, root), key=_gravest_first)
    for remark in found[:_MAX_ANNOTATIONS]:
        print(_annotation(remark), file=stream, flush=True)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as summary:
                summary.writelines(f"{line}\n" for line in _summary(review, tally))
        except OSError as error:
            warn(f"the job summary is not written: {path}: {reason(error)}")


def _gravest_first(item: Remark | Reviewed) -> int:
    return get_args(Severity).index(item.severity)


def _annotation(remark: Remark) -> str:
    properties = {"file": remark.path, "line": str(remark.line or ""), "title": remark.title}
    listed = ",".join(f"{name}={_escaped(text, ':,')}" for name, text in properties.items() if text)
    return f"::{remark.severity} {listed}::" + "%0A".join(map(_escaped, remark.lines))


def _escaped(text: str, also: str = "") -> str:
    return escaped_line(re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text))


def _summary(review: Review, tally: str) -> Iterator[str]:
    yield from ("## hdr", "", tally, "")
    remarked = sorted((result for result in review.results if result.spots), key=_gravest_first)
    yield from _table(("Result", "Rule", "Finding", "Advice"), map(_result_row, remarked))
    if review.amendments is not None:
        yield from (f"### Rules changed since {_text(review.base or '')}", "")
        yield from _table(
            ("Change", "Rule", "Details"),
            (
                (each.change, f"{each.rule.id} {each.rule.title}", "; ".join(explanation(each)))
                for each in review.amendments
            ),
        )
        if not review.amendments:
            yield from ("None.", "")


def _result_row(result: Reviewed) -> tuple[str, ...]:
    finding = result.finding
    label = "REVIEW" if result.severity == "notice" else finding.label
    return label, f"{finding.id} {result.rule.title if result.rule else ''}", finding.message, finding.repair


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    lines = [f"| {' | '.join(map(_text, row))} |" for row in rows]
    if not lines:
        return
    yield from (f"| {' | '.join(headings)} |", "|---" * len(headings) + "|")
    size = 0
    for position, line in enumerate(lines):
        if (size := size + len(line.encode())) > _MAX_SUMMARY_BYTES:
            yield from ("", f"And {len(lines) - position} more: see the job's log.")
            break
        yield line
    yield ""


def _text(text: str) -> str:
    """Shown as it is, and never read as Markdown or HTML."""
    return _PUNCTUATION.sub(r"\\\g<0>", escaped_line(one_line(text, 1000)))

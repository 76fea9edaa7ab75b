"""SARIF 2.1.0, for code scanning services."""

import os
import re
import urllib.parse

from hdrd import __version__
from hdrd.cli.ci.remarks import RULE_CHANGE, Remark, remarks
from hdrd.cli.shapes import Json
from hdrd.guard.review import Review
from hdrd.text import one_line, printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}


def sarif(review: Review, root: str) -> Json:
    found = list(remarks(review, root))
    first = {remark.id: remark for remark in reversed(found)}
    indexes = {rule_id: index for index, rule_id in enumerate(sorted(first))}
    notifications = [{"level": "warning", "message": _message(text)} for text in review.warnings]
    is_complete = all(result.finding.status != "ERROR" for result in review.results)
    rules = [_descriptor(first[rule_id]) for rule_id in indexes]
    run: Json = {
        "tool": {"driver": {"name": "hdr", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notifications}],
        "results": [_result(remark, indexes[remark.id]) for remark in found],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _descriptor(remark: Remark) -> Json:
    rule = remark.rule
    title = rule.title if rule else "The branch changes a rule" if remark.id == RULE_CHANGE else remark.id
    why = {"text": printable(one_line(rule.rationale if rule else title, 1000))}
    short = {"text": printable(one_line(title))}
    return {"id": remark.id, "shortDescription": short, "fullDescription": why, "help": why}


def _result(remark: Remark, index: int) -> Json:
    # GitHub refuses a result without a file and a line.
    uri = urllib.parse.quote(os.fsencode(remark.path or ".hdr/decisions"))
    place: Json = {"artifactLocation": {"uri": uri}, "region": {"startLine": remark.line or 1}}
    return {
        "ruleId": remark.id,
        "ruleIndex": index,
        "level": _LEVELS[remark.severity],
        "message": _message("\n".join([remark.title, *remark.lines])),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> Json:
    """In a message, square brackets would make a link, and braces a placeholder."""
    escaped = re.sub(r"[][]", r"\\\g<0>", printable(text))
    return {"text": re.sub("[{}]", r"\g<0>\g<0>", escaped)}

"""Comparing the value at an RFC 6901 pointer, for the kinds that do."""

import json
import re
from collections.abc import Callable
from typing import Any

from hdrd.checks.base import Files, Outcome, unreadable
from hdrd.decisions.model import JsonEquals, ValueEquals
from hdrd.decisions.strict_json import same_value
from hdrd.text import one_line

_INDEX = re.compile("0|[1-9][0-9]{0,17}")


def compare(check: JsonEquals | ValueEquals, files: Files, parse: Callable[[bytes], Any]) -> Outcome:
    try:
        value = files.document(check.path, parse)
    except OSError as error:
        return unreadable(check.path, error)
    except ValueError as error:
        return Outcome("ERROR", f"{check.path}: {error}", (check.path,))
    for token in check.pointer.split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
            value = value[int(key)]
        else:
            return Outcome("ERROR", f"{check.path} has no {check.pointer}", (check.path,))
    if same_value(value, check.expected):
        return Outcome("PASS", f"{_place(check)} has the decided value", (check.path,))
    # The value found is the file's content, which saved runs and the log must not hold.
    return Outcome("FAIL", f"{_place(check)} is not {_expected(check)}", (check.path,))


def summary(check: JsonEquals | ValueEquals) -> str:
    return f"{_place(check)} stays {_expected(check)}"


def remedy(check: JsonEquals | ValueEquals) -> str:
    return f"Keep {_place(check)} at {_expected(check)}; the rest of the file may change."


def _place(check: JsonEquals | ValueEquals) -> str:
    return f"{check.pointer} in {check.path}" if check.pointer else check.path


def _expected(check: JsonEquals | ValueEquals) -> str:
    return one_line(json.dumps(check.expected, ensure_ascii=False))

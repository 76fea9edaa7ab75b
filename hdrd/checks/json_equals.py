from typing import Any

from hdrd.checks import pointer
from hdrd.checks.base import Files, Outcome, regression
from hdrd.decisions import strict_json
from hdrd.decisions.model import JsonEquals
from hdrd.files.scope import Reach, Scope

HOOK_TIME = False
summary = pointer.summary
remedy = pointer.remedy


def scopes(check: JsonEquals, files: Files) -> list[Scope]:
    return [Scope(Reach.PATH, check.path)]


def evaluate(check: JsonEquals, files: Files) -> Outcome:
    return pointer.compare(check, files, _parse)


def breach(check: JsonEquals, path: str, before: Files, after: Files) -> str | None:
    return regression(evaluate, check, before, after)


def _parse(content: bytes) -> Any:
    return strict_json.loads(strict_json.decode_text(content))

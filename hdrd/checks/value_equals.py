from hdrd.checks import documents, pointer
from hdrd.checks.base import Files, Outcome, regression
from hdrd.decisions.model import ValueEquals
from hdrd.files.scope import Reach, Scope

HOOK_TIME = False
summary = pointer.summary
remedy = pointer.remedy


def scopes(check: ValueEquals, files: Files) -> list[Scope]:
    return [Scope(Reach.PATH, check.path)]


def evaluate(check: ValueEquals, files: Files) -> Outcome:
    return pointer.compare(check, files, documents.parser_for(check.path))


def breach(check: ValueEquals, path: str, before: Files, after: Files) -> str | None:
    return regression(evaluate, check, before, after)

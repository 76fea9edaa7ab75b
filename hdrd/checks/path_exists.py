from hdrd.checks.base import Files, Outcome, regression, unreadable
from hdrd.decisions.model import PathExists
from hdrd.files.scope import Reach, Scope

HOOK_TIME = False


def summary(check: PathExists) -> str:
    return f"{check.path} exists"


def remedy(check: PathExists) -> str:
    return f"Keep {check.path} in place; its content may change."


def scopes(check: PathExists, files: Files) -> list[Scope]:
    return [Scope(Reach.PATH, check.path)]


def evaluate(check: PathExists, files: Files) -> Outcome:
    try:
        exists = files.view.kind(files.real(check.path)) is not None
    except OSError as error:
        return unreadable(check.path, error)
    if exists:
        return Outcome("PASS", summary(check), (check.path,))
    return Outcome("FAIL", f"{check.path} is missing", (check.path,))


def breach(check: PathExists, path: str, before: Files, after: Files) -> str | None:
    return regression(evaluate, check, before, after)

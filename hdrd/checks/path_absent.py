from hdrd.checks.base import Files, Outcome
from hdrd.decisions.model import PathAbsent
from hdrd.files.scope import Reach, Scope
from hdrd.text import some

HOOK_TIME = False


def summary(check: PathAbsent) -> str:
    return f"nothing matches {check.path}"


def remedy(check: PathAbsent) -> str:
    return f"Do the work without creating {check.path}, and remove what matches it."


def scopes(check: PathAbsent, files: Files) -> list[Scope]:
    return [Scope(Reach.TOPMOST, check.path)]


def evaluate(check: PathAbsent, files: Files) -> Outcome:
    if found := sorted(map(files.name, files.listing(Scope(Reach.TOPMOST, check.path)))):
        return Outcome("FAIL", f"{some(found)} must not exist", tuple(found))
    return Outcome("PASS", summary(check))


def breach(check: PathAbsent, path: str, before: Files, after: Files) -> str | None:
    if after.view.kind(path) is not None and before.view.kind(path) is None:
        return f"{after.name(path)} is created"
    return None

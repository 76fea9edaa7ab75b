from hdrd.checks.base import Files, Outcome, how_changed
from hdrd.decisions.model import AppendOnly
from hdrd.files.scope import Reach, Scope, is_scratch

HOOK_TIME = True


def summary(check: AppendOnly) -> str:
    return f"{check.path} is append-only"


def remedy(check: AppendOnly) -> str:
    return f"Leave what is in {check.path} as it is, and add a new file for the change."


def scopes(check: AppendOnly, files: Files) -> list[Scope]:
    return [Scope(Reach.FOLDER, check.path)]


def evaluate(check: AppendOnly, files: Files) -> Outcome:
    return Outcome("PASS", f"{summary(check)}, enforced at hook time", (check.path,))


def breach(check: AppendOnly, path: str, before: Files, after: Files) -> str | None:
    how = how_changed(path, before, after)
    return None if how in (None, "added") or is_scratch(path) else f"{after.name(path)} is {how}"

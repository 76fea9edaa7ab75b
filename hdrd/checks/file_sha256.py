from hdrd.checks.base import Files, Outcome, unreadable
from hdrd.decisions.model import FileSha256
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import UnknownContent

HOOK_TIME = False


def summary(check: FileSha256) -> str:
    return f"{check.path} is pinned"


def remedy(check: FileSha256) -> str:
    return f"Leave {check.path} exactly as it was pinned, and put the change in another file."


def scopes(check: FileSha256, files: Files) -> list[Scope]:
    return [Scope(Reach.PATH, check.path)]


def evaluate(check: FileSha256, files: Files) -> Outcome:
    try:
        if files.view.digest(files.real(check.path)) == check.sha256:
            return Outcome("PASS", f"{check.path} has its pinned content", (check.path,))
    except OSError as error:
        return unreadable(check.path, error)
    except UnknownContent:
        pass  # Bytes that are sure to be new are not the pinned ones.
    return Outcome("FAIL", f"{check.path} differs from its pinned content", (check.path,))


def breach(check: FileSha256, path: str, before: Files, after: Files) -> str | None:
    outcome = evaluate(check, after)
    return outcome.message if outcome.status != "PASS" and evaluate(check, before).status == "PASS" else None

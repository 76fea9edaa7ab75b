from hdrd.checks.base import Files, Outcome, how_changed
from hdrd.decisions.model import AgentReadOnly
from hdrd.files.scope import Reach, Scope, is_scratch
from hdrd.text import some

HOOK_TIME = True


def summary(check: AgentReadOnly) -> str:
    through = f" except through {_generators(check)}" if check.written_by else ""
    return f"agents do not change {some(list(check.paths))}{through}"


def remedy(check: AgentReadOnly) -> str:
    if check.written_by:
        return f"Change the source, then regenerate with {_generators(check)}."
    return "Tell the person what should change; only they may change these files."


def scopes(check: AgentReadOnly, files: Files) -> list[Scope]:
    return [Scope(Reach.FILES, glob) for glob in check.paths]


def evaluate(check: AgentReadOnly, files: Files) -> Outcome:
    return Outcome("PASS", f"{summary(check)}, enforced at hook time", check.paths)


def breach(check: AgentReadOnly, path: str, before: Files, after: Files) -> str | None:
    how = how_changed(path, before, after)
    return None if how is None or is_scratch(path) else f"{after.name(path)} is {how}"


def _generators(check: AgentReadOnly) -> str:
    return " or ".join(f"`{command}`" for command in check.written_by[:5])

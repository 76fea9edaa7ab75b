"""What every command shares: options, and finding the root."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING, Annotated

from hdrd import harnesses
from hdrd.caller import CALLER
from hdrd.cli.parameters import Option
from hdrd.errors import HdrError
from hdrd.places import Places
from hdrd.store.folders import is_known
from hdrd.workspace.roots import enclosing, git_top, has_hdr

if TYPE_CHECKING:
    from pathlib import Path

RootOption = Annotated["Path | None", Option("--root", "The repository root.")]
JsonOption = Annotated[bool, Option("--json", "Print JSON.")]
UserOption = Annotated[bool, Option("--user", "Your personal rules, which hold in every repository.")]


def project_root(option: Path | None) -> str:
    """The folder with `.hdr`; without one, the git work tree's top or the current folder."""
    caller = CALLER.get()
    given = option or caller.root
    if given is None:
        try:
            here = os.path.realpath(caller.cwd())
        except FileNotFoundError:
            raise HdrError("the current folder no longer exists.\nChange to one that does.") from None
        known = filter(lambda folder: has_hdr(folder) or _holds_violations(folder), enclosing(here))
        return next(known, None) or git_top(here) or here
    with contextlib.suppress(FileNotFoundError):
        if os.path.isdir(folder := caller.absolute(given)):
            return os.path.realpath(folder)
    raise HdrError(f"--root {given}: no such folder")


def hdr_root(option: Path | None) -> str:
    """A root that has rules, if only the person's."""
    root = project_root(option)
    if not has_hdr(root) and git_top(root) == root and not _has_lost_log(root):
        from hdrd.decisions.sources import has_personal_rules
        from hdrd.workspace.sparse import missing_rules

        if has_personal_rules(Places.of()) and not missing_rules(root):
            return root
    return log_root(option)


def log_root(option: Path | None) -> str:
    """A root with `.hdr`, for a command that writes there."""
    root = project_root(option)
    if not has_hdr(root):
        if _has_lost_log(root):
            raise HdrError(f"{root}: .hdr was removed, and its rules are still in force.\nRun `hdr restore`.")
        from hdrd.workspace.sparse import missing_rules

        raise HdrError(
            missing_rules(root) or f"{root}: no .hdr folder.\nRun `hdr init` to start a decision log."
        )
    return root


def _has_lost_log(folder: str) -> bool:
    return _holds_violations(folder, within=f"{folder}/.hdr/")


def _holds_violations(folder: str, within: str = "") -> bool:
    if not is_known(folder):
        return False
    from hdrd.guard.access import opened

    with opened(folder) as tree:
        return any(path.startswith(within) for path in tree.ledger.violations)


def run_by_agent() -> bool:
    return any(os.environ.get(name) for name in harnesses.AGENT_MARKERS)


def require_person(command: str) -> None:
    if run_by_agent():
        raise HdrError(
            f"`hdr {command}` is for people, and this shell belongs to an agent.\n"
            "Ask the person to run it in a terminal of their own. If you are the person and typed it inside "
            "the agent's program, as with `!`, use another terminal."
        )

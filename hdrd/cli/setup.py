"""What `hdr init`, `install` and `uninstall` share."""

import os
import shutil
from collections.abc import Iterable
from typing import Annotated

import typer

from hdrd.cli.common import run_by_agent, say, warn
from hdrd.errors import HdrError
from hdrd.files.view import DISK, is_within
from hdrd.guard.access import accept_everywhere
from hdrd.places import Places
from hdrd.registration import SETTINGS
from hdrd.registration.commands import CLIENT
from hdrd.registration.model import Scope
from hdrd.registration.writing import FileChange

HARNESS_NAMES = ", ".join(SETTINGS)
HarnessArgument = Annotated[
    str,
    typer.Argument(
        help=f"One of {HARNESS_NAMES}.", autocompletion=lambda: list(SETTINGS), show_default=False
    ),
]
UserOption = Annotated[bool, typer.Option("--user", help="Your own settings, for every repository.")]
ProjectOption = Annotated[bool, typer.Option("--project", help="This repository's settings, to commit.")]
OptionalOption = Annotated[
    bool, typer.Option("--optional", help="Do not block the tool calls of someone who has no hdr.")
]


def known_harness(name: str) -> str:
    if name.lower() not in SETTINGS:
        raise HdrError(f"{name!r} is not a harness that hdr knows.\nChoose one of {HARNESS_NAMES}.")
    return name.lower()


def chosen_scope(harness: str, root: str, user: bool, project: bool) -> Scope:
    if user == project:
        raise HdrError("Say where: either --project (this repository) or --user (every repository of yours).")
    return SETTINGS[harness].user(Places.of()) if user else SETTINGS[harness].project(root)


def shown(path: str, root: str) -> str:
    return os.path.relpath(path, root) if is_within(path, root) else path


def apply(changes: Iterable[FileChange], root: str) -> None:
    for change in {change.path: change for change in changes}.values():
        change.apply()
        if change.before and not run_by_agent():
            # At once: Claude Code reloads its settings, and asks hdr whether it may.
            accept_everywhere([change.path])
        verb = "Created" if not change.before else "Updated" if change.after else "Removed"
        kept = f" (the edited copy is now {shown(change.backup, root)})" if change.backup else ""
        say(f"{verb} {shown(change.path, root)}{kept}")


def report_next_steps(harnesses: Iterable[str], root: str) -> None:
    """Say what still stands between the files just written and a harness that runs hdr."""
    for harness in harnesses:
        settings = SETTINGS[harness]
        say(f"hdr is registered with {settings.title}. {settings.next_step}")
        registration = settings.registration(DISK, root, Places.of())
        for problem in registration.problems:
            warn(problem)
        if registration.disabled_by:
            warn(f"{registration.disabled_by} switches hooks off, so {settings.title} will not run hdr.")
    if not shutil.which(CLIENT):
        warn(f"{CLIENT} is not on the PATH, so no harness can run it. `hdr doctor` gives the repair.")

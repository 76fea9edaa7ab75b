"""What `hdr init`, `install` and `uninstall` share."""

import os
import shutil
from collections.abc import Iterable
from typing import Annotated

import typer

from hdrd.cli.common import run_by_agent
from hdrd.cli.output import say, warn
from hdrd.errors import HdrError
from hdrd.files.view import DISK, is_within
from hdrd.guard.access import accept_everywhere
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.settings.commands import CLIENT
from hdrd.harnesses.settings.model import InstallPaths
from hdrd.harnesses.settings.writing import FileChange
from hdrd.places import Places

HARNESS_NAMES = ", ".join(HARNESSES)
HarnessArgument = Annotated[
    str,
    typer.Argument(
        help=f"One of {HARNESS_NAMES}.", autocompletion=lambda: list(HARNESSES), show_default=False
    ),
]
UserOption = Annotated[bool, typer.Option("--user", help="Your own settings, for every repository.")]
ProjectOption = Annotated[bool, typer.Option("--project", help="This repository's settings, to commit.")]
OptionalOption = Annotated[
    bool, typer.Option("--optional", help="Do not block the tool calls of someone who has no hdr.")
]


def known_harness(name: str) -> str:
    if name.lower() not in HARNESSES:
        raise HdrError(f"{name!r} is not a harness that hdr knows.\nChoose one of {HARNESS_NAMES}.")
    return name.lower()


def chosen_paths(harness: str, root: str, user: bool, project: bool) -> InstallPaths:
    if user == project:
        raise HdrError("Say where: either --project (this repository) or --user (every repository of yours).")
    return HARNESSES[harness].user(Places.of()) if user else HARNESSES[harness].project(root)


def shown(path: str, root: str) -> str:
    return os.path.relpath(path, root) if is_within(path, root) else path


def apply(changes: Iterable[FileChange], root: str) -> None:
    for change in {change.path: change for change in changes}.values():
        change.apply()
        if change.before and not run_by_agent():
            # Accepted at once, because a running harness may reload the file and ask hdr whether it may.
            accept_everywhere([change.path])
        verb = "Created" if not change.before else "Updated" if change.after else "Removed"
        kept = f" (the edited copy is now {shown(change.backup, root)})" if change.backup else ""
        say(f"{verb} {shown(change.path, root)}{kept}")


def report_next_steps(harnesses: Iterable[str], root: str) -> None:
    """Say what still stands between the files just written and a harness that runs hdr."""
    for name in harnesses:
        harness = HARNESSES[name]
        say(f"hdr is registered with {harness.title}. {harness.next_step}")
        registration = harness.registration(DISK, root, Places.of())
        for problem in registration.problems:
            warn(problem)
        if registration.disabled_by:
            warn(f"{registration.disabled_by} switches hooks off, so {harness.title} will not run hdr.")
    if not shutil.which(CLIENT):
        warn(f"{CLIENT} is not on the PATH, so no harness can run it. `hdr doctor` gives the repair.")

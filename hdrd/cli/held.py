"""Choosing among the changes that hdr holds open, for `hdr restore` and `hdr confirm`."""

import os
from collections.abc import Iterable
from typing import Annotated

import typer

from hdrd.decisions.log import is_meant
from hdrd.errors import HdrError
from hdrd.files.view import DISK, is_within, resolve
from hdrd.guard.work_tree import WorkTree

Targets = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PATH|ID]...", help="Only these paths, or these decisions' files."),
]


def choose(tree: WorkTree, held: Iterable[str], targets: list[str] | None) -> list[str]:
    paths, breaches = sorted(held), tree.states.open_breaches()
    chosen = set() if targets else set(paths)
    for target in targets or ():
        places = [resolve(DISK, target, follow=False, start=start) for start in (os.getcwd(), tree.root)]
        # A path comes first, since a folder's name can be a number too.
        found = [path for path in paths if any(is_within(path, place) for place in places)] or list(
            {breach.path for breach in breaches if is_meant(breach.rule, target)}.intersection(paths)
        )
        if not found:
            raise HdrError(f"{target}: hdr holds no open change there.\n`hdr status` lists what is open.")
        chosen.update(found)
    return sorted(chosen)

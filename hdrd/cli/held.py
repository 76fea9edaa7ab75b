"""Choosing among the changes that hdr holds open, for `hdr restore` and `hdr confirm`."""

import os
from collections.abc import Iterable
from typing import Annotated

import typer

from hdrd.errors import HdrError
from hdrd.guard.people import open_breaches
from hdrd.guard.tree import Tree
from hdrd.view import DISK, is_within, resolve

Targets = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PATH|ID]...", help="Only these paths, or these decisions' files."),
]


def choose(tree: Tree, held: Iterable[str], targets: list[str] | None) -> list[str]:
    paths, breaches = sorted(held), open_breaches(tree)
    chosen = set() if targets else set(paths)
    for target in targets or ():
        places = [resolve(DISK, target, follow=False, start=start) for start in (os.getcwd(), tree.root)]
        found = [
            path
            for path in paths
            if target.upper() in breaches.get(path, ()) or any(is_within(path, place) for place in places)
        ]
        if not found:
            raise HdrError(f"{target}: hdr holds no open change there.\n`hdr status` lists what is open.")
        chosen.update(found)
    return sorted(chosen)

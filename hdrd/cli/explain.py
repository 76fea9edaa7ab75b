import os
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from hdrd.cli.common import JsonOption, RootOption, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.report.content import gather
from hdrd.cli.report.page import render
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.files.folders import state_folder
from hdrd.guard.runs import runs_folder
from hdrd.store.folders import tree_folder


def command(
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")] = True,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    top = project_root(root)
    report = gather(top)
    if os.path.isdir(f"{top}/.hdr"):
        folder = runs_folder(top)
    elif report.records or report.overview.warnings:
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        folder = tree_folder(top)
        os.makedirs(folder, 0o700, exist_ok=True)
    else:
        raise HdrError(f"{top}: no .hdr folder and no records.\nRun `hdr init` to start a decision log.")
    path = Path(folder, "report.html")
    if path.is_symlink():
        # It may have come with a clone, and writing through it would replace some other file.
        raise HdrError(f"{path}: is a symlink.\nRemove it; hdr writes the report there.")
    atomic.write(path, render(report).encode())
    if as_json:
        print_json({"path": str(path)})
    else:
        say(str(path))
    if show and not webbrowser.open(path.as_uri()):
        warn("no browser was found; open the file yourself.")

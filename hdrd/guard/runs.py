"""Saved runs of `hdr check`. They hold findings, never tool inputs, file contents or environment values."""

import contextlib
import datetime
import os
import re
import time

import msgspec
from msgspec import Struct

from hdrd.checks.base import Status
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.files.folders import state_folder
from hdrd.files.view import DISK, relative_to
from hdrd.store.folders import tree_folder
from hdrd.store.table import decode, encode
from hdrd.workspace.git import commit_id
from hdrd.workspace.roots import has_hdr

MAX_RUNS = 200
_RUN_FILE = re.compile(r"[0-9]{8}T[0-9]{6}\.[0-9]{6}Z\.json")


class Finding(Struct):
    id: str
    status: Status
    message: str
    source: str
    paths: list[str]
    repair: str = ""
    hook_time: bool = False
    passed_by: str = ""
    """`ask` or `warn`, if the rule is broken and passes only because that is its level."""
    backlog: int = 0
    """How many matches block nothing and are left to work down. Zero if it fails for anything else."""

    @property
    def label(self) -> str:
        if self.status != "PASS":
            return self.status
        return self.passed_by.upper() or ("HOOK-TIME" if self.hook_time else "PASS")

    def without_backlog(self) -> "Finding":
        """As `hdr status` and `hdr doctor` see it: matches that are left to work down are no fault."""
        if self.status != "FAIL" or not self.backlog:
            return self
        message = f"{self.backlog} to work down, which block nothing: {self.message}"
        return msgspec.structs.replace(self, status="PASS", message=message, repair="")


class SavedRun(Struct):
    run_id: str
    time: str
    head: str | None
    findings: list[Finding]
    format: int = 1


def runs_folder(root: str, *, in_state: bool = False) -> str:
    """The folder for what hdr writes about a repository and git should not see.

    Where there is no `.hdr`, as under personal rules alone, it is in the state folder.
    """
    folder = _runs_path(root, in_state)
    if not folder.startswith(f"{root}/.hdr/"):
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        os.makedirs(tree_folder(root), 0o700, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        atomic.create(f"{folder}/.gitignore", b"*\n")
    return folder


def displaced_folder(root: str, *, in_state: bool = False) -> str:
    """A new place for files that a command replaces."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    return f"{runs_folder(root, in_state=in_state)}/displaced/{name}"


def _runs_path(root: str, in_state: bool = False) -> str:
    return f"{root}/.hdr/runs" if has_hdr(root) and not in_state else f"{tree_folder(root)}/runs"


def save_run(root: str, findings: list[Finding]) -> SavedRun:
    now = datetime.datetime.now(datetime.UTC)
    run = SavedRun(f"{now:%Y%m%dT%H%M%S.%f}Z", now.isoformat(timespec="seconds"), commit_id(root), findings)
    folder = runs_folder(root)
    atomic.write(f"{folder}/{run.run_id}.json", encode(run))
    for old in run_ids(root)[:-MAX_RUNS]:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"{folder}/{old}.json")
    return run


def run_ids(root: str) -> list[str]:
    return sorted(
        name.removesuffix(".json") for name in DISK.names(_runs_path(root)) if _RUN_FILE.fullmatch(name)
    )


def load_run(root: str, run_id: str) -> SavedRun:
    known, folder = run_ids(root), _runs_path(root)
    shown = relative_to(folder, root)
    matches = known[-1:] if run_id == "latest" else [found for found in known if found.startswith(run_id)]
    if len(matches) != 1:
        hint = (
            f"The newest is {known[-1]}; `latest` names it too." if known else "Run `hdr check` to save one."
        )
        raise HdrError(f"{shown}: {'several runs begin with' if matches else 'no run'} {run_id}.\n{hint}")
    try:
        run: SavedRun = decode(DISK.read(f"{folder}/{matches[0]}.json"), SavedRun)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise HdrError(f"{shown}/{matches[0]}.json: not a saved run: {error}") from None
    return run

"""A pack's copy in a repository: choosing what goes in, and replacing or removing it whole."""

import contextlib
import os
import re
import shutil
import tempfile
from typing import NamedTuple

from hdrd.checks.base import Check, FileCheck
from hdrd.decisions.log import assemble, escapes
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, InvalidDecision, Problem, Rule
from hdrd.decisions.parse import parse_decision, render_decision
from hdrd.decisions.pins import PIN_FILE, SHIPPED_ORIGIN, Pin, digest_of
from hdrd.decisions.sources import PACKS_FOLDER, PERSONAL, Source, is_pack_name, plain_id
from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.files.view import is_within
from hdrd.packs.origins import Fetched

_MAX_PROBLEMS = 10


class Copy(NamedTuple):
    """What is to be written."""

    pack: Source
    pin: Pin
    decisions: list[Decision]
    files: dict[str, bytes]
    left_out: list[Rule]
    """The origin's rules on hdr's own hooks and log."""


def default_name(origin: str) -> str:
    last = re.split("[/:]", origin.removeprefix(SHIPPED_ORIGIN).rstrip("/").removesuffix("/.git"))[-1]
    return re.sub("[^a-z0-9._]+", "-", last.lower().removesuffix(".git")).strip("-._")[:64]


def checked_name(name: str) -> str:
    if not is_pack_name(name):
        raise HdrError(
            f"{name!r} cannot name a pack.\nGive --name up to 64 lower-case letters, digits, dots, dashes "
            f"and underscores, starting with a letter or digit. `{PERSONAL}` is taken by personal rules."
        )
    return name


def prepare(root: str, pack: Source, fetched: Fetched, ref: str) -> Copy:
    """The origin's rules in force. Raises HdrError if any of its files is invalid."""
    decisions, problems = [], list[Problem]()
    for name, content in fetched.files.items():
        try:
            decisions.append(parse_decision(content, f"{DECISIONS_FOLDER}/{name}", pack.name))
        except InvalidDecision as error:
            problems += error.problems
    log = assemble(decisions, problems)
    wanted = {rule.id for rule in log.rules if not _is_about_hdr(rule.check)}
    kept = [decision for decision in log.decisions if decision.id in wanted]
    problems = log.problems + [problem for decision in kept for problem in escapes(decision, root)]
    if problems:
        raise HdrError("\n".join(f"{fetched.origin}: {problem}" for problem in problems[:_MAX_PROBLEMS]))
    if not kept:
        raise HdrError(f"{fetched.origin}: it has no rule in force other than those on hdr's hooks and log.")
    files = {f"{plain_id(decision.id)}.json": _content(decision, fetched) for decision in kept}
    pin = Pin(origin=fetched.origin, ref=ref, commit=fetched.commit, digest=digest_of(files))
    return Copy(pack, pin, kept, files, [rule for rule in log.rules if rule.id not in wanted])


def _is_about_hdr(check: Check) -> bool:
    """Which harnesses a team uses, and how it keeps its log, is each repository's own decision."""
    if not isinstance(check, FileCheck):
        return False
    paths = [os.path.normpath(path) for path in check.named_paths]
    return check.traits.holds_hooks or (bool(paths) and all(is_within(path, ".hdr") for path in paths))


def _content(decision: Decision, fetched: Fetched) -> bytes:
    if decision.supersedes:
        # What it supersedes is not copied, so it may not be named.
        return render_decision(plain_id(decision.id), decision.history)
    return fetched.files[os.path.basename(decision.source)]


def write(root: str, copy: Copy, keep_in: str | None = None) -> None:
    """The folder is filled elsewhere and then moved in. What it replaces goes to `keep_in`, if given."""
    if os.path.islink(f"{root}/{PACKS_FOLDER}"):
        raise HdrError(f"{PACKS_FOLDER}: is a symlink, and a pack is copied into the repository.\nRemove it.")
    folder = f"{root}/{copy.pack.folder}"
    with tempfile.TemporaryDirectory(prefix=".pack-", dir=f"{root}/.hdr") as stage:
        for name, content in {**copy.files, PIN_FILE: copy.pin.render()}.items():
            atomic.create(f"{stage}/new/{name}", content)
        os.makedirs(os.path.dirname(folder), exist_ok=True)
        has_old = _set_aside(folder, f"{stage}/old", keep_in)
        try:
            os.rename(f"{stage}/new", folder)
        except BaseException:
            if has_old:
                os.rename(f"{stage}/old", folder)
            raise


def remove(root: str, pack: Source, keep_in: str | None = None) -> None:
    folder = f"{root}/{pack.folder}"
    with tempfile.TemporaryDirectory(prefix=".pack-", dir=f"{root}/.hdr") as stage:
        _set_aside(folder, f"{stage}/old", keep_in)
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(folder))


def _set_aside(folder: str, aside: str, keep_in: str | None) -> bool:
    if not os.path.lexists(folder):
        return False
    if keep_in:
        shutil.copytree(folder, keep_in, symlinks=True)
    os.rename(folder, aside)
    return True

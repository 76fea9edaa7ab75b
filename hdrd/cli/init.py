"""`hdr init`."""

import os
from collections import deque
from collections.abc import Iterator
from typing import Annotated

import typer

from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root, require_person, run_by_agent
from hdrd.cli.output import say, warn
from hdrd.cli.rules import SETTLE_FIRST, tampering
from hdrd.decisions.authoring import upgrade_notice, write_starters
from hdrd.decisions.log import load_log
from hdrd.errors import HdrError
from hdrd.files.view import DISK, Kind
from hdrd.harnesses import CLOUD_SETUPS, HARNESSES, INIT_DEFAULTS
from hdrd.harnesses.settings.notice import INSTALL_SCRIPT, SOURCE_FILE, Pin
from hdrd.harnesses.settings.writing import FileChange, is_optional, plan_install
from hdrd.packs import suggested
from hdrd.places import Places
from hdrd.source.files import plan_cloud_setup, plan_script, plan_source, recorded_source
from hdrd.source.installed import installed_source
from hdrd.source.requirement import EXAMPLE, Source, from_option
from hdrd.text import some

_WITH_CLOUDS = [name for name, harness in HARNESSES.items() if harness.cloud_test or name in CLOUD_SETUPS]
_MAX_DEPTH, _MAX_ENTRIES = 3, 20_000  # Of the search for repositories below this one.

_HarnessesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--harness",
        help=f"One of {setup.HARNESS_NAMES}; repeatable. Default: as the rules say, "
        f"or {', '.join(INIT_DEFAULTS)} and any whose files are here.",
        show_default=False,
    ),
]
_SourceOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help=f"Where teammates get hdr, such as {EXAMPLE}. Default: where this copy came from.",
        show_default=False,
    ),
]
_CloudOption = Annotated[
    bool,
    typer.Option(
        "--cloud", help=f"Have cloud agents install that source as they start: {', '.join(_WITH_CLOUDS)}."
    ),
]


def command(
    harness: _HarnessesOption = None,
    optional: setup.OptionalOption = False,
    source: _SourceOption = None,
    cloud: _CloudOption = False,
    root: RootOption = None,
) -> None:
    """Start a decision log here and register the hooks. No decision is ever overwritten."""
    if cloud or source is not None:
        require_person("init --cloud" if cloud else "init --source")
    folder = project_root(root)
    if note := tampering(folder):
        # Starters written now would double, or take the ids of, the rules that are still in force.
        raise HdrError(f"{note}\n{SETTLE_FIRST}")
    log = load_log(folder)
    if log.problems:
        way_out = "Upgrade hdr" if log.needs_upgrade else "Correct that"
        raise HdrError("\n".join([*map(str, log.problems), f"Nothing was changed. {way_out} and try again."]))
    required = [name for rule in log.rules for name in rule.check.required_harnesses]
    named = harness or [*(required or (*INIT_DEFAULTS, *_in_use(folder))), *(_WITH_CLOUDS if cloud else ())]
    harnesses = list(dict.fromkeys(map(setup.known_harness, named)))
    pinned, changes = _plan_pin(folder, source, cloud)
    pin = Pin(cloud or os.path.exists(f"{folder}/{INSTALL_SCRIPT}")) if pinned else None
    for name in harnesses:
        settings, scope = HARNESSES[name], HARNESSES[name].project(folder)
        stays_optional = optional or is_optional(settings, scope)
        changes += plan_install(settings, scope, stays_optional, pin)
        if cloud:
            changes += plan_cloud_setup(folder, name, stays_optional)
    setup.apply(changes, folder)
    starters = write_starters(folder, log, harnesses)
    for starter in starters:
        say(f"Created {starter.source}: {starter.last_ruling.title}")
    if notice := upgrade_notice(log, starters):
        warn(notice)
    setup.report_next_steps(harnesses, folder)
    if required and (unguarded := [name for name in harnesses if name not in required]):
        warn(f"No rule keeps hdr in {', '.join(unguarded)}: extend the hooks rule with `hdr revise`.")
    _report_source(pinned, harnesses if cloud else None)
    _report_unbound(folder)
    say("Next: commit these files, and add rules with `hdr add`.")
    if packs := suggested(folder):
        say(f"Packs of rules that fit this repository: {', '.join(packs)}. Add one with `hdr pack add NAME`.")
    say("To turn your instruction files into rules, ask your agent to use the hdr-adopt skill.")


def _in_use(folder: str) -> Iterator[str]:
    for name, harness in HARNESSES.items():
        if any(os.path.exists(f"{folder}/{sign}") for sign in (f".{name}", *harness.signs)):
            yield name


def _plan_pin(folder: str, given: str | None, cloud: bool) -> tuple[Source | None, list[FileChange]]:
    """A recorded source stays unless another is given, so a teammate's own copy never moves the pin."""
    if given is not None:
        new: Source | None = from_option(given)
    elif requirement := recorded_source(folder):
        return Source(requirement), plan_script(folder) if cloud else []
    else:
        new = None if run_by_agent() else installed_source()
    if cloud and new is None:
        raise HdrError(
            "--cloud needs a source, and this copy of hdr has none that another machine can reach.\n"
            f"Nothing was changed. Add --source {EXAMPLE}"
        )
    changes = plan_source(folder, new.requirement) if new else []
    return new, changes + (plan_script(folder) if cloud else [])


def _report_source(source: Source | None, cloud_harnesses: list[str] | None) -> None:
    if source is None:
        say(f"To tell teammates where to get hdr, a person can run `hdr init --source {EXAMPLE}`.")
        return
    for warning in source.warnings:
        warn(warning)
    say(f"{SOURCE_FILE} tells teammates without hdr to run: uv tool install {source.requirement}")
    if cloud_harnesses is None:
        return
    if titles := [HARNESSES[name].title for name in cloud_harnesses if name in _WITH_CLOUDS]:
        say(f"Once these files are pushed, cloud agents install it as they start: {', '.join(titles)}.")
    say(f"For any other cloud agent or a container, run `sh {INSTALL_SCRIPT}` in its setup.")


def _report_unbound(folder: str) -> None:
    """Decisions reach no further than their own work tree, which surprises people who start from the top."""
    below = [os.path.relpath(path, folder) for path in _repositories_below(folder)]
    if folder == os.path.realpath(Places.of().home):
        where = "This is your home folder, and its decisions bind none of the repositories in it"
    elif below:
        where = f"These decisions bind none of the repositories below this folder ({some(below)})"
    else:
        return
    warn(
        f"{where}.\nRun `hdr init` in each, and share rules with `hdr pack add`. "
        "For a rule of your own that holds everywhere, use `hdr add --user`."
    )


def _repositories_below(folder: str) -> Iterator[str]:
    pending, budget = deque([(folder, 1)]), _MAX_ENTRIES
    while pending and budget > 0:
        parent, depth = pending.popleft()
        names = sorted(DISK.names(parent))[:budget]
        budget -= len(names)
        for name in names:
            path = f"{parent}/{name}"
            if name.startswith(".") or name == "node_modules" or DISK.kind(path) is not Kind.FOLDER:
                continue
            if os.path.lexists(f"{path}/.git"):
                yield path
            elif depth < _MAX_DEPTH:
                pending.append((path, depth + 1))

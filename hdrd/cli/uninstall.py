"""`hdr uninstall`."""

from typing import Annotated

import typer

from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root, require_person
from hdrd.cli.output import say, warn
from hdrd.decisions.log import load_log
from hdrd.files.view import DISK
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.settings.writing import plan_uninstall
from hdrd.places import Places


def command(
    harness: setup.HarnessArgument,
    user: setup.UserOption = False,
    project: setup.ProjectOption = False,
    optional: Annotated[bool, typer.Option("--optional", hidden=True)] = False,  # released; does nothing
    root: RootOption = None,
) -> None:
    """Remove hdr from a harness's settings, however it was installed. The decisions stay."""
    require_person("uninstall")
    harness, folder = setup.known_harness(harness), project_root(root)
    paths_by_harness = {name: setup.chosen_paths(name, folder, user, project) for name in HARNESSES}
    paths = paths_by_harness.pop(harness)
    skill_is_shared = any(
        other.skills == paths.skills and other.settings in _sources(name, folder)
        for name, other in paths_by_harness.items()
    )
    changes = plan_uninstall(HARNESSES[harness], paths, keep_skill=skill_is_shared)
    setup.apply(changes, folder)
    if not changes:
        say(f"hdr is not registered in {setup.shown(paths.settings, folder)}.")
    if remaining := _sources(harness, folder):
        say(f"hdr is still registered in {', '.join(setup.shown(path, folder) for path in remaining)}.")
        return
    for rule in load_log(folder).rules:
        if harness in rule.check.required_harnesses:
            warn(
                f"{rule.id} requires hdr in {harness}, so it now fails. "
                f"Change it with `hdr revise {rule.id}`, or end it with `hdr retire {rule.id}`."
            )


def _sources(harness: str, root: str) -> tuple[str, ...]:
    return HARNESSES[harness].registration(DISK, root, Places.of()).sources

"""`hdr uninstall`."""

from hdrd.checks.hdr_hooks import required_harnesses
from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root, require_person, say, warn
from hdrd.decisions.log import load_log
from hdrd.files.view import DISK
from hdrd.places import Places
from hdrd.registration import SETTINGS
from hdrd.registration.writing import plan_uninstall


def command(
    harness: setup.HarnessArgument,
    user: setup.UserOption = False,
    project: setup.ProjectOption = False,
    optional: setup.OptionalOption = False,
    root: RootOption = None,
) -> None:
    """Remove hdr from a harness's settings, however it was installed. The decisions stay."""
    require_person("uninstall")
    harness, folder = setup.known_harness(harness), project_root(root)
    scopes = {name: setup.chosen_scope(name, folder, user, project) for name in SETTINGS}
    scope = scopes.pop(harness)
    skill_is_shared = any(
        other.skills == scope.skills and other.settings in _sources(name, folder)
        for name, other in scopes.items()
    )
    changes = plan_uninstall(SETTINGS[harness], scope, keep_skill=skill_is_shared)
    setup.apply(changes, folder)
    if not changes:
        say(f"hdr is not registered in {setup.shown(scope.settings, folder)}.")
    if remaining := _sources(harness, folder):
        say(f"hdr is still registered in {', '.join(setup.shown(path, folder) for path in remaining)}.")
        return
    for rule in load_log(folder).rules:
        if harness in required_harnesses(rule.check):
            warn(
                f"{rule.id} requires hdr in {harness}, so it now fails. "
                f"Change it with `hdr revise {rule.id}`, or end it with `hdr retire {rule.id}`."
            )


def _sources(harness: str, root: str) -> tuple[str, ...]:
    return SETTINGS[harness].registration(DISK, root, Places.of()).sources

"""`hdr install`."""

from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root
from hdrd.registration import SETTINGS
from hdrd.registration.writing import plan_install


def command(
    harness: setup.HarnessArgument,
    user: setup.UserOption = False,
    project: setup.ProjectOption = False,
    optional: setup.OptionalOption = False,
    root: RootOption = None,
) -> None:
    """Register hdr with a harness, and add the skill that teaches its agent to record decisions."""
    harness, folder = setup.known_harness(harness), project_root(root)
    scope = setup.chosen_scope(harness, folder, user, project)
    setup.apply(plan_install(SETTINGS[harness], scope, optional), folder)
    setup.report_next_steps([harness], folder)

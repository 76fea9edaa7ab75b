"""`hdr install`."""

from hdrd.cli import setup
from hdrd.cli.common import RootOption, project_root
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.settings.writing import plan_install


def command(
    harness: setup.HarnessArgument,
    user: setup.UserOption = False,
    project: setup.ProjectOption = False,
    optional: setup.OptionalOption = False,
    root: RootOption = None,
) -> None:
    """Register hdr with a harness, and give its agent the skills hdr-adopt and hdr-decide."""
    harness, folder = setup.known_harness(harness), project_root(root)
    paths = setup.chosen_paths(harness, folder, user, project)
    setup.apply(plan_install(HARNESSES[harness], paths, optional), folder)
    setup.report_next_steps([harness], folder)

import shlex
from pathlib import Path

import typer

from hdrd.cli.common import RootOption
from hdrd.cli.output import say, warn
from hdrd.daemon import control, service
from hdrd.files import atomic

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.command()
def install(root: RootOption = None) -> None:
    """Write the systemd user units, or the launchd agent, for this installation, and start them."""
    wanted = service.for_this_system()
    for path, content in wanted.files.items():
        _keep_edits(path, content)
        atomic.write(path, content)
        say(f"Wrote {path}")
    service.run(wanted.stop)
    control.stop()
    if problem := next(filter(None, map(service.run, wanted.start)), ""):
        commands = " && ".join(map(shlex.join, wanted.start))
        warn(
            f"the service is not started: {problem}\n"
            f"Hooks still start the daemon on demand. To start the service later, run:\n  {commands}"
        )
    else:
        say("The service is enabled.")


@app.command()
def uninstall(root: RootOption = None) -> None:
    """Stop and remove the service. Hooks go back to starting the daemon on demand."""
    wanted = service.for_this_system()
    installed = [path for path in wanted.files if path.exists()]
    if not installed:
        say("The service is not installed.")
        return
    if problem := service.run(wanted.stop):
        warn(f"the service was not stopped: {problem}")
    for path in installed:
        _keep_edits(path, wanted.files[path])
        path.unlink()
        say(f"Removed {path}")


def _keep_edits(path: Path, content: bytes) -> None:
    if copy := service.keep_if_different(path, content):
        say(f"Kept the earlier file as {copy}")

import typer

from hdrd.cli.common import RootOption
from hdrd.cli.output import say
from hdrd.daemon import control

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.command()
def start(root: RootOption = None) -> None:
    """Start the daemon, unless it is running. Hooks do this by themselves."""
    info = control.start()
    say(f"The daemon is running: pid {info.pid}, socket {info.socket}")


@app.command()
def stop(root: RootOption = None) -> None:
    """Stop the daemon. The next hook call starts it again."""
    pid = control.stop()
    say(f"Stopped the daemon (pid {pid})." if pid else "No daemon was running.")


@app.command()
def restart(root: RootOption = None) -> None:
    """Stop the daemon and start a new one."""
    control.stop()
    start()

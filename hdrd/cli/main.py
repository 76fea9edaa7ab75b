"""The `hdr` entry point. A command's module is imported only when that command runs."""

import importlib
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from hdrd import __version__
from hdrd.errors import HdrError, reason

# Each name is a module of this package with a `command` function or, for a group, an `app`.
COMMANDS = {
    "Setting up": {
        "init": "Start a decision log here and register the hooks.",
        "install": "Register hdr with a harness.",
        "uninstall": "Remove hdr from a harness's settings.",
        "demo": "Show a pass, a denial and a detection in a throwaway repository.",
    },
    "Rules": {
        "add": "Write a new rule.",
        "try": "Show what a rule would have stopped in past sessions and commits.",
        "import": "Turn other tools' permission settings into rules.",
        "list": "List the rules.",
        "show": "Show one rule or record, with its history and trust.",
        "validate": "Check that every decision file is well formed.",
        "check": "Run the checks and save the run.",
        "inspect": "Run the checks without saving the run.",
        "why": "Give the verdict on a command or a path without running anything.",
        "restore": "Put back what an open violation changed.",
        "schema": "Print the JSON Schema of a decision file.",
    },
    "For people only": {
        "revise": "Append a new version of a rule.",
        "level": "Set whether rules deny, ask or only warn.",
        "retire": "End a rule.",
        "confirm": "Accept changes that hdr holds against an agent as your own.",
        "approve": "Let one call through a rule that asks first.",
    },
    "Records": {
        "decide": "Write a decision record in the repository's convention.",
        "recall": "Search records and rules.",
        "record": "List, show and maintain records.",
        "lint": "Find what is wrong or stale in the records.",
    },
    "Trust": {
        "spec": "Print a record as a test specification.",
        "baseline": "Snapshot the files that a decision affects.",
        "measure": "Record whether a decision worked.",
        "evidence": "Add and list evidence.",
        "note": "Record an observation that is not a decision.",
        "verify": "Find what is due, drifted or duplicated.",
    },
    "Operating": {
        "status": "Show the daemon, the hooks, the decisions and recent denials.",
        "doctor": "Find what is wrong with the installation, and how to repair it.",
        "log": "Show what hdr did.",
        "trace": "Show a saved run with the git history of its files.",
        "explain": "Write an HTML report of every decision.",
        "daemon": "Start, stop or restart the daemon.",
        "service": "Run the daemon under systemd or launchd.",
        "hook": "Answer one hook event from standard input, without the daemon.",
    },
}
_SUMMARIES = {name: summary for group in COMMANDS.values() for name, summary in group.items()}


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """A stand-in that is enough for help and completion."""
        for panel, group in COMMANDS.items():
            if cmd_name in group:
                return TyperCommand(cmd_name, help=group[cmd_name], rich_help_panel=panel)
        return None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in _SUMMARIES:
            return args[0], _load(args[0]), args[1:]
        self.commands = {name: self.get_command(ctx, name) for name in _SUMMARIES}
        return super().resolve_command(ctx, args)


def _load(name: str) -> Any:
    module = importlib.import_module(f"hdrd.cli.{name}")
    if hasattr(module, "app"):
        command: Any = typer.main.get_group(module.app)
    else:
        single = typer.Typer(add_completion=False)
        single.command(
            name,
            cls=getattr(module, "COMMAND_CLASS", None),
            context_settings=getattr(module, "CONTEXT_SETTINGS", None),
        )(module.command)
        command = typer.main.get_command(single)
    command.name = name
    command.help = command.help or _SUMMARIES[name]
    return command


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hdr {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    root: Annotated[Path | None, typer.Option(help="The repository root, for any command.")] = None,
    version: Annotated[bool, typer.Option("--version", is_eager=True, callback=_print_version)] = False,
) -> None:
    """Make a repository's decisions bind coding agents."""
    if root is not None:
        from hdrd.cli import common

        common.default_root = root


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="hdr")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except HdrError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {reason(error)}" if error.filename else reason(error))


def _fail(message: str) -> None:
    from hdrd.cli.output import complain, print_json

    complain(message)
    if "--json" in sys.argv:
        print_json({"error": message})
    sys.exit(2)

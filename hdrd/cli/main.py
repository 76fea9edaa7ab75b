"""The `hdr` entry point. A command's module is imported only when that command runs."""

import importlib
import itertools
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from hdrd import __version__
from hdrd.cli.help import everyday_help, full_help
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
        "validate": "Are the rule files well formed? Runs no rule.",
        "check": "Do the files, a branch or a commit keep the rules? For CI.",
        "inspect": "The same as `check`, but saves no run for `trace`.",
        "why": "Would this command, or a change to this path, be denied?",
        "restore": "Undo an agent's change that broke a rule.",
        "schema": "Print the JSON Schema of a decision file.",
    },
    "For people only": {
        "revise": "Append a new version of a rule.",
        "level": "Set whether rules deny, ask or only warn.",
        "pack": "Add, list, update or remove shared sets of rules.",
        "retire": "End a rule.",
        "confirm": "Accept changes that hdr holds against an agent as your own.",
        "approve": "Let one call through a rule that asks first.",
    },
    "Records": {
        "decide": "Write a decision record in the repository's convention.",
        "recall": "Search records and rules.",
        "record": "List, show and maintain records.",
        "lint": "Are the written records (ADRs) well formed and up to date?",
    },
    "Trust": {
        "spec": "Print a record as a test specification.",
        "baseline": "Snapshot the files that a decision affects.",
        "measure": "Record whether a decision worked.",
        "evidence": "Add and list evidence.",
        "note": "Record an observation that is not a decision.",
        "verify": "Does the evidence still hold? Finds what is due or has drifted.",
    },
    "Operating": {
        "status": "Show what needs attention, and what each rule has stopped.",
        "doctor": "Is hdr installed and hooked in properly? Says how to repair it.",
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
        """A stand-in that is enough for completion."""
        return TyperCommand(cmd_name, help=_SUMMARIES[cmd_name]) if cmd_name in _SUMMARIES else None

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(everyday_help(COMMANDS))

    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        if not (args or ctx.resilient_parsing):
            print(everyday_help(COMMANDS))
            raise typer.Exit(2)
        return super().parse_args(ctx, args)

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


app = typer.Typer(cls=_LazyGroup, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hdr {__version__}")
        raise typer.Exit


def _print_all_help(wanted: bool) -> None:
    if wanted:
        print(full_help(COMMANDS))
        raise typer.Exit


@app.callback()
def _options(
    root: Annotated[Path | None, typer.Option(help="The repository root, for any command.")] = None,
    version: Annotated[bool, typer.Option("--version", is_eager=True, callback=_print_version)] = False,
    help_all: Annotated[bool, typer.Option("--help-all", is_eager=True, callback=_print_all_help)] = False,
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
    if {"--json", "--format=json"} & {*sys.argv, *map("=".join, itertools.pairwise(sys.argv))}:
        print_json({"error": message})
    sys.exit(2)

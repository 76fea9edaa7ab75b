"""The whole command line, in typer. A command's module is imported only when that command runs."""

import functools
import importlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from hdrd import __version__
from hdrd.caller import CALLER
from hdrd.cli.commands import COMMANDS
from hdrd.cli.help import everyday_help, full_help
from hdrd.cli.parameters import Option, Words, is_path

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
    """Help is plain text: rich reads a glob's brackets as markup, and shows a switch as taking a <bool>."""
    module = importlib.import_module(f"hdrd.cli.{name}")
    if hasattr(module, "app"):
        module.app.rich_markup_mode = None
        for inner in module.app.registered_commands:
            inner.callback = _for_typer(inner.callback)
            # Left to itself, typer cuts a summary off at the end of the line.
            inner.short_help = inner.short_help or (inner.callback.__doc__ or "").partition("\n\n")[0]
        command: Any = typer.main.get_group(module.app)
    else:
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(
            name,
            cls=getattr(module, "COMMAND_CLASS", None),
            context_settings=getattr(module, "CONTEXT_SETTINGS", None),
        )(_for_typer(module.command))
        command = typer.main.get_command(single)
    command.name = name
    command.help = command.help or _SUMMARIES[name]
    return command


def _for_typer(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def marked(**values: Any) -> Any:
        return command(**values)

    marked.__annotations__ = {name: _typers_hint(hint) for name, hint in command.__annotations__.items()}
    # Some versions of typer read the signature, which would otherwise be the wrapped function's.
    signature = inspect.signature(command)
    parameters = [
        each.replace(annotation=_typers_hint(each.annotation)) for each in signature.parameters.values()
    ]
    vars(marked)["__signature__"] = signature.replace(parameters=parameters)
    return marked


def _typers_hint(hint: Any) -> Any:
    match getattr(hint, "__metadata__", ()):
        case [Option(flag, text, metavar, bounds)]:
            least, greatest = bounds or (None, None)
            option = typer.Option(flag, help=text, metavar=metavar, min=least, max=greatest)
            return Annotated[Path | None if is_path(hint) else hint.__origin__, option]
        case [Words(metavar, text)]:
            return Annotated[hint.__origin__, typer.Argument(metavar=metavar, help=text)]
    return hint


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
        CALLER.get().root = str(root)

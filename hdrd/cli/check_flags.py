"""Gives `hdr add` and `hdr revise` an option for every flag of every check kind."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from hdrd.checks import KINDS
from hdrd.checks.base import Check, Files
from hdrd.decisions.flags import CheckFlag, build_check, check_flags
from hdrd.files.view import DISK
from hdrd.places import Places

Rationale = Annotated[str, typer.Option("--rationale", "--why", help="Why. Every denial quotes it.")]
Level = Annotated[
    str | None,
    typer.Option(
        "--level",
        metavar="deny|ask|warn",
        help="deny blocks, ask has a person agree first, and warn only tells. A new rule denies.",
    ),
]
Instead = Annotated[str | None, typer.Option("--instead", help="What an agent should do instead.")]
Note = Annotated[str | None, typer.Option("--note", help="Why this entry is added to the history.")]
Stops = Annotated[
    list[str] | None, typer.Option("--stops", help="An example that the rule must stop. Repeatable.")
]
Allows = Annotated[
    list[str] | None, typer.Option("--allows", help="An example that the rule must allow. Repeatable.")
]
Kind = Annotated[str | None, typer.Option("--kind", help=f"One of: {', '.join(KINDS)}.")]
_FLAGS = {f"check_{flag.names[0][2:].replace('-', '_')}": flag for flag in check_flags()}


def takes_check_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer one option for each flag, in place of the command's `**options`."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_option(flag))
        for name, flag in _FLAGS.items()
    ]
    vars(command)["__signature__"] = signature.replace(parameters=[*own, *added])
    return command


def check_from(
    root: str, kind: str | None, options: dict[str, Any], earlier: Check | None = None
) -> dict[str, Any]:
    given = {_FLAGS[name].names[0]: value for name, value in options.items() if value not in (None, [])}
    return build_check(kind, given, Files(root, DISK, [Places.of()]), earlier)


def _option(flag: CheckFlag) -> Any:
    names = [f"{name}/--no-{name[2:]}" for name in flag.names] if flag.value_type is bool else flag.names
    value_type: Any = list[str] if flag.is_list else flag.value_type
    return Annotated[value_type | None, typer.Option(*names, help=flag.help, rich_help_panel="The check")]

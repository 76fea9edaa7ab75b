"""Gives `hdr add` and `hdr revise` an option for every flag of every check kind, and their help."""

import inspect
import shutil
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from hdrd.checks import KINDS
from hdrd.checks.base import Check, Files
from hdrd.decisions.flags import CheckFlag, build_check, check_flags, flag_help, kind_name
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
Kind = Annotated[str | None, typer.Option("--kind", metavar="KIND", help="The kind of check.")]
_FLAGS = {f"check_{flag.names[0][2:].replace('-', '_')}": flag for flag in check_flags()}


class CommandWithKinds(TyperCommand):
    """Its help lists the kinds, or explains the one that the command line names, with only its flags."""

    _kind: str | None = None

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--help" in args:
            given, operands, _ = self.make_parser(ctx).parse_args(list(args))
            named = (given.get("kind"), given.get("kind_name"), *operands)
            self._kind = next((kind_name(word) for word in named if isinstance(word, str)), None)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        # Plain text, since rich would read the brackets of a glob or a pattern as markup.
        self.rich_markup_mode = None
        formatter.width = max(60, min(shutil.get_terminal_size().columns, 110) - 2)
        kind = KINDS[self._kind] if self._kind else None
        helps = flag_help(kind) if kind else {}
        own, general = [], []
        for option in self.get_params(ctx):
            flag = _FLAGS.get(option.name or "")
            if flag and flag.names[0] in helps:
                own.append((_spelled(flag), helps[flag.names[0]]))
            elif not flag and isinstance(option, TyperOption) and not (kind and option.name == "kind"):
                general.append(option.get_help_record(ctx))
        if kind:
            formatter.write_usage(f"{ctx.command_path} {self._kind}", "[OPTIONS]")
            formatter.write_paragraph()
            with formatter.indentation():
                formatter.write_text(inspect.cleandoc(kind.__doc__ or ""))
            with formatter.section("The check"):
                formatter.write_dl(own)
        else:
            self.format_usage(ctx, formatter)
            self.format_help_text(ctx, formatter)
            with formatter.section("Kinds"):
                column = max(map(len, KINDS))
                for name, each in KINDS.items():
                    formatter.write(
                        f"  {name:<{column}}  {inspect.cleandoc(each.__doc__ or '').splitlines()[0]}\n"
                    )
        with formatter.section("Options"):
            formatter.write_dl(general)
        if kind:
            with formatter.section("Example"):
                formatter.write(
                    f"  hdr add {self._kind} {kind.example} --title 'What holds' --why 'The reason.'\n"
                )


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


def _spelled(flag: CheckFlag) -> str:
    name = flag.names[0]
    return f"{name} / --no-{name[2:]}" if flag.value_type is bool else f"{name} {name[2:].upper()}"


def _option(flag: CheckFlag) -> Any:
    names = [f"{name}/--no-{name[2:]}" for name in flag.names] if flag.value_type is bool else flag.names
    value_type: Any = list[str] if flag.is_list else flag.value_type
    return Annotated[value_type | None, typer.Option(*names)]

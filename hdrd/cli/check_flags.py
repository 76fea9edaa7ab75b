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
    list[str] | None,
    typer.Option("--stops", metavar="<str>", help="An example that the rule must stop. Repeatable."),
]
Allows = Annotated[
    list[str] | None,
    typer.Option("--allows", metavar="<str>", help="An example that the rule must allow. Repeatable."),
]
Kind = Annotated[str | None, typer.Option("--kind", metavar="KIND", help="The kind of check.")]
_FLAGS = {f"check_{flag.names[0][2:].replace('-', '_')}": flag for flag in check_flags()}


class CommandWithKinds(TyperCommand):
    """Its help lists the kinds, or explains the one that the command line names, with only its flags."""

    _kind: str | None = None

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--help" in args:
            given, operands, _ = self.make_parser(ctx).parse_args(list(args))
            target = given.get("target")
            is_kind = isinstance(target, str) and target.replace("-", "_") in KINDS
            named = (given.get("kind"), given.get("kind_name"), target if is_kind else None, *operands)
            self._kind = next((kind_name(word) for word in named if isinstance(word, str)), None)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.width = max(60, min(shutil.get_terminal_size().columns, 110) - 2)
        if self._kind:
            self._explain(self._kind, ctx, formatter)
            return
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        with formatter.section("Kinds"):
            for name, kind in KINDS.items():
                formatter.write(f"  {name:<{max(map(len, KINDS))}}  {_about(kind).splitlines()[0]}\n")
        with formatter.section("Their flags"):
            formatter.write_text(", ".join(sorted(flag.names[0] for flag in _FLAGS.values())))
        self._write_options(ctx, formatter, without=set(_FLAGS))

    def _explain(self, name: str, ctx: Any, formatter: Any) -> None:
        kind = KINDS[name]
        usage = name if self.name != "revise" else f"ID --kind {name}"
        formatter.write_usage(ctx.command_path, f"{usage} [OPTIONS]")
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(_about(kind))
        spelled = {flag.names[0]: _spelled(flag) for flag in _FLAGS.values()}
        with formatter.section("The check"):
            formatter.write_dl([(spelled[flag], text) for flag, text in flag_help(kind).items()])
        self._write_options(ctx, formatter, without={*_FLAGS, "kind"})
        with formatter.section("Example"):
            formatter.write(f"  hdr add {name} {kind.example} --title 'What holds' --why 'The reason.'\n")

    def _write_options(self, ctx: Any, formatter: Any, without: set[str]) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
        with formatter.section("Options"):
            formatter.write_dl([each.get_help_record(ctx) for each in options if each.name not in without])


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


def _about(kind: type[Check]) -> str:
    return inspect.cleandoc(kind.__doc__ or "")


def _spelled(flag: CheckFlag) -> str:
    name = flag.names[0]
    return f"{name} / --no-{name[2:]}" if flag.value_type is bool else f"{name} <{flag.value_type.__name__}>"


def _option(flag: CheckFlag) -> Any:
    names = [f"{name}/--no-{name[2:]}" for name in flag.names] if flag.value_type is bool else flag.names
    value_type: Any = list[str] if flag.is_list else flag.value_type
    return Annotated[value_type | None, typer.Option(*names)]

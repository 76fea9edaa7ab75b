"""A check spelled as command-line flags, for `hdr add` and `hdr revise`."""

import contextlib
from typing import Annotated, Any, NamedTuple, get_args

import msgspec
import typer

from hdrd.checks import AnyCheck as Check
from hdrd.checks import kind_of
from hdrd.checks.base import Files
from hdrd.checks.hooks import HookEvent
from hdrd.decisions import strict_json
from hdrd.decisions.parse import KIND_NAMES
from hdrd.errors import HdrError, reason
from hdrd.files.view import DISK
from hdrd.places import Places

Title = Annotated[str | None, typer.Option(help="The decision, stated as an outcome.")]
Rationale = Annotated[str, typer.Option("--rationale", "--why", help="Why. Every denial quotes it.")]
Kind = Annotated[str | None, typer.Option("--kind", help=f"One of: {', '.join(KIND_NAMES)}.")]
Paths = Annotated[
    list[str] | None, typer.Option("--path", "--paths", help="From the root; repeat for globs.")
]
Pointer = Annotated[str | None, typer.Option(help="An RFC 6901 pointer, such as /project/name.")]
Expected = Annotated[str | None, typer.Option(help="The value: JSON, or else plain text.")]
Sha256 = Annotated[str | None, typer.Option(help="By default, the file's digest now.")]
Pattern = Annotated[str | None, typer.Option(help="An RE2 pattern.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", "--tools", help="A tool's name; repeatable.")]
Commands = Annotated[
    list[str] | None, typer.Option("--command", "--commands", help="A word pattern; repeatable.")
]
WrittenBy = Annotated[list[str] | None, typer.Option(help="A generator's word pattern; repeatable.")]
Harnesses = Annotated[list[str] | None, typer.Option("--harness", "--harnesses", help="Repeatable.")]
Events = Annotated[list[str] | None, typer.Option("--event", "--events", help="Repeatable; by default all.")]

_FIELDS = {shape.__struct_config__.tag: msgspec.structs.fields(shape) for shape in get_args(Check)}
_FLAGS = {"paths": "path", "tools": "tool", "commands": "command", "harnesses": "harness", "events": "event"}


class Given(NamedTuple):
    paths: Paths
    pointer: Pointer
    expected: Expected
    sha256: Sha256
    pattern: Pattern
    tools: Tools
    commands: Commands
    written_by: WrittenBy
    harnesses: Harnesses
    events: Events


def build_check(root: str, kind: str | None, flags: Given, earlier: Check | None = None) -> dict[str, Any]:
    """Fields not given come from `earlier`."""
    kind = (kind or (earlier.kind if earlier else "")).replace("-", "_")
    if kind not in _FIELDS:
        fault = f"{kind!r} is not a check kind" if kind else "a check kind is needed"
        raise HdrError(f"{fault}.\nThe kinds are {', '.join(KIND_NAMES)}.")
    fields = {field.name: field for field in _FIELDS[kind]}
    values = {name: value for name, value in flags._asdict().items() if value not in (None, [], ())}
    if "path" in fields and "paths" in values:
        if len(values["paths"]) > 1:
            raise HdrError(f"{kind} takes one --path.\nAdd a rule for each.")
        values["path"] = values.pop("paths")[0]
    if extra := [name for name in values if name not in fields]:
        raise HdrError(f"{kind} takes no {_flag(extra[0])}.\nIt takes {', '.join(map(_flag, fields))}.")
    check = (
        {"kind": kind} | (msgspec.to_builtins(earlier) if earlier and earlier.kind == kind else {}) | values
    )
    if "events" in values:
        check.pop("event", None)
    elif "events" in fields and "event" not in check:
        check.setdefault("events", get_args(HookEvent))
    if "sha256" in fields and "path" in check:
        check["sha256"] = values.get("sha256", "").lower() or _digest(root, check["path"])
    if missing := [name for name, field in fields.items() if field.required and name not in check]:
        raise HdrError(f"{kind} needs {' and '.join(map(_flag, missing))}.")
    if "expected" in values:
        check["expected"] = _expected(root, check)
    return check


def _flag(field: str) -> str:
    return "--" + _FLAGS.get(field, field).replace("_", "-")


def _digest(root: str, path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise HdrError(f"path: {path!r} must be relative to the repository root, without ..")
    try:
        return DISK.digest(Files(root, DISK, ()).real(path))
    except OSError as error:
        raise HdrError(
            f"{path}: {reason(error)}.\nPin a file that exists, by its path from the root."
        ) from None


def _expected(root: str, check: dict[str, Any]) -> Any:
    """`3.11` is the number, unless the file holds the text."""
    with contextlib.suppress(ValueError):
        as_text: Check = msgspec.convert(check, Check)
        if kind_of(as_text).evaluate(as_text, Files(root, DISK, [Places.of()])).status != "PASS":
            return strict_json.loads(check["expected"])
    return check["expected"]

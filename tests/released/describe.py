"""Prints one topic's facts about the hdr that this interpreter has installed. See probe.py."""

import enum
import importlib
import importlib.metadata
import inspect
import json
import os
import shlex
import subprocess
import sys
import tempfile
import traceback
import typing
from pathlib import Path

import typer

import hdrd
from hdrd.cli import main as cli

_EXPORTING = (
    *("hdrd.registration", "hdrd.daemon.address", "hdrd.guard.findings"),
    *(f"hdrd.harnesses.{name}" for name in ("claude", "codex", "opencode", "pi")),
)
# Fields whose values are fixed words that scripts compare against.
_WORDS = {
    "status",
    "verdict",
    "kind",
    "state",
    "by",
    "severity",
    "rule",
    "level",
    "relation",
    "recommendation",
}


def commands():
    group = typer.main.get_command(cli.app)
    context = typer.Context(group)
    return group, {name: group.resolve_command(context, [name])[1] for name in group.list_commands(context)}


def options():
    group, named = commands()
    yield from _options("hdr", group)
    while named:
        name, command = named.popitem()
        yield from _options(f"hdr {name}", command)
        named |= {f"{name} {word}": inner for word, inner in getattr(command, "commands", {}).items()}


def _options(subject, command):
    yield f"{subject}: exists"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts
        takes = "no value" if getattr(each, "is_flag", False) else "a value"
        for name in [*names, *each.secondary_opts]:
            yield f"{subject}: {name} takes {takes}"
            if each.multiple or each.nargs == -1:
                yield f"{subject}: {name} repeats"
            if each.default and isinstance(each.default, str | int):
                yield f"{subject}: {name} defaults to {each.default}"
            for choice in _choices(each.type_descriptor.annotation):
                yield f"{subject}: {name} accepts {choice}"
        if each.required:
            yield f"{subject}: needs {names[0]}"


def _choices(annotation):
    if isinstance(annotation, enum.EnumType):
        return [member.value for member in annotation]
    inner = typing.get_args(annotation)
    return (
        [annotation] if isinstance(annotation, str) else [word for each in inner for word in _choices(each)]
    )


def python():
    for point in importlib.metadata.distribution("hdrd").entry_points:
        yield f"script {point.name}: runs {point.value}"
        yield from _value(point.value, point.load())
    yield f"hdrd.__version__: is a {type(hdrd.__version__).__name__}"
    yield f"hdrd.cli.main.app: is a {type(cli.app).__name__}"
    client = importlib.import_module("hdr_client.hook")
    for name, value in vars(client).items():
        is_imported = inspect.ismodule(value) or getattr(value, "__module__", "").startswith("collections")
        if not (name.startswith("_") or is_imported):
            yield from _value(f"hdr_client.hook.{name}", value)
    for module in map(importlib.import_module, _EXPORTING):
        for name in module.__all__:
            yield from _value(f"{module.__name__}.{name}", getattr(module, name))
    registration = importlib.import_module("hdrd.registration")
    for harness, settings in registration.SETTINGS.items():
        for name in _members(registration.Settings):
            if hasattr(settings, name):
                yield from _value(f"hdrd.registration.SETTINGS[{harness!r}].{name}", getattr(settings, name))


def _members(kind):
    declared = [name for base in kind.__mro__ for name in inspect.get_annotations(base)]
    return sorted(name for name in {*dir(kind), *declared} if not name.startswith("_"))


def _value(subject, value):
    yield f"{subject}: exists"
    if (inspect.isroutine(value) and callable(value)) or hasattr(value, "__struct_fields__"):
        for position, each in enumerate(inspect.signature(value).parameters.values(), 1):
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                yield f"{subject}: takes {each.kind.description} arguments"
                continue
            place = "by keyword" if each.kind is each.KEYWORD_ONLY else f"as argument {position}"
            yield f"{subject}: takes {each.name} {place}"
            if each.default is each.empty:
                yield f"{subject}: needs {each.name}"
    if inspect.isclass(value):
        for name in _members(value):
            yield from _value(f"{subject}.{name}", getattr(value, name, None))


def hooks():
    commands()
    for harness in ("claude", "codex", "opencode", "pi"):
        for flags in ("--project", "--project --optional", "--user", "--user --optional"):
            subject, folder = f"install {harness} {flags}", tempfile.mkdtemp(dir=".")
            os.environ["HOME"] = os.path.abspath(f"{folder}/home")
            os.mkdir(f"{folder}/repo")
            yield f"{subject}: exits {run_hdr(f'{subject} --root {folder}/repo')[0]}"
            for path in sorted(Path(folder).rglob("*.*")):
                if path.is_file() and "state" not in path.parts:
                    yield f"{subject}: writes {path.relative_to(folder)}"
                if path.suffix == ".json":
                    for event, groups in json.loads(path.read_text())["hooks"].items():
                        yield f"{subject}: on {event} {json.dumps(groups, sort_keys=True)}"


def outputs():
    commands()
    for line in Path(__file__).with_name("calls.txt").read_text().splitlines():
        if line.startswith("$ "):
            subprocess.run(line[2:], shell=True, check=True, capture_output=True)
        elif line and not line.startswith("#"):
            label, _, call = line.partition(" = ")
            if "<NOTE>" in call:
                call = call.replace("<NOTE>", json.loads(run_hdr("note --list --json")[1])["notes"][0]["id"])
            code, output = run_hdr(call or label)
            yield f"{label}: exits {code}"
            if output.startswith("{"):
                yield from (f"{label}: {fact}" for fact in _fields(label, json.loads(output)))


def _fields(label, output):
    if label.startswith("schema"):  # Its inner layout is JSON Schema's business.
        return [".$schema is a string"] if isinstance(output.get("$schema"), str) else []
    # Which client was built depends on the machine.
    return [fact for fact in _shape("", output) if not fact.startswith((".client.kind can", ".client can"))]


def _shape(path, value):
    kinds = {dict: "an object", list: "a list", str: "a string", bool: "a boolean"}
    if path:
        yield f"{path} is {'null' if value is None else kinds.get(type(value), 'a number')}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _shape(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _shape(f"{path}[]", inner)
    elif isinstance(value, str) and path.rpartition(".")[2] in _WORDS:
        yield f"{path} can be {value}"


def run_hdr(line):
    """Exit code and output of `hdr LINE`, in a fork, which spares each command its imports."""
    sys.stdout.flush()
    with tempfile.TemporaryFile("w+") as output:
        if not (child := os.fork()):
            os.dup2(output.fileno(), 1)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            sys.argv, code = [str(Path(sys.executable).with_name("hdr")), *shlex.split(line)], 0
            try:
                cli.main()
            except SystemExit as end:
                code = end.code or 0
            except BaseException:
                traceback.print_exc()
                code = 99
            sys.stdout.flush()
            os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return code, output.read()


if __name__ == "__main__":
    for fact in {"options": options, "python": python, "hooks": hooks, "outputs": outputs}[sys.argv[1]]():
        print(fact)

"""The scripts of a package.json, as npm, pnpm, yarn, bun and the usual script runners run them."""

import contextlib
import fnmatch
import functools
import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from hdrd.effects.files import name_of, parent_of
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.commands.options import Arguments, Options
from hdrd.effects.tasks.model import UNKNOWN_TEXT, Request, Sources, Step, Task, folder_at

FILE_NAME = "package.json"
_FLAGS = "C|prefix|dir|cwd= F|filter|workspace= r|recursive|workspaces|ws h|help g|global loglevel= registry="
_NPM = Options(_FLAGS.replace("F|", "F|w|"))
_OTHERS = Options(_FLAGS, in_order=True)
_RUN = ("run", "run-script", "rum", "urn")
_NPM_SHORTHANDS = {"t": "test", "tst": "test"} | {it: it for it in ("test", "start", "stop", "restart")}
_INSTALL = ("install", "i", "ci", "clean-install")
_ON_INSTALL = ("preinstall", "install", "postinstall", "prepare")
_NEVER_SCRIPTS = frozenset(
    "add remove rm exec dlx x init link unlink publish pack update up why list".split()
)
_CONCURRENTLY = Options("n|names= c|prefix-colors= p|prefix= s|success= m|max-processes=")
_MAX_PACKAGES = 200


@functools.lru_cache(maxsize=256)
def manifest(text: str) -> Mapping[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}


def definitions(text: str) -> Mapping[str, str]:
    found = manifest(text)
    scripts = found["scripts"] if isinstance(found.get("scripts"), dict) else {}
    named = {name: script for name, script in scripts.items() if isinstance(script, str)}
    return named | {f"${key}": json.dumps(found[key]) for key in ("lint-staged",) if key in found}


def quoted(words: list[str]) -> str:
    """Shell text for words that may be unknown."""
    return " ".join(UNKNOWN_TEXT if UNKNOWN_WORD in word else shlex.quote(word) for word in words)


def read(request: Request) -> list[Task]:
    program = name_of(request.words[0])
    options = _NPM if program == "npm" else _OTHERS
    arguments = options.read(request.words)
    if program == "yarn" and arguments.operands[:1] == ["workspace"]:
        arguments.values["F"], arguments.operands = arguments.operands[1:2], arguments.operands[2:]
    first = "".join(arguments.operands[:1]) or "install" * (program == "yarn")
    if first in _RUN and program != "npm":
        later = options.read(arguments.operands)
        arguments = Arguments([first, *later.operands], arguments.values | later.values)
    rest = arguments.operands[1:]
    if arguments.any_of("h g dry-run") or first in _NEVER_SCRIPTS or (program, first) == ("bun", "test"):
        return []
    paths = _manifests(request, arguments)
    has_hooks = "--ignore-scripts" not in request.words
    if first in _INSTALL:
        names = _ON_INSTALL if has_hooks and not (rest and program == "npm") else ()
        return [_calls(request, path, program, list(names)) for path in paths]
    if first in _RUN:
        first, rest = "".join(rest[:1]), rest[1:]
    elif program == "npm" or first == "t":
        first = _NPM_SHORTHANDS.get(first, "")
    passed = [] if request.is_bare else rest[rest[:1] == ["--"] :]
    return [_script(request, path, first, passed, program if has_hooks else "") for path in paths]


def read_node(request: Request) -> list[Task]:
    """`node --run NAME`, which runs no pre and post scripts."""
    if request.words[1:2] != ["--run"] or len(request.words) < 3:
        return []
    passed = [] if request.is_bare else request.words[4:]
    return [_script(request, path, request.words[2], passed, "") for path in _manifests(request, Arguments())]


def read_run_all(request: Request) -> list[Task]:
    """`npm-run-all`, `run-s` and `run-p`. The names are the caller's, so no part of a file decides them."""
    patterns = [word.partition(" ")[0] for word in request.words[1:] if not word.startswith("-")]
    return [_calls(request, path, "npm", patterns) for path in _manifests(request, Arguments())]


def read_concurrently(request: Request) -> list[Task]:
    tasks = []
    for text in _CONCURRENTLY.read(request.words).operands:
        if short := re.fullmatch(r"(npm|pnpm|yarn|bun):(\S+)", text):
            tasks += [_calls(request, it, short[1], [short[2]]) for it in _manifests(request, Arguments())]
        elif not request.is_bare:
            tasks.append(Task([], [Step(text.replace(UNKNOWN_WORD, UNKNOWN_TEXT), request.cwd, request.env)]))
    return tasks


def _script(request: Request, path: str, name: str, passed: list[str], program: str) -> Task:
    """`program` runs the pre and post scripts, if any does."""
    scripts = definitions(request.sources.text(path))
    if name not in scripts or name.startswith("$"):
        return Task([], [])
    folder = parent_of(path)
    before, after = (
        [Step(shlex.join([program, "run", hook]), folder, request.env)] if program and hook in scripts else []
        for hook in (f"pre{name}", f"post{name}")
    )
    own = Step(f"{scripts[name]} {quoted(passed)}".rstrip(), folder, request.env)
    return Task(request.sources.parts(path, definitions, name), [*before, own, *after])


def _calls(request: Request, path: str, program: str, patterns: list[str]) -> Task:
    scripts = definitions(request.sources.text(path))
    names = [name for pattern in patterns for name in fnmatch.filter(scripts, pattern)]
    return Task([], [Step(shlex.join([program, "run", it]), parent_of(path), request.env) for it in names])


def _manifests(request: Request, arguments: Arguments) -> list[str]:
    sources = request.sources
    above = sources.upwards(folder_at(request.cwd, arguments.get("C", ".")), (FILE_NAME,))
    if not arguments.any_of("F r"):
        return [path for path in [next(above, "")] if path]
    for root in above:
        if members := _members(sources, root):
            wanted = [word.strip(".^{}/") for word in arguments.every("F")] or ["*"]
            return [path for path in members if _is_selected(sources, root, path, wanted)]
    return []


def _is_selected(sources: Sources, root: str, path: str, patterns: list[str]) -> bool:
    name = str(manifest(sources.text(path)).get("name"))
    names = name, name_of(name), parent_of(path).removeprefix(parent_of(root) + "/")
    return any(fnmatch.filter(names, pattern) for pattern in patterns)


def _members(sources: Sources, root: str) -> list[str]:
    listed = manifest(sources.text(root)).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    if not isinstance(listed, list):
        settings = sources.text(f"{parent_of(root)}/pnpm-workspace.yaml")
        listed = re.findall(r"""^[ \t]*-[ \t]*["']?([^\s"'#]+)""", settings, re.M)
    found = []
    for pattern in map(str, listed):
        folders = [parent_of(root)]
        for part in pattern.removeprefix("./").strip("/").split("/"):
            folders = [f"{it}/{name}" for it in folders for name in fnmatch.filter(sources.names(it), part)]
            del folders[_MAX_PACKAGES:]
        found += [path for folder in folders if sources.kind(path := f"{folder}/{FILE_NAME}")]
    return found[:_MAX_PACKAGES]

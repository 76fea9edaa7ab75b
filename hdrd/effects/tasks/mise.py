"""What `mise run` runs: tasks in its TOML files, and scripts in its task folders."""

import contextlib
import fnmatch
import functools
import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from hdrd.effects.files import name_of, parent_of
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.shells import is_shell_script
from hdrd.effects.tasks.model import UNKNOWN_TEXT, Request, Step, Task, folder_at, whole_file
from hdrd.effects.tasks.packages import quoted

FILE_NAMES = (
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
)
_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
_OPTIONS = Options("C|cd= E|env= j|jobs= t|tool= s|shell= o|output= n|dry-run h|help", in_order=True)
_OWN_COMMANDS = frozenset(
    "exec x install i use u ls list env e set trust tasks t fmt up upgrade generate".split()
)
_FILE_DEPENDS = re.compile(r"^#\s*\[?MISE\]?\s+depends\s*=(.*)", re.M)


@functools.lru_cache(maxsize=64)
def _tables(text: str) -> Mapping[str, Mapping[str, Any]]:
    found: dict[str, Any] = {}
    with contextlib.suppress(ValueError, RecursionError):
        found = tomllib.loads(text)
    return {key: it if isinstance(it := found.get(key), dict) else {} for key in ("tasks", "vars", "env")}


def definitions(text: str) -> Mapping[str, str]:
    return {
        f"{table}.{name}": json.dumps(value, default=str)
        for table, entries in _tables(text).items()
        for name, value in entries.items()
    }


def read(request: Request) -> list[Task]:
    arguments = _OPTIONS.read(request.words)
    rest = arguments.operands
    rest = rest[1:] if rest[:2] in (["tasks", "run"], ["task", "run"]) else rest
    if rest[:1] in (["run"], ["r"]):
        later = _OPTIONS.read(rest)
        arguments.values |= later.values
        rest = later.operands or ["default"]
    elif not rest or rest[0] in _OWN_COMMANDS:
        return []
    if arguments.any_of("n h"):
        return []
    cwd = folder_at(request.cwd, arguments.get("C", "."))
    groups: list[list[str]] = [[]]
    for word in rest:
        if word == ":::":
            groups.append([])
        elif word != "--":
            groups[-1].append(word)
    return [_task(request, cwd, it[0], [] if request.is_bare else it[1:]) for it in groups if it]


def _task(request: Request, cwd: str, name: str, passed: list[str]) -> Task:
    sources = request.sources
    for path in sources.upwards(cwd, FILE_NAMES):
        tasks = _tables(sources.text(path))["tasks"]
        if name in tasks:
            return _from_table(request, path, name, passed)
        others = [
            other
            for other, task in tasks.items()
            if fnmatch.fnmatchcase(other, name)
            or (isinstance(task, dict) and name in _listed(task.get("alias")))
        ]
        if others:
            return Task([], [_call(request, cwd, quoted([other, *passed])) for other in others])
    files = tuple(f"{folder}/{name.replace(':', '/')}{end}" for folder in _FOLDERS for end in ("", ".sh"))
    for path in sources.upwards(cwd, files):
        root = next(path.removesuffix(f"/{it}") for it in files if path.endswith(f"/{it}"))
        needed = re.findall(r'"([^"]+)"', " ".join(_FILE_DEPENDS.findall(sources.text(path))))
        steps = [
            *(_call(request, root, it) for it in needed),
            Step(quoted([path, *passed]), root, request.env),
        ]
        return Task(sources.parts(path, whole_file, ""), steps)
    return Task([], [])


def _from_table(request: Request, path: str, name: str, passed: list[str]) -> Task:
    tables, used = _tables(request.sources.text(path)), [f"tasks.{name}"]
    task = it if isinstance(it := tables["tasks"][name], dict) else {"run": it}
    root = parent_of(path)
    while name_of(root) in ("mise", ".mise", ".config"):
        root = parent_of(root)

    def filled(found: re.Match[str]) -> str:
        used.append(key := found[1].strip())
        table, _, variable = key.partition(".")
        value = root if key == "config_root" else tables.get(table, {}).get(variable)
        return value if isinstance(value, str) else UNKNOWN_TEXT

    fill = functools.partial(re.sub, r"\{\{([^{}]*)\}\}", filled)
    scripts = [it for key in ("run", "file") for it in _listed(task.get(key)) if isinstance(it, str)]
    named = [variable for variable in tables["env"] if any(variable in script for script in scripts)]
    used += [f"env.{variable}" for variable in named]
    own = task["env"] if isinstance(task.get("env"), dict) else {}
    values = {**request.env, **{variable: tables["env"][variable] for variable in named}, **own}
    env = {variable: str(value) for variable, value in values.items()}
    folder = folder_at(root, fill(str(task.get("dir", "."))))
    texts = [fill(script).strip() for script in scripts if is_shell_script(script.lstrip())]
    texts[-1:] = [f"{text} {quoted(passed)}" for text in texts[-1:]]
    before, after = (
        [_call(request, root, it) for it in _called(task, keys)]
        for keys in (("depends", "run"), ("depends_post",))
    )
    steps = [Step(text if text.startswith("#!") else f"set -e\n{text}", folder, env) for text in texts]
    return Task(request.sources.parts(path, definitions, *used), [*before, *steps, *after])


def _called(task: Mapping[str, Any], keys: tuple[str, ...]) -> list[str]:
    """The tasks that these keys name. In `run`, only a table names one."""
    names = []
    for key in keys:
        for entry in _listed(task.get(key)):
            if isinstance(entry, dict):
                names += _listed(entry.get("task")) + _listed(entry.get("tasks"))
            elif key != "run":
                names.append(" ".join(map(str, _listed(entry))))
    return [quoted(str(name).split()) for name in names]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _call(request: Request, cwd: str, text: str) -> Step:
    return Step(f"mise run {text}", cwd, request.env)

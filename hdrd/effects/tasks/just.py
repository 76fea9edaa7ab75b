"""What `just` runs for its recipes."""

import functools
import re
import textwrap
from collections.abc import Mapping

from msgspec import Struct, field

from hdrd.effects.files import parent_of
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.shells import is_shell_script
from hdrd.effects.tasks.model import UNKNOWN_TEXT, Part, Request, Step, Task, folder_at
from hdrd.effects.tasks.packages import quoted

FILE_NAMES = ("justfile", "Justfile", "JUSTFILE", ".justfile")
_OPTIONS = Options("f|justfile= d|working-directory= shell= color= E|dotenv-path=", in_order=True)
_RUNS_NOTHING = "n dry-run l list s show summary evaluate dump fmt h help V version variables init e edit"
_STRING = r"""'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""
_VARIABLE = re.compile(r"(export\s+|alias\s+|set\s+)?([\w-]+)\s*(?::=\s*(.*))?", re.S)
_HEADER = re.compile(rf"""@?([\w-]+)((?:{_STRING}|[^:'"`])*+):(?!=)(.*)""")
_PARAMETER = re.compile(rf"([*+]?)\$?([\w-]+)(?:\s*=\s*({_STRING}|\([^)]*\)|[\w-]+))?")
_TOKEN = re.compile(rf"{_STRING}|[\w-]+|\S")
_DEPENDENCY = re.compile(r"\(([^)]*)\)|(&&|[\w:-]+)")
_IMPORT = re.compile(r"""import\??\s+["'](.+)["']""")
_MAX_FILES = 20
_MAX_VALUE = 10_000


class _Recipe(Struct):
    parameters: str
    dependencies: str
    attributes: str
    body: list[str] = field(default_factory=list)


class _Justfile(Struct):
    recipes: dict[str, _Recipe] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    """Variables by name; aliases and settings as `alias NAME` and `set NAME`."""
    imports: list[str] = field(default_factory=list)


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> _Justfile:
    justfile, recipe, attributes = _Justfile(), None, ""
    for line in re.split(r"(?<!\\)\n", text):
        if recipe and line[:1] in (" ", "\t"):
            recipe.body.append(line)
        elif line.startswith("["):
            attributes += line
        elif (found := _VARIABLE.fullmatch(line.strip())) and (found[3] or found[1]):
            kind = (found[1] or "").replace("export", "").strip()
            justfile.values[f"{kind} {found[2]}".strip()], recipe = found[3] or "true", None
        elif found := _IMPORT.match(line):
            justfile.imports.append(found[1])
        elif found := _HEADER.match(line):
            recipe, attributes = _Recipe(found[2].strip(), found[3].partition("#")[0].strip(), attributes), ""
            if "[windows]" not in recipe.attributes:
                justfile.recipes[found[1]] = recipe
    return justfile


@functools.lru_cache(maxsize=64)
def definitions(text: str) -> Mapping[str, str]:
    justfile = _parse(text)
    recipes = {
        name: repr(
            (it.parameters, it.dependencies, it.attributes, [line for line in it.body if line.strip()])
        )
        for name, it in justfile.recipes.items()
    }
    return recipes | {f"${name}": value for name, value in justfile.values.items()}


def read(request: Request) -> list[Task]:
    words, overrides = list(request.words), {}
    while "--set" in words[:-2]:
        at = words.index("--set")
        overrides[words[at + 1]] = words[at + 2]
        del words[at : at + 3]
    arguments = _OPTIONS.read(words)
    rest = arguments.operands
    while rest and "=" in rest[0]:
        name, _, overrides[name] = rest.pop(0).partition("=")
    nearest = next(request.sources.upwards(request.cwd, FILE_NAMES), "")
    path = folder_at(request.cwd, arguments.get("f")) if "f" in arguments else nearest
    if not path or arguments.any_of(_RUNS_NOTHING):
        return []
    folder = folder_at(request.cwd, arguments.get("d")) if "d" in arguments else parent_of(path)
    run = _Run(request, path, folder, {} if request.is_bare else overrides)
    tasks = [] if rest else [run.default()]
    while rest:
        tasks.append(run.task(rest))
    return tasks


class _Run:
    def __init__(self, request: Request, path: str, folder: str, overrides: dict[str, str]) -> None:
        self._request, self._folder, self._overrides = request, folder, overrides
        self._paths, self._all = [path], _Justfile()
        for each in self._paths:
            justfile = _parse(request.sources.text(each))
            self._all.recipes |= justfile.recipes
            self._all.values |= justfile.values
            imported = [folder_at(parent_of(each), name) for name in justfile.imports]
            self._paths += [it for it in imported if it not in self._paths][: _MAX_FILES - len(self._paths)]
        self._known: dict[str, str] = {}
        self._backticks: list[str] = []

    def default(self) -> Task:
        names = list(self._all.recipes)[:1]
        return Task(self._parts(*names), [self._call([name]) for name in names])

    def task(self, words: list[str]) -> Task:
        """Takes the recipe's name and its arguments from `words`."""
        name = words.pop(0)
        if alias := self._all.values.get(f"alias {name}"):
            passed, words[:] = words[:], []
            return Task(self._parts(f"$alias {name}"), [self._call([alias, *passed])])
        if (recipe := self._all.recipes.get(name)) is None:
            return Task([], [])
        self._known, self._backticks = {}, []
        given: dict[str, str] = {}
        for is_variadic, parameter, default in _PARAMETER.findall(recipe.parameters):
            count = len(words) if is_variadic else 1
            taken, words[:] = words[:count], words[count:]
            uses_default = self._request.is_bare or not taken
            given[parameter] = self._evaluate(default, given) if uses_default else " ".join(taken)
        before, _, after = recipe.dependencies.partition("&&")
        own = self._steps(name, recipe, given)
        steps = [*self._calls(before, given), *own, *self._calls(after, given)]
        steps[:0] = [Step(text, self._folder, may_be_skipped=True) for text in self._backticks]
        used = [f"${variable}" for variable in (*self._known, "set shell", "set working-directory")]
        return Task(self._parts(name, *used), steps)

    def _steps(self, name: str, recipe: _Recipe, given: dict[str, str]) -> list[Step]:
        def filled(found: re.Match[str]) -> str:
            return self._evaluate(found[1], given).replace("\0", UNKNOWN_TEXT)

        body = re.sub(r"\{\{([^{}]*)\}\}", filled, textwrap.dedent("\n".join(recipe.body)).strip())
        moves = [self._all.values.get("set working-directory", "").strip("\"'")]
        moves += re.findall(r"""working-directory[(:]\s*["']([^"']*)""", recipe.attributes)
        folder = self._request.cwd if "no-cd" in recipe.attributes else folder_at(self._folder, *moves)
        named = [variable for variable in self._all.values if re.search(rf"\$\{{?{variable}\b", body)]
        env = {**self._request.env, **{it: self._value(it) for it in named}, **given}
        arguments = (name, *" ".join(given.values()).split())
        if body.startswith("#!") or "[script" in recipe.attributes:
            return [Step(body, folder, env, arguments)] if is_shell_script(body) else []
        return [
            Step(line.lstrip("@- \t"), folder, env, arguments, may_fail=line.lstrip("@").startswith("-"))
            for line in re.split(r"(?<!\\)\n", body)
        ]

    def _calls(self, dependencies: str, given: dict[str, str]) -> list[Step]:
        calls = []
        for with_arguments, plain in _DEPENDENCY.findall(dependencies):
            name, *expressions = _TOKEN.findall(with_arguments) or [plain]
            calls.append(self._call([name, *(self._evaluate(each, given) for each in expressions)]))
        return calls

    def _call(self, words: list[str]) -> Step:
        place = ["-f", self._paths[0], "-d", self._folder]
        is_usual = next(self._request.sources.upwards(self._folder, FILE_NAMES), "") == self._paths[0]
        overrides = [word for pair in self._overrides.items() for word in ("--set", *pair)]
        text = quoted(["just", *([] if is_usual else place), *words, *overrides])
        return Step(text, self._folder, self._request.env)

    def _evaluate(self, expression: str, given: Mapping[str, str]) -> str:
        """Strings and variables, joined by `+` or `/`. Anything else is unknown."""
        tokens = _TOKEN.findall(expression)
        tokens = tokens[: tokens.index("#")] if "#" in tokens else tokens
        self._backticks += [token[1:-1] for token in tokens if token[0] == "`"]
        if tokens[:2] in (["env", "("], ["env_var_or_default", "("]) and len(tokens) == 6:
            return self._request.env.get(tokens[2][1:-1]) or self._evaluate(tokens[4], given)
        if tokens in (["justfile_directory", "(", ")"], ["justfile_dir", "(", ")"]):
            return parent_of(self._paths[0])
        values = [
            token[1:-1] if token[0] in "'\"" else {"+": "", "/": "/", **given}.get(token) for token in tokens
        ]
        value = "".join(
            self._value(token) if it is None else it for token, it in zip(tokens, values, strict=True)
        )
        return "\0" if "\0" in value or len(value) > _MAX_VALUE else value

    def _value(self, name: str) -> str:
        if name not in self._known:
            self._known[name] = "\0"
            if name in self._overrides:
                self._known[name] = self._overrides[name]
            elif name in self._all.values:
                self._known[name] = self._evaluate(self._all.values[name], {})
        return self._known[name]

    def _parts(self, *names: str) -> list[Part]:
        return [
            part for path in self._paths for part in self._request.sources.parts(path, definitions, *names)
        ]

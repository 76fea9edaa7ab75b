"""What `make` runs for its goals."""

import fnmatch
import re
import shlex
from collections import Counter
from collections.abc import Iterator

from hdrd.effects.shell.commands.options import Arguments, Options
from hdrd.effects.tasks.make_variables import Variables, stem_of
from hdrd.effects.tasks.makefile import Rule, definitions, parse
from hdrd.effects.tasks.model import UNKNOWN_TEXT, Part, Request, Step, Task, folder_at

FILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
_OPTIONS = Options(
    "C|directory= f|file|makefile= I|include-dir= o|old-file= W|what-if= j|jobs? l? O? E|eval="
    " n|dry-run|just-print|recon q|question t|touch h|help v|version i|ignore-errors B|always-make"
)
_OVERRIDE = re.compile(r"([\w.-]+)[:+?]*=(.*)", re.S)
_MAX_FILES = 50
_MAX_ALIKE = 3


def read(request: Request) -> list[Task]:
    arguments = _OPTIONS.read(request.words)
    if arguments.any_of("n q t h v"):
        return []
    run = _Run(request, arguments)
    goals = [word for word in arguments.operands if not (_OVERRIDE.match(word) or word.isdecimal())]
    tasks = [run.task(goal) for goal in goals] if goals else [run.default()]
    return [*run.start_up(), *tasks]


class _Run:
    def __init__(self, request: Request, arguments: Arguments) -> None:
        self._request, self._arguments, self._sources = request, arguments, request.sources
        self._folder = folder_at(request.cwd, *arguments.every("C"))
        words = [*request.env.get("MAKEFLAGS", "").split("\n"), *arguments.operands]
        given = {found[1]: found[2] for word in words if (found := _OVERRIDE.match(word))}
        overrides = {} if request.is_bare else given
        self._env = {**request.env, **overrides}
        if overrides:
            self._env["MAKEFLAGS"] = "\n".join(f"{name}={value}" for name, value in overrides.items())
        self._variables = Variables({**request.env, "CURDIR": self._folder}, overrides, self._glob)
        self._paths: list[str] = []
        self._exported: set[str] = set()
        usual = (name for name in FILE_NAMES if self._sources.kind(f"{self._folder}/{name}"))
        for name in arguments.every("f") or [next(usual, FILE_NAMES[-1])]:
            self._load(folder_at(self._folder, name))
        self._rules = [
            (target, path, rule)
            for path in self._paths
            for rule in parse(self._sources.text(path)).rules
            if self._variables.holds(rule.guards) is not False
            for target in self._variables.expand(rule.targets).split()
        ]
        self._by_target: dict[str, list[tuple[str, Rule, str]]] = {}
        for target, path, rule in self._rules:
            self._by_target.setdefault(target, []).append((path, rule, ""))
        self._patterns = [entry for entry in self._rules if "%" in entry[0]]
        phony = (rule.prerequisites for _, rule, _ in self._by_target.get(".PHONY", ()))
        self._phony = set(self._variables.expand(" ".join(phony)).split())

    def start_up(self) -> list[Task]:
        """A `$(shell …)` in a `:=` runs whatever the goal is."""
        tasks = []
        for name, assignments in self._variables.assignments.items():
            if any(":" in each.operator and "$(shell" in each.value for each in assignments):
                self._begin("")
                self._variables.value(name)
                tasks.append(Task(self._variable_parts(), self._shell_calls()))
        return tasks

    def default(self) -> Task:
        self._begin("")
        first = [target for target, _, _ in self._rules if target[0] != "." and "%" not in target][:1]
        goals = self._variables.value(".DEFAULT_GOAL").split() or first
        parts = self._variable_parts()
        for path, rule, _ in self._rules_for("".join(goals[:1])):
            parts += self._sources.parts(path, definitions, rule.targets)
        return Task(parts, [self._call(goal) for goal in goals[:1]])

    def task(self, goal: str) -> Task:
        self._begin(goal)
        variables, rules = self._variables, self._rules_for(goal)
        needed = [
            name.replace("%", stem, 1) if stem else name
            for _, rule, stem in rules
            for name in variables.expand(rule.prerequisites).split()
            if name != "|"
        ]
        stem = "".join(stem for _, _, stem in rules)
        automatic = {"@": goal, "<": "".join(needed[:1]), "^": " ".join(needed), "*": stem}
        variables.automatic = automatic | {"?": automatic["^"], "@D": goal.rpartition("/")[0] or "."}
        recipe = [
            self._step(line, variables.holds(guards)) for _, it, _ in rules for line, guards in it.recipe
        ]
        steps = [step for steps in recipe for step in steps]
        if ".ONESHELL" in self._by_target and steps:
            strict = "set -e\n" * bool(re.search(r"-\w*e", variables.value(".SHELLFLAGS")))
            steps = [Step(strict + "\n".join(step.text for step in steps), self._folder, self._env)]
        exported = [name for name in self._exported if any(name in step.text for step in steps)]
        env = self._env | {name: variables.value(name).replace(UNKNOWN_TEXT, "\0") for name in exported}
        may_be_fresh = goal not in self._phony and "B" not in self._arguments
        may_be_fresh = may_be_fresh and self._sources.kind(folder_at(self._folder, goal)) is not None
        for step in steps:
            step.env = env
            step.may_be_skipped |= may_be_fresh
        variables.used.update(("SHELL", ".SHELLFLAGS", "PATH", "MAKEFLAGS"))
        parts = [it for path, rule, _ in rules for it in self._sources.parts(path, definitions, rule.targets)]
        calls = [self._call(name) for name in self._worth_following(needed)]
        return Task(parts + self._variable_parts(), calls + self._shell_calls() + steps)

    def _worth_following(self, names: list[str]) -> Iterator[str]:
        """A build makes hundreds of files by one recipe, and the first few show what that runs."""
        counts = Counter[tuple[int, ...]]()
        for name in dict.fromkeys(names):
            rules = self._rules_for(name)
            is_file = name not in self._phony and "." in name
            counts[recipes := tuple(id(rule) for _, rule, _ in rules if rule.recipe)] += is_file and bool(
                rules
            )
            if rules and not (is_file and counts[recipes] > _MAX_ALIKE):
                yield name

    def _load(self, path: str) -> None:
        if path in self._paths or len(self._paths) >= _MAX_FILES:
            return
        self._paths.append(path)
        makefile, known = parse(self._sources.text(path)), self._variables.assignments
        known.update({name: known.get(name, []) + more for name, more in makefile.variables.items()})
        self._exported |= makefile.exported
        for names in makefile.includes:
            for name in self._glob(self._variables.expand(names)).split():
                self._load(folder_at(self._folder, name))

    def _glob(self, patterns: str) -> str:
        found = []
        for pattern in patterns.split():
            folder, slash, name = pattern.rpartition("/")
            if "*" in folder or UNKNOWN_TEXT in pattern:
                found.append(UNKNOWN_TEXT)
            else:
                names = fnmatch.filter(self._sources.names(folder_at(self._folder, folder + slash)), name)
                found += [folder + slash + each for each in names]
        return " ".join(found)

    def _begin(self, target: str) -> None:
        variables = self._variables
        variables.target, variables.automatic, variables.used, variables.shell_calls = target, {}, set(), []

    def _rules_for(self, goal: str) -> list[tuple[str, Rule, str]]:
        """Each with its file, and with the stem if it is a pattern rule."""
        rules = self._by_target.get(goal, [])
        if goal in self._phony or any(rule.recipe for _, rule, _ in rules):
            return rules
        matching = [
            (path, rule, stem)
            for pattern, path, rule in self._patterns
            if rule.recipe
            and (stem := stem_of(pattern, goal))
            and not (pattern == "%" and rule.prerequisites)
        ]
        return rules + sorted(matching, key=lambda entry: len(entry[2]))[:1]

    def _step(self, written: str, holds: bool | None) -> list[Step]:
        steps = []
        for line in re.split(r"(?<!\\)\n", self._variables.expand(written)):
            text = line.lstrip("@+- \t")
            ignores = "i" in self._arguments or ".IGNORE" in self._by_target
            may_fail = ignores or "-" in line[: len(line) - len(text)]
            steps.append(Step(text, self._folder, may_fail=may_fail, may_be_skipped=holds is not True))
        return [step for step in steps if step.text]

    def _call(self, goal: str) -> Step:
        kept = [
            word for flag in "Cf" for value in self._arguments.every(flag) for word in (f"-{flag}", value)
        ]
        kept += [f"-{flag}" for flag in "iB" if flag in self._arguments]
        return Step(shlex.join(["make", *kept, goal]), self._request.cwd, self._env)

    def _shell_calls(self) -> list[Step]:
        calls = dict.fromkeys(self._variables.shell_calls)
        return [Step(text, self._folder, self._env, may_fail=True, may_be_skipped=True) for text in calls]

    def _variable_parts(self) -> list[Part]:
        names = [f"${name}" for name in self._variables.used if name in self._variables.assignments]
        if not names:
            return []
        return [part for path in self._paths for part in self._sources.parts(path, definitions, *names)]

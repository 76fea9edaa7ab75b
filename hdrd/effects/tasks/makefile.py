"""Reads a Makefile into its rules and assignments. Nothing is expanded here."""

import functools
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct, field

_ASSIGNMENT = re.compile(
    r"((?:(?:export|override|private)\s+)*)([^\s:=#?+!]+)\s*(:{1,3}=|[?+!]?=)\s*(.*)", re.S
)
_DEFINE = re.compile(r"((?:(?:export|override)\s+)*)define\s+([^\s:=?+]+)\s*(\S*)")
_CONDITION = re.compile(r"(else\s+)?(ifn?(?:eq|def)\b.*)")
_REFERENCE = re.compile(r"\$\([^()]*\)|\$\{[^{}]*\}")
_COMMENT = re.compile(r"(?<!\\)#.*")
Guards = tuple[tuple[str, bool], ...]
"""The conditions that a line is under, each with the answer that selects it."""


class Assignment(Struct):
    operator: str
    value: str
    guards: Guards = ()
    overrides: bool = False
    targets: str = ""
    """Set if it holds only for these."""


class Rule(Struct):
    targets: str
    prerequisites: str
    guards: Guards
    recipe: list[tuple[str, Guards]] = field(default_factory=list)


class Makefile(Struct):
    rules: list[Rule] = field(default_factory=list)
    variables: dict[str, list[Assignment]] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    includes: list[str] = field(default_factory=list)


@functools.lru_cache(maxsize=64)
def definitions(text: str) -> Mapping[str, str]:
    """A rule is under its targets as written, and a variable under `$` and its name."""
    makefile, found = parse(text), dict[str, str]()
    for rule in makefile.rules:
        found[rule.targets] = found.get(rule.targets, "") + repr(
            (rule.prerequisites, rule.guards, rule.recipe)
        )
    for name, assignments in makefile.variables.items():
        found[f"${name}"] = repr([(it.operator, it.value, it.guards, it.targets) for it in assignments])
    return found


@functools.lru_cache(maxsize=64)
def parse(text: str) -> Makefile:
    makefile, rule, prefix = Makefile(), None, "\t"
    levels: list[Guards] = []
    lines = iter(re.split(r"(?<!\\)\n", text))
    for written in lines:
        guards = sum(levels, ())
        if rule and written.startswith(prefix):
            rule.recipe.append((written[1:].replace(f"\n{prefix}", "\n"), guards))
            continue
        joined = re.sub(r"\\\n\s*", " ", written)
        line = _COMMENT.sub("", joined).replace("\\#", "#").strip()
        if not line or _is_conditional(line, levels):
            continue
        rule = None
        keyword, _, rest = line.replace("\t", " ").partition(" ")
        if found := _DEFINE.match(line):
            _assign(makefile, (found[1], found[2], found[3] or "=", "\n".join(_body(lines))), guards)
        elif found := _ASSIGNMENT.fullmatch(line):
            _assign(makefile, found.groups(), guards)
            prefix = (found[4][:1] or "\t") if found[2] == ".RECIPEPREFIX" else prefix
        elif keyword in ("include", "-include", "sinclude"):
            makefile.includes.append(rest)
        elif keyword == "export":
            makefile.exported.update(rest.split())
        else:
            rule = _rule(makefile, line, joined, guards)
    return makefile


def _is_conditional(line: str, levels: list[Guards]) -> bool:
    condition = _CONDITION.fullmatch(line)
    if condition and not condition[1]:
        levels.append(((condition[2], True),))
    elif (condition or line == "else") and levels:
        denied = tuple((test, False) for test, _ in levels[-1])
        levels[-1] = (*denied, (condition[2], True)) if condition else denied
    elif line == "endif":
        del levels[-1:]
    else:
        return False
    return True


def _body(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if line.split()[:1] == ["endef"]:
            return
        yield line


def _assign(makefile: Makefile, found: tuple[str, ...], guards: Guards, targets: str = "") -> None:
    modifiers, name, operator, value = found
    if operator == "!=":
        operator, value = ":=", f"$(shell {value})"
    assignment = Assignment(operator, value, guards, "override" in modifiers, targets)
    makefile.variables.setdefault(name, []).append(assignment)
    if "export" in modifiers:
        makefile.exported.add(name)


def _rule(makefile: Makefile, line: str, with_comment: str, guards: Guards) -> Rule | None:
    colon = _REFERENCE.sub(lambda found: " " * len(found[0]), line).find(":")
    if colon < 0:
        return None
    targets, rest = " ".join(line[:colon].rstrip("&").split()), line[colon:].lstrip(":").strip()
    if found := _ASSIGNMENT.fullmatch(rest):
        _assign(makefile, found.groups(), guards, targets)
        return None
    prerequisites, semicolon, _ = rest.partition(";")
    rule = Rule(targets, " ".join(prerequisites.split()), guards)
    if semicolon:
        rule.recipe.append((with_comment.partition(";")[2], guards))
    makefile.rules.append(rule)
    return rule

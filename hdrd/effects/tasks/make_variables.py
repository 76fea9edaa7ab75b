"""Expands make's variables and its common functions, and notes which definitions that took."""

import re
from collections.abc import Callable, Mapping

from hdrd.effects.tasks.makefile import Assignment, Guards
from hdrd.effects.tasks.model import UNKNOWN_TEXT

_MAX_DEPTH = 40
_MAX_WORK = 500_000
_MAX_VALUE = 20_000
_BUILT_IN = {"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "g++", "AR": "ar"}
_FUNCTION = re.compile(r"([a-z-]+)\s+(.*)", re.S)
_QUOTED_PAIR = re.compile(r"""["'](.*?)["']\s+["'](.*)["']""")


def _replaced(pattern: str, replacement: str, words: str) -> str:
    return " ".join(
        word if (stem := stem_of(pattern, word)) is None else replacement.replace("%", stem, 1)
        for word in words.split()
    )


def stem_of(pattern: str, word: str) -> str | None:
    """What the pattern's `%` stands for in the word. None if the word does not match."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if pattern == word else None
    fits = word.startswith(start) and word.endswith(end) and len(word) > len(start) + len(end)
    return word[len(start) : len(word) - len(end)] if fits else None


_FUNCTIONS: dict[tuple[str, int], Callable[..., str]] = {
    ("subst", 3): lambda old, new, text: text.replace(old, new) if old else text,
    ("patsubst", 3): _replaced,
    ("addprefix", 2): lambda prefix, words: " ".join(prefix + word for word in words.split()),
    ("addsuffix", 2): lambda suffix, words: " ".join(word + suffix for word in words.split()),
    ("strip", 1): lambda text: " ".join(text.split()),
    ("firstword", 1): lambda text: "".join(text.split()[:1]),
    ("lastword", 1): lambda text: "".join(text.split()[-1:]),
    ("notdir", 1): lambda words: " ".join(word.rpartition("/")[2] for word in words.split()),
    ("abspath", 1): str,
    ("realpath", 1): str,
    ("sort", 1): lambda words: " ".join(sorted(set(words.split()))),
}


class Variables:
    def __init__(
        self, env: Mapping[str, str], overrides: Mapping[str, str], glob: Callable[[str], str]
    ) -> None:
        self.assignments: dict[str, list[Assignment]] = {}
        self.target = ""
        self.automatic: dict[str, str] = {}
        self.used: set[str] = set()
        self.shell_calls: list[str] = []
        self._env = {**_BUILT_IN, **env}
        self._overrides = overrides
        self._glob = glob
        self._depth = 0
        self._work = 0

    def expand(self, text: str) -> str:
        """Past the limits of depth and work, a reference is unknown."""
        if "$" not in text:
            return text
        pieces, at = [], 0
        self._depth += 1
        while (dollar := text.find("$", at)) >= 0:
            pieces.append(text[at:dollar])
            mark = text[dollar + 1 : dollar + 2]
            at = _closing(text, dollar + 1) + 1 if mark in ("(", "{") else dollar + 2
            inside = text[dollar + 2 : at - 1] if mark in ("(", "{") else mark
            is_spent = self._work > _MAX_WORK or self._depth > _MAX_DEPTH
            pieces.append("$" if mark == "$" else UNKNOWN_TEXT if is_spent else self._reference(inside))
            self._work += len(pieces[-1]) + len(inside) + 50
        self._depth -= 1
        return "".join([*pieces, text[at:]])

    def value(self, name: str) -> str:
        if name in self.automatic:
            return self.automatic[name]
        self.used.add(name)
        given = self._overrides.get(name, self._env.get(name))
        value = None if given is None else given.replace("\0", "$" + UNKNOWN_TEXT)
        # While its assignments are gone through, a condition that names it sees the value so far.
        self.automatic[name] = value or ""
        for each in self.assignments.get(name, ()):
            if (name in self._overrides and not each.overrides) or not self._applies(each, value):
                continue
            if each.operator == "+=":
                value = f"{value} {each.value}" if value else each.value
            else:
                value = each.value.replace(f"$({name})", value or "").replace(f"${{{name}}}", value or "")
            value = value if len(value) < _MAX_VALUE else "$" + UNKNOWN_TEXT
            self.automatic[name] = value
        expanded = self.expand(value or "")
        self.automatic.pop(name, None)
        return expanded

    def holds(self, guards: Guards) -> bool | None:
        """None if that cannot be known. A variable that nothing sets is taken to be empty."""
        if not guards:
            return True
        answers = [None if (it := self._test(test)) is None else it == wanted for test, wanted in guards]
        return False if False in answers else None if None in answers else True

    def _applies(self, assignment: Assignment, value: str | None) -> bool:
        if assignment.operator == "?=" and value is not None:
            return False
        targets = self.expand(assignment.targets).split() if assignment.targets else []
        if targets and all(stem_of(target, self.target) is None for target in targets):
            return False
        return self.holds(assignment.guards) is not False

    def _test(self, test: str) -> bool | None:
        keyword = "".join(re.findall(r"^\w+", test))
        rest = test[len(keyword) :].strip()
        if keyword.endswith("def"):
            sides = [self.value(self.expand(rest)), ""]
        elif quoted := _QUOTED_PAIR.fullmatch(rest):
            sides = [self.expand(side) for side in quoted.groups()]
        else:
            sides = [self.expand(side).strip() for side in _arguments(rest[1:-1])]
        if len(sides) != 2 or any(UNKNOWN_TEXT in side for side in sides):
            return None
        return (sides[0] == sides[1]) == (keyword in ("ifeq", "ifndef"))

    def _reference(self, inside: str) -> str:
        if call := _FUNCTION.fullmatch(inside):
            return self._call(call[1], call[2])
        name, colon, substitution = self.expand(inside).partition(":")
        value = self.value(name)
        old, equals, new = substitution.partition("=")
        if not (colon and equals):
            return value
        return _replaced(old, new, value) if "%" in old else _replaced(f"%{old}", f"%{new}", value)

    def _call(self, name: str, text: str) -> str:
        if name == "shell":
            self.shell_calls.append(self.expand(text))
            return UNKNOWN_TEXT
        written = _arguments(text)
        if name == "foreach" and len(written) >= 3:
            body, variable = ",".join(written[2:]), written[0].strip()
            words = self.expand(written[1]).split()[: _MAX_WORK // (len(body) + 50)]
            return " ".join(self._with({variable: word}, lambda: self.expand(body)) for word in words)
        values = [self.expand(argument) for argument in written]
        if name == "call":
            numbered = {str(number): value for number, value in enumerate(values)}
            return self._with(numbered, lambda: self.value(values[0].strip()))
        if name == "if" and len(values) > 1:
            return values[1] if values[0].strip() else ",".join(values[2:])
        if name == "or":
            return next(filter(str.strip, values), "")
        if name == "wildcard":
            return self._glob(values[0])
        if name in ("info", "warning", "error", "eval"):
            return ""
        is_small = sum(map(len, values[:-1])) * len(values[-1]) < _MAX_WORK
        function = _FUNCTIONS.get((name, len(values))) if is_small else None
        return function(*values) if function else UNKNOWN_TEXT

    def _with(self, values: dict[str, str], body: Callable[[], str]) -> str:
        outer = self.automatic
        self.automatic = outer | values
        try:
            return body()
        finally:
            self.automatic = outer


def _closing(text: str, start: int) -> int:
    opening, depth = text[start], 0
    for found in re.compile(r"[()]" if opening == "(" else r"[{}]").finditer(text, start):
        depth += 1 if found[0] == opening else -1
        if not depth:
            return found.start()
    return len(text)


def _arguments(text: str) -> list[str]:
    found, depth, start = [], 0, 0
    for mark in re.finditer(r"[(){},]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and not depth:
            found.append(text[start : mark.start()])
            start = mark.end()
    return [*found, text[start:]]

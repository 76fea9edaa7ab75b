"""The Perl one-liners that stand in for sed: substitutions, and `print` with a pattern."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

from hdrd.effects.files import SimulatedFiles, encode
from hdrd.effects.shell.arithmetic import COMPARISONS
from hdrd.effects.shell.commands.filters import lines_of
from hdrd.effects.shell.commands.options import Arguments
from hdrd.effects.shell.commands.sed_run import MAX_STEPS
from hdrd.effects.shell.commands.substitution import CASE_CHANGES, Part, substituted
from hdrd.effects.shell.escapes import CONTROLS
from hdrd.effects.shell.regexes import MAX_PATTERN, Unsupported, compiled

_UNTIL = r"(?:\\.|(?!(?P=d)).)*+"
_STATEMENT = re.compile(
    rf"\s*(?:print|s(?P<d>[/|#!,:@%~])(?P<pattern>{_UNTIL})(?P=d)(?P<text>{_UNTIL})(?P=d)(?P<flags>[gims]*+)"
    r"|s\{(?P<braced_pattern>[^{}]*)\}\{(?P<braced_text>[^{}]*)\}(?P<braced_flags>[gims]*+))"
    r"(?:\s+(?P<guard>if|unless)\s*(?:(?P<not>!?)/(?P<test>(?:\\.|[^/])*+)/|"
    r"\$\.\s*(?P<order>[=!<>]=|[<>])\s*(?P<line>[0-9]{1,9})))?"
    r"\s*(?:;\s*|\Z)",
    re.DOTALL,
)
_PATTERN_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*+\]|[$@][\w{]|\$", re.DOTALL)
_TEXT_TOKEN = re.compile(r"\$\{([0-9])\}|[$\\]([0-9&])|\\(.)|([^\\$@]+|@(?![\w{$]))|.", re.DOTALL)


class _Statement(Struct):
    regex: Any = None
    """None for `print`."""
    parts: list[Part] = field(default_factory=list)
    every: bool = False
    test: Any = None
    is_at_line: Callable[[int], int] = lambda _: True
    wanted: bool = True
    """What the guard must come to."""


def _regex(pattern: str, flags: str, whole: bool) -> Any:
    def translated(found: re.Match[str]) -> str:
        if found[0] == "$" and not (whole and "m" not in flags):
            return "(?m:$)"
        if found[0] == "$" and pattern.endswith((r"\s*", r"\s+"), 0, found.start()):
            return r"\z"
        if found[0][0] in "$@":
            raise Unsupported
        return found[0]

    modes = flags.replace("g", "") if whole else flags.replace("g", "").replace("m", "")
    return compiled(f"(?{modes})" * bool(modes) + _PATTERN_TOKEN.sub(translated, pattern))


def _parts(text: str) -> list[Part]:
    parts: list[Part] = []
    for braced, group, escape, plain in _TEXT_TOKEN.findall(text):
        if braced or group:
            parts.append(int((braced or group).replace("&", "0")))
        elif escape in CASE_CHANGES:
            parts.append(CASE_CHANGES[escape])
        elif plain or (escape and (escape in "ntr" or not escape.isalnum())):
            parts.append(encode(plain or CONTROLS.get(escape, escape)))
        else:
            raise Unsupported
    return parts


def _statement(found: re.Match[str], whole: bool) -> _Statement:
    statement = _Statement(wanted=(found["guard"] == "unless") == bool(found["not"]))
    if order := found["order"]:
        statement.is_at_line = lambda number: COMPARISONS[order](number, int(found["line"]))
    if found["test"] is not None:
        statement.test = _regex(found["test"], "", whole)
    prefix = "" if found["d"] else "braced_"
    if (pattern := found[prefix + "pattern"]) is not None:
        flags = found[prefix + "flags"]
        statement.regex, statement.every = _regex(pattern, flags, whole), "g" in flags
        statement.parts = _parts(found[prefix + "text"])
    return statement


class OneLiner:
    """A script run with `-p` or `-n`. Raises Unsupported for anything beyond these statements."""

    def __init__(self, files: SimulatedFiles, options: Arguments) -> None:
        self._files = files
        self._whole = options.any_of("7 g")
        self._prints = "p" in options
        self._ending = b"\n" * ("l" in options)
        # `-0` splits at NUL, which makes a text file one record; `-00` splits at blank lines.
        self._whole |= len(options.every("0")) == 1
        script = ";".join(options.every("e"))
        is_plain = options.only("e i p n w l 0 7 g") and len(options.every("0")) < 2
        if not is_plain or (self._whole and self._ending) or len(script) > MAX_PATTERN or "\0" in script:
            raise Unsupported
        self._statements = []
        position = 0
        while position < len(script):
            if not (found := _STATEMENT.match(script, position)):
                raise Unsupported
            self._statements.append(_statement(found, self._whole))
            position = found.end()

    def output(self, content: bytes) -> bytes:
        records = [content] if self._whole else lines_of(content)
        if len(records) * len(self._statements) > MAX_STEPS:
            raise Unsupported
        printed = []
        for number, record in enumerate(records, 1):
            record = record.removesuffix(self._ending)
            for each in self._statements:
                self._files.charge(len(record) + 1024)
                holds = each.test.search(record) is not None if each.test else each.is_at_line(number)
                if holds != each.wanted:
                    continue
                if each.regex is None:
                    printed.append(record + self._ending)
                else:
                    new = substituted(self._files, each.regex, record, each.parts, 1, each.every)
                    record = record if new is None else new
            if self._prints:
                printed.append(record + self._ending)
        return b"".join(printed)

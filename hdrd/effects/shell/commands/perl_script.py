"""The Perl one-liners that stand in for sed: substitutions, and `print` with a pattern."""

import re
from typing import Any

from msgspec import Struct

from hdrd.effects.files import Files, encode
from hdrd.effects.shell.commands.filters import lines_of
from hdrd.effects.shell.commands.sed_script import MAX_STEPS, substituted
from hdrd.effects.shell.escapes import CONTROLS
from hdrd.effects.shell.regexes import MAX_PATTERN, Unsupported, compiled

_UNTIL = r"(?:\\.|(?!(?P=d)).)*+"
_STATEMENT = re.compile(
    rf"\s*(?:print|s(?P<d>[/|#!,:@%~])(?P<pattern>{_UNTIL})(?P=d)(?P<text>{_UNTIL})(?P=d)(?P<flags>[gims]*+)"
    r"|s\{(?P<braced_pattern>[^{}]*)\}\{(?P<braced_text>[^{}]*)\}(?P<braced_flags>[gims]*+))"
    r"(?:\s+(?P<guard>if|unless)\s*(?:(?P<not>!?)/(?P<test>(?:\\.|[^/])*+)/|\$\.\s*==\s*(?P<line>[0-9]{1,9})))?"
    r"\s*(?:;\s*|\Z)",
    re.DOTALL,
)
_PATTERN_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*+\]|[$@][\w{]|\$", re.DOTALL)
_TEXT_TOKEN = re.compile(r"\$\{([0-9])\}|[$\\]([0-9&])|\\(.)|([^\\$@]+|@(?![\w{$]))|.", re.DOTALL)


class Statement(Struct):
    regex: Any = None
    """None for `print`."""
    parts: list[bytes | int] = []
    every: bool = False
    test: Any = None
    line: int = 0
    wanted: bool = True
    """What the guard must come to."""


def _regex(pattern: str, flags: str, whole: bool) -> Any:
    def translated(found: re.Match[str]) -> str:
        if found[0] == "$" and not (whole and "m" not in flags):
            return "(?m:$)"
        if found[0][0] in "$@":
            raise Unsupported
        return found[0]

    modes = flags.replace("g", "") if whole else flags.replace("g", "").replace("m", "")
    return compiled(f"(?{modes})" * bool(modes) + _PATTERN_TOKEN.sub(translated, pattern))


def _parts(text: str) -> list[bytes | int]:
    parts: list[bytes | int] = []
    for braced, group, escape, plain in _TEXT_TOKEN.findall(text):
        if braced or group:
            parts.append(int((braced or group).replace("&", "0")))
        elif plain or (escape and (escape in "ntr" or not escape.isalnum())):
            parts.append(encode(plain or CONTROLS.get(escape, escape)))
        else:
            raise Unsupported
    return parts


def read_script(script: str, *, whole: bool) -> list[Statement]:
    """`whole` is for a script that sees each file as one record. Raises Unsupported."""
    statements = []
    position = 0
    while position < len(script):
        if len(script) > MAX_PATTERN or "\0" in script or not (found := _STATEMENT.match(script, position)):
            raise Unsupported
        position = found.end()
        statement = Statement(line=int(found["line"] or 0))
        statement.wanted = (found["guard"] == "unless") == bool(found["not"])
        if found["test"] is not None:
            statement.test = _regex(found["test"], "", whole)
        prefix = "" if found["d"] else "braced_"
        if (pattern := found[prefix + "pattern"]) is not None:
            flags = found[prefix + "flags"]
            statement.regex, statement.every = _regex(pattern, flags, whole), "g" in flags
            statement.parts = _parts(found[prefix + "text"])
        statements.append(statement)
    return statements


def run_script(
    files: Files, statements: list[Statement], content: bytes, *, whole: bool, prints: bool
) -> bytes:
    records = [content] if whole else lines_of(content)
    if len(records) * len(statements) > MAX_STEPS:
        raise Unsupported
    output = []
    for number, record in enumerate(records, 1):
        for statement in statements:
            files.charge(len(record) + 256)
            holds = (
                statement.test.search(record) is not None if statement.test else statement.line in (0, number)
            )
            if holds != statement.wanted:
                continue
            if statement.regex is None:
                output.append(record)
            elif (
                new := substituted(statement.regex, record, statement.parts, 1, statement.every)
            ) is not None:
                record = new
        if prints:
            output.append(record)
    return b"".join(output)

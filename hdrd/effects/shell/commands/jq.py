"""jq, for the filters with which agents edit a JSON file: `.a.b = VALUE`, `del(.a)` and `. + {...}`."""

import json
import re
from typing import Any

from hdrd.effects.files import encode
from hdrd.effects.shell.commands.filters import gathered
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.status import LIKELY, OK, UNKNOWABLE, Status

_PATH = r'((?:\.(?:[A-Za-z_]\w*|"[^"\\]*"))+)'
_ASSIGNMENT = re.compile(rf"{_PATH}\s*\|?=(?!=)(.*)", re.DOTALL)
_DELETION = re.compile(rf"del\({_PATH}\)")
_MERGE = re.compile(r"\.\s*\+\s*(\{.*)", re.DOTALL)
_KEY = re.compile(r'\.(?:(\w+)|"([^"]*)")')
_VALUE_COUNTS = {"--arg": 2, "--argjson": 2, "--slurpfile": 2, "--rawfile": 2, "--indent": 1, "-L": 1}


def _jq(shell: Process, words: list[str]) -> Status:
    options: list[str] = []
    operands: list[str] = []
    variables = {}
    remaining = iter(words[1:])
    for word in remaining:
        values = [next(remaining, "") for _ in range(_VALUE_COUNTS.get(word, 0))]
        if word in ("--arg", "--argjson"):
            variables["$" + values[0]] = json.dumps(values[1]) if word == "--arg" else values[1]
        else:
            (options if word.startswith("-") else operands).append(word)
    shell.note_reads(operands[1:])
    if shell.observed and operands[1:] and shell.skips_reading():
        return UNKNOWABLE
    if shell.observed:
        data, status = gathered(shell, operands[1:])
        try:
            if not (isinstance(data, bytes) and status is OK and operands and known(*words)):
                raise Unsupported
            shell.emit(_filtered(data, operands[0], options, variables))
        except (Unsupported, ValueError, TypeError, AttributeError, RecursionError):
            shell.emit_derived(operands[1:])
    return UNKNOWABLE if "-e" in options or "--exit-status" in options else LIKELY


def _filtered(data: bytes, program: str, options: list[str], variables: dict[str, str]) -> bytes:
    if not data.strip() and not set(options) & {"-n", "-s", "--null-input", "--slurp"}:
        return b""
    # jq's versions differ in how they print fractions and huge numbers.
    document = json.loads(data, parse_float=_refuse)
    if not set(options) <= {"-c", "-S", "-r", "-M"} or not isinstance(document, dict) or len(program) > 4096:
        raise Unsupported
    for step in map(str.strip, re.split(r"\|(?!=)", program)):
        if assignment := _ASSIGNMENT.fullmatch(step):
            parent, key = _locate(document, assignment[1], create=True)
            value = assignment[2].strip()
            parent[key] = json.loads(variables.get(value, value), parse_float=_refuse)
        elif deletion := _DELETION.fullmatch(step):
            parent, key = _locate(document, deletion[1], create=False)
            parent.pop(key, None)
        elif merge := _MERGE.fullmatch(step):
            document.update(json.loads(merge[1], parse_float=_refuse))
        elif step != ".":
            raise Unsupported
    layout: dict[str, Any] = {"separators": (",", ":")} if "-c" in options else {"indent": 2}
    return encode(json.dumps(document, ensure_ascii=False, sort_keys="-S" in options, **layout) + "\n")


def _refuse(text: str) -> None:
    raise Unsupported


def _locate(document: dict[str, Any], path: str, *, create: bool) -> tuple[dict[str, Any], str]:
    *parents, last = (bare or quoted for bare, quoted in _KEY.findall(path))
    for key in parents:
        document = document.setdefault(key, {}) if create else document.get(key, {})
    if not isinstance(document, dict):
        raise Unsupported
    return document, last


COMMANDS: dict[str, Command] = {"jq": _jq}

"""jq and yq, for the filters with which agents edit a file: `.a.b = VALUE`, `del(.a)` and `. + {...}`."""

import json
import re
from typing import Any

from hdrd.effects.files import Data, decode, encode
from hdrd.effects.shell.commands.filters import gathered
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.regexes import MAX_PATTERN, Unsupported
from hdrd.effects.shell.status import LIKELY, OK, UNKNOWABLE, ExitStatus

MAX_YAML_BYTES = 32 << 10
_KEY = re.compile(r'\.([A-Za-z_]\w*)|\."([^"\\]*)"|\.?\["([^"\\]*)"\]|\.?\[(-?[0-9]{1,9})\]')
_PATH = rf"(?P<path>(?=\.)(?:{_KEY.pattern})+)"
_ASSIGNMENT = re.compile(rf"{_PATH}\s*(?P<operator>[|+]?=)(?!=)(?P<value>.*)", re.DOTALL)
_DELETION = re.compile(rf"del\({_PATH}\)")
_MERGE = re.compile(r"\.\s*\+\s*(\{.*)", re.DOTALL)
_STRING = r'"(?:[^"\\]|\\.)*+"'
_STEP = re.compile(rf"(?:{_STRING}|\|=|[^|])+")
_LITERAL_TOKEN = re.compile(rf"{_STRING}|\$\w+|(?P<key>\b[A-Za-z_]\w*+)(?=\s*:)")
_VALUE_COUNTS = {"--arg": 2, "--argjson": 2, "--slurpfile": 2, "--rawfile": 2, "--indent": 1, "-L": 1}
_YQ = Options("i|inplace|in-place o= p= I=")
_FAULTS = (Unsupported, ValueError, TypeError, LookupError, AttributeError, RecursionError)


def _jq(shell: Process, words: list[str]) -> ExitStatus:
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
        data, status = (b"{}", OK) if "-n" in options else gathered(shell, operands[1:])
        try:
            if not (isinstance(data, bytes) and status is OK and operands and known(*words)):
                raise Unsupported
            shell.emit(_filtered(data, operands[0], options, variables))
        except _FAULTS:
            shell.emit_derived(operands[1:])
    return UNKNOWABLE if "-e" in options or "--exit-status" in options else LIKELY


def _filtered(data: bytes, program: str, options: list[str], variables: dict[str, str]) -> bytes:
    if not data.strip() and not set(options) & {"-s", "--null-input", "--slurp"}:
        return b""
    # jq's versions differ in how they print fractions and huge numbers.
    document = json.loads(data, parse_float=_refuse)
    if not set(options) <= {"-c", "-S", "-r", "-M", "-n"} or not isinstance(document, dict):
        raise Unsupported
    if "-n" in options and not program.lstrip().startswith("{"):
        raise Unsupported
    for step in _steps(program):
        if assignment := _ASSIGNMENT.fullmatch(step):
            parent, key = _locate(document, assignment["path"], create=True)
            value = _literal(assignment["value"], variables)
            if assignment["operator"] == "+=":
                value = _sum(parent[key] if isinstance(parent, list) else parent.get(key), value)
            parent[key] = value
        elif deletion := _DELETION.fullmatch(step):
            parent, key = _locate(document, deletion["path"], create=False)
            if isinstance(parent, list) or key in parent:
                del parent[key]
        elif merge := _MERGE.fullmatch(step):
            document.update(_literal(merge[1], variables))
        elif step.startswith("{"):
            document = _literal(step, variables)
        elif step != ".":
            raise Unsupported
    layout: dict[str, Any] = {"separators": (",", ":")} if "-c" in options else {"indent": 2}
    return encode(json.dumps(document, ensure_ascii=False, sort_keys="-S" in options, **layout) + "\n")


def _steps(program: str) -> list[str]:
    if len(program) > MAX_PATTERN:
        raise Unsupported
    return [step.strip() for step in _STEP.findall(program)]


def _refuse(text: str) -> None:
    raise Unsupported


def _literal(text: str, variables: dict[str, str]) -> Any:
    """JSON, but for bare keys and variables."""
    strict = _LITERAL_TOKEN.sub(lambda it: f'"{it[0]}"' if it["key"] else variables.get(it[0], it[0]), text)
    return json.loads(strict, parse_float=_refuse)


def _sum(old: Any, new: Any) -> Any:
    if old is None:
        return new
    if type(old) is not type(new) or isinstance(new, bool):
        raise Unsupported
    return old | new if isinstance(old, dict) else old + new


def _keys(path: str) -> list[str | int]:
    return [int(index) if index else "".join(names) for *names, index in _KEY.findall(path)]


def _locate(document: Any, path: str, *, create: bool) -> tuple[Any, Any]:
    *parents, last = _keys(path)
    for key in parents:
        if not isinstance(document, dict) or isinstance(key, int):
            document = document[key]
        else:
            document = document.setdefault(key, {}) if create else document.get(key, {})
    if not isinstance(document, list if isinstance(last, int) else dict):
        raise Unsupported
    return document, last


def _yq(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _YQ.read(words)
    operands = arguments.operands

    def edit(word: str) -> None:
        path = shell.path(word)
        try:
            *subcommand, program, _ = operands
            if subcommand not in ([], ["e"], ["eval"]) or not arguments.only("i y Y") or not known(program):
                raise Unsupported
            shell.files.write(path, _reassigned(shell.files.content(path), program))
            # The values are right, but yq may lay the file out anew.
            shell.effects.opaque = True
        except _FAULTS:
            shell.files.touch(path)

    if "i" in arguments:
        return shell.each(operands[-1:], edit)
    if arguments.any_of("s split-exp"):
        return run_unknown(shell, words)
    shell.note_reads(operands[1:][-1:])
    shell.emit_derived(operands)
    return LIKELY


def _reassigned(content: Data, program: str) -> bytes:
    """The YAML, if the program does nothing but give new values to scalars that are there."""
    import yaml

    if (
        not isinstance(content, bytes)
        or len(content) > MAX_YAML_BYTES
        or re.search(rb"[\s\[{,]\*\w", content)
    ):
        raise Unsupported
    text = decode(content)
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError:
        raise Unsupported from None
    edits = {}
    for step in _steps(program):
        if not (assignment := _ASSIGNMENT.fullmatch(step)) or assignment["operator"] == "+=":
            raise Unsupported
        node: Any = root
        for key in _keys(assignment["path"]):
            node = node.value[key] if isinstance(key, int) else {k.value: v for k, v in node.value}[key]
        value = json.dumps(_literal(assignment["value"], {}), ensure_ascii=False)
        if not isinstance(node, yaml.ScalarNode) or not node.value or node.style in ("|", ">"):
            raise Unsupported
        if node.value != value.strip('"'):
            edits[node.start_mark.index, node.end_mark.index] = value
    if not edits:
        raise Unsupported
    for (start, end), value in sorted(edits.items(), reverse=True):
        text = text[:start] + value + text[end:]
    return encode(text)


COMMANDS: dict[str, Command] = {"jq": _jq, "yq": _yq}

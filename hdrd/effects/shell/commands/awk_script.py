"""The awk programs with which agents pick lines and fields, or edit a file."""

import re

from hdrd.effects.files import SimulatedFiles, encode
from hdrd.effects.shell.arithmetic import COMPARISONS
from hdrd.effects.shell.commands.sed_run import MAX_STEPS
from hdrd.effects.shell.escapes import unescaped
from hdrd.effects.shell.regexes import MAX_PATTERN, Unsupported, compiled, posix_regex

_REGEX = r"/(?P<regex>(?:[^/\\\n]|\\[^b\n])++)/"
_STRING = r'"(?:[^"\\\n]|\\[nt"\\])*+"'
_ITEM = re.compile(rf"{_STRING}|\$(?:NF|[0-9]{{1,3}})\b|,")
_RULE = re.compile(
    rf"\s*+(?:(?:NR *(?P<order>[=!<>]=|[<>]) *(?P<number>[0-9]{{1,9}})|(?P<negated>!?){_REGEX}|1) *)?"
    rf'(?:\{{(?P<action>(?:{_STRING}|[^"{{}}])*+)\}}|(?=[;\n]|\Z))[\s;]*+'
)
_STATEMENT = re.compile(
    rf'\s*+(?:(?P<verb>g?sub)\( *{_REGEX} *, *"(?P<text>(?:[^"\\&\n]|\\["nt])*+)" *\)|(?P<next>next)'
    rf"|print\b(?P<items>(?: *+(?:{_ITEM.pattern}))*+)) *+(?:[;\n]|\Z)\s*+"
)


def _scanned(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    parts = []
    position = 0
    while position < len(text):
        if not (part := pattern.match(text, position)) or part.end() == position:
            raise Unsupported
        parts.append(part)
        position = part.end()
    return parts


def output(files: SimulatedFiles, program: str, separator: str, lines: list[bytes]) -> bytes:
    """Raises Unsupported."""
    if len(program) > MAX_PATTERN or len(separator) != 1:
        raise Unsupported
    rules = [
        (rule, _scanned(_STATEMENT, "print" if rule["action"] is None else rule["action"].strip()))
        for rule in _scanned(_RULE, program.strip())
    ]
    if len(lines) * (len(rules) + sum(len(action) for _, action in rules)) > MAX_STEPS:
        raise Unsupported
    printed = []
    for number, line in enumerate(lines, 1):
        # Lazy, so that a rule sees what the ones before it made of the line.
        for statement in (each for rule, action in rules if _selects(rule, number, line) for each in action):
            if statement["next"]:
                break
            files.charge(len(line) * len(statement[0]))
            if statement["verb"]:
                line = _substituted(statement, line)
            else:
                items = _ITEM.findall(statement["items"]) or ["$0"]
                printed.append(b"".join(_value(item, line, separator) for item in items) + b"\n")
    return b"".join(printed)


def _selects(rule: re.Match[str], number: int, line: bytes) -> bool:
    if rule["order"]:
        return bool(COMPARISONS[rule["order"]](number, int(rule["number"])))
    if regex := rule["regex"]:
        return (compiled(posix_regex(regex, extended=True)).search(line) is None) == bool(rule["negated"])
    return True


def _substituted(statement: re.Match[str], line: bytes) -> bytes:
    regex = compiled(posix_regex(statement["regex"], extended=True), longest=True)
    if statement["verb"] == "gsub" and regex.search(b""):
        raise Unsupported  # awks differ on empty matches.
    text = encode(unescaped(statement["text"]))
    return bytes(regex.sub(lambda _: text, line, int(statement["verb"] == "sub")))


def _value(item: str, line: bytes, separator: str) -> bytes:
    if item[0] != "$":
        return b" " if item == "," else encode(unescaped(item[1:-1]))
    fields = [line, *(line.split() if separator == " " else line.split(encode(separator)))]
    return fields[-1] if item == "$NF" else b"".join(fields[int(item[1:]) :][:1])

"""Reads sed scripts."""

import re

from msgspec import Struct

from hdrd.effects.shell.regexes import BRACKET, MAX_PATTERN, Unsupported


def _regex_until(delimiter_group: str) -> str:
    return rf"(?:\\.|(?!(?P={delimiter_group}))(?:{BRACKET}|.))*+"


def _address(group: str) -> str:
    regex = rf"\\?(?P<{group}>(?<=\\).|/){_regex_until(group)}(?P={group})I?"
    return rf"[0-9\0]++(?:~[0-9]+)?|\$|[+~][0-9\0]+|{regex}"


_HEAD = re.compile(
    rf"[\s;]*+(?P<first>{_address('a')})?(?:\s*,\s*(?P<last>{_address('b')}))?"
    r"\s*(?P<negated>!?)\s*(?P<verb>.|\Z)"
)
_SUBSTITUTION = re.compile(
    rf"(?P<d>[^\n\\])(?P<pattern>{_regex_until('d')})(?P=d)(?P<text>(?:\\[\s\S]|(?!(?P=d)).)*+)(?P=d)"
    r"(?P<flags>[gpiI0-9mM]*+)(?=\s*(?:[;}#\n]|\Z))"
)
_TEXT = re.compile(r"[ \t]*(?:\\\n?)?(?P<text>(?:\\[\s\S]|.)*+)")
_LINE = re.compile(r"[ \t]*(?P<text>.*)")
_LABEL = re.compile(r"[ \t]*(?P<text>[^;}\s]*)")
_NOTHING = re.compile(r"[ \t]*[0-9]*")
_TAILS = (
    dict.fromkeys("sy", _SUBSTITUTION)
    | dict.fromkeys("aic", _TEXT)
    | dict.fromkeys("#rRw", _LINE)
    | dict.fromkeys(":btT", _LABEL)
    | dict.fromkeys("{}=dDgGhHlnNpPqQxzF", _NOTHING)
)


class Instruction(Struct):
    verb: str
    first: str
    last: str
    negated: bool
    tail: dict[str, str]
    block_end: int = 0


def read_script(script: str) -> list[Instruction]:
    """Raises Unsupported for a script that is invalid, or that runs commands of its own."""
    if len(script) > 4 * MAX_PATTERN:
        raise Unsupported
    program: list[Instruction] = []
    blocks = []
    position = 0
    while (head := _HEAD.match(script, position)) and (verb := head["verb"]):
        if verb not in _TAILS or not (tail := _TAILS[verb].match(script, head.end())):
            raise Unsupported
        position = tail.end()
        addresses = head["first"] or "", head["last"] or ""
        program.append(Instruction(verb, *addresses, bool(head["negated"]), tail.groupdict()))
        if verb == "{":
            blocks.append(program[-1])
        elif verb == "}":
            if not blocks:
                raise Unsupported
            blocks.pop().block_end = len(program)
    if blocks or not head or head["first"]:
        raise Unsupported
    return program

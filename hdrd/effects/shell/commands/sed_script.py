"""Reads and runs sed scripts."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from hdrd.effects.files import Files, encode
from hdrd.effects.shell.escapes import CONTROLS
from hdrd.effects.shell.regexes import BRACKET, MAX_PATTERN, Unsupported, compiled, posix_regex

MAX_STEPS = 100_000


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
_LABEL = re.compile(r"[^;}\n]*")
_NOTHING = re.compile(r"[ \t]*[0-9]*")
_TAILS = (
    dict.fromkeys("sy", _SUBSTITUTION)
    | dict.fromkeys("aic", _TEXT)
    | dict.fromkeys("#rR", _LINE)
    | dict.fromkeys(":btT", _LABEL)
    | dict.fromkeys("{}=dDgGhHlnNpPqQxzF", _NOTHING)
)
_REPLACEMENT_TOKEN = re.compile(r"\\[\s\S]|&|[^\\&]+")


class Instruction(Struct):
    verb: str
    first: str
    last: str
    negated: bool
    tail: dict[str, str]
    block_end: int = 0


def read_script(script: str) -> list[Instruction]:
    """Raises Unsupported for a script that is invalid, or that writes files or runs commands of its own."""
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


def substituted(regex: Any, line: bytes, parts: list[bytes | int], first: int, every: bool) -> bytes | None:
    """Replace the `first` match, and later ones too if `every`; numbers are groups. None if nothing matched."""
    pieces = []
    position = count = 0
    previous_end = -1
    size = 0
    for found in regex.finditer(line):
        start, end = found.span()
        if start == end == previous_end:
            continue
        previous_end = end
        count += 1
        if count >= first:
            if any(isinstance(part, int) and part > regex.groups for part in parts):
                raise Unsupported
            text = b"".join(part if isinstance(part, bytes) else found.group(part) or b"" for part in parts)
            if (size := size + len(text) + 256) > 1 << 22:
                raise Unsupported
            pieces += [line[position:start], text]
            position = end
            if not every:
                break
    return b"".join([*pieces, line[position:]]) if pieces else None


def _plain(text: str) -> bytes:
    return encode(re.sub(r"\\([\s\S])", lambda it: CONTROLS[it[1]] if it[1] in "ntr" else it[1], text))


def _replacement(text: str) -> list[bytes | int]:
    parts: list[bytes | int] = []
    for token in _REPLACEMENT_TOKEN.findall(text):
        if token == "&" or (token[0] == "\\" and token[1] in "0123456789"):
            parts.append(0 if token == "&" else int(token[1]))
        elif token[0] == "\\" and token[1] in "ULEulxdoc":
            raise Unsupported
        else:
            parts.append(_plain(token))
    return parts


class Run:
    """One pass over one input. Raises Unsupported at an instruction it does not follow."""

    def __init__(
        self,
        files: Files,
        program: list[Instruction],
        read: Callable[[str], bytes],
        *,
        extended: bool,
        quiet: bool,
    ) -> None:
        self._files = files
        self._program = program
        self._read = read
        self._extended = extended
        self._quiet = quiet
        self._regexes: dict[tuple[str, str], Any] = {}
        self._last_regex: Any = None
        self._open_ranges = {at: 0 for at, each in enumerate(program) if each.first == "0"}
        """For each range that has started, the line on which it did."""
        self._output: list[bytes] = []
        self._appended: list[bytes] = []
        self._line = b""
        self._number = self._total = 0

    def output(self, content: bytes) -> bytes:
        lines = content.removesuffix(b"\n").split(b"\n") if content else []
        self._total = len(lines)
        if self._total * len(self._program) > MAX_STEPS:
            raise Unsupported
        self._files.charge(self._total * len(self._program) * 256)
        for self._number, self._line in enumerate(lines, 1):
            ending = self._cycle()
            if ending in ("", "q") and not self._quiet:
                unended = self._number == self._total and not content.endswith(b"\n") and not self._appended
                self._output.append(self._line + b"\n" * (not unended))
            self._output += self._appended
            self._appended.clear()
            if ending in ("q", "Q"):
                break
        return b"".join(self._output)

    def _cycle(self) -> str:
        """The verb that cut this line's cycle short, if one did."""
        at = 0
        while at < len(self._program):
            instruction = self._program[at]
            selected = self._selects(at, instruction) != instruction.negated
            at = at + 1 if selected or instruction.verb != "{" else instruction.block_end
            if selected and instruction.verb in "dqQc":
                if instruction.verb == "c" and at - 1 not in self._open_ranges:
                    self._output.append(_plain(instruction.tail["text"]) + b"\n")
                return instruction.verb
            if selected and instruction.verb not in "{}#":
                self._execute(instruction.verb, instruction.tail)
                self._files.charge(len(self._line) + len(instruction.tail.get("text", "")))
        return ""

    def _execute(self, verb: str, tail: dict[str, str]) -> None:
        if verb == "s":
            flags = tail["flags"]
            regex = self._regex(tail["pattern"], tail["d"], flags)
            first = int(re.sub(r"\D", "", flags)[:9] or 1)
            if regex.search(self._line):
                line = substituted(regex, self._line, _replacement(tail["text"]), first, "g" in flags)
                self._line = self._line if line is None else line
                self._output += [self._line + b"\n"] * ("p" in flags and line is not None)
        elif verb == "y" and len(old := _plain(tail["pattern"])) == len(new := _plain(tail["text"])):
            self._line = self._line.translate(bytes.maketrans(old, new))
        elif verb in "ai":
            (self._appended if verb == "a" else self._output).append(_plain(tail["text"]) + b"\n")
        elif verb == "r":
            self._appended.append(self._read(tail["text"]))
        elif verb in "p=":
            self._output.append(self._line + b"\n" if verb == "p" else b"%d\n" % self._number)
        elif verb == "G":
            # Instructions that fill the hold space are not followed, so it is empty.
            self._line += b"\n"
        else:
            raise Unsupported

    def _selects(self, at: int, instruction: Instruction) -> bool:
        first, last = instruction.first, instruction.last
        if "\0" in first + last or last.startswith("~"):
            raise Unsupported
        if not last:
            return not first or self._matches(first)
        starts = at not in self._open_ranges
        if starts and not self._matches(first):
            return False
        began = self._open_ranges.setdefault(at, self._number)
        if last.lstrip("+").isdecimal():
            ends = self._number >= int(last[:12]) + began * last.startswith("+")
        else:
            ends = (last == "$" or not starts) and self._matches(last)
        if ends:
            del self._open_ranges[at]
        return True

    def _matches(self, address: str) -> bool:
        if address == "$":
            return self._number == self._total
        if address[:1] in ("/", "\\"):
            body = address.removeprefix("\\")
            pattern, _, flags = body[1:].rpartition(body[0])
            return self._regex(pattern, body[0], flags).search(self._line) is not None
        start, _, step = (part[:12] for part in address.partition("~"))
        if not start.isdecimal():
            raise Unsupported
        distance = self._number - int(start)
        return distance >= 0 and distance % int(step) == 0 if int(step or 0) else distance == 0

    def _regex(self, pattern: str, delimiter: str, flags: str) -> Any:
        if pattern:
            if (pattern, flags) not in self._regexes:
                plain = pattern.replace("\\" + delimiter, f"[{delimiter}]")
                regex = "(?i)" * ("i" in flags.lower()) + posix_regex(plain, extended=self._extended)
                self._regexes[pattern, flags] = compiled(regex, longest=True)
            self._last_regex = self._regexes[pattern, flags]
        if self._last_regex is None:
            raise Unsupported
        return self._last_regex

"""Runs a sed script over known bytes."""

import re
from typing import Any

from hdrd.effects.files import encode
from hdrd.effects.shell.commands.options import Arguments
from hdrd.effects.shell.commands.sed_script import Instruction
from hdrd.effects.shell.commands.substitution import CASE_CHANGES, Part, substituted
from hdrd.effects.shell.escapes import CONTROLS, unescaped
from hdrd.effects.shell.process import Process
from hdrd.effects.shell.regexes import Unsupported, compiled, posix_regex

MAX_STEPS = 50_000
_REPLACEMENT_TOKEN = re.compile(r"\\x[0-9a-fA-F]{2}|\\[\s\S]|&|[^\\&]+")
_END_THE_CYCLE = "cdDqQ"


def _character(escape: re.Match[str]) -> str:
    letter = escape[1]
    if len(letter) == 3:
        return unescaped(escape[0])
    if letter in "doc":
        raise Unsupported
    return CONTROLS[letter] if letter in "ntr" else letter


def _plain(text: str) -> bytes:
    return encode(re.sub(r"\\(x[0-9a-fA-F]{2}|[\s\S])", _character, text))


def _replacement(text: str) -> list[Part]:
    parts: list[Part] = []
    for token in _REPLACEMENT_TOKEN.findall(text):
        escape = token[1] if token[0] == "\\" else " "
        if token == "&" or escape in "0123456789":
            parts.append(0 if token == "&" else int(escape))
        elif escape == "l":
            raise Unsupported
        else:
            parts.append(CASE_CHANGES.get(escape) or _plain(token))
    return parts


class Run:
    """One pass over one input. Raises Unsupported at an instruction it does not follow."""

    def __init__(
        self, shell: Process, program: list[Instruction], options: Arguments, content: bytes
    ) -> None:
        self._shell = shell
        self._program = program
        self._options = options
        self._content = content
        self._newline = b"\0" if "z" in options else b"\n"
        self._lines = content.removesuffix(self._newline).split(self._newline) if content else []
        self._unended = not content.endswith(self._newline)
        self._labels = {each.tail["text"]: at for at, each in enumerate(program) if each.verb == ":"}
        self._open_ranges = {at: 0 for at, each in enumerate(program) if each.first == "0"}
        """For each range that has started, the line on which it did."""
        self._regexes: dict[tuple[str, str], Any] = {}
        self._last_regex: Any = None
        self._output: list[bytes] = []
        self._appended: list[bytes] = []
        self._space = self._hold = self._owed = b""
        self._number = self._steps = 0
        self._replaced = False

    def output(self) -> bytes:
        if self._changes_nothing():
            return self._content
        if len(self._lines) * len(self._program) > MAX_STEPS:
            raise Unsupported
        ending = ""
        while ending not in ("q", "Q") and (ending == "D" or not self._at_end):
            if ending != "D":
                self._space = self._next_line()
            ending = self._cycle()
            if ending in ("", "q") and "n" not in self._options:
                self._print_space()
            self._flush()
        return b"".join(self._output)

    def _changes_nothing(self) -> bool:
        """One search of the whole file settles the common case: substitutions that match nowhere."""
        return self._options.only("i e E s") and all(
            each.verb == "s"
            and each.tail["pattern"]
            and not self._regex(each.tail["pattern"], each.tail["d"], each.tail["flags"] + "m").search(
                self._content
            )
            for each in self._program
        )

    @property
    def _at_end(self) -> bool:
        return self._number == len(self._lines)

    def _next_line(self) -> bytes:
        self._flush()
        self._number += 1
        self._replaced = False
        return self._lines[self._number - 1]

    def _write(self, data: bytes) -> None:
        self._shell.files.charge(len(data))
        self._output += [self._owed, data]
        self._owed = b""

    def _print_space(self) -> None:
        """A last line without a newline gets one only if more output follows."""
        self._write(self._space)
        self._owed = self._newline
        if not (self._at_end and self._unended):
            self._write(b"")

    def _flush(self) -> None:
        for text in self._appended:
            self._write(text)
        self._appended.clear()

    def _cycle(self) -> str:
        """The verb that cut this line's cycle short, if one did."""
        at = 0
        while at < len(self._program):
            instruction = self._program[at]
            verb, text = instruction.verb, instruction.tail.get("text", "")
            self._steps += 1
            self._shell.files.charge(len(self._space) + 1024)
            if self._steps > MAX_STEPS:
                raise Unsupported
            if self._selects(at, instruction) == instruction.negated:
                at = instruction.block_end if verb == "{" else at + 1
                continue
            if verb in _END_THE_CYCLE or (verb in "nN" and self._at_end):
                return self._end_cycle(
                    verb, text, in_range=at in self._open_ranges and not instruction.negated
                )
            at += 1
            if verb not in "btT":
                self._execute(verb, instruction.tail)
                continue
            if verb == "b" or self._replaced == (verb == "t"):
                at = self._labels.get(text, len(self._program))
            self._replaced &= verb == "b"
        return ""

    def _end_cycle(self, verb: str, text: str, *, in_range: bool) -> str:
        if verb == "c" and not in_range:
            self._write(_plain(text) + b"\n")
        elif verb == "D":
            _, newline, self._space = self._space.partition(b"\n")
            return verb if newline else "d"
        return "q" if verb in "nN" else verb

    def _execute(self, verb: str, tail: dict[str, str]) -> None:
        match verb:
            case "s":
                self._substitute(tail)
            case "y" if len(old := _plain(tail["pattern"])) == len(new := _plain(tail["text"])):
                self._space = self._space.translate(bytes.maketrans(old, new))
            case "a":
                self._appended.append(_plain(tail["text"]) + b"\n" * bool(tail["text"]))
            case "i":
                self._write(_plain(tail["text"]) + b"\n")
            case "r":
                self._appended.append(self._file(tail["text"]))
            case "p":
                self._print_space()
            case "P":
                self._write(self._space.partition(b"\n")[0] + b"\n")
            case "=":
                self._write(b"%d\n" % self._number)
            case "n":
                if "n" not in self._options:
                    self._print_space()
                self._space = self._next_line()
            case "N":
                self._space += b"\n" + self._next_line()
            case "g" | "G":
                self._space = self._hold if verb == "g" else self._space + b"\n" + self._hold
            case "h" | "H":
                self._hold = self._space if verb == "h" else self._hold + b"\n" + self._space
                self._shell.files.charge(len(self._hold))
            case "x":
                self._space, self._hold = self._hold, self._space
            case "{" | "}" | "#" | ":":
                pass
            case _:
                raise Unsupported

    def _substitute(self, tail: dict[str, str]) -> None:
        flags = tail["flags"]
        regex = self._regex(tail["pattern"], tail["d"], flags)
        if not regex.search(self._space):
            return
        first = int(re.sub(r"\D", "", flags)[:9] or 1)
        parts = _replacement(tail["text"])
        if (
            new := substituted(self._shell.files, regex, self._space, parts, first, "g" in flags)
        ) is not None:
            self._space, self._replaced = new, True
            if "p" in flags:
                self._print_space()

    def _file(self, word: str) -> bytes:
        try:
            data = self._shell.read(word)
        except OSError:
            return b""
        if not isinstance(data, bytes):
            raise Unsupported
        return data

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
            return self._at_end
        if address[:1] in ("/", "\\"):
            body = address.removeprefix("\\")
            pattern, _, flags = body[1:].rpartition(body[0])
            return self._regex(pattern, body[0], flags).search(self._space) is not None
        start, _, step = (part[:12] for part in address.partition("~"))
        if not start.isdecimal():
            raise Unsupported
        distance = self._number - int(start)
        return distance >= 0 and distance % int(step) == 0 if int(step or 0) else distance == 0

    def _regex(self, pattern: str, delimiter: str, flags: str) -> Any:
        if pattern:
            if (pattern, flags) not in self._regexes:
                plain = pattern.replace("\\" + delimiter, f"[{delimiter}]")
                modes = "".join(f"(?{mode})" for mode in "im" if mode in flags.lower())
                regex = modes + posix_regex(plain, extended="E" in self._options)
                self._regexes[pattern, flags] = compiled(regex, longest=True)
            self._last_regex = self._regexes[pattern, flags]
        if self._last_regex is None:
            raise Unsupported
        return self._last_regex

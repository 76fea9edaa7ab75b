"""From a word as written to the strings a program gets. UNKNOWN_WORD stands for any unknown stretch."""

import re
from collections.abc import Iterator

from hdrd.effects.files import UNKNOWN, decode, encode
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.arithmetic import calculate
from hdrd.effects.shell.flow import Value
from hdrd.effects.shell.pathnames import brace_expanded, globbed
from hdrd.effects.shell.process import MADE_UP_PID, Process, known
from hdrd.effects.shell.regexes import MAX_PATTERN, Unsupported, compiled, wildcard, wildcard_regex
from hdrd.effects.shell.status import OK
from hdrd.effects.shell.streams import Source
from hdrd.effects.shell.syntax import Arithmetic, Parameter, Quoted, Simple, Substitution, Word

_NEEDS_EXPANDING = frozenset("*?[{")
_WILD = frozenset("*?[")
_SPLIT_OR_WILD = frozenset(" \t\n*?[")
_SPECIAL_IN_PATTERNS = re.compile(r"[*?\[\]\\]")
_TILDES = {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}
_Piece = tuple[str, bool]
"""Text, and whether it is quoted."""


def expand(shell: Process, words: list[Word]) -> list[str]:
    """With braces, splitting and globs, as for a command's arguments."""
    strings: list[str] = []
    for word in words:
        text = ""
        for part in word:
            if isinstance(part, str) and _NEEDS_EXPANDING.isdisjoint(part) and part[:1] != "~":
                text += part
            elif isinstance(part, Quoted):
                text += part.text
            elif isinstance(part, Parameter) and (value := _plain_value(shell, part)):
                text += value
            else:
                strings += _expanded(shell, word)
                break
        else:
            strings += [text] if word else ()
    return strings


def _plain_value(shell: Process, part: Parameter) -> str:
    """The value of a bare `$name` that is neither split nor globbed. Empty if it takes more work."""
    variables = shell.scope.variables
    value = variables.get(part.name)
    if part.operator or part.prefix or part.index is not None or not isinstance(value, str):
        return ""
    if not part.quoted and ("IFS" in variables or not _SPLIT_OR_WILD.isdisjoint(value)):
        return ""
    shell.files.charge(1024 + len(value))
    return value


def _expanded(shell: Process, word: Word) -> list[str]:
    strings = []
    has_braces = any(isinstance(part, str) and "{" in part for part in word)
    for variant in brace_expanded(word) if has_braces else [word]:
        for pieces in _fields(shell, variant, split=True):
            shell.files.charge(1024)
            strings += _pathnames(shell, pieces)
    return strings


def expand_text(shell: Process, word: Word) -> str:
    """As one string, as for an assignment."""
    return " ".join("".join(text for text, _ in pieces) for pieces in _fields(shell, word, split=False))


def expand_pattern(shell: Process, word: Word) -> str:
    """As one wildcard pattern, with its quoted characters escaped."""
    return " ".join(map(_pattern, _fields(shell, word, split=False)))


def _pattern(pieces: list[_Piece]) -> str:
    return "".join(_SPECIAL_IN_PATTERNS.sub(r"\\\g<0>", text) if quoted else text for text, quoted in pieces)


def _pathnames(shell: Process, pieces: list[_Piece]) -> list[str]:
    text, is_wild, options = "", False, shell.scope.options
    for piece, is_quoted in pieces:
        text += piece
        is_wild = is_wild or not (is_quoted or _WILD.isdisjoint(piece))
    if not is_wild or "noglob" in options or len(text) > MAX_PATTERN or not known(text):
        return [text]
    paths = globbed(shell, _pattern(pieces))
    if paths == [] and shell.files.stale:
        return [UNKNOWN_WORD]
    return [text] if paths is None or not (paths or "nullglob" in options) else paths


def _fields(shell: Process, word: Word, *, split: bool) -> Iterator[list[_Piece]]:
    field: list[_Piece] = []
    for at, part in enumerate(word):
        if isinstance(part, Quoted):
            field.append((part.text, True))
        elif isinstance(part, str):
            if at == 0 and part.startswith("~") and ("/" in part or len(word) == 1):
                owner = part.partition("/")[0]
                field.append((_scalar(shell.scope.variables.get(_TILDES.get(owner, ""), UNKNOWN_WORD)), True))
                part = part.removeprefix(owner)
            field.append((part, False))
        else:
            quoted = isinstance(part, Arithmetic) or part.quoted
            for index, value in enumerate(_values(shell, part)):
                shell.files.charge(len(value))
                for position, text in enumerate(_split(shell, value) if split and not quoted else [value]):
                    if (index or position) and field:
                        yield field
                        field = []
                    if text or quoted:
                        field.append((text, quoted))
    if field:
        yield field


def _split(shell: Process, value: str) -> list[str]:
    separators = shell.scope.variables.get("IFS")
    if not isinstance(separators, str):
        return re.split(r"[ \t\n]+", value)
    if not known(separators):
        return [UNKNOWN_WORD]
    return re.split(f"[{re.escape(separators)}]+", value) if separators else [value]


def _values(shell: Process, part: Parameter | Substitution | Arithmetic) -> list[str]:
    if isinstance(part, Arithmetic):
        number = calculate(expand_text(shell, part.expression), shell.scope.variables)
        return [UNKNOWN_WORD if number is None else str(number)]
    if isinstance(part, Substitution):
        return [_substituted(shell, part)]
    try:
        return _parameter(shell, part)
    except Unsupported:
        return [UNKNOWN_WORD]


def _substituted(shell: Process, part: Substitution) -> str:
    body = part.body
    if isinstance(body, Simple) and not body.words and [each.operator for each in body.redirects] == ["<"]:
        body = Simple([("cat",)], [], body.redirects)
    if part.pipe == ">":
        shell.subshell(lambda: shell.run(body), {0: Source(UNKNOWN)})
        return "/dev/null"
    data = shell.capture(lambda: shell.run(body))
    if part.pipe:
        name = f"/dev/fd/{62 + len(shell.pipes)}"
        shell.pipes[name] = data
        return name
    return decode(data.replace(b"\0", b"").rstrip(b"\n")) if isinstance(data, bytes) else UNKNOWN_WORD


def _scalar(value: Value) -> str:
    return (value[0] if value else "") if isinstance(value, list) else value or ""


def _lookup(shell: Process, part: Parameter) -> Value:
    name, arguments = part.name, shell.scope.arguments
    if name in ("@", "*"):
        return arguments if name == "@" or not part.quoted else " ".join(arguments)
    if name == "#":
        return str(len(arguments)) if known(*arguments) else UNKNOWN_WORD
    if name == "?":
        return "0" if shell.last_status is OK else UNKNOWN_WORD
    if name == "$":
        shell.effects.opaque = True
        return MADE_UP_PID
    if name == "TMPDIR" and name not in shell.scope.variables:
        return shell.temporary_folder()
    if name.isdecimal() and name != "0":
        return _element(arguments, int(name[:9]) - 1)
    value = shell.scope.variables.get(name, UNKNOWN_WORD)
    if part.index is None:
        return value if value is None else _scalar(value)
    index = expand_text(shell, part.index)
    if value == UNKNOWN_WORD:
        raise Unsupported
    elements = [value] if isinstance(value, str) else value or []
    if index in ("@", "*"):
        return elements if index == "@" or not part.quoted or part.prefix else " ".join(elements)
    if (number := calculate(index, shell.scope.variables)) is None:
        raise Unsupported
    return _element(elements, number)


def _element(elements: list[str], index: int) -> str | None:
    if UNKNOWN_WORD in (elements[: index + 1] if index >= 0 else elements):
        return UNKNOWN_WORD
    return elements[index] if -len(elements) <= index < len(elements) else None


def _parameter(shell: Process, part: Parameter) -> list[str]:
    try:
        value = _lookup(shell, part)
    except Unsupported:
        _may_expand(shell, part.argument + part.replacement)
        raise
    values = value if isinstance(value, list) else [value or ""]
    if not part.operator and not part.prefix:
        return values
    if part.operator[-1:] in ("-", "=", "+", "?"):
        return _defaulted(shell, part, value, values)
    pattern, replacement = expand_pattern(shell, part.argument), expand_text(shell, part.replacement)
    if part.prefix == "!" and not part.operator and isinstance(value, str):
        return _parameter(shell, Parameter(value, part.quoted))
    if part.prefix == "!" or not known(pattern, *values):
        raise Unsupported
    if part.prefix:
        return [str(len(value or ""))]
    if part.operator != ":":
        return [_transformed(shell, text, part.operator, pattern, replacement) for text in values]
    start, *length = (calculate(bound, shell.scope.variables) for bound in pattern.split(":"))
    if start is None or None in length:
        raise Unsupported
    end = length[0] if length else None
    if isinstance(value, list):
        return ([UNKNOWN_WORD, *value] if part.name in ("@", "*") else value)[start:][:end]
    return [values[0][start:][:end]]


def _may_expand(shell: Process, word: Word) -> None:
    """Follow the commands in a word that may or may not be expanded."""
    if _holds_command(word):
        shell.maybe(lambda: (expand_text(shell, word), OK)[1])


def _holds_command(word: Word) -> bool:
    return any(
        isinstance(part, Substitution)
        or (isinstance(part, Arithmetic) and _holds_command(part.expression))
        or (
            isinstance(part, Parameter)
            and _holds_command((*(part.index or ()), *part.argument, *part.replacement))
        )
        for part in word
    )


def _defaulted(shell: Process, part: Parameter, value: Value, values: list[str]) -> list[str]:
    def argument() -> str:
        return expand_text(shell, part.argument)

    if values == [UNKNOWN_WORD]:
        _may_expand(shell, part.argument)
        return values
    is_set = any(values) if part.operator[0] == ":" else value not in (None, [])
    if part.operator[-1] == "+":
        return [argument() if is_set else ""]
    if is_set:
        return values
    default = UNKNOWN_WORD if part.operator[-1] == "?" else argument()
    if part.operator[-1] == "=":
        shell.scope.variables[part.name] = default
    return [default]


def _transformed(shell: Process, text: str, operator: str, pattern: str, replacement: str) -> str:
    if len(text) > MAX_PATTERN or operator in ("@", "*"):
        raise Unsupported
    if operator[0] in "^,":
        count = len(text) if len(operator) == 2 else 1
        return (text[:count].upper() if operator[0] == "^" else text[:count].lower()) + text[count:]
    if operator[0] == "/":
        regex = {"/#": "^{}", "/%": "{}$"}.get(operator, "{}").format(wildcard_regex(pattern))
        shell.files.charge(len(text) * len(replacement))
        found = compiled(regex, longest=True)
        return decode(found.sub(lambda _: encode(replacement), encode(text), int(operator != "//")))
    shell.files.charge(len(text) * 256)
    matches = wildcard(pattern)
    lengths = range(len(text) + 1)
    for length in lengths if len(operator) == 1 else reversed(lengths):
        cut = length if operator[0] == "#" else len(text) - length
        gone, kept = (text[:cut], text[cut:]) if operator[0] == "#" else (text[cut:], text[:cut])
        if matches(gone):
            return kept
    return text

"""Commands whose output follows from their arguments."""

import posixpath
import re

from hdrd.effects.files import UNKNOWN, Unknown, child_of, encode, name_of
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.commands.options import SWITCHES, Options
from hdrd.effects.shell.escapes import unescaped
from hdrd.effects.shell.pathnames import MAX_WORDS
from hdrd.effects.shell.process import Command, Process, UnknownPath, known
from hdrd.effects.shell.status import FAILED, LIKELY, OK, UNKNOWABLE, ExitStatus
from hdrd.files.view import Kind

_ECHO_OPTIONS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"(%[-0]?[0-9]{0,3}(?:\.[0-9]{1,3})?.?)", re.DOTALL)
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")
_BASENAME = Options("s|suffix= a|multiple")
_LS = Options("a|all A|almost-all d|directory r|reverse I|ignore= w|width=")


def _emit_exactly(shell: Process, text: str, sources: list[str]) -> None:
    """For text in which an escape may have put a real NUL."""
    shell.emit(encode(text) if known(*sources) else Unknown(shell.substituted))


def _echo(shell: Process, words: list[str]) -> ExitStatus:
    if shell.observed:
        start = 1
        while start < len(words) and _ECHO_OPTIONS.fullmatch(words[start]):
            start += 1
        flags, text = "".join(words[1:start]), " ".join(words[start:])
        ending = "" if "n" in flags else "\n"
        if flags.rfind("e") > flags.rfind("E") or "xpg_echo" in shell.scope.options:
            text, stop, _ = unescaped(text, echo=True).partition("\\c")
            ending = "" if stop else ending
        _emit_exactly(shell, text + ending, words)
    return OK


def _printf(shell: Process, words: list[str]) -> ExitStatus:
    variable = words[2] if words[1:2] == ["-v"] and words[2:] else ""
    operands = words[3:] if variable else words[1:]
    operands = operands[operands[:1] == ["--"] :]
    if not operands or (operands[0].startswith("-") and len(operands[0]) > 1 and "--" not in words):
        return FAILED
    if variable or shell.observed:
        text = _formatted(shell, operands[0], operands[1:])
        if variable:
            shell.scope.variables[variable] = UNKNOWN_WORD if text is None else text
        elif text is None:
            shell.emit(UNKNOWN)
        else:
            _emit_exactly(shell, text, words)
    return OK


def _formatted(shell: Process, template: str, values: list[str]) -> str | None:
    pending = values[::-1]
    pieces = []
    while True:
        shell.files.charge(len(template) * 256)
        before = len(pending)
        for at, token in enumerate(_CONVERSION.split(template)):
            if at % 2 == 0 or token == "%%":
                pieces.append("%" if at % 2 else unescaped(token))
                continue
            value = pending.pop() if pending else ""
            if token[-1] in "sb":
                pieces.append(
                    (token[:-1] + "s") % (unescaped(value, echo=True) if token[-1] == "b" else value)
                )
            elif token[-1] in "di" and _INTEGER.fullmatch(value or "0"):
                pieces.append(token % int(value or "0"))
            else:
                return None
        if len(pending) in (0, before):
            return "".join(pieces)


def _emit_lines(shell: Process, lines: list[str]) -> ExitStatus:
    shell.emit_text("".join(line + "\n" for line in lines))
    return OK


def _pwd(shell: Process, words: list[str]) -> ExitStatus:
    cwd = shell.scope.cwd
    return _emit_lines(shell, [shell.path(".") if "-P" in words and known(cwd) else cwd])


def _basename(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _BASENAME.read(words)
    paths, suffix = arguments.operands, arguments.get("s")
    if not arguments.values:
        paths, suffix = paths[:1], "".join(paths[1:])
    return _emit_lines(shell, [name_of(path).removesuffix(suffix) or name_of(path) for path in paths])


def _dirname(shell: Process, words: list[str]) -> ExitStatus:
    paths = SWITCHES.read(words).operands
    folders = [posixpath.dirname(path.rstrip("/") or path) or "." if known(path) else path for path in paths]
    return _emit_lines(shell, folders)


def _realpath(shell: Process, words: list[str]) -> ExitStatus:
    arguments = SWITCHES.read(words)
    resolves = arguments.only("f e m") and (words[0].endswith("realpath") or bool(arguments.values))
    try:
        _emit_lines(shell, list(map(shell.path, arguments.operands)) if resolves else [UNKNOWN_WORD])
    except UnknownPath:
        shell.emit(UNKNOWN)
    return LIKELY


def _seq(shell: Process, words: list[str]) -> ExitStatus:
    lines = [UNKNOWN_WORD]
    if shell.observed and 1 < len(words) < 5 and all(map(_INTEGER.fullmatch, words[1:])):
        *leading, last = map(int, words[1:])
        first, step = [*leading, 1, 1][:2]
        numbers = range(first, last + (1 if step > 0 else -1), step or 1)
        if len(numbers) <= MAX_WORDS:
            lines = list(map(str, numbers))
    return _emit_lines(shell, lines)


def _ls(shell: Process, words: list[str]) -> ExitStatus:
    if not (shell.observed or shell.status_matters):
        return LIKELY
    if shell.skips_reading():
        return UNKNOWABLE
    arguments = _LS.read(words)
    operands, files = sorted(arguments.operands or ["."]), shell.files
    try:
        paths = list(map(shell.path, operands))
    except UnknownPath:
        paths = []
    if not paths or any(map(files.is_doubtful, paths)):
        shell.emit(UNKNOWN)
        return UNKNOWABLE
    kinds = list(map(files.kind, paths))
    lines = [operand for operand, kind in zip(operands, kinds, strict=True) if kind]
    if not arguments.only("1 A d r"):
        lines = [UNKNOWN_WORD]
    elif Kind.FOLDER in kinds and "d" not in arguments:
        names = files.listing(paths[0])
        doubtful = len(paths) > 1 or files.incomplete or files.is_doubtful(child_of(paths[0], "\0"))
        lines = [UNKNOWN_WORD] if doubtful else [name for name in names if name[0] != "." or "A" in arguments]
    _emit_lines(shell, lines[::-1] if "r" in arguments else lines)
    return OK if all(kinds) else FAILED


COMMANDS: dict[str, Command] = {
    "echo": _echo,
    "printf": _printf,
    "pwd": _pwd,
    "basename": _basename,
    "dirname": _dirname,
    "realpath": _realpath,
    "readlink": _realpath,
    "seq": _seq,
    "ls": _ls,
}

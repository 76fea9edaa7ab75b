"""Builtins that change the shell's own state."""

import posixpath
import re

from hdrd.effects.files import UNKNOWN, decode
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.arithmetic import calculate
from hdrd.effects.shell.commands.options import SWITCHES, Options
from hdrd.effects.shell.flow import Jump
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.status import FAILED, LIKELY, OK, UNKNOWABLE, ExitStatus, status_of
from hdrd.effects.shell.streams import Source

_OPTION_LETTERS = {"e": "errexit", "f": "noglob", "C": "noclobber", "n": "noexec"}
_READ = Options("a= d= i= n= N= p= t= u=")
_MAPFILE = Options("d= n= O= s= u= C= c=")


def _variable(shell: Process, name: str) -> str:
    value = shell.scope.variables.get(name)
    return value if isinstance(value, str) else UNKNOWN_WORD


def _change_folder(shell: Process, folder: str, *, physical: bool = False) -> None:
    previous = shell.scope.cwd
    if physical or not known(folder) or not (folder.startswith("/") or known(previous)):
        shell.enter(folder)
    else:
        # `cd link/..` goes back the way it came.
        logical = posixpath.normpath(posixpath.join(previous, folder))
        shell.enter(logical)
        shell.scope.cwd = shell.scope.variables["PWD"] = logical
    shell.scope.variables["OLDPWD"] = previous


def _cd(shell: Process, words: list[str]) -> ExitStatus:
    arguments = SWITCHES.read(words)
    folder, *extra = arguments.operands or [_variable(shell, "HOME")]
    if extra:
        return FAILED
    _change_folder(shell, _variable(shell, "OLDPWD") if folder == "-" else folder, physical="P" in arguments)
    if folder == "-":
        shell.emit_text(shell.scope.cwd + "\n")
    return OK if known(shell.scope.cwd) else LIKELY


def _pushd(shell: Process, words: list[str]) -> ExitStatus:
    previous = shell.scope.cwd
    _change_folder(shell, words[1] if len(words) == 2 and words[1][:1] not in "+-" else UNKNOWN_WORD)
    shell.scope.folder_stack += (previous,)
    shell.emit(UNKNOWN)
    return OK


def _popd(shell: Process, words: list[str]) -> ExitStatus:
    if not (stack := shell.scope.folder_stack):
        return FAILED
    _change_folder(shell, stack[-1] if len(words) == 1 else UNKNOWN_WORD)
    shell.scope.folder_stack = stack[:-1]
    shell.emit(UNKNOWN)
    return OK


def set_options(shell: Process, words: list[str]) -> list[str]:
    """Apply leading options such as `-euo pipefail`, and give back the words after them."""
    options = set(shell.scope.options)
    at = 0
    while at < len(words) and words[at][:1] in ("-", "+") and words[at] not in ("-", "--"):
        word = words[at]
        at += 1
        for letter in "" if word.startswith("--") else word[1:]:
            name = _OPTION_LETTERS.get(letter, letter)
            if letter in "oO" and at < len(words):
                name = words[at]
                at += 1
            (options.add if word[0] == "-" else options.discard)(name)
    shell.scope.options = frozenset(options)
    return words[at:]


def _set(shell: Process, words: list[str]) -> ExitStatus:
    if rest := set_options(shell, words[1:]):
        shell.scope.arguments = rest[rest[0] in ("-", "--") :]
    if len(words) == 1:
        shell.emit(UNKNOWN)
    return OK


def _shopt(shell: Process, words: list[str]) -> ExitStatus:
    arguments = SWITCHES.read(words)
    if "s" in arguments:
        shell.scope.options = shell.scope.options.union(arguments.operands)
    elif "u" in arguments:
        shell.scope.options = shell.scope.options.difference(arguments.operands)
    return OK if arguments.any_of("s u") else UNKNOWABLE


def _unset(shell: Process, words: list[str]) -> ExitStatus:
    arguments = SWITCHES.read(words)
    for operand in arguments.operands:
        name, element, _ = operand.partition("[")
        if "f" in arguments:
            shell.scope.functions = {key: body for key, body in shell.scope.functions.items() if key != name}
        else:
            shell.scope.variables[name] = UNKNOWN_WORD if element else None
    return OK


def _count(words: list[str]) -> int:
    return int(words[1][:9]) if words[1:] and words[1].isdecimal() else 1


def _shift(shell: Process, words: list[str]) -> ExitStatus:
    arguments, count = shell.scope.arguments, _count(words)
    if UNKNOWN_WORD in arguments[:count]:
        shell.scope.arguments = [UNKNOWN_WORD]
        return LIKELY
    if count <= len(arguments):
        shell.scope.arguments = arguments[count:]
    return status_of(count <= len(arguments))


def _leave(shell: Process, words: list[str]) -> ExitStatus:
    status = status_of(words[1] == "0" if known(words[1]) else None) if words[1:] else shell.last_status
    raise Jump(words[0].rpartition("/")[2], status)


def _leave_loop(shell: Process, words: list[str]) -> ExitStatus:
    raise Jump(words[0], OK, _count(words))


def _next_line(shell: Process, descriptor: str, delimiter: bytes) -> tuple[str, ExitStatus]:
    source = shell.streams.get(int(descriptor[:4]) if descriptor.isdecimal() else -1)
    if not isinstance(source, Source) or not isinstance(source.data, bytes):
        return UNKNOWN_WORD, UNKNOWABLE
    if shell.doubt > source.doubt:
        # From here on it is unknown how much has been read.
        source.data = UNKNOWN
        return UNKNOWN_WORD, UNKNOWABLE
    start, end = source.position, source.data.find(delimiter, source.position)
    source.position = len(source.data) if end < 0 else end + 1
    shell.lines_read += 1
    return decode(source.data[start : None if end < 0 else end].replace(b"\0", b"")), status_of(end >= 0)


def _read(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _READ.read(words)
    delimiter = arguments.get("d", "\n")[:1].encode(errors="replace") or b"\0"
    line, status = _next_line(shell, arguments.get("u", "0"), delimiter)
    variables, names = shell.scope.variables, arguments.every("a") or arguments.operands or ["REPLY"]
    separators = variables.get("IFS")
    separators = separators if isinstance(separators, str) else " \t\n"
    if not known(line, separators) or arguments.any_of("n N") or ("\\" in line and "r" not in arguments):
        variables.update(dict.fromkeys(names, UNKNOWN_WORD))
        return status
    blanks = "".join(set(separators) & set(" \t\n"))
    gap = f"[{blanks}]*+" if blanks else ""
    splitter = f"[{re.escape(separators)}]{gap}" if separators else "(?!)"
    line = line.strip(blanks)
    if "a" in arguments:
        variables[names[0]] = re.split(splitter, line) if line else []
    else:
        fields = re.split(splitter, line, maxsplit=len(names) - 1) if len(names) > 1 else [line]
        variables.update(zip(names, fields + [""] * len(names), strict=False))
    return status


def _mapfile(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _MAPFILE.read(words)
    data = shell.input()
    lines = [UNKNOWN_WORD]
    if isinstance(data, bytes) and "t" in arguments and arguments.only("t") and b"\0" not in data:
        lines = decode(data).removesuffix("\n").split("\n") if data else []
    shell.scope.variables[(arguments.operands or ["MAPFILE"])[0]] = lines
    return OK


def _let(shell: Process, words: list[str]) -> ExitStatus:
    values = [calculate(word, shell.scope.variables) for word in words[1:]] or [0]
    return status_of(None if values[-1] is None else values[-1] != 0)


def _getopts(shell: Process, words: list[str]) -> ExitStatus:
    shell.scope.variables.update(dict.fromkeys([*words[2:3], "OPTARG", "OPTIND"], UNKNOWN_WORD))
    return UNKNOWABLE


def _trap(shell: Process, words: list[str]) -> ExitStatus:
    action, *signals = SWITCHES.read(words).operands or [""]
    if "EXIT" in signals or "0" in signals:
        shell.scope.exit_trap = "" if action == "-" else action
        shell.exit_traps.append(shell.scope.exit_trap)
    elif signals and action != "-":
        shell.unlikely(lambda: shell.run_text(action))
    return OK


def _wait(shell: Process, words: list[str]) -> ExitStatus:
    shell.scope.jobs = max(0, shell.scope.jobs - len(words) + 1) if words[1:] else 0
    return LIKELY


def _disown(shell: Process, words: list[str]) -> ExitStatus:
    shell.effects.background = True
    return OK


COMMANDS: dict[str, Command] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "set": _set,
    "shopt": _shopt,
    "unset": _unset,
    "shift": _shift,
    "exit": _leave,
    "return": _leave,
    "break": _leave_loop,
    "continue": _leave_loop,
    "read": _read,
    "mapfile": _mapfile,
    "readarray": _mapfile,
    "let": _let,
    "getopts": _getopts,
    "trap": _trap,
    "wait": _wait,
    "disown": _disown,
}

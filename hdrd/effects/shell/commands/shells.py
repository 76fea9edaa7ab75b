"""Commands that run shell text: `bash -c`, `eval`, and scripts that the same call wrote."""

import contextlib

from hdrd.effects.files import decode, name_of
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.commands.builtins import set_options
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.process import Command, Process, UnknownPath, known
from hdrd.effects.shell.status import LIKELY, ExitStatus
from hdrd.effects.shell.streams import Source
from hdrd.files.view import Written

_SHELLS = ("bash", "sh", "dash", "zsh", "ksh", "ash")
_COMMAND_OPTION = Options("c|command= s|shell= g|group=")
_TMUX = Options("s= n= c= t= e= x= y= F= L= S= f=", in_order=True)


def run_partly_known(shell: Process, script: str) -> ExitStatus:
    if not known(script):
        # What is unknown is parsed again, so it could be any commands.
        shell.lose_track()
    return shell.run_text(script)


def _fresh_script(shell: Process, word: str) -> str | None:
    """The text of a script that the call itself has written."""
    with contextlib.suppress(OSError, UnknownPath):
        change = shell.files.changes.get(shell.path(word))
        data = change.content if isinstance(change, Written) else shell.pipes.get(word)
        if isinstance(data, bytes):
            return decode(data)
    return None


def _run_fresh(shell: Process, script: str) -> ExitStatus:
    outer, shell.via = shell.via, "agent"
    try:
        return shell.run_text(script)
    finally:
        shell.via = outer


def _run_from_disk(shell: Process, words: list[str], script: list[str]) -> ExitStatus:
    """What it changes is checked afterwards. `effects/tasks` finds its commands where a rule needs them."""
    shell.running.script = tuple(script)
    return run_unknown(shell, words)


def _start_shell(shell: Process) -> None:
    scope = shell.scope
    scope.variables = {name: value for name, value in scope.variables.items() if name in scope.exported}
    scope.options = frozenset()


def _shell(shell: Process, words: list[str]) -> ExitStatus:
    def child() -> ExitStatus:
        _start_shell(shell)
        rest = set_options(shell, words[1:])
        rest = rest[rest[:1] in (["-"], ["--"]) :]
        options = shell.scope.options
        if "noexec" in options:
            return LIKELY
        if "c" in options:
            shell.scope.arguments = rest[2:]
            shell.scope.variables["0"] = rest[1] if rest[1:] else words[0]
            return run_partly_known(shell, rest[0] if rest else "")
        if rest and "s" not in options and rest[0] != "/dev/stdin":
            shell.scope.arguments = rest[1:]
            shell.note_command(rest)
            script = _fresh_script(shell, rest[0])
            return _run_from_disk(shell, words, rest) if script is None else _run_fresh(shell, script)
        shell.scope.arguments = rest
        return run_partly_known(shell, _input_text(shell))

    return shell.subshell(child)


def _input_text(shell: Process) -> str:
    source, data = shell.streams.get(0), shell.input()
    if isinstance(data, bytes):
        return decode(data)
    return (isinstance(source, Source) and source.text) or UNKNOWN_WORD


def is_shell_script(script: str) -> bool:
    first_line = script.partition("\n")[0]
    return not first_line.startswith("#!") or any(name_of(word) in _SHELLS for word in first_line[2:].split())


def run_file(shell: Process, words: list[str]) -> ExitStatus:
    """A program named by its path."""
    script = _fresh_script(shell, words[0])
    if script is None or not is_shell_script(script):
        return _run_from_disk(shell, words, words)
    return _shell(shell, ["sh", "--", *words])


def _source(shell: Process, words: list[str]) -> ExitStatus:
    shell.note_command(words[1:] or words)
    script = _fresh_script(shell, words[1]) if words[1:] else ""
    if script is not None:
        return shell.landing(("return",), lambda: _run_fresh(shell, script))
    return LIKELY if words[1].endswith("/bin/activate") else _run_from_disk(shell, words, words[1:])


def _eval(shell: Process, words: list[str]) -> ExitStatus:
    return run_partly_known(shell, " ".join(words[1:]))


def _with_command_option(shell: Process, words: list[str]) -> ExitStatus:
    script = _COMMAND_OPTION.read(words).get("c")
    shell.lose_track()
    return _shell(shell, ["sh", "-c", script or UNKNOWN_WORD])


def _detached(shell: Process, words: list[str]) -> ExitStatus:
    """What these start runs later and elsewhere, so only its commands are of use."""
    name = name_of(words[0])
    shell.effects.background = True
    rest = _TMUX.read(words).operands
    if name == "tmux":
        runs = rest[:1] and rest[0].startswith(("new", "split", "send", "run", "respawn"))
        rest = [word for word in _TMUX.read(rest).operands if word not in ("Enter", "C-m")] if runs else []
    elif name != "screen":
        rest = [_input_text(shell)]
    shell.aside(lambda: _shell(shell, ["sh", "-c", *rest]) if len(rest) == 1 else shell.run_program(rest))
    return run_unknown(shell, words)


COMMANDS: dict[str, Command] = {
    **dict.fromkeys(_SHELLS, _shell),
    **dict.fromkeys(["su", "runuser", "script", "fish"], _with_command_option),
    **dict.fromkeys(["tmux", "screen", "at", "batch"], _detached),
    "source": _source,
    ".": _source,
    "eval": _eval,
}

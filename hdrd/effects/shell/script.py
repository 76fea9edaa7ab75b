"""One shell call, from its text to its effects."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from hdrd.effects.files import OutOfBounds, SimulatedFiles
from hdrd.effects.model import IMPOSSIBLE, UNKNOWN_WORD, Command, Effects
from hdrd.effects.shell.flow import ShellState
from hdrd.effects.shell.interpreter import Interpreter
from hdrd.effects.shell.listing import list_commands
from hdrd.effects.shell.process import MADE_UP_PID
from hdrd.effects.shell.proof import Proof
from hdrd.files.view import Touched, is_within

_MAX_REPEATED = 100


class Start(NamedTuple):
    """What a script is given by its caller."""

    env: Mapping[str, str]
    arguments: tuple[str, ...]
    """`$0` and what follows it."""


def run_script(
    text: str,
    files: SimulatedFiles,
    effects: Effects,
    cwd: str,
    home: str,
    *,
    roughly: bool,
    thoroughly: bool = False,
    start: Start | None = None,
) -> None:
    scope = ShellState(cwd, {"HOME": home or UNKNOWN_WORD, "PWD": cwd})
    if start:
        scope.variables.update(start.env)
        scope.exported = scope.exported.union(start.env)
        if start.arguments:
            name, *scope.arguments = start.arguments
            scope.variables.update({"0": name, "BASH_SOURCE": [name]})
    shell = Interpreter(files, effects, scope)
    shell.may_be_rough, shell.is_thorough = roughly, thoroughly
    text = text.replace("\0", "")
    try:
        shell.subshell(partial(shell.run_text, text))
        for path in shell.at_risk:
            if files.change_at(path) is None:
                files.changes[path] = Touched()
    except Exception as error:
        # A fault here must not lock anyone out: files are checked afterwards, as for any opaque call.
        if not isinstance(error, OutOfBounds | RecursionError):
            logging.getLogger(__name__).exception("Could not follow a shell command")
        effects.opaque = True
        list_commands([text, *shell.scripts], shell.abandoned, effects)
        files.reset(dict.fromkeys(files.changes, Touched()))
    else:
        _conclude(effects.commands, shell.proof)
        unread = shell.garbled + [trap for trap in shell.exit_traps if trap and trap not in shell.scripts]
        if unread or shell.abandoned:
            list_commands(unread, shell.abandoned, effects)
    for made_up in shell.temporary:
        files.reset({path: how for path, how in files.changes.items() if not is_within(path, made_up)})
    if "$$" in text:
        files.reset({path: how for path, how in files.changes.items() if MADE_UP_PID not in path})
    if len(effects.commands) > _MAX_REPEATED:
        effects.commands = _without_repeats(effects.commands)
    if effects.reads:
        effects.reads = list(dict.fromkeys(effects.reads))
    if effects.folders:
        effects.folders = [folder for folder in dict.fromkeys(effects.folders) if folder != cwd]


def _conclude(commands: list[Command], proof: Proof) -> None:
    always = proof.if_ok & proof.if_failed
    if always == IMPOSSIBLE:
        return
    on_success = always if proof.if_ok == IMPOSSIBLE else proof.if_ok
    for command in commands:
        if on_success & command.bit:
            command.is_sure = True
            command.always_runs = bool(always & command.bit)
            command.decides_status = bool(proof.if_ok != IMPOSSIBLE and on_success & command.bit << 1)


def _without_repeats(commands: list[Command]) -> list[Command]:
    """Keeps the first and the last of the commands that a loop repeats."""
    first: dict[object, int] = {}
    last: dict[object, int] = {}
    for at, command in enumerate(commands):
        key = command, command.cwd, command.input, frozenset(command.env.items())
        first.setdefault(key, at)
        last[key] = at
    return [commands[at] for at in sorted({*first.values(), *last.values()})]

"""One shell call, from its text to its effects."""

import logging
from functools import partial

from hdrd.effects.files import OutOfBounds, SimulatedFiles
from hdrd.effects.model import UNKNOWN_WORD, Effects
from hdrd.effects.shell.flow import ShellState
from hdrd.effects.shell.interpreter import Interpreter
from hdrd.effects.shell.listing import list_commands
from hdrd.effects.shell.process import MADE_UP_PID
from hdrd.files.view import Touched, is_within

_log = logging.getLogger(__name__)


def run_script(
    text: str, files: SimulatedFiles, effects: Effects, cwd: str, home: str, *, roughly: bool
) -> None:
    scope = ShellState(cwd, {"HOME": home or UNKNOWN_WORD, "PWD": cwd})
    shell = Interpreter(files, effects, scope)
    shell.may_be_rough = roughly
    text = text.replace("\0", "")
    try:
        shell.subshell(partial(shell.run_text, text))
        for path in shell.at_risk:
            if files.change_at(path) is None:
                files.changes[path] = Touched()
    except Exception as error:
        # A fault here must not lock anyone out: files are checked afterwards, as for any opaque call.
        if not isinstance(error, OutOfBounds | RecursionError):
            _log.exception("Could not follow a shell command")
        effects.opaque = True
        list_commands([text, *shell.scripts], shell.abandoned, effects)
        files.reset(dict.fromkeys(files.changes, Touched()))
    else:
        unread = shell.garbled + [trap for trap in shell.exit_traps if trap and trap not in shell.scripts]
        if unread or shell.abandoned:
            list_commands(unread, shell.abandoned, effects)
    for made_up in shell.temporary:
        files.reset({path: how for path, how in files.changes.items() if not is_within(path, made_up)})
    if "$$" in text:
        files.reset({path: how for path, how in files.changes.items() if MADE_UP_PID not in path})
    effects.commands = list(dict.fromkeys(effects.commands))
    effects.reads = list(dict.fromkeys(effects.reads))
    effects.folders = [folder for folder in dict.fromkeys(effects.folders) if folder != cwd]

"""One shell call, from its text to its effects."""

import contextlib
import errno
import logging
from functools import partial

from hdrd.effects.files import Files, OutOfBounds, failure
from hdrd.effects.model import UNKNOWN_WORD, Effects
from hdrd.effects.shell.flow import Scope
from hdrd.effects.shell.interpreter import Interpreter
from hdrd.effects.shell.process import MADE_UP_PID
from hdrd.effects.shell.syntax import Quoted, Simple, Word
from hdrd.files.view import Kind, Touched, is_within

MAX_LISTED_COMMANDS = 100_000
_log = logging.getLogger(__name__)


def run_script(text: str, files: Files, effects: Effects, cwd: str, home: str, *, roughly: bool) -> None:
    scope = Scope(cwd, {"HOME": home or UNKNOWN_WORD, "PWD": cwd})
    shell = Interpreter(files, effects, scope)
    shell.may_be_rough = roughly
    try:
        shell.subshell(partial(shell.run_text, text.replace("\0", "")))
        for path in shell.at_risk:
            if files.change_at(path) is None:
                files.changes[path] = Touched()
    except Exception as error:
        # A fault here must not lock anyone out: the call is checked afterwards, like any opaque one.
        if not isinstance(error, OutOfBounds | RecursionError):
            _log.exception("Could not follow a shell command")
        effects.opaque = True
        files.reset(dict.fromkeys(files.changes, Touched()))
        _list_commands(shell.written, effects)
    for made_up in shell.temporary:
        files.reset({path: how for path, how in files.changes.items() if not is_within(path, made_up)})
    if "$$" in text:
        files.reset({path: how for path, how in files.changes.items() if MADE_UP_PID not in path})
    effects.commands = list(dict.fromkeys(effects.commands))
    effects.reads = list(dict.fromkeys(effects.reads))
    effects.folders = [folder for folder in dict.fromkeys(effects.folders) if folder != cwd]


class _Blank:
    """A view with nothing in it."""

    def kind(self, path: str) -> Kind | None:
        return None

    def read(self, path: str) -> bytes:
        raise failure(errno.ENOENT, path)

    def digest(self, path: str) -> str:
        raise failure(errno.ENOENT, path)

    def target(self, path: str) -> str:
        raise failure(errno.ENOENT, path)

    def names(self, path: str) -> list[str]:
        return []


def _list_commands(written: list[Simple], effects: Effects) -> None:
    """Past a bound, still name each command as it is written, and what its wrappers run."""
    listing = Effects(commands=effects.commands)
    files = Files(_Blank())
    seen = set()
    for command in written[:MAX_LISTED_COMMANDS]:
        words = tuple(map(_as_written, command.words))
        if words and words not in seen:
            seen.add(words)
            shell = Interpreter(files, listing, Scope(UNKNOWN_WORD, {}))
            shell.steps_left = 20 + sum(map(len, words)) // 4
            with contextlib.suppress(Exception):
                shell.subshell(partial(shell.run_program, list(words)))
    effects.background |= listing.background


def _as_written(word: Word) -> str:
    return "".join(
        part if isinstance(part, str) else part.text if isinstance(part, Quoted) else UNKNOWN_WORD
        for part in word
    )

"""Commands that run another command, given as their arguments."""

import re
import shlex
from functools import partial

from hdrd.effects.files import UNKNOWN, OutOfBounds, decode
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.commands.filters import gathered
from hdrd.effects.shell.commands.git_aliases import run_git
from hdrd.effects.shell.commands.options import Arguments, Options
from hdrd.effects.shell.commands.shells import run_partly_known
from hdrd.effects.shell.escapes import unescaped
from hdrd.effects.shell.flow import Jump
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.status import FAILED, LIKELY, OK, UNKNOWABLE, ExitStatus
from hdrd.effects.shell.streams import Source

MAX_RUNS = 1_000
_MAX_QUOTED_CHARS = 65_536
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_ENV = Options("i|ignore-environment u|unset= C|chdir= S|split-string=", in_order=True)
_SUDO = Options("u|user= g|group= C= h|host= p|prompt= r= t= T= U= D|chdir= b|background", in_order=True)
_COMMAND = Options(in_order=True)
_EXEC = Options("a=", in_order=True)
_FLOCK = Options("w|timeout= E=", in_order=True)
_TIME = Options("f|format= o|output=", in_order=True)
_TRACER = Options("a= e= E= o= p= P= s= u=", in_order=True)
_WATCH = Options("n|interval=", in_order=True)
_PARALLEL = Options("j|jobs= n= N= I= S=", in_order=True)
_XARGS = Options(
    "I= i|replace? n|max-args= L|max-lines= l? P|max-procs= d|delimiter= a|arg-file= s= E= e? J= 0|null"
    " r|no-run-if-empty p|interactive",
    in_order=True,
)


def _wrapper(declaration: str = "", *, skipped: int = 0, detaches: bool = False) -> Command:
    """`skipped` counts the operands that come before the command, such as a duration."""
    options = Options(declaration, in_order=True)

    def run(shell: Process, words: list[str]) -> ExitStatus:
        shell.effects.background |= detaches
        return shell.subshell(partial(shell.run_program, options.read(words).operands[skipped:]))

    return run


def _run_with_variables(shell: Process, words: list[str], folder: str) -> ExitStatus:
    def run() -> ExitStatus:
        start = 0
        while start < len(words) and (_ASSIGNMENT.match(words[start]) or words[start] == "-"):
            name, _, value = words[start].partition("=")
            shell.scope.variables[name] = value
            shell.scope.exported |= {name}
            start += 1
        if start == len(words):
            shell.emit(UNKNOWN)
        return shell.run_program(words[start:])

    return shell.within(folder, run) if folder else shell.subshell(run)


def _env(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _ENV.read(words)
    if len(arguments.get("S")) >= _MAX_QUOTED_CHARS:
        raise OutOfBounds

    def run() -> ExitStatus:
        scope = shell.scope
        scope.exported = frozenset() if "i" in arguments else scope.exported.difference(arguments.every("u"))
        return _run_with_variables(shell, _items(arguments.get("S")) + arguments.operands, arguments.get("C"))

    return shell.subshell(run)


def _sudo(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _SUDO.read(words)
    shell.effects.background |= "b" in arguments
    if arguments.any_of("l v"):
        return UNKNOWABLE
    if "e" in arguments or not arguments.operands:
        return shell.lose_track(words)
    return _run_with_variables(
        shell, arguments.operands, UNKNOWN_WORD if "i" in arguments else arguments.get("D")
    )


def _command(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _COMMAND.read(words)
    if arguments.any_of("v V"):
        shell.emit(UNKNOWN)
        return UNKNOWABLE
    return shell.run_program(arguments.operands)


def _exec(shell: Process, words: list[str]) -> ExitStatus:
    if command := _EXEC.read(words).operands:
        raise Jump("exit", shell.run_program(command))
    return OK


def _time(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _TIME.read(words)
    status = OK
    if "o" in arguments:
        status = shell.each(
            [arguments.get("o")], lambda word: shell.save(word, UNKNOWN, append="a" in arguments)
        )
    return _run_unless_failed(shell, status, arguments.operands)


def _open_lock(shell: Process, word: str) -> None:
    if not shell.is_folder(word):
        shell.save(word, b"", append=True)


def _flock(shell: Process, words: list[str]) -> ExitStatus:
    lock, *command = _FLOCK.read(words).operands or [""]
    status = OK
    if command:
        status = shell.each([lock], lambda word: _open_lock(shell, word))
    if command[:1] in (["-c"], ["--command"]):
        command = ["sh", "-c", *command[1:]]
    return _run_unless_failed(shell, status, command)


def _run_unless_failed(shell: Process, status: ExitStatus, command: list[str]) -> ExitStatus:
    """A wrapper that cannot open its own file runs nothing, but patterns still see the command."""
    run = partial(shell.subshell, partial(shell.run_program, command))
    if status is not FAILED:
        return run()
    shell.aside(run)
    return FAILED


def _tracer(shell: Process, words: list[str]) -> ExitStatus:
    shell.lose_track()  # It may write its trace to a file.
    return shell.subshell(partial(shell.run_program, _TRACER.read(words).operands))


def _watch(shell: Process, words: list[str]) -> ExitStatus:
    return shell.subshell(partial(run_partly_known, shell, " ".join(_WATCH.read(words).operands)))


def _parallel(shell: Process, words: list[str]) -> ExitStatus:
    template = " ".join(_PARALLEL.read(words).operands).partition(" :::")[0]
    script = re.sub(r"\{[/.#%0-9]*\}", UNKNOWN_WORD, template)
    shell.maybe(lambda: shell.subshell(partial(shell.run_text, f"{script} {UNKNOWN_WORD}")))
    return shell.lose_track(words)


def _items(text: str) -> list[str]:
    if not re.search(r"""['"\\]""", text):
        return text.split()
    try:
        return shlex.split(text) if len(text) < _MAX_QUOTED_CHARS else [UNKNOWN_WORD]
    except ValueError:
        return [UNKNOWN_WORD]


def _batches(arguments: Arguments, text: str) -> list[list[str]]:
    """The input as the argument lists of successive runs."""
    if arguments.any_of("0 d"):
        delimiter = unescaped(arguments.get("d")) or "\0"
        items = text.removesuffix(delimiter).split(delimiter) if text else []
    elif arguments.any_of("I i"):
        items = [" ".join(_items(line)) for line in text.split("\n") if line.strip()]
    elif arguments.any_of("L l"):
        return [_items(line) for line in text.split("\n") if line.strip()]
    else:
        items = _items(text)
    count = "1" if arguments.any_of("I i") else arguments.get("n")
    size = (int(count[:9]) if count.isdecimal() else 0) or len(items) or 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def _xargs(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _XARGS.read(words)
    command = arguments.operands or ["echo"]
    marker = arguments.get("I") or arguments.get("J") or (arguments.get("i") or "{}") * ("i" in arguments)

    def run(items: list[str]) -> ExitStatus:
        filled = [word.replace(marker, " ".join(items)) for word in command] if marker else command + items
        shell.files.charge(sum(map(len, filled)))
        return shell.subshell(partial(shell.run_program, filled), {0: Source(b"")})

    data = gathered(shell, arguments.every("a"))[0]
    if isinstance(data, bytes) and known(*words) and not arguments.any_of("p E e"):
        batches = _batches(arguments, decode(data))
        if not batches and (marker or "r" in arguments):
            shell.aside(partial(run, [UNKNOWN_WORD]))
            return OK
        if len(batches) <= MAX_RUNS:
            return min(map(run, batches or [[]]))
    return min(LIKELY, shell.maybe(partial(run, [UNKNOWN_WORD])))


COMMANDS: dict[str, Command] = {
    "git": run_git,
    "env": _env,
    "cross-env": _env,
    "sudo": _sudo,
    "doas": _sudo,
    "command": _command,
    "builtin": _command,
    "exec": _exec,
    "time": _time,
    "flock": _flock,
    "watch": _watch,
    "parallel": _parallel,
    "xargs": _xargs,
    "nice": _wrapper("n|adjustment="),
    "ionice": _wrapper("c|class= n|classdata="),
    "stdbuf": _wrapper("i|input= o|output= e|error="),
    "xvfb-run": _wrapper("n|server-num= s|server-args= e= f= w="),
    **dict.fromkeys(["timeout", "gtimeout"], _wrapper("s|signal= k|kill-after=", skipped=1)),
    **dict.fromkeys(["strace", "ltrace"], _tracer),
    **dict.fromkeys(["taskset", "chrt", "gosu", "su-exec"], _wrapper(skipped=1)),
    **dict.fromkeys(["nohup", "setsid", "coproc"], _wrapper(detaches=True)),
    **dict.fromkeys(["busybox", "caffeinate", "chronic", "unbuffer", "fakeroot", "noglob"], _wrapper()),
    **dict.fromkeys(["dumb-init", "tini", "nocorrect", "winpty"], _wrapper()),
}

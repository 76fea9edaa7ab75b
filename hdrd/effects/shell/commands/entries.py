"""Commands that create or remove folder entries."""

import errno

from hdrd.effects.files import UNKNOWN, child_of, failure, name_of, parent_of
from hdrd.effects.shell.commands.options import SWITCHES, Options
from hdrd.effects.shell.process import Command, Process
from hdrd.effects.shell.status import OK, ExitStatus
from hdrd.effects.shell.streams import Source
from hdrd.files.view import Folder, Kind, Touched

_RM = Options("r|R|recursive f|force d|dir i interactive?")
_RMDIR = Options("p|parents")
_MKDIR = Options("p|parents m|mode=")
_TOUCH = Options("c|no-create d|date= r|reference= t=")
_SHRED = Options("u|remove n|iterations= s|size=")
_MKTEMP = Options("d|directory u|dry-run p= tmpdir? suffix=")


def is_confirmed(shell: Process) -> bool:
    """Whether a prompt is answered with yes: with nothing piped in, it is not."""
    source = shell.streams.get(0)
    return isinstance(source, Source) and (
        not isinstance(source.data, bytes) or source.data[:1] in (b"y", b"Y")
    )


def remove(shell: Process, word: str, *, recursive: bool = False, empty_folder: bool = False) -> None:
    files = shell.files
    path = shell.path(word, follow=False)
    kind = files.kind(path)
    if kind is None:
        if not files.is_doubtful(path):
            raise failure(errno.ENOENT, word)
        return None
    if name_of(word) in (".", "..", "") or (word.endswith("/") and kind is not Kind.FOLDER):
        raise failure(errno.EINVAL, word)
    if kind is Kind.FOLDER and not recursive:
        names = files.listing(path) if empty_folder else []
        if names and all(isinstance(files.change_at(child_of(path, name)), Touched) for name in names):
            return files.touch(path)
        if names or not empty_folder or files.incomplete:
            raise failure(errno.ENOTEMPTY, word)
    if word.endswith("/") and files.kind(shell.path(word.rstrip("/"), follow=False)) is Kind.LINK:
        # `rm -r link/` empties the folder behind the link, and then fails on the link itself.
        for name in files.listing(path):
            files.remove(child_of(path, name))
        return None
    return files.remove(path)


def _rm(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _RM.read(words)
    mode = arguments.last_of("f i I interactive")
    when = {"i": "always", "I": "once", "interactive": arguments.get("interactive") or "always"}.get(mode)
    asks = when == "always" or (when == "once" and ("r" in arguments or len(arguments.operands) > 3))
    if asks and not is_confirmed(shell):
        return OK

    def remove_one(word: str) -> None:
        try:
            remove(shell, word, recursive="r" in arguments, empty_folder="d" in arguments)
        except FileNotFoundError:
            if "f" not in arguments:
                raise

    if "v" in arguments:
        shell.emit(UNKNOWN)
    return shell.each(arguments.operands, remove_one)


def _unlink(shell: Process, words: list[str]) -> ExitStatus:
    return shell.each(SWITCHES.read(words).operands[:1], lambda word: remove(shell, word))


def _trash(shell: Process, words: list[str]) -> ExitStatus:
    return shell.each(SWITCHES.read(words).operands, lambda word: remove(shell, word, recursive=True))


def _rmdir(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _RMDIR.read(words)

    def remove_folder(word: str) -> None:
        while word := word.rstrip("/"):
            if shell.files.kind(shell.path(word, follow=False)) in (Kind.FILE, Kind.LINK):
                raise failure(errno.ENOTDIR, word)
            remove(shell, word, empty_folder=True)
            word = word.rpartition("/")[0] if "p" in arguments else ""

    status = shell.each(arguments.operands, remove_folder)
    return OK if "ignore-fail-on-non-empty" in arguments else status


def _mkdir(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _MKDIR.read(words)
    files = shell.files

    def make(word: str) -> None:
        path = shell.path(word)
        if "p" not in arguments:
            if files.kind(path) is not None and not files.is_doubtful(path):
                raise failure(errno.EEXIST, word)
            files.require_parent(path)
        files.make_folders(path)

    return shell.each(arguments.operands, make)


def _touch(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _TOUCH.read(words)

    def create(word: str) -> None:
        if shell.files.kind(path := shell.path(word)) is None:
            shell.files.append(path, b"")

    return shell.each([] if "c" in arguments else arguments.operands, create)


def _shred(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _SHRED.read(words)

    def shred(word: str) -> None:
        shell.read(word)
        shell.save(word, UNKNOWN)
        if "u" in arguments:
            remove(shell, word)

    return shell.each(arguments.operands, shred)


def _mktemp(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _MKTEMP.read(words)
    folder = arguments.get("p") or arguments.get("tmpdir")
    if not folder and arguments.operands and not arguments.any_of("t tmpdir"):
        folder = parent_of(shell.absolute(arguments.operands[0]))
    path = shell.path(child_of(folder or "/tmp", f"tmp.\u2400{len(shell.temporary)}"))
    shell.temporary.append(path)
    shell.effects.opaque |= folder not in ("", "/tmp")
    if "u" not in arguments:
        if "d" in arguments:
            shell.files.put(path, Folder())
        else:
            shell.files.write(path, b"")
    shell.emit_text(path + "\n")
    return OK


COMMANDS: dict[str, Command] = {
    "rm": _rm,
    "unlink": _unlink,
    "rmdir": _rmdir,
    "mkdir": _mkdir,
    "touch": _touch,
    "shred": _shred,
    "mktemp": _mktemp,
    **dict.fromkeys(["trash", "trash-put", "rimraf"], _trash),
}

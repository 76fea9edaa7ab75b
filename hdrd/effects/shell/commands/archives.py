"""Compressors and archivers."""

from hdrd.effects.files import UNKNOWN, Unknown, name_of
from hdrd.effects.shell.commands.entries import remove
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.process import Command, Process
from hdrd.effects.shell.status import LIKELY, ExitStatus
from hdrd.files.view import Kind

_COMPRESSOR = Options(
    "c|stdout|to-stdout d|decompress|uncompress k|keep f|force t|test"
    " l|list r|recursive S|suffix= T|threads= o="
)
_TAR = Options(
    "c|create x|extract|get t|list r|append u|update f|file= C|directory="
    " T|files-from= X|exclude-from= exclude="
    " O|to-stdout I|use-compress-program= transform= strip-components="
)
_ZIP = Options("m|move x|exclude= i|include=")
_UNZIP = Options("d= x=")


def _compressor(suffix: str, *, expands: bool = False, keeps: bool = False) -> Command:
    def run(shell: Process, words: list[str]) -> ExitStatus:
        arguments = _COMPRESSOR.read(words)
        files = shell.files
        if arguments.any_of("c t l") or not arguments.operands:
            shell.emit_derived([word.removesuffix(suffix) for word in arguments.operands])
            return LIKELY
        ending = arguments.get("S", suffix)
        expanding = expands or "d" in arguments

        def convert(word: str) -> None:
            path = shell.path(word, follow=False)
            if files.kind(path) is Kind.FOLDER and "r" in arguments:
                inner = [name for name, kind in files.walk(path) if kind is Kind.FILE]
                shell.each([f"{path}/{name}" for name in inner], convert)
                return
            if files.kind(path) is not Kind.FILE or word.endswith(ending) != expanding:
                shell.effects.opaque |= expanding or files.is_doubtful(path)
                return
            target = path.removesuffix(ending) if expanding else path + ending
            target = shell.path(arguments.get("o")) if "o" in arguments else target
            if files.kind(target) is None or "f" in arguments:
                files.write(target, Unknown(frozenset([name_of(target)])) if expanding else UNKNOWN)
                if "rm" in arguments or not (keeps or "k" in arguments):
                    files.remove(path)

        return min(LIKELY, shell.each(arguments.operands, convert))

    return run


def _unpack(shell: Process, words: list[str]) -> ExitStatus:
    shell.files.doubt_changes()
    return run_unknown(shell, words)


def _tar(shell: Process, words: list[str]) -> ExitStatus:
    if words[1:] and not words[1].startswith("-"):
        # In `tar cfz a.tgz`, the letters' values follow in order.
        values = iter(words[2:])
        spelled = [
            word for it in words[1] for word in ([f"-{it}", next(values, "")] if it in "fCTX" else [f"-{it}"])
        ]
        words = [words[0], *spelled, *values]
    arguments = _TAR.read(words)
    if arguments.any_of("I to-command checkpoint-action delete") or not arguments.any_of("c t r u O"):
        return _unpack(shell, words)
    if arguments.any_of("c r u") and arguments.get("f", "-") != "-":
        shell.save(arguments.get("f"), UNKNOWN)
    else:
        shell.emit_derived(arguments.operands)
    if "remove-files" in arguments:
        if arguments.any_of("C T X exclude"):
            return shell.lose_track()
        shell.each(arguments.operands, lambda word: remove(shell, word, recursive=True))
    return LIKELY


def _zip(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _ZIP.read(words)
    archive, *members = arguments.operands or ["-"]
    if archive == "-" or ("m" in arguments and arguments.any_of("x i @")):
        return run_unknown(shell, words)
    shell.save(archive if "." in name_of(archive) else archive + ".zip", UNKNOWN)
    if "m" in arguments:
        shell.each(members, lambda word: remove(shell, word, recursive="r" in arguments))
    return LIKELY


def _unzip(shell: Process, words: list[str]) -> ExitStatus:
    if not _UNZIP.read(words).any_of("l p t v Z"):
        return _unpack(shell, words)
    shell.emit_derived(words)
    return LIKELY


COMMANDS: dict[str, Command] = {
    "gzip": _compressor(".gz"),
    "pigz": _compressor(".gz"),
    "gunzip": _compressor(".gz", expands=True),
    "bzip2": _compressor(".bz2"),
    "bunzip2": _compressor(".bz2", expands=True),
    "xz": _compressor(".xz"),
    "unxz": _compressor(".xz", expands=True),
    "zstd": _compressor(".zst", keeps=True),
    "unzstd": _compressor(".zst", expands=True, keeps=True),
    "tar": _tar,
    "zip": _zip,
    "unzip": _unzip,
}

"""Commands that write the files they name."""

import re

from hdrd.effects.files import UNKNOWN, Data, Unknown, decode, name_of
from hdrd.effects.patch import apply_patch
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.status import FAILED, LIKELY, OK, ExitStatus
from hdrd.effects.shell.streams import Source
from hdrd.files.view import Kind

_MAX_PADDING = 1 << 20
_TEE = Options("a|append")
_TRUNCATE = Options("s|size= r|reference= c|no-create")
_SIZE = re.compile(r"([-+<>]?)([0-9]{1,12})")
_CURL = Options(
    "o|output= O|remote-name X|request= H|header="
    " d|data|data-raw|data-binary|json= u|user= F|form= A= e= m|max-time="
    " w|write-out= b= T= x= r= D|dump-header= c|cookie-jar= K|config= output-dir= connect-timeout= retry="
)
_WGET = Options("O|output-document= q|quiet")
_ICONV = Options("o|output= f|from-code= t|to-code=")
_DOS2UNIX = Options("q|quiet k|keepdate")


def _tee(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _TEE.read(words)
    data = shell.input()
    if not name_of(words[0]).startswith("sponge") or not arguments.operands:
        shell.emit(data)
    return shell.each(arguments.operands, lambda word: shell.save(word, data, append="a" in arguments))


def _resized(content: Data, size: str) -> Data:
    if size == "0":
        return b""
    if not (found := _SIZE.fullmatch(size)) or not isinstance(content, bytes):
        return UNKNOWN
    old, number = len(content), int(found[2])
    sizes = {
        "": number,
        "+": old + number,
        "-": max(old - number, 0),
        "<": min(old, number),
        ">": max(old, number),
    }
    new = sizes[found[1]]
    return content[:new].ljust(new, b"\0") if new - old < _MAX_PADDING else UNKNOWN


def _truncate(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _TRUNCATE.read(words)

    def resize(word: str) -> None:
        path = shell.path(word)
        exists = shell.files.kind(path) is not None
        if "r" in arguments or not known(arguments.get("s")):
            shell.files.touch(path)
        elif exists or "c" not in arguments:
            shell.files.write(path, _resized(shell.read(word) if exists else b"", arguments.get("s")))

    return shell.each(arguments.operands, resize) if arguments.any_of("s r") else FAILED


def _dd(shell: Process, words: list[str]) -> ExitStatus:
    settings = {key: value for key, _, value in (word.partition("=") for word in words[1:])}
    if not known(*settings):
        return run_unknown(shell, words)
    source = settings.get("if", "-")
    is_own_input = "of" in settings and known(source) and shell.path(source) == shell.path(settings["of"])
    if is_own_input and "notrunc" not in settings.get("conv", ""):
        shell.save(source, b"")
    data = b"" if settings.get("count") == "0" else shell.read(source)
    appends = settings.get("oflag") == "append" and settings.get("conv") == "notrunc"
    if data != b"" and not (appends or settings.keys() <= {"if", "of", "bs", "status"}):
        data = shell.derived_from([source])
    if "of" not in settings:
        shell.emit(data)
    elif data == b"" and ("seek" in settings or "notrunc" in settings.get("conv", "")):
        shell.files.touch(shell.path(settings["of"]))
    else:
        shell.save(settings["of"], data, append=appends)
    return OK


def _curl(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _CURL.read(words)
    if arguments.any_of("K J output-dir create-dirs remote-name-all trace trace-ascii stderr etag-save"):
        return run_unknown(shell, words)
    targets = [*arguments.every("o"), *arguments.every("D"), *arguments.every("c")]
    if "O" in arguments:
        targets += [name_of(url.partition("?")[0]) for url in arguments.operands]
    shell.emit(UNKNOWN)
    # A server on this machine may change files on request.
    shell.effects.opaque = True
    shell.each([target for target in targets if target != "-"], lambda word: shell.save(word, UNKNOWN))
    return LIKELY


def _wget(shell: Process, words: list[str]) -> ExitStatus:
    if (target := _WGET.read(words).get("O", "-")) != "-":
        shell.save(target, UNKNOWN)
    return run_unknown(shell, words)


def _iconv(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _ICONV.read(words)
    shell.save(arguments.get("o", "/dev/stdout"), shell.derived_from(arguments.operands))
    return LIKELY


def _convert_line_ends(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _DOS2UNIX.read(words)
    if not arguments.only("q k") or not arguments.operands:
        return run_unknown(shell, words)
    ending = b"\n" if name_of(words[0]) == "dos2unix" else b"\r\n"

    def convert(word: str) -> None:
        content = shell.read(word)
        if shell.files.kind(shell.path(word, follow=False)) is Kind.FILE:
            converted = re.sub(rb"\r?\n", ending, content) if isinstance(content, bytes) else None
            shell.save(word, Unknown(frozenset([name_of(word)])) if converted is None else converted)

    return shell.each(arguments.operands, convert)


def _apply_patch(shell: Process, words: list[str]) -> ExitStatus:
    source = shell.streams.get(0)
    if words[1:]:
        text = words[1]
    elif isinstance(source, Source) and source.text:
        # Codex takes the heredoc as written, without expanding it.
        text = source.written or source.text
    else:
        text = decode(data) if isinstance(data := shell.input(), bytes) else "\0"
    if known(text) and apply_patch(shell.files, shell.path("."), text):
        return LIKELY
    return run_unknown(shell, words)


COMMANDS: dict[str, Command] = {
    "tee": _tee,
    "sponge": _tee,
    "truncate": _truncate,
    "dd": _dd,
    "curl": _curl,
    "wget": _wget,
    "iconv": _iconv,
    "dos2unix": _convert_line_ends,
    "unix2dos": _convert_line_ends,
    "apply_patch": _apply_patch,
    "applypatch": _apply_patch,
}

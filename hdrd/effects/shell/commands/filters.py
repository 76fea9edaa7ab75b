"""Commands that read files or their input and print a version of it."""

import base64
import binascii
import itertools
import re
from collections.abc import Callable

from hdrd.effects.files import UNKNOWN, Data, decode, encode, joined
from hdrd.effects.shell.commands.options import SWITCHES, Arguments, Options
from hdrd.effects.shell.escapes import unescaped
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.status import FAILED, LIKELY, UNKNOWABLE, ExitStatus
from hdrd.effects.shell.streams import OutputFile

Transform = Callable[[bytes, Arguments], Data]
_COUNT = re.compile(r"([-+]?)([0-9]{1,12})")
_CLASSES = {"[:upper:]": "A-Z", "[:lower:]": "a-z", "[:digit:]": "0-9", "[:space:]": "\t-\r "}
_ENDS = Options("n|lines= c|bytes= q|quiet s|sleep-interval= pid=")
_SORT = Options("o|output= k|key= t|field-separator= S= T= r|reverse u|unique")
_UNIQ = Options("f= s= w=")
_CUT = Options("d|delimiter= f|fields= c|characters= b|bytes=")


def lines_of(data: bytes) -> list[bytes]:
    """With their newlines; only a line feed ends a line."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def bare_lines(data: bytes) -> list[bytes]:
    return data.removesuffix(b"\n").split(b"\n") if data else []


def _text(lines: list[bytes]) -> bytes:
    return b"".join(line + b"\n" for line in lines)


def gathered(shell: Process, operands: list[str]) -> tuple[Data, ExitStatus]:
    """The operands' contents in a row, or the input if there are none."""
    pieces: list[Data] = []
    status = shell.each(operands or ["-"], lambda word: pieces.append(shell.read(word)))
    return joined(pieces), status


def _is_output(shell: Process, word: str) -> bool:
    output = shell.streams.get(1)
    return isinstance(output, OutputFile) and known(word, shell.scope.cwd) and shell.path(word) == output.path


def _filter(options: Options, transform: Transform | None, *, copies: bool = True) -> Command:
    """`copies` says that the output may equal the input."""

    def run(shell: Process, words: list[str]) -> ExitStatus:
        if options is _ENDS and words[1:] and words[1][1:].isdecimal() and words[1][0] == "-":
            if len(words) == 2 and not (shell.observed or shell.status_matters):
                return LIKELY  # `| tail -20` ends more commands than anything else.
            words = [words[0], "-n", words[1][1:], *words[2:]]
        arguments = options.read(words)
        operands = arguments.operands
        target = arguments.get("o") if options is _SORT else ""
        if options is _UNIQ and len(operands) == 2:
            target = operands.pop()
        sources = [] if transform is _tr else operands
        if words[0] not in ("stat", "file"):
            shell.note_reads(sources)
        if not (shell.observed or shell.status_matters or target):
            return LIKELY
        if sources and not target and shell.skips_reading():
            return UNKNOWABLE
        if transform is _cat:
            # cat skips a file that is also its output.
            sources = ["/dev/null" if _is_output(shell, word) else word for word in sources]
        data, status = gathered(shell, sources)
        try:
            if not isinstance(data, bytes) or transform is None or not known(*words):
                raise Unsupported
            shell.files.charge(len(data) * 4)
            data = transform(data, arguments)
        except Unsupported:
            if transform is not _cat or arguments.values:
                data = shell.derived_from(sources) if copies else UNKNOWN
        if not target:
            shell.emit(data)
        elif status is not FAILED:
            shell.save(target, data)
        return status if isinstance(data, bytes) else min(status, LIKELY)

    return run


def _require(condition: object) -> None:
    if not condition:
        raise Unsupported


def _cat(data: bytes, arguments: Arguments) -> bytes:
    _require(arguments.only("u"))
    return data


def _end(data: bytes, arguments: Arguments, *, head: bool) -> bytes:
    count = _COUNT.fullmatch(arguments.get("c") or arguments.get("n", "10"))
    if not count or len(arguments.operands) > 1 or not arguments.only("n c q"):
        raise Unsupported
    number = int(count[2])
    lines = [] if "c" in arguments else lines_of(data)
    total = len(data) if "c" in arguments else len(lines)
    if head:
        part = slice(max(total - number, 0) if count[1] == "-" else number)
    else:
        part = slice(max(number - 1 if count[1] == "+" else total - number, 0), None)
    return data[part] if "c" in arguments else b"".join(lines[part])


def _sort(data: bytes, arguments: Arguments) -> Data:
    _require(arguments.only("o r u"))
    lines = set(bare_lines(data)) if "u" in arguments else bare_lines(data)
    # The locale is unknown: it sorts by bytes, or ignores case and punctuation.
    by_bytes = sorted(lines, reverse="r" in arguments)
    by_letters = sorted(
        by_bytes, key=lambda line: re.sub(rb"[\W_]", b"", line).lower(), reverse="r" in arguments
    )
    if by_bytes == by_letters:
        return _text(by_bytes)
    _require(data not in (_text(by_bytes), _text(by_letters)))
    return UNKNOWN


def _uniq(data: bytes, arguments: Arguments) -> bytes:
    _require(not arguments.values)
    return _text([line for line, _ in itertools.groupby(bare_lines(data))])


def _tac(data: bytes, arguments: Arguments) -> bytes:
    _require(not arguments.values and len(arguments.operands) < 2)
    return b"".join(reversed(lines_of(data)))


def _characters(written: str) -> bytes:
    for name, members in _CLASSES.items():
        written = written.replace(name, members)
    _require("[" not in written and written.isascii() and len(written) < 256)
    spelled = encode(unescaped(written))
    return re.sub(rb"(?s)(.)-(.)", lambda span: bytes(range(span[1][0], span[2][0] + 1)), spelled)


def _tr(data: bytes, arguments: Arguments) -> bytes:
    sets = list(map(_characters, arguments.operands))
    if "d" in arguments and arguments.only("d") and len(sets) == 1:
        return data.translate(None, sets[0])
    _require(not arguments.values and len(sets) == 2 and sets[1])
    return data.translate(bytes.maketrans(sets[0], sets[1].ljust(len(sets[0]), sets[1][-1:])[: len(sets[0])]))


def _cut(data: bytes, arguments: Arguments) -> bytes:
    if span := re.fullmatch(r"([1-9][0-9]{0,8})?-([0-9]{1,9})?", arguments.get("c") or arguments.get("b")):
        _require(data.isascii() and arguments.only("c b"))
        return _text([line[int(span[1] or 1) - 1 : int(span[2] or len(line))] for line in bare_lines(data)])
    delimiter, number = encode(arguments.get("d", "\t")), arguments.get("f")
    _require(arguments.only("d f") and len(delimiter) == 1 and re.fullmatch("[1-9][0-9]?", number))
    rows = [line.split(delimiter) for line in bare_lines(data)]
    return _text([b"".join(row[int(number) - 1 : int(number)] if len(row) > 1 else row) for row in rows])


def _base64(data: bytes, arguments: Arguments) -> bytes:
    if not arguments.values:
        return base64.encodebytes(data)
    _require("d" in arguments)
    try:
        return base64.b64decode(data.replace(b"\n", b""), validate=True)
    except binascii.Error:
        raise Unsupported from None


def _wc(data: bytes, arguments: Arguments) -> bytes:
    _require(not arguments.operands and list(arguments.values) in (["l"], ["c"]))
    return b"%d\n" % (data.count(b"\n") if "l" in arguments else len(data))


def _rev(data: bytes, arguments: Arguments) -> bytes:
    _require(data.endswith(b"\n"))
    return _text([encode(decode(line)[::-1]) for line in bare_lines(data)])


_REFORMATTERS = "less more bat fmt fold expand unexpand column paste join comm envsubst zcat bzcat xzcat"
_DESCRIBERS = "nl od hexdump strings file stat cksum sum md5 md5sum sha1sum sha256sum sha512sum shasum b2sum"
COMMANDS: dict[str, Command] = {
    "cat": _filter(SWITCHES, _cat),
    "head": _filter(_ENDS, lambda data, arguments: _end(data, arguments, head=True)),
    "tail": _filter(_ENDS, lambda data, arguments: _end(data, arguments, head=False)),
    "sort": _filter(_SORT, _sort),
    "uniq": _filter(_UNIQ, _uniq),
    "tac": _filter(SWITCHES, _tac),
    "tr": _filter(SWITCHES, _tr),
    "cut": _filter(_CUT, _cut),
    "base64": _filter(Options("d|D|decode w|wrap="), _base64),
    "wc": _filter(Options("l|lines c|bytes"), _wc, copies=False),
    "rev": _filter(SWITCHES, _rev),
    **dict.fromkeys(_REFORMATTERS.split(), _filter(Options("w|width= t= s= d="), None)),
    **dict.fromkeys(
        _DESCRIBERS.split(), _filter(Options("a= b= w= t= j= N= A= format="), None, copies=False)
    ),
}

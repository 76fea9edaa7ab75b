"""Programs that change no file's content, always or with certain arguments."""

import contextlib
import re

from hdrd.effects.files import UNKNOWN, name_of
from hdrd.effects.shell.commands import awk_script
from hdrd.effects.shell.commands.filters import bare_lines, gathered
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.status import LIKELY, OK, UNKNOWABLE, ExitStatus

_REPORTS = (
    "date cal uname hostname whoami id groups who w uptime nproc arch tty locale getconf printenv df du free"
    " ps top lsof ss netstat dirs jobs history help man apropos whatis info tput clear yes expr bc factor"
    " numfmt lsb_release lscpu lsblk sw_vers uuidgen dig nslookup host"
    " getent cloc tokei eza exa lsattr getfacl"
    " namei ldd nm objdump readelf shellcheck times ulimit alias compgen"
)
_SILENT = "sleep sync umask unalias kill pkill killall chmod chown chgrp chattr setfacl renice stty"
_TESTS = "which type hash whereis pgrep pidof ping mountpoint"
_HDR_QUERIES = frozenset("check validate status list show inspect why log trace schema recall doctor".split())
_HDR_WRITING_OPTIONS = frozenset({"--fix", "--output", "--out", "-o", "--write", "--save"})
_HDR = Options("root=")
_TREE = Options("o= L= I= P=")
_FD = Options("x|exec X|exec-batch")
_AWK = Options("F= v= f|file= i|include= e|source=", in_order=True)
_AWK_EFFECTS = re.compile(r"\b(?:system|getline)\b|@(?:include|load)")
_AWK_PRINT = re.compile(r"\bprintf?\b[^;}\n]*")
_AWK_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"')


def _report(shell: Process, words: list[str]) -> ExitStatus:
    shell.emit(UNKNOWN)
    return LIKELY


def _test(shell: Process, words: list[str]) -> ExitStatus:
    shell.emit(UNKNOWN)
    return UNKNOWABLE


def _silent(shell: Process, words: list[str]) -> ExitStatus:
    return OK if name_of(words[0]) == "sleep" else LIKELY


def _hdr(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _HDR.read(words)
    own = words[: words.index("--")] if "--" in words else words
    subcommand = (arguments.operands or ["list"])[0]
    writes = any(word.partition("=")[0] in _HDR_WRITING_OPTIONS for word in own)
    if "--help" in own or (subcommand in _HDR_QUERIES and not writes):
        return _report(shell, words)
    if subcommand == "restore":
        shell.files.doubt_changes()
    return run_unknown(shell, words)


def _tree(shell: Process, words: list[str]) -> ExitStatus:
    if target := _TREE.read(words).get("o"):
        shell.save(target, UNKNOWN)
    return _report(shell, words)


def _fd(shell: Process, words: list[str]) -> ExitStatus:
    start = next((at for at, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")), 0)
    if start:
        command = [re.sub(r"\{[/.]*\}", "\0", word) for word in words[start + 1 :] if word != ";"]
        shell.maybe(lambda: shell.run_program([*command, "\0"]))
    elif _FD.read(words).any_of("x X"):
        shell.lose_track()
    return _report(shell, words)


def _awk(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _AWK.read(words)
    program, *paths = arguments.every("e") + arguments.operands or [""]
    paths = [path for path in paths if "=" not in path]
    shell.note_reads(paths)
    code = _AWK_STRING.sub('""', program)
    redirects = any(">" in found or "|" in found for found in _AWK_PRINT.findall(code))
    if redirects or _AWK_EFFECTS.search(code) or not known(program) or not arguments.only("F v e i"):
        return run_unknown(shell, words)
    if "inplace" in arguments.every("i"):
        return shell.each(paths, lambda path: shell.files.touch(shell.path(path, follow=False)))
    if shell.observed and paths and shell.skips_reading():
        return UNKNOWABLE
    # Without its last newline, a file would run into the next one.
    if shell.observed and arguments.only("F") and len(arguments.operands) == len(paths) + 1 <= 2:
        data, status = gathered(shell, paths)
        if isinstance(data, bytes) and status is OK:
            with contextlib.suppress(Unsupported):
                shell.emit(awk_script.output(shell.files, program, arguments.get("F", " "), bare_lines(data)))
                return OK
    shell.emit_derived(paths)
    return UNKNOWABLE if "exit" in code else LIKELY


COMMANDS: dict[str, Command] = {
    **dict.fromkeys(_REPORTS.split(), _report),
    **dict.fromkeys(_SILENT.split(), _silent),
    **dict.fromkeys(_TESTS.split(), _test),
    **dict.fromkeys(["awk", "gawk", "mawk", "nawk"], _awk),
    "hdr": _hdr,
    "tree": _tree,
    "fd": _fd,
    "fdfind": _fd,
}

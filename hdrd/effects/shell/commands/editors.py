"""sed and perl, which may edit files in place."""

import re
import sys
from collections.abc import Callable

from hdrd.effects.files import UNKNOWN, Data, Unknown, decode, name_of
from hdrd.effects.shell.commands import sed_script
from hdrd.effects.shell.commands.filters import gathered
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.perl_script import OneLiner
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.commands.sed_run import Run
from hdrd.effects.shell.process import Command, Process
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.status import FAILED, LIKELY, UNKNOWABLE, ExitStatus
from hdrd.files.view import Kind, Link

_SED_COMMON = (
    "e|expression= f|file= n|quiet|silent E|r|regexp-extended l|line-length= z|null-data s|separate "
)
_GNU_SED = Options(_SED_COMMON + "i|in-place?")
_SED = Options(_SED_COMMON + "i=") if sys.platform == "darwin" else _GNU_SED
_PERL = Options("e|E= i? I= M? m? F? C? x?", in_order=True)
_PLAIN_TEXT = re.compile(r"[^*+?{\[]*")
Editor = Callable[[bytes], Data]
"""Raises Unsupported where it cannot tell."""


def _edited(edit: Editor, content: Data) -> Data | None:
    try:
        return edit(content) if isinstance(content, bytes) else None
    except Unsupported:
        return None


def _print_edited(shell: Process, edit: Editor, paths: list[str]) -> ExitStatus:
    shell.note_reads(paths)
    if not shell.observed:
        return LIKELY
    if paths and shell.skips_reading():
        return UNKNOWABLE
    content, status = gathered(shell, paths)
    result = _edited(edit, content)
    shell.emit(shell.derived_from(paths) if result is None else result)
    return status


def _edit_in_place(
    shell: Process, edit: Editor, paths: list[str], backup: str, *, follow: bool
) -> ExitStatus:
    files = shell.files

    def rewrite(word: str) -> None:
        path = shell.path(word, follow=follow)
        content = files.content(shell.path(word))
        result = _edited(edit, content)
        is_link = files.kind(path) is Kind.LINK
        if files.stale and not shell.doubt:
            shell.effects.late_edits.append(path)
        if backup:
            copy = shell.path(backup.replace("*", word) if "*" in backup else word + backup, follow=False)
            if is_link:
                files.put(copy, Link(files.target(path)))
            else:
                files.write(copy, content)
        if result is None and not isinstance(content, bytes):
            # Nothing more is known than before, except that it may differ from what it was like.
            result = content if content.like or files.is_doubtful(path) else UNKNOWN
        if result != content or is_link or isinstance(result, Unknown):
            if is_link or path in files.hard_links:
                files.remove(path)
            files.write(path, Unknown(frozenset([name_of(path)])) if result is None else result)

    return shell.each(paths, rewrite) if paths else FAILED


def _refuse(content: bytes) -> Data:
    raise Unsupported


def _sed(shell: Process, words: list[str]) -> ExitStatus:
    arguments = (_GNU_SED if name_of(words[0]) == "gsed" else _SED).read(words)
    scripts, paths = arguments.every("e").copy(), arguments.operands
    for name in arguments.every("f"):
        scripts.append(decode(data) if isinstance(data := shell.read(name), bytes) else "\0")
    if not scripts:
        scripts, paths = paths[:1], paths[1:]
    script = "\n".join(scripts)

    def edit(content: bytes) -> Data:
        if b"\0" in content:
            raise Unsupported
        result = Run(shell, program, arguments, content).output()
        if b"\0" not in result:
            return result
        # An unknown value may be the one that is there already, as when `version = .*` is set.
        replaces_words = all(_PLAIN_TEXT.fullmatch(each.tail.get("pattern", "")) for each in program)
        return UNKNOWN if replaces_words or _inserts_surely(result, content) else _refuse(content)

    editor: Editor = edit
    try:
        program = sed_script.read_script(script)
    except Unsupported:
        editor = _refuse
        shell.lose_track()
    else:
        for instruction in program:
            if instruction.verb == "w":
                shell.save(instruction.tail["text"], shell.derived_from(paths))
    if "i" not in arguments:
        return _print_edited(shell, editor, paths)
    return _edit_in_place(shell, editor, paths, arguments.get("i"), follow="follow-symlinks" in arguments)


def _inserts_surely(result: bytes, content: bytes) -> bool:
    """Whether no value for the result's unknown stretches could make it equal the content."""
    head, *middle, tail = result.split(b"\0")
    position = len(head)
    for piece in middle:
        if (found := content.find(piece, position)) < 0:
            return True
        position = found + len(piece)
    return not (content.startswith(head) and content.endswith(tail, position))


def _perl(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _PERL.read(words)
    if "e" not in arguments or not arguments.any_of("p n"):
        return run_unknown(shell, words)
    editor: Editor
    try:
        editor = OneLiner(shell.files, arguments).output
    except Unsupported:
        editor = _refuse
        shell.lose_track(arguments.every("e"))
    if "i" not in arguments:
        return _print_edited(shell, editor, arguments.operands)
    # Perl only warns about a file that it cannot open.
    return max(LIKELY, _edit_in_place(shell, editor, arguments.operands, arguments.get("i"), follow=False))


COMMANDS: dict[str, Command] = {"sed": _sed, "gsed": _sed, "perl": _perl}

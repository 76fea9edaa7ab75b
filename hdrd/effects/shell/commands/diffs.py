"""`patch` and `git apply`, where a unified diff is in plain sight and fits."""

import contextlib
import re

from hdrd.effects.edits import Misfit
from hdrd.effects.files import Data, decode, name_of, parent_of
from hdrd.effects.patch import Chunk, updated
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.process import Command, Process, UnknownPath
from hdrd.effects.shell.status import LIKELY, ExitStatus

_OPTIONS = Options(
    "p|strip= i|input= s|q|silent|quiet v|verbose N|forward u|unified f|force t|batch whitespace="
)
_HUNK = re.compile(r"@@ -[0-9]+(?:,([0-9]{1,9}))? \+[0-9]+(?:,([0-9]{1,9}))? @@")
_File = tuple[str, str, list[Chunk]]


def _read_diff(text: str) -> list[_File]:
    sections: list[_File] = [("", "", [])]
    lines = iter(text.split("\n"))
    old_name = ""
    for line in lines:
        if line.startswith(("\\", "rename ", "copy ", "GIT binary")):
            raise Misfit
        if line.startswith("--- "):
            old_name = line[4:].partition("\t")[0]
        elif line.startswith("+++ "):
            sections.append((old_name, line[4:].partition("\t")[0], []))
        elif hunk := _HUNK.match(line):
            chunk = Chunk()
            while (len(chunk.old), len(chunk.new)) != (int(hunk[1] or 1), int(hunk[2] or 1)):
                chunk.add(next(lines, "?"))
            sections[-1][2].append(chunk)
    return [section for section in sections if section[2]]


def _outcome(shell: Process, diff: Data, strip: str, named: list[str]) -> dict[str, Data | None]:
    """Each file's new content, or None if it is deleted."""
    if not isinstance(diff, bytes) or (strip and not strip.isdecimal()):
        raise Misfit
    outcome: dict[str, Data | None] = {}
    for old_name, new_name, chunks in _read_diff(decode(diff)):
        name = old_name if new_name == "/dev/null" else new_name
        name = "/".join(name.split("/")[int(strip[:4]) :]) if strip else name_of(name)
        path = shell.path(named[0] if named else name)
        creates = old_name == "/dev/null"
        if creates != (shell.files.kind(path) is None) or not (creates or all(each.old for each in chunks)):
            raise Misfit
        content = b"" if creates else shell.files.content(path)
        if isinstance(content, bytes) and (b"\r" in content or content[-1:] not in (b"", b"\n")):
            raise Misfit
        content = updated(shell.files, content, chunks)
        outcome[path] = None if new_name == "/dev/null" else content
    return outcome


def apply_diff(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _OPTIONS.read(words)
    shell.emit_derived([])
    if arguments.any_of("dry-run check stat numstat summary") and "apply" not in arguments:
        return LIKELY
    is_git = words[0] == "apply"
    named, sources = ([], arguments.operands) if is_git else (arguments.operands[:1], arguments.operands[1:])
    outcome = {}
    if arguments.only("p i s v N u f t index") and len(sources) < 2:
        with contextlib.suppress(Misfit, OSError, UnknownPath):
            diff = shell.read(arguments.get("i", "".join(sources) or "-"))
            outcome = _outcome(shell, diff, arguments.get("p", "1" * is_git), named)
    if not outcome:
        shell.files.doubt_changes()
    for path, content in outcome.items():
        if content is None:
            shell.files.remove(path)
        else:
            shell.files.make_folders(parent_of(path))
            shell.files.write(path, content)
    return shell.lose_track()


COMMANDS: dict[str, Command] = {"patch": apply_diff}

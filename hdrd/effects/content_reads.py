"""The files at whose content a call is aimed. Worked out on demand, since few rules ask."""

import contextlib
import itertools
import re
from collections.abc import Iterable

from hdrd.effects.files import SimulatedFiles, child_of, name_of
from hdrd.effects.inline_code import names_in
from hdrd.effects.model import UNKNOWN_WORD, Command, Effects
from hdrd.effects.shell.commands.git_state import WorkTree
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.script import run_script
from hdrd.files.view import Kind, View

_LISTING = frozenset(
    "ls ll eza exa tree test [ stat file find fd fdfind du df rm rmdir unlink shred trash trash-put rimraf"
    " mkdir echo printf chmod chown chgrp chattr lsattr getfacl setfacl namei basename dirname realpath"
    " readlink which type cd pushd tee sponge truncate ln export local declare readonly unset set read lsof"
    " touch true : hdr mktemp wget".split()
)
_EMULATED = frozenset("grep egrep fgrep rg sed gsed awk gawk mawk nawk jq".split())
"""Their first operand is no file. Their emulators put the files in `Effects.inputs`."""
_SEARCHES = frozenset("grep egrep fgrep rg ag ack wc".split())
_COPIERS = frozenset("cp mv install rsync scp".split())
_TAKE_FOLDERS = _COPIERS | {"tar", "zip", "7z", "diff", "ag", "ack"}
_NOT_CONTENT = frozenset(
    "--env-file --env-file-if-exists --envfile --exclude --ignore --ignore-pattern -o --output".split()
)
_COPY = Options("t|target-directory= S|suffix= exclude= include= m|mode= e|rsh=")
_GIT = Options("C= c= git-dir= work-tree=", in_order=True)
_GIT_SHOWING = frozenset("show diff blame annotate cat-file archive diff-index diff-files difftool".split())
_GIT_SUMMARY = re.compile(
    r"--(?:stat|numstat|shortstat|name-only|name-status|quiet|no-patch|summary)|-[set]$"
)
_GIT_PATCH = re.compile(r"-[puL]|--patch")
_GIT_OBJECT = re.compile(r"(?::[0-3]|[^:]*):(.+)")
_ATTACHED = re.compile(r"(?:-[A-Za-z]@|[^=@]*=[@<]?|@|file://)([^;]+)")


def content_reads(effects: Effects, view: View) -> list[str]:
    """Real paths. A folder stands for a search or a copy of all that is in it."""
    if (line := effects.line) and any(map(_hides_its_files, effects.commands)):
        scripted = [command for command in effects.commands if command.via]
        effects = Effects()
        run_script(
            line.text, SimulatedFiles(view), effects, line.cwd, line.home, roughly=False, thoroughly=True
        )
        effects.commands += scripted
    files = SimulatedFiles(view)
    found = [*effects.reads, *effects.inputs]
    for command in effects.commands:
        is_wrapper = command.ended > command.started + 1
        name = name_of(command[0])
        if name == "git":
            found += _of_git(command, files)
        elif name not in _LISTING and not is_wrapper:
            kinds = (Kind.FILE, Kind.FOLDER) if name in _TAKE_FOLDERS else (Kind.FILE,)
            paths = real_paths(_operands(name, command), command.cwd, files)
            found += [path for path in paths if files.kind(path) in kinds]
    return list(dict.fromkeys(found))


def _hides_its_files(command: Command) -> bool:
    """`find . | xargs grep` is a recursive search, which is aimed at no file."""
    return UNKNOWN_WORD in command[1:] and name_of(command[0]) not in _LISTING | _SEARCHES


def _operands(name: str, command: Command) -> list[str]:
    pairs = list(itertools.pairwise(command))
    if name in _EMULATED:
        flags = ("-f", "--file", "--from-file")
        named = [
            command[at] for at in range(3, len(command)) if command[at - 2] in ("--rawfile", "--slurpfile")
        ]
        return named + [word for before, word in pairs if before in flags]
    if name in _COPIERS:
        arguments = _COPY.read(list(command))
        return arguments.operands if "t" in arguments else arguments.operands[:-1]
    words = [
        word
        for before, word in pairs
        if before not in _NOT_CONTENT and word.partition("=")[0] not in (*_NOT_CONTENT, "of")
    ]
    return words + [found[1] for word in words if (found := _ATTACHED.match(word))] + names_in(command)


def _of_git(command: Command, files: SimulatedFiles) -> list[str]:
    arguments = _GIT.read(list(command))
    name, *words = arguments.operands or [""]
    if name == "grep":
        name, words = "show", words[words.index("--") :] if "--" in words else words[-1:] * (len(words) > 1)
    shows = name in _GIT_SHOWING or (name in ("log", "whatchanged") and any(map(_GIT_PATCH.match, words)))
    if not shows or (any(map(_GIT_SUMMARY.match, words)) and name != "blame" and "-p" not in words):
        return []
    cwd = command.cwd
    for folder in arguments.every("C"):
        cwd = next(iter(real_paths([folder], cwd, files)), None)
    found = [path for path in real_paths(words, cwd, files) if files.kind(path) is not None]
    for path in [each[1] for word in words if (each := _GIT_OBJECT.fullmatch(word))] if cwd else ():
        with contextlib.suppress(OSError, Unsupported):
            top = cwd if path.startswith(("./", "../")) else WorkTree(files, cwd or "/").root
            found += [real for real in real_paths([path], top, files) if files.kind(real) is not Kind.FOLDER]
    return found


def real_paths(words: Iterable[str], cwd: str | None, files: SimulatedFiles) -> list[str]:
    paths = []
    for word in words:
        if word and UNKNOWN_WORD not in word and (cwd or word.startswith("/")):
            with contextlib.suppress(OSError, ValueError):
                paths.append(files.real(word if word.startswith("/") else child_of(cwd or "/", word)))
    return paths

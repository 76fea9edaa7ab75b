"""The files at whose content a call is aimed. Worked out on demand, since few rules ask."""

import contextlib
import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from hdrd.effects.files import MAX_PATH, SimulatedFiles, child_of, name_of
from hdrd.effects.inline_code import inline_code, names_in
from hdrd.effects.model import (
    UNKNOWN_WORD,
    Command,
    Edit,
    Effects,
    Line,
    NotebookEdit,
    Opaque,
    Patch,
    Read,
    Request,
)
from hdrd.effects.shell.commands.git_state import GitCheckout
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.script import run_script
from hdrd.files.view import Kind, View, is_within, resolve

_LISTING = frozenset(
    "ls ll eza exa tree test [ stat file find fd fdfind du df rm rmdir unlink shred trash trash-put rimraf"
    " mkdir echo printf chmod chown chgrp chattr lsattr getfacl setfacl namei basename dirname realpath"
    " readlink which type cd pushd tee sponge truncate ln export local declare readonly unset set read lsof"
    " touch true : hdr mktemp wget".split()
)
_EMULATED = frozenset("sed gsed awk gawk mawk nawk jq".split())
"""Their first operand is no file. Their emulators put the files in `Effects.inputs`."""
_SEARCHES = frozenset("grep egrep fgrep rg ag ack wc".split())
_COPIERS = frozenset("cp mv install rsync scp".split())
_TAKE_FOLDERS = _COPIERS | {"tar", "zip", "7z", "diff"}
_READERS = frozenset(
    "cat tac nl head tail less more bat batcat strings xxd od hexdump base64 source .".split()
)
"""Any operand of these is a file, even one that an earlier command of the call has yet to make."""
_FILES = (Kind.FILE, Kind.OTHER, None)
_SEARCHING = "e|regexp= f|file= m|max-count= A|after-context= B|before-context= C|context= "
_GREP = Options(_SEARCHING + "r|R|recursive g|include= exclude= exclude-dir= d|directories= D=")
_RIPGREP = Options(
    _SEARCHING + "g|glob|iglob= t|type= T|type-not= r|replace= j|threads= M|max-columns= d|max-depth= sort="
    " color= E|encoding= ignore-file= max-filesize= type-add="
)
_AG = Options("m|max-count= A= B= G|file-search-regex= ignore= ignore-dir= depth= files|g|f")
_SEARCH_OPTIONS = {
    "grep": _GREP,
    "egrep": _GREP,
    "fgrep": _GREP,
    "zgrep": _GREP,
    "rg": _RIPGREP,
    "ag": _AG,
    "ack": _AG,
}
_PATCHED = re.compile(r"^\*\*\* Update File: (.+)", re.MULTILINE)
_REDIRECTED = re.compile(r"""(?<!<)<\s*["']?([^\s<>"'();&|]+)""")
_BRACES = re.compile(r"([^{]*)\{([^}]*)\}(.*)")
_MAX_ALTERNATIVES = 50
_NOT_CONTENT = frozenset(
    "--env-file --env-file-if-exists --envfile --exclude --ignore --ignore-pattern -o --output"
    " --title --body --subject --message -m --name -k -out -keyout".split()
)
_MENTION = re.compile(
    r"""(?:\b(?:exists|isfile|stat|getsize|remove|unlink|rm|chmod|print|log|count|endswith|startswith|includes"""
    r"""|write|append|replace)(?:File)?(?:Sync)?\(|[!=]= ?)["']([^"'\n]{1,1024})["']"""
    r"""|["']([^"'\n]{1,1024})["'](?:\)\.(?:exists|is_file|stat|unlink|touch|write_)"""
    r"""|, ?["'][wax]b?["']| (?:not )?in )"""
)
"""A string in inline code that is tested, printed or written to, and not read."""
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
    """Real paths, and the symlinks by which the call reaches them.

    A folder stands for a search or a copy of all that is in it. A search for files of some name gives a
    path of that name in the searched folder: `--include '*.pem'` gives `.pem`.
    """
    files = SimulatedFiles(view, effects.real_folders)
    if effects.line:
        return list(dict.fromkeys(_of_shell(effects, effects.line, files)))
    return _of_tool(effects.request, files) if effects.request else effects.reads


def _of_tool(request: Request, files: SimulatedFiles) -> list[str]:
    words: Sequence[str] = ()
    filters: Sequence[str] = ()
    match action := request.action:
        case Read():
            words, filters = action.paths, action.filters
        case Opaque():
            words = action.reads
        case Edit(path, replacements) if any(each.old for each in replacements):
            words = [path]
        case NotebookEdit(path):
            words = [path]
        case Patch(text):
            words = [path.strip() for path in _PATCHED.findall(text)]
    words = [request.home + word[1:] if word.startswith("~/") else word for word in words]
    if filters:
        return _of_search(words or ["."], filters, request.cwd, files)
    return _paths(words, request.cwd, files, _FILES)  # Given a folder, such a tool lists it.


def _of_shell(effects: Effects, line: Line, files: SimulatedFiles) -> Iterator[str]:
    if any(map(_hides_its_files, effects.commands)):
        scripted = [command for command in effects.commands if command.via]
        effects = Effects()
        simulated = SimulatedFiles(files.base)
        run_script(line.text, simulated, effects, line.cwd, line.home, roughly=False, thoroughly=True)
        effects.commands += scripted
    inputs = {path: None for path in (*effects.reads, *effects.inputs) if files.kind(path) is not Kind.FOLDER}
    yield from inputs
    # The emulators give real paths. The symlinks on the way show only in the words.
    spelled = {(word, line.cwd) for word in _REDIRECTED.findall(line.text)}
    for command in effects.commands:
        name, cwd = name_of(command[0]), command.cwd
        if name == "xargs" and command[1:2] in (("-a",), ("--arg-file",)):
            yield from _paths(command[2:3], cwd, files)
        if not command.can_run or command.is_wrapper or name in _LISTING:
            continue
        if name == "git":
            yield from _of_git(command, files)
        elif name in _SEARCH_OPTIONS:
            yield from _of_grep(name, command, effects, files)
        else:
            kinds = [Kind.FILE, *[Kind.FOLDER] * (name in _TAKE_FOLDERS), *[None] * (name in _READERS)]
            yield from _paths(_operands(name, command), cwd, files, kinds)
        if cwd and name in _EMULATED:
            spelled.update((word, cwd) for word in command[1:])
    for word, folder in spelled if inputs else ():
        if (names := _paths([word], folder, files)) and names[0] in inputs:
            yield from names


def _of_grep(name: str, command: Command, effects: Effects, files: SimulatedFiles) -> list[str]:
    arguments = _SEARCH_OPTIONS[name].read(list(command))
    if "files" in arguments:
        return []
    paths = arguments.operands if arguments.any_of("e f") else arguments.operands[1:]
    found = _paths(arguments.every("f"), command.cwd, files, _FILES)
    if UNKNOWN_WORD in paths:
        finders = [each for each in effects.commands if name_of(each[0]) == "find"]
        found += [path for finder in finders[:_MAX_ALTERNATIVES] for path in _of_find(finder, files)]
    if name.endswith("grep") and "r" not in arguments and arguments.get("d") != "recurse":
        return found + _paths(paths, command.cwd, files, _FILES)
    return found + _of_search(paths or ["."], arguments.every("g"), command.cwd, files)


def _of_find(command: Command, files: SimulatedFiles) -> list[str]:
    """What a search is aimed at when this `find` feeds it."""
    tops = list(itertools.takewhile(lambda word: word[:1] not in "-(!", command[1:]))
    filters = [
        command[at + 1]
        for at in range(1, len(command) - 1)
        if command[at] in ("-name", "-iname") and command[at - 1] not in ("!", "-not")
    ]
    return _of_search(tops or ["."], [] if "-prune" in command else filters, command.cwd, files)


def _of_search(
    words: Sequence[str], filters: Sequence[str], cwd: str | None, files: SimulatedFiles
) -> list[str]:
    globs = [glob for each in filters if not each.startswith("!") for glob in _alternatives(each)]
    names = [name for glob in globs[:_MAX_ALTERNATIVES] if (name := _shortest_match(glob))]
    tops = _paths(words, cwd, files)
    return tops + [
        path for top in tops if files.kind(top) is Kind.FOLDER for path in _paths(names, top, files)
    ]


def _alternatives(glob: str) -> list[str]:
    """`*.{a,b}` is `*.a` and `*.b`. Claude Code also takes a list with commas or blanks."""
    if found := _BRACES.fullmatch(glob[:MAX_PATH]):
        return [found[1] + each + found[3] for each in found[2].split(",")]
    return glob.replace(",", " ").split()


def _shortest_match(glob: str) -> str:
    return glob.replace("**/", "").replace("*", "").strip("/")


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
    if name == "zip":
        return list(itertools.takewhile(lambda word: word not in ("-x", "--exclude"), command[1:]))
    words = [
        word
        for before, word in pairs
        if before not in _NOT_CONTENT and word.partition("=")[0] not in (*_NOT_CONTENT, "of")
    ]
    return words + [found[1] for word in words if (found := _ATTACHED.match(word))] + _read_by_code(command)


def _read_by_code(command: Command) -> list[str]:
    if not (code := inline_code(command)):
        return []
    mentions = Counter(first or second for first, second in _MENTION.findall(code))
    names = names_in(command)
    return [
        name for name in names if not 0 < code.count(f"'{name}'") + code.count(f'"{name}"') <= mentions[name]
    ]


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
    found = _paths(words, cwd, files, (Kind.FILE, Kind.FOLDER))
    for path in [each[1] for word in words if (each := _GIT_OBJECT.fullmatch(word))] if cwd else ():
        with contextlib.suppress(OSError, Unsupported):
            top = cwd if path.startswith(("./", "../")) else GitCheckout(files, cwd or "/").root
            found += [real for real in real_paths([path], top, files) if files.kind(real) is not Kind.FOLDER]
    return found


def real_paths(words: Iterable[str], cwd: str | None, files: SimulatedFiles) -> list[str]:
    paths = []
    for word in words:
        if word and UNKNOWN_WORD not in word and (cwd or word.startswith("/")):
            with contextlib.suppress(OSError, ValueError):
                paths.append(files.real(word if word.startswith("/") else child_of(cwd or "/", word)))
    return paths


def _paths(
    words: Iterable[str], cwd: str | None, files: SimulatedFiles, kinds: Container[Kind | None] | None = None
) -> list[str]:
    """For each word that leads to one of `kinds`: its real path, and its path by each symlink on the way."""
    paths = []
    for word in words:
        for real in real_paths([word], cwd, files):
            if kinds is None or files.kind(real) in kinds:
                paths.append(real)
                written = posixpath.join(cwd or "/", word)
                if real != posixpath.normpath(written):
                    paths += _by_links(written, real, files)
    return paths


def _by_links(written: str, real: str, files: SimulatedFiles) -> list[str]:
    links: list[str] = []
    resolve(files, written, links=links)
    targets = ((link, resolve(files, link)) for link in links)
    return [link + real.removeprefix(target) for link, target in targets if is_within(real, target)]

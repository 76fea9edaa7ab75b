"""grep, and the lists of files that ripgrep and `git grep` find."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from hdrd.effects.files import UNKNOWN, Unknown, child_of, encode, name_of
from hdrd.effects.shell.commands.filters import lines_of
from hdrd.effects.shell.commands.git_state import GitCheckout
from hdrd.effects.shell.commands.options import Arguments, Options
from hdrd.effects.shell.process import Command, Process, UnknownPath, known
from hdrd.effects.shell.regexes import Unsupported, compiled, escaped, posix_regex, wildcard, wildcard_regex
from hdrd.effects.shell.status import FAILED, UNKNOWABLE, ExitStatus, status_of
from hdrd.files.view import Kind

MAX_SEARCHED_FILES = 500
MAX_SEARCHED_LINES = 20_000
_COMMON = (
    "e|regexp= f|file= m|max-count= A|after-context= B|before-context="
    " C|context= i|ignore-case v|invert-match"
    " w|word-regexp x|line-regexp F|fixed-strings l|files-with-matches q|quiet|silent"
    " c|count n|line-number o|only-matching "
)
_GREP = Options(
    _COMMON
    + "r|R|recursive E|extended-regexp L|files-without-match Z|null include= exclude= exclude-dir= d= D="
)
_RIPGREP = Options(
    _COMMON
    + "g|glob= iglob= t|type= T|type-not= r|replace= j|threads= M|max-columns= d|max-depth= sort= pre="
    " color= max-filesize= E|encoding= Z|0|null"
)
_GIT_GREP = Options(_COMMON + "l|name-only E|extended-regexp Z|z|null")
_IGNORE_FILES = (".ignore", ".rgignore")
_EVALUATED = "e i v w x F E l L q c r s h Z I include exclude exclude-dir color"
_DECORATIONS = "n o b H A B C m"
"""These change what is printed, but not whether anything is found."""


def _split(arguments: Arguments) -> tuple[list[str], list[str]]:
    """The patterns and the paths."""
    if arguments.any_of("e f files"):
        return arguments.every("e"), arguments.operands
    return arguments.operands[:1], arguments.operands[1:]


def _grep(shell: Process, words: list[str]) -> ExitStatus:
    implied = {"egrep": ["-E"], "fgrep": ["-F"]}.get(name_of(words[0]), [])
    arguments = _GREP.read([words[0], *implied, *words[1:]])
    patterns, paths = _split(arguments)
    shell.note_reads(paths)
    if not (shell.observed or shell.status_matters):
        return UNKNOWABLE
    if (paths or "r" in arguments) and shell.skips_reading():
        return UNKNOWABLE
    try:
        if not arguments.only(f"{_EVALUATED} {_DECORATIONS}"):
            raise Unsupported
        return _search(
            shell, arguments, _matcher(arguments, patterns), paths, _files(shell, arguments, paths)
        )
    except (Unsupported, UnknownPath):
        if "q" not in arguments:
            shell.emit(_unknown_output(shell, arguments, paths))
        return UNKNOWABLE


def _unknown_output(shell: Process, arguments: Arguments, paths: list[str]) -> Unknown:
    return UNKNOWN if arguments.any_of("n c l L b H") else shell.derived_from(paths)


def _matcher(arguments: Arguments, patterns: list[str], *, posix: bool = True) -> Callable[[bytes], bool]:
    if not patterns or not known(*patterns):
        raise Unsupported
    translated = partial(posix_regex, extended="E" in arguments) if posix else "(?:{})".format
    regex = "|".join(
        escaped(pattern) if "F" in arguments else translated(pattern)
        for pattern in "\n".join(patterns).split("\n")
    )
    frame = "^(?:{})$" if "x" in arguments else r"(?:^|\W)(?:{})(?:\W|$)" if "w" in arguments else "{}"
    search = compiled(("(?im)" if "i" in arguments else "(?m)") + frame.format(regex)).search
    inverted = "v" in arguments
    return lambda line: (search(line) is None) == inverted


def _files(shell: Process, arguments: Arguments, paths: list[str]) -> Iterator[str]:
    included, excluded, skipped = (
        list(map(wildcard, arguments.every(option))) for option in ("include", "exclude", "exclude-dir")
    )
    for path in paths or ["." if "r" in arguments else "-"]:
        if "r" not in arguments or not shell.is_folder(path):
            yield path
            continue
        for inner, kind in shell.files.walk(shell.path(path), lambda name: any(it(name) for it in skipped)):
            name = name_of(inner)
            wanted = any(it(name) for it in included) or not included
            if kind is Kind.FILE and wanted and not any(it(name) for it in excluded):
                yield child_of(path, inner) if paths else inner


def _search(
    shell: Process,
    arguments: Arguments,
    matches: Callable[[bytes], bool],
    paths: list[str],
    searched: Iterable[str],
) -> ExitStatus:
    output = []
    found = failed = False
    lines_left = MAX_SEARCHED_LINES
    for count, path in enumerate(searched):
        try:
            content = shell.read(path)
        except OSError:
            failed = True
            continue
        if not isinstance(content, bytes) or count > MAX_SEARCHED_FILES:
            raise Unsupported
        hits = []
        is_skipped = "I" in arguments and b"\0" in content
        # One search of the whole file rules most files out.
        if not is_skipped and ("v" in arguments or matches(content)):
            if (lines_left := lines_left - content.count(b"\n")) < 0:
                raise Unsupported
            lines = [line.removesuffix(b"\n") for line in lines_of(content)]
            shell.files.charge(len(lines) * 1024)
            hits = list(filter(matches, lines))
        found |= bool(hits)
        named = "h" not in arguments and (len(paths) > 1 or ("r" in arguments and [path] != paths))
        label = encode(path) + b":" if named else b""
        if arguments.any_of("l L"):
            if bool(hits) == ("l" in arguments):
                output.append(encode(path) + (b"\0" if "Z" in arguments else b"\n"))
        else:
            output += [label + line + b"\n" for line in ([b"%d" % len(hits)] if "c" in arguments else hits)]
    if shell.files.incomplete:
        raise Unsupported
    if "q" not in arguments:
        is_plain = not (output and arguments.any_of(_DECORATIONS))
        shell.emit(b"".join(output) if is_plain else _unknown_output(shell, arguments, paths))
    return FAILED if failed and "q" not in arguments else status_of(found)


def git_grep(shell: Process, words: list[str], tracked: Callable[[list[str]], list[str]]) -> ExitStatus:
    """`tracked` gives the files for pathspecs. Raises Unsupported."""
    arguments = _GIT_GREP.read(words)
    patterns, specs = _split(arguments)
    if "l" not in arguments or not arguments.only("l e i w F E I Z"):
        raise Unsupported
    if shell.skips_reading():
        return UNKNOWABLE
    # An operand that matches no file may be a revision.
    if not all(tracked([spec]) for spec in specs):
        raise Unsupported
    paths = (path for path in tracked(specs) if shell.files.kind(shell.path(path, follow=False)) is Kind.FILE)
    return _search(shell, arguments, _matcher(arguments, patterns), specs, paths)


def _glob(glob: str) -> Callable[[str, bool], bool]:
    """A test for a path and whether it is a folder's."""
    if "{" in glob:
        raise Unsupported
    plain = glob.strip("/")
    pieces = (plain if "/" in glob.rstrip("/") else f"**/{plain}").split("**/")
    regex = "(?:.*/)?".join(
        ".*".join(wildcard_regex(part, "[^/]*") for part in piece.split("**")) for piece in pieces
    )
    matches = compiled(regex).fullmatch
    return lambda path, is_folder: (is_folder or not glob.endswith("/")) and matches(encode(path)) is not None


def _unignored(shell: Process, arguments: Arguments, top: str) -> Iterator[str]:
    """The files that ripgrep looks at, for one operand or for none."""
    files, home, real = shell.files, shell.scope.variables.get("HOME"), shell.path(top or ".")
    if files.kind(real) is Kind.FILE:
        yield top
        return
    tree = GitCheckout(files, real)
    if files.kind(real) is not Kind.FOLDER or not isinstance(home, str) or top.startswith(("/", "..")):
        raise Unsupported
    ignores = tree.ignores(home)
    globs = [(_glob(glob.removeprefix("!")), not glob.startswith("!")) for glob in arguments.every("g")]
    if real != tree.root and ignores(real + "/"):
        raise Unsupported
    pending = [top]
    for folder in pending:
        here = shell.path(folder or ".")
        if any(files.kind(child_of(place, name)) for place in (here, tree.root) for name in _IGNORE_FILES):
            raise Unsupported
        for name in files.listing(here):
            word = child_of(folder, name) if folder else name
            kind = files.kind(path := shell.path(word, follow=False))
            is_folder = kind is Kind.FOLDER
            if verdicts := [adds for matches, adds in globs if matches(word.removeprefix("./"), is_folder)]:
                wanted = verdicts[-1]
            else:
                is_hidden = name.startswith(".") and "hidden" not in arguments
                is_outside = not is_folder and any(adds for _, adds in globs)
                wanted = not (is_hidden or is_outside or ignores(path + "/" * is_folder))
            if wanted and is_folder:
                pending.append(word)
            elif wanted and kind is Kind.FILE:
                yield word


def _ripgrep_list(shell: Process, arguments: Arguments) -> ExitStatus:
    patterns, paths = _split(arguments)
    reads_input = not paths and "files" not in arguments and 0 in shell.streams
    if reads_input or not arguments.any_of("l files") or not arguments.only("l files e i w F g hidden Z"):
        raise Unsupported
    if shell.skips_reading():
        return UNKNOWABLE
    searched = (path for top in paths or [""] for path in _unignored(shell, arguments, top))
    if "files" not in arguments:
        arguments.values["I"] = []
        return _search(shell, arguments, _matcher(arguments, patterns, posix=False), paths, searched)
    found = list(itertools.islice(searched, MAX_SEARCHED_FILES + 1))
    if len(found) > MAX_SEARCHED_FILES or shell.files.incomplete:
        raise Unsupported
    shell.emit(b"".join(encode(path) + (b"\0" if "Z" in arguments else b"\n") for path in found))
    return status_of(bool(found))


def _ripgrep(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _RIPGREP.read(words)
    paths = _split(arguments)[1]
    shell.note_reads(paths)
    if shell.observed and name_of(words[0]) == "rg":
        with contextlib.suppress(Unsupported, UnknownPath):
            return _ripgrep_list(shell, arguments)
    shell.emit_derived(paths)
    if "pre" in arguments:
        shell.lose_track()
    return UNKNOWABLE


COMMANDS: dict[str, Command] = {
    **dict.fromkeys(["grep", "egrep", "fgrep"], _grep),
    **dict.fromkeys(["rg", "ag", "ack", "zgrep"], _ripgrep),
}

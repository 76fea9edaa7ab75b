"""cp, mv, ln, install and rsync."""

import errno
import itertools
import posixpath
from collections.abc import Callable

from hdrd.effects.files import UNKNOWN, Data, SimulatedFiles, child_of, failure, name_of, parent_of
from hdrd.effects.shell.commands.entries import is_confirmed
from hdrd.effects.shell.commands.options import Arguments, Options
from hdrd.effects.shell.process import MADE_UP_TMPDIR, Command, Process, UnknownPath, known
from hdrd.effects.shell.regexes import Unsupported, wildcard
from hdrd.effects.shell.status import FAILED, LIKELY, ExitStatus
from hdrd.files.view import Folder, Kind, Link, Removed, Touched, is_within

MAX_COPIED_ENTRIES = 2_000
_COMMON = (
    "t|target-directory= T|no-target-directory S|suffix= b backup? f|force i|interactive n|no-clobber"
    " u update? "
)
_CP = Options(_COMMON + "r|R|recursive a|archive P|d|no-dereference L|dereference s|symbolic-link l|link")
_MV = Options(_COMMON)
_LN = Options(_COMMON + "s|symbolic r|relative n|no-dereference")
_INSTALL = Options(_COMMON + "m|mode= o|owner= g|group= d|directory")
_RSYNC = Options(
    "r|recursive a|archive n|dry-run u|update e|rsh= f|filter= exclude= include= exclude-from= include-from="
    " files-from= chmod= chown= backup-dir= link-dest= log-file="
    " delete|del|delete-after|delete-before|delete-during"
    " v|verbose q|quiet c|checksum z|compress h|human-readable I|ignore-times"
)
_RSYNC_FOLLOWED = (
    "r a v q c z h I l p t g o P i progress stats delete exclude remove-source-files ignore-existing"
)
_Entry = Folder | Link | Touched | Data
_Tree = list[tuple[str, _Entry]]
"""Entries by their path below the top, parents first; the top's is empty."""


def _entry(files: SimulatedFiles, path: str) -> _Entry:
    kind = files.kind(path)
    # What earlier calls left in `$TMPDIR` is out of sight.
    if isinstance(files.change_at(path), Touched) or (kind is None and f"{MADE_UP_TMPDIR}/" in path):
        return Touched()
    if kind is Kind.FOLDER:
        return Folder()
    return Link(files.target(path)) if kind is Kind.LINK else files.content(path)


def _tree(files: SimulatedFiles, source: str) -> _Tree:
    tree = [("", _entry(files, source))]
    if not isinstance(tree[0][1], Folder):
        return tree
    inner = [name for name, _ in itertools.islice(files.walk(source), MAX_COPIED_ENTRIES + 1)]
    if len(inner) > MAX_COPIED_ENTRIES or files.incomplete:
        return [("", Touched())]
    below = child_of(source, "")
    touched = (path for path, change in files.changes.items() if isinstance(change, Touched))
    unsure = [path.removeprefix(below) for path in touched if path.startswith(below)]
    return tree + [("/" + name, _entry(files, below + name)) for name in dict.fromkeys(inner + unsure)]


def _plant(files: SimulatedFiles, tree: _Tree, target: str, *, replace: bool, keep: bool = False) -> None:
    """`replace` puts a new file where a symlink was, instead of writing"
    " through it; `keep` spares what exists."""
    files.require_parent(target)
    for suffix, entry in tree:
        path = files.real(target + suffix, follow=not replace and not isinstance(entry, Link))
        kind = files.kind(path)
        if isinstance(entry, Folder):
            files.make_folders(path)
        elif keep and kind is not None:
            continue
        elif isinstance(entry, Touched):
            files.touch(path)
        elif kind is Kind.FOLDER:
            raise failure(errno.EISDIR, path)
        elif isinstance(entry, Link):
            files.put(path, entry)
        else:
            if replace and kind not in (None, Kind.OTHER):
                files.remove(path)
            files.write(path, entry)


def move(files: SimulatedFiles, source: str, target: str) -> None:
    if is_within(target, source):
        raise failure(errno.EINVAL, target)
    tree = _tree(files, source)
    is_vacant = files.kind(target) in (None, Kind.FOLDER) and not files.listing(target)
    if files.kind(source) is Kind.FOLDER and not is_vacant:
        raise failure(errno.ENOTEMPTY, target)
    _plant(files, tree, target, replace=True)
    files.remove(source)


def for_each_pair(
    shell: Process, arguments: Arguments, action: Callable[[str, str], None], *, into_links: bool = True
) -> ExitStatus:
    """Call `action(source, target)` as `cp SOURCE... TARGET` pairs them."""
    sources = arguments.operands.copy()
    if len(sources) < (1 if "t" in arguments else 2):
        return FAILED if known(*sources) else shell.lose_track()
    target = arguments.get("t") or sources.pop()
    path = shell.path(target, follow=into_links)
    is_folder = shell.files.kind(path) is Kind.FOLDER and "T" not in arguments
    if not known(*sources):
        # An unknown source may be a backup of what the call has changed.
        shell.files.doubt_changes(path)
    if not is_folder and (len(sources) > 1 or "t" in arguments or target.endswith("/")):
        if shell.files.is_doubtful(path) or not known(*sources):
            shell.files.touch(path)
            return shell.lose_track()
        if len(sources) > 1 or "t" in arguments or not shell.is_folder(sources[0]):
            return FAILED

    placed: set[str] = set()

    def paired(source: str) -> None:
        name = source.lstrip("/") if "parents" in arguments else name_of(source)
        if name in placed and not shell.is_folder(source):
            # One command does not overwrite a file that it has just put there.
            raise failure(errno.EEXIST, source)
        action(source, child_of(target, name) if is_folder else target)
        placed.add(name)

    if "v" in arguments:
        shell.emit(UNKNOWN)
    return shell.each(sources, paired)


def _may_overwrite(shell: Process, arguments: Arguments, path: str) -> bool:
    """Also makes the backup, if one is asked for."""
    files = shell.files
    if files.kind(path) in (None, Kind.FOLDER):
        return True
    mode = arguments.last_of("n i f")
    if (
        "n" in arguments
        or arguments.get("update").startswith("none")
        or (mode == "i" and not is_confirmed(shell))
    ):
        return False
    if arguments.any_of("u update"):
        files.touch(path)
        return False
    if arguments.get("backup"):
        shell.effects.opaque = True
    elif arguments.any_of("b backup S"):
        _plant(files, _tree(files, path), path + arguments.get("S", "~"), replace=True)
    return True


def _cp(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _CP.read(words)
    if arguments.any_of("s l"):
        return _link(shell, arguments)
    files, recursive = shell.files, arguments.any_of("r a")

    def copy(source: str, target: str) -> None:
        if target in shell.pipes or target == "/dev/stdout":
            return shell.save(target, shell.read(source))
        replace = "remove-destination" in arguments
        path = shell.path(target, follow=not replace)
        if source in shell.pipes or source == "/dev/stdin":
            tree: _Tree = [("", shell.read(source))]
        elif not known(source):
            tree = [("", Touched())]
        else:
            origin = shell.path(source, follow="L" in arguments or not (recursive or "P" in arguments))
            if path == origin or (files.kind(origin) is Kind.FOLDER and not recursive):
                raise failure(errno.EINVAL, source)
            if is_within(path, origin):
                # A copy into itself fails part of the way through.
                raise UnknownPath
            tree = _tree(files, origin)
        if "parents" in arguments:
            files.make_folders(parent_of(path))
        if len(tree) > 1 and arguments.any_of("u update i b backup") and files.kind(path) is not None:
            files.touch(path)
        elif _may_overwrite(shell, arguments, path):
            _plant(files, tree, shell.path(target, follow=False), replace=replace, keep="n" in arguments)
        return None

    return for_each_pair(shell, arguments, copy)


def _mv(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _MV.read(words)

    def rename(source: str, target: str) -> None:
        if not known(target) and known(source) and not arguments.any_of("n i u update"):
            shell.files.touch(shell.path(source, follow=False))
        path = shell.path(target, follow=False)
        if name_of(source) in (".", ".."):
            raise failure(errno.EBUSY, source)
        if not _may_overwrite(shell, arguments, path):
            if arguments.any_of("u update"):
                shell.files.touch(shell.path(source, follow=False))
            return
        if not known(source):
            _plant(shell.files, [("", Touched())], path, replace=True)
        move(shell.files, shell.path(source, follow=False), path)

    try:
        return for_each_pair(shell, arguments, rename)
    except UnknownPath:
        # Wherever they go, the sources are gone from here.
        sources = arguments.operands if "t" in arguments else arguments.operands[:-1]
        shell.lose_track()
        return shell.each(sources, lambda source: shell.files.remove(shell.path(source, follow=False)))


def _link(shell: Process, arguments: Arguments, *, into_links: bool = True) -> ExitStatus:
    files = shell.files

    def link(source: str, target: str) -> None:
        path = shell.path(target, follow=False)
        if files.kind(path) is not None and not arguments.any_of("f b backup"):
            raise failure(errno.EEXIST, target)
        if files.kind(path) is Kind.FILE and known(source) and shell.path(source) == path:
            raise failure(errno.EEXIST, target)
        if arguments.any_of("b backup"):
            _may_overwrite(shell, arguments, path)
        if "s" not in arguments:
            origin = shell.path(source, follow=False)
            if origin == path or files.kind(origin) is Kind.FOLDER:
                raise Unsupported
            _plant(files, _tree(files, origin), path, replace=True)
            files.hard_links.update({path: origin, origin: path})
        elif not known(source):
            raise UnknownPath
        else:
            text = posixpath.relpath(shell.path(source), parent_of(path)) if "r" in arguments else source
            _plant(files, [("", Link(text))], path, replace=True)

    return for_each_pair(shell, arguments, link, into_links=into_links)


def _ln(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _LN.read(words)
    if len(arguments.operands) == 1 and "t" not in arguments:
        arguments.operands.append(".")
    return _link(shell, arguments, into_links=arguments.values.pop("n", None) is None)


def _install(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _INSTALL.read(words)
    files = shell.files
    if "d" in arguments:
        return shell.each(arguments.operands, lambda word: files.make_folders(shell.path(word)))
    if "D" in arguments and "t" in arguments:
        files.make_folders(shell.path(arguments.get("t")))

    def install(source: str, target: str) -> None:
        content, path = shell.read(source), shell.path(target, follow=False)
        if "D" in arguments:
            files.make_folders(parent_of(path))
        if _may_overwrite(shell, arguments, path):
            _plant(files, [("", content)], path, replace=True)

    return for_each_pair(shell, arguments, install)


def _rsync(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _RSYNC.read(words)
    shell.emit(UNKNOWN)
    if "n" in arguments or len(arguments.operands) < 2:
        return LIKELY
    *sources, target = arguments.operands
    if ":" in target.partition("/")[0]:
        return shell.lose_track() if "remove-source-files" in arguments else LIKELY
    files, top = shell.files, shell.path(target)
    is_plain = all("/" not in pattern.rstrip("/") for pattern in arguments.every("exclude"))
    is_local = known(*sources) and not any(":" in source.partition("/")[0] for source in sources)
    if not (arguments.only(_RSYNC_FOLLOWED) and is_plain and is_local):
        files.touch(top)
        return shell.lose_track()
    excluded = [wildcard(pattern.rstrip("/")) for pattern in arguments.every("exclude")]

    def included(suffix: str) -> bool:
        return not any(matches(name) for matches in excluded for name in suffix.split("/") if name)

    def synchronise(source: str) -> None:
        origin = shell.path(source, follow=False)
        is_folder = files.kind(origin) is Kind.FOLDER
        if is_folder and not arguments.any_of("r a"):
            return
        tree = [(suffix, entry) for suffix, entry in _tree(files, origin) if included(suffix)]
        path = top
        if is_folder or len(sources) > 1 or target.endswith("/") or files.kind(top) is Kind.FOLDER:
            files.make_folders(top)
            path = top if source.endswith("/") or name_of(source) == "." else child_of(top, name_of(source))
        _plant(files, tree, path, replace=True, keep="ignore-existing" in arguments)
        if "delete" in arguments and isinstance(tree[0][1], Folder) and len(sources) == 1:
            wanted = {suffix for suffix, _ in tree}
            for name, _ in list(files.walk(path)):
                if f"/{name}" not in wanted and included(name) and files.kind(child_of(path, name)):
                    files.remove(child_of(path, name))
        for suffix, entry in tree if "remove-source-files" in arguments else []:
            if not isinstance(entry, Folder):
                files.put(origin + suffix, entry if isinstance(entry, Touched) else Removed())

    return shell.each(sources, synchronise)


COMMANDS: dict[str, Command] = {"cp": _cp, "mv": _mv, "ln": _ln, "install": _install, "rsync": _rsync}

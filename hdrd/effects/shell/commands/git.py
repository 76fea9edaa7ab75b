"""git: `rm`, `mv` and `clean` are predicted, queries change nothing, and the rest is checked afterwards."""

import contextlib
import errno
import posixpath
from collections.abc import Callable
from functools import partial

from hdrd.effects.files import UNKNOWN, child_of, encode, failure, parent_of
from hdrd.effects.shell.commands.copying import for_each_pair, move
from hdrd.effects.shell.commands.diffs import apply_diff
from hdrd.effects.shell.commands.git_state import GitCheckout
from hdrd.effects.shell.commands.grep import git_grep
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_unknown
from hdrd.effects.shell.process import Command, Process, UnknownPath, known
from hdrd.effects.shell.regexes import Unsupported, wildcard
from hdrd.effects.shell.status import FAILED, LIKELY, OK, UNKNOWABLE, ExitStatus
from hdrd.files.view import Kind, is_within

_GLOBAL = Options("C= c= git-dir= work-tree= namespace= config-env=", in_order=True)
_RM = Options("r f|force n|dry-run q|quiet")
_MV = Options("f|force n|dry-run")
_CLEAN = Options("f|force n|dry-run i|interactive e|exclude= q|quiet")
_RESTORE = Options("s|source= b|B|c|C= f|force|discard-changes S|staged W|worktree m|message=")
_KEEP_THE_WORK_TREE = frozenset(
    "status log diff show add branch tag remote config fetch blame"
    " annotate grep describe shortlog reflog help"
    " version var rev-list ls-tree ls-remote cat-file show-ref show-branch for-each-ref name-rev merge-base"
    " check-ignore check-attr diff-tree diff-index diff-files"
    " count-objects whatchanged cherry range-diff fsck"
    " verify-commit verify-tag symbolic-ref hash-object update-index notes gc".split()
)
_LISTINGS = {"stash": ("list", "show", "drop", "clear"), "worktree": ("list",), "submodule": ("status",)}
_QUESTIONS = frozenset(
    "--quiet --exit-code --verify --is-ancestor --error-unmatch --get --is-inside-work-tree --git-dir".split()
)
_ALWAYS_QUESTIONS = frozenset("grep check-ignore show-ref cat-file".split())


def _git(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _GLOBAL.read(words)
    rest = arguments.operands or ["help"]
    command = _SUBCOMMANDS.get(rest[0], run_unfollowed)
    if arguments.any_of("git-dir work-tree") or {"GIT_DIR", "GIT_WORK_TREE"} & shell.scope.exported:
        command = run_unfollowed
    run: Callable[[], ExitStatus] = partial(command, shell, rest)
    for folder in reversed(arguments.every("C")):
        run = partial(shell.within, folder or ".", run)
    return run()


def run_unfollowed(shell: Process, words: list[str]) -> ExitStatus:
    name = words[0]
    is_listing = "".join(words[1:2]) in _LISTINGS.get(name, ())
    keeps = name in _KEEP_THE_WORK_TREE or name in ("rev-parse", "ls-files")
    shell.index_changed |= not (keeps or is_listing) or name in ("add", "update-index")
    for word in words:
        if word.startswith(("--output", "--file", "--open-files")) or (word == "-f" and name == "config"):
            keeps = False
    if keeps or is_listing:
        if name in ("show", "cat-file"):
            shell.emit_derived(words)
        elif name != "add":
            shell.emit(UNKNOWN)
        return UNKNOWABLE if name in _ALWAYS_QUESTIONS or not _QUESTIONS.isdisjoint(words) else LIKELY
    shell.emit(UNKNOWN)
    return shell.lose_track()


def _rev_parse(shell: Process, words: list[str]) -> ExitStatus:
    if words[1:] == ["--show-toplevel"]:
        with contextlib.suppress(Unsupported, UnknownPath):
            shell.emit_text(GitCheckout(shell.files, shell.path(".")).root + "\n")
            return OK
    return run_unfollowed(shell, words)


def _pathspec(shell: Process, tree: GitCheckout, word: str) -> Callable[[str], bool]:
    """A test for paths relative to the root."""
    is_link = word.endswith("/") and shell.files.kind(shell.path(word.rstrip("/"), follow=False)) is Kind.LINK
    if word.startswith(":") or is_link:
        raise Unsupported
    spec = posixpath.relpath(posixpath.normpath(posixpath.join(shell.path("."), word)), tree.root)
    if not known(spec):
        raise Unsupported
    matches = wildcard(spec)
    return lambda path: spec == "." or is_within(path, spec) or matches(path)


def _tracked(shell: Process, pathspecs: list[str]) -> list[str]:
    """Relative to the current folder."""
    here = shell.path(".")
    tree = GitCheckout(shell.files, here)
    specs = [_pathspec(shell, tree, word) for word in pathspecs or ["."]]
    paths = [child_of(tree.root, path) for path in tree.tracked() if any(it(path) for it in specs)]
    return [posixpath.relpath(path, here) for path in paths]


def _ls_files(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _RM.read(words)
    if shell.observed and arguments.only("z") and not shell.index_changed:
        if shell.skips_reading():
            return UNKNOWABLE
        with contextlib.suppress(Unsupported, UnknownPath):
            ending = "\0" if "z" in arguments else "\n"
            shell.emit(encode("".join(path + ending for path in _tracked(shell, arguments.operands))))
            return OK
    return run_unfollowed(shell, words)


def _grep(shell: Process, words: list[str]) -> ExitStatus:
    if shell.observed and not shell.index_changed:
        with contextlib.suppress(Unsupported, UnknownPath):
            return git_grep(shell, words, partial(_tracked, shell))
    return run_unfollowed(shell, words)


def _candidates(shell: Process, tree: GitCheckout, operands: list[str]) -> list[str]:
    """What git tracks; and, where the index may be out of date, whatever the operands name."""
    tracked = []
    with contextlib.suppress(Unsupported):
        tracked = tree.tracked()
        if not shell.index_changed:
            return tracked
    paths = []
    for word in operands:
        top = shell.path(word, follow=False)
        if shell.files.kind(top) is None:
            shell.effects.opaque = True
        elif shell.files.kind(top) is not Kind.FOLDER:
            paths.append(top)
        else:
            inner = shell.files.walk(top, lambda name: name == ".git")
            paths += [child_of(top, name) for name, kind in inner if kind is not Kind.FOLDER]
    return tracked + [posixpath.relpath(path, tree.root) for path in paths]


def _rm(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _RM.read(words)
    if arguments.any_of("cached n"):
        shell.index_changed = True
        return LIKELY
    if "pathspec-from-file" in arguments:
        raise Unsupported
    files = shell.files
    tree = GitCheckout(files, shell.path("."))
    tracked = _candidates(shell, tree, arguments.operands)
    doomed = []
    for word in arguments.operands:
        files.charge(len(tracked) * 64)
        matched = list(filter(_pathspec(shell, tree, word), tracked))
        needs_recursion = files.kind(shell.path(word, follow=False)) is Kind.FOLDER and "r" not in arguments
        if needs_recursion or not (matched or "ignore-unmatch" in arguments):
            return FAILED
        doomed += [child_of(tree.root, path) for path in matched]
    for path in doomed:
        files.remove(path)
    _remove_emptied(shell, doomed)
    return LIKELY


def _remove_emptied(shell: Process, paths: list[str]) -> None:
    files, here = shell.files, shell.path(".")
    for folder in sorted(set(map(parent_of, paths)), reverse=True):
        while (
            not is_within(here, folder)
            and files.kind(folder)
            and not (files.listing(folder) or files.incomplete)
        ):
            files.remove(folder)
            folder = parent_of(folder)


def _passes_a_link(shell: Process, folder: str) -> bool:
    """git does not treat a symlink to a folder as the folder."""
    return shell.path(folder or ".") != posixpath.normpath(posixpath.join(shell.path("."), folder))


def _mv(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _MV.read(words)
    if "n" in arguments:
        return LIKELY
    tree = GitCheckout(shell.files, shell.path("."))
    tracked = _candidates(shell, tree, arguments.operands[:-1])

    def rename(source: str, target: str) -> None:
        path = shell.path(target, follow=False)
        is_taken = shell.files.kind(path) is not None and "f" not in arguments
        if is_taken or not any(map(_pathspec(shell, tree, source), tracked)):
            raise failure(errno.EINVAL, source)
        move(shell.files, shell.path(source, follow=False), path)

    arguments.operands[:-1] = [source.rstrip("/") for source in arguments.operands[:-1]]
    relative = [word for word in arguments.operands if not word.startswith("/")]
    if any(_passes_a_link(shell, posixpath.dirname(word)) for word in relative):
        raise Unsupported
    status = for_each_pair(shell, arguments, rename, into_links=False)
    shell.index_changed = True
    return LIKELY if "k" in arguments else status


def _clean(shell: Process, words: list[str]) -> ExitStatus:
    arguments = _CLEAN.read(words)
    if "n" in arguments:
        shell.emit(UNKNOWN)
        return LIKELY
    files, home = shell.files, shell.scope.variables.get("HOME")
    if shell.index_changed or "f" not in arguments or arguments.any_of("i e") or not isinstance(home, str):
        files.doubt_changes(only_new=True)
        return run_unknown(shell, words)
    tree = GitCheckout(files, shell.path("."))
    specs = [_pathspec(shell, tree, word) for word in arguments.operands or ["."]]
    enters_folders = "d" in arguments or bool(arguments.operands)
    folders = []
    for path, ignored, beside_tracked in list(tree.untracked(home)):
        wanted = "x" in arguments or ignored == ("X" in arguments)
        reachable = enters_folders or (not path.endswith("/") and (beside_tracked or "X" in arguments))
        if wanted and reachable and any(matches(path.rstrip("/")) for matches in specs):
            if path.endswith("/") and not ignored:
                folders.append(child_of(tree.root, path[:-1]))
            else:
                files.remove(child_of(tree.root, path.rstrip("/")))
    for folder in reversed(folders):
        if not (files.listing(folder) or files.incomplete):
            files.remove(folder)
    shell.effects.opaque |= "X" in arguments or len(arguments.every("f")) > 1
    return LIKELY


def _restore(shell: Process, words: list[str]) -> ExitStatus:
    """These may bring back what the call has changed so far."""
    arguments = _RESTORE.read(words)
    if words[0] == "stash" and "".join(words[1:2]) in _LISTINGS["stash"]:
        return run_unfollowed(shell, words)
    if words[0] in ("stash", "revert", "checkout-index") or arguments.any_of("hard f merge"):
        shell.files.doubt_changes()
    elif words[0] in ("checkout", "restore") and ("S" not in arguments or "W" in arguments):
        for word in arguments.operands:
            is_plain = known(word, shell.scope.cwd) and not set(word) & set(":*?[")
            shell.files.doubt_changes(shell.path(word, follow=False) if is_plain else "/")
    return run_unfollowed(shell, words)


_SUBCOMMANDS: dict[str, Command] = {
    "rm": _rm,
    "mv": _mv,
    "clean": _clean,
    "apply": apply_diff,
    "grep": _grep,
    "ls-files": _ls_files,
    "rev-parse": _rev_parse,
    **dict.fromkeys("checkout restore reset stash switch revert checkout-index".split(), _restore),
}
COMMANDS: dict[str, Command] = {"git": _git}
UNFOLLOWED = _KEEP_THE_WORK_TREE - _SUBCOMMANDS.keys()
"""Subcommands that run no other command, and for which `run_unfollowed` says all."""

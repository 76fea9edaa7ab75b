"""Programs that run code hdr cannot see. Some name another command, which patterns must see through."""

import re

from hdrd.effects.files import UNKNOWN, name_of
from hdrd.effects.shell.commands.options import SWITCHES, Options
from hdrd.effects.shell.process import Command, Process
from hdrd.effects.shell.status import LIKELY, Status
from hdrd.effects.shell.streams import Source

_FOLDER_OPTIONS = "directory= project= cwd= prefix= C|dir= "
_RUNNER = Options(
    _FOLDER_OPTIONS + "p|python|package= with= with-requirements= with-editable= from= spec= extra= group="
    " env-file= index= index-url= n|name= e|env= w|workspace= F|filter= cache-dir= c|call=",
    in_order=True,
)
_RUNNING_SUBCOMMANDS = {
    **dict.fromkeys("poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi".split(), ("run",)),
    **dict.fromkeys("bundle rbenv pyenv asdf composer".split(), ("exec",)),
    **dict.fromkeys("npm pnpm yarn bun".split(), ("exec", "x", "dlx")),
    "uv": ("run", "tool run"),
}
_RUN_BY_NAME = ("pnpm", "yarn", "bun")
"""`pnpm prisma` runs the installed program, unless the name is one of the package manager's own."""
_OWN_SUBCOMMANDS = frozenset(
    "add audit bin build cache config create dedupe deploy env fetch global i import info init install link"
    " list ln login ls npm outdated pack patch prune publish rebuild remove rm run set start store test"
    " uninstall unlink up update upgrade version why workspace workspaces".split()
)
_QUERIES = {
    "pip": "list, show, freeze, check, help",
    **dict.fromkeys(["npm", "pnpm"], "list, ls, view, info, why, outdated, root, help, config get"),
    "uv": "pip list, pip show, pip freeze, pip tree, python list, help",
    "go": "version, doc",
    **dict.fromkeys(
        ["docker", "podman"], "ps, images, logs, inspect, version, info, compose ps, compose logs"
    ),
    "kubectl": "get, describe, logs, version, explain, top",
    "gh": "status, search, pr view, pr list, pr diff, pr checks, pr status, issue view, issue list, run view,"
    " run list, repo view, release view, release list, auth status",
    "systemctl": "status, is-active, is-enabled, show, cat, list-units",
}
_LOCK_FILES = {
    "npm": "package-lock.json",
    "pnpm": "pnpm-lock.yaml",
    "yarn": "yarn.lock",
    "bun": "bun.lock bun.lockb",
    "uv": "uv.lock",
    "poetry": "poetry.lock",
    "pdm": "pdm.lock",
    "pipenv": "Pipfile.lock",
    "pixi": "pixi.lock",
    "cargo": "Cargo.lock",
    "go": "go.sum",
    "bundle": "Gemfile.lock",
    "composer": "composer.lock",
}
"""What a package manager writes again if the call has removed it."""
_PYTHON_CODE = re.compile(r"-[bBdEiIOPqsSuv]*([mc])(.*)", re.DOTALL)
_RUN_AFTER_DASHES = ("mise", "dotenv", "dotenvx", "doppler", "op", "aws-vault", "devbox", "volta")
_MAKE = Options("C|directory= f|file= I= o= W= j|jobs? l?")
_DETACHING = frozenset("crontab systemd-run daemonize start-stop-daemon pm2".split())


def run_unknown(shell: Process, words: list[str]) -> Status:
    source = shell.streams.get(0)
    shell.emit_derived(words[1:])
    return shell.lose_track([*words[1:], source.text] if isinstance(source, Source) else words[1:])


def unversioned(name: str) -> str:
    return name.rstrip("0123456789.")


def _python(shell: Process, words: list[str]) -> Status:
    at = 1
    while at < len(words) and words[at].startswith("-") and not _PYTHON_CODE.match(words[at]):
        at += 2 if words[at] in ("-W", "-X") else 1
    found = _PYTHON_CODE.match(words[at]) if at < len(words) else None
    module = [*filter(None, [found[2]]), *words[at + 1 :]] if found and found[1] == "m" else []
    if module[:1] == ["pip"]:
        return shell.run_program(module)
    if module:
        shell.effects.commands.append(tuple(module))
    if module[:1] == ["json.tool"] and len(SWITCHES.read(module).operands) < 2:
        shell.emit_derived(module)
        return LIKELY
    return _report(shell) if words[1:] == ["-V"] else run_unknown(shell, words)


def _report(shell: Process) -> Status:
    shell.emit(UNKNOWN)
    return LIKELY


def _after(operands: list[str], subcommand: str) -> list[str] | None:
    """The words from the subcommand's last one on, if the operands start with it."""
    names = subcommand.split()
    return operands[len(names) - 1 :] if operands[: len(names)] == names else None


def _tool(shell: Process, words: list[str]) -> Status:
    name = unversioned(name_of(words[0]))
    arguments = _RUNNER.read(words)
    if any(_after(arguments.operands, query) for query in _QUERIES.get(name, "help").split(", ")):
        return _report(shell)
    shell.lose_track(_LOCK_FILES.get(name, "").split())
    folder = next(filter(None, map(arguments.get, ("directory", "cwd", "C", "prefix"))), ".")
    if folder != ".":
        shell.each([folder], lambda word: shell.effects.folders.append(shell.path(word)))
    for subcommand in _RUNNING_SUBCOMMANDS.get(name, ()):
        if rest := _after(arguments.operands, subcommand):
            return _run_named(shell, rest, "." if "prefix" in arguments else folder)
    if name in _RUN_BY_NAME and arguments.operands and arguments.operands[0] not in _OWN_SUBCOMMANDS:
        shell.effects.commands.append(tuple(arguments.operands))
    if name in _RUN_AFTER_DASHES and "--" in words:
        return _run_named(shell, words[words.index("--") :])
    if name == "corepack":
        return _run_named(shell, words)
    if name in ("docker", "podman") and ("-d" in words or "--detach" in words):
        shell.effects.background = True
    return run_unknown(shell, words)


def _run_named(shell: Process, words: list[str], folder: str = ".") -> Status:
    arguments = _RUNNER.read(words)
    folder = arguments.get("directory", folder)
    shell.lose_track()

    def run() -> Status:
        if "c" in arguments:
            return shell.run_text(arguments.get("c"))
        return shell.run_program(arguments.operands)

    return shell.subshell(run) if folder == "." else shell.within(folder, run)


def _make(shell: Process, words: list[str]) -> Status:
    folders = _MAKE.read(words).every("C")
    shell.each(folders[-1:], lambda word: shell.effects.folders.append(shell.path(word)))
    return run_unknown(shell, words)


def _detach(shell: Process, words: list[str]) -> Status:
    shell.effects.background = True
    return run_unknown(shell, words)


COMMANDS: dict[str, Command] = {
    **dict.fromkeys([*_RUNNING_SUBCOMMANDS, *_QUERIES, *_LOCK_FILES, *_RUN_AFTER_DASHES, "corepack"], _tool),
    **dict.fromkeys(["npx", "pnpx", "bunx", "uvx"], _run_named),
    **dict.fromkeys(["python", "pypy", "py"], _python),
    **dict.fromkeys(["make", "gmake"], _make),
    **dict.fromkeys(_DETACHING, _detach),
}

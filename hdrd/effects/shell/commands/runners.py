"""Programs that run code hdr cannot see. Some name another command, which patterns must see through.

Their tables in `hdrd.effects.programs` say where in their words that command is.
"""

import contextlib
from functools import partial

import msgspec

from hdrd.effects.files import UNKNOWN, name_of
from hdrd.effects.model import IMPOSSIBLE, UNKNOWN_WORD
from hdrd.effects.programs import Line, read, read_outline
from hdrd.effects.shell.commands.options import SWITCHES
from hdrd.effects.shell.process import Command, Process, UnknownPath
from hdrd.effects.shell.status import LIKELY, ExitStatus
from hdrd.effects.shell.streams import Source

RUNNERS = """asdf aws-vault bun bundle bundler bunx chamber composer conda corepack coverage ddev devbox
    devcontainer direnv docker docker-compose doppler dotenv dotenvx env-cmd flox fnm foreman gdb hatch
    heroku infisical kubectl lerna mamba micromamba mise nerdctl nix nix-shell nodenv npm npx nvm oc op pdm
    pipenv pipx pixi pnpm pnpx podman podman-compose poetry pyenv railway rbenv rtk rustup rye sail sops ssh
    uv uvx valgrind volta yarn yarnpkg""".split()
INTERPRETERS = "node php py pypy python ruby ts-node tsx".split()
_QUERIES = {
    "pip": "list, show, freeze, check, help",
    **dict.fromkeys(["npm", "pnpm"], "list, ls, view, explain, why, outdated, root, help, config get"),
    "uv": "pip list, pip show, pip freeze, pip tree, python list, help",
    "go": "version, doc",
    **dict.fromkeys(
        ["docker", "podman"],
        "container ls, image ls, container logs, inspect, version, info, compose ps, compose logs",
    ),
    "kubectl": "get, describe, logs, version, explain, top",
    "gh": "status, search, pr view, pr list, pr diff, pr checks, pr status, issue view, issue list, run view,"
    " run list, repo view, release view, release list, auth status",
    "systemctl": "status, is-active, is-enabled, show, cat, list-units",
}
_QUERY_STARTS = {name: tuple(f"{it} " for it in queries.split(", ")) for name, queries in _QUERIES.items()}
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
_RUN_BY_NAME = ("pnpm", "yarn", "bun")
"""`pnpm prisma` runs the installed program, unless package.json has a script of that name."""
_READ_WHOLE = (*_RUN_BY_NAME, "docker", "podman", "uv")
"""For these, flags and operands say more about what runs."""
_DETACHING = frozenset("crontab systemd-run daemonize start-stop-daemon pm2".split())


class _Package(msgspec.Struct):
    scripts: dict[str, msgspec.Raw] = {}


def run_unknown(shell: Process, words: list[str]) -> ExitStatus:
    source = shell.streams.get(0)
    shell.emit_derived(words[1:])
    return shell.lose_track([*words[1:], source.text] if isinstance(source, Source) else words[1:])


def unversioned(name: str) -> str:
    return name.rstrip("0123456789.")


def _interpreter(shell: Process, words: list[str]) -> ExitStatus:
    # `"$PYTHON" -m pip` comes here too.
    line = read(words if unversioned(name_of(words[0])) in INTERPRETERS else ["python", *words[1:]])
    module = line.inner if line.has("-m") else []
    if module and module[0] in ("pip", *RUNNERS):
        return shell.run_program(module)
    if line.inner and line.inner[0] != "-" and not line.is_rehearsal:
        shell.note_command(line.inner)
    if module[:1] == ["json.tool"] and len(SWITCHES.read(module).operands) < 2:
        shell.emit_derived(module)
        return LIKELY
    return _report(shell) if words[1:] == ["-V"] else run_unknown(shell, words)


def _report(shell: Process) -> ExitStatus:
    shell.emit(UNKNOWN)
    return LIKELY


def _is_query(line: Line) -> bool:
    said = " ".join([*line.subcommand, *line.operands[:1], ""])
    return said.startswith(_QUERY_STARTS.get(line.program, "help "))


def _tool(shell: Process, words: list[str]) -> ExitStatus:
    line = read_outline(words)
    if line.program in _READ_WHOLE:
        line = read(words)
    if not line.inner and _is_query(line):
        return _report(shell)
    shell.lose_track(_LOCK_FILES.get(unversioned(name_of(words[0])), "").split())
    _note_folder(shell, line)
    if line.program in ("docker", "podman") and line.has("--detach", "-d"):
        shell.effects.background = True
    if not (line.inner or line.program in _RUN_BY_NAME) or line.is_rehearsal:
        return run_unknown(shell, words)
    if line.inner and line.syntax.entry.elsewhere:
        run_elsewhere(shell, line)
    elif line.inner:
        return _run_here(shell, line, line.inner)
    elif _runs_installed_program(shell, line, words):
        program = line.operands + line.passed_on
        if line.passed_on and program[0] in (*RUNNERS, *INTERPRETERS, "cross-env"):
            return _run_here(shell, line, program)
        shell.note_command(program)
    return run_unknown(shell, words)


def _note_folder(shell: Process, line: Line) -> None:
    if line.folders:
        shell.each(line.folders[-1:], lambda word: shell.effects.folders.append(shell.path(word)))


def _run_here(shell: Process, line: Line, words: list[str]) -> ExitStatus:
    run = partial(_run_inner, shell, line, words)
    moves = line.folders and line.program != "npm"  # npm's --prefix only says where packages are.
    return shell.within(line.folders[-1], run) if moves else shell.subshell(run)


def _run_inner(shell: Process, line: Line, words: list[str]) -> ExitStatus:
    is_text = line.syntax.entry.joins or line.has("--shell-mode") or (len(words) == 1 and " " in words[0])
    return shell.run_text(" ".join(words)) if is_text else shell.run_program(words)


def run_elsewhere(shell: Process, line: Line) -> None:
    """List what runs in a container or on another machine. Its paths are not those of this one."""
    effects, proof = shell.effects, shell.proof

    def run() -> ExitStatus:
        given = [each.partition("=") for each in line.values("--env")]
        scope = shell.scope
        scope.cwd = UNKNOWN_WORD
        scope.variables = {"HOME": UNKNOWN_WORD, "PWD": UNKNOWN_WORD}
        scope.variables.update({name: value for name, equals, value in given if equals})
        scope.exported = frozenset(scope.variables)
        return _run_inner(shell, line, line.values("--entrypoint")[-1:] + line.inner)

    lists = effects.inputs, effects.folders, effects.late_edits
    lengths, facts = [len(each) for each in lists], proof.facts
    shell.aside(partial(shell.subshell, run), proves=not line.has("--detach"))
    for each, length in zip(lists, lengths, strict=True):
        del each[length:]
    if IMPOSSIBLE in proof.facts:
        # This machine's files decided how it ends, and they say nothing about the other's.
        proof.facts = facts


def _runs_installed_program(shell: Process, line: Line, words: list[str]) -> bool:
    if line.program not in _RUN_BY_NAME or line.subcommand != ("run",) or not line.operands:
        return False
    if line.program == "pnpm" and not {"run", "run-script"}.isdisjoint(words[: -len(line.passed_on) or None]):
        return False
    if line.passed_on:
        return True  # A script is usually named after its program, and these words are the agent's own.
    with contextlib.suppress(OSError, UnknownPath, ValueError, RecursionError):
        content = shell.files.content(shell.path("/".join([*line.folders[-1:], "package.json"])))
        if isinstance(content, bytes):
            package = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=_Package)
            return line.operands[0] not in package.scripts
    return True


def _make(shell: Process, words: list[str]) -> ExitStatus:
    _note_folder(shell, read(words))
    return run_unknown(shell, words)


def _detach(shell: Process, words: list[str]) -> ExitStatus:
    shell.effects.background = True
    return run_unknown(shell, words)


COMMANDS: dict[str, Command] = {
    **dict.fromkeys([*RUNNERS, *_QUERIES, *_LOCK_FILES], _tool),
    **dict.fromkeys(INTERPRETERS, _interpreter),
    **dict.fromkeys(["make", "gmake"], _make),
    **dict.fromkeys(_DETACHING, _detach),
}

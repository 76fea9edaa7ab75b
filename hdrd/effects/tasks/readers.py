"""Which reader a command needs, and which format a file is in."""

from hdrd.effects.files import name_of
from hdrd.effects.model import UNKNOWN_WORD, Command
from hdrd.effects.shell.commands.shells import is_shell_script
from hdrd.effects.tasks import commit_hooks, just, make, makefile, mise, packages
from hdrd.effects.tasks.model import Definitions, Reader, Request, Step, Task, folder_at, whole_file

_READERS: dict[str, Reader] = {
    **dict.fromkeys(["make", "gmake"], make.read),
    **dict.fromkeys(["npm", "pnpm", "yarn", "bun"], packages.read),
    **dict.fromkeys(["npm-run-all", "npm-run-all2", "run-s", "run-p"], packages.read_run_all),
    **dict.fromkeys(["pre-commit", "pre_commit", "prek"], commit_hooks.read_pre_commit),
    "node": packages.read_node,
    "concurrently": packages.read_concurrently,
    "just": just.read,
    "mise": mise.read,
    "git": commit_hooks.read_git,
    "lefthook": commit_hooks.read_lefthook,
    "lint-staged": commit_hooks.read_lint_staged,
}
_FORMATS: dict[str, Definitions] = {
    **dict.fromkeys(make.FILE_NAMES, makefile.definitions),
    **dict.fromkeys(just.FILE_NAMES, just.definitions),
    **dict.fromkeys([name for name in mise.FILE_NAMES if "/" not in name], mise.definitions),
    packages.FILE_NAME: packages.definitions,
}
_INSTALLED = ("/node_modules/", "/.venv/", "/venv/")
USUAL_FILES = ("Makefile", "package.json", "justfile", "mise.toml")


def reader_for(command: Command) -> Reader | None:
    if not command.is_opaque or command.cwd is None:
        return None
    if (outer := command.previous) and outer[:2] == ("yarn", "workspace") and outer.ended > command.ended:
        return None  # Only the outer command says which package's script it is.
    return _read_script if command.script else _READERS.get(name_of(command[0]))


def format_of(path: str) -> Definitions | None:
    """As far as its name tells."""
    by_ending = makefile.definitions if path.endswith(".mk") else whole_file if path.endswith(".sh") else None
    return _FORMATS.get(name_of(path), by_ending)


def _read_script(request: Request) -> list[Task]:
    name, *arguments = request.words
    path = folder_at(request.cwd, name)
    if UNKNOWN_WORD in name or any(folder in path for folder in _INSTALLED):
        reader = _READERS.get(name_of(name))
        return reader(request) if reader else []
    text = request.sources.text(path)
    if not text or not is_shell_script(text):
        return []
    first_line = text.partition("\n")[0]
    flags = [word for word in first_line.split() if word in ("-e", "-eu", "-ex", "-eux", "-xe")]
    text = f"set -e\n{text}" if first_line.startswith("#!") and flags else text
    passed = [UNKNOWN_WORD] if request.is_bare else arguments
    step = Step(text, request.cwd, request.env, (name, *passed))
    return [Task(request.sources.parts(path, whole_file, ""), [step])]

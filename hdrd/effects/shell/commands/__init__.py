"""The table of commands whose effects are known. Any other program may change anything."""

from collections.abc import Container

from hdrd.effects.shell.commands import (
    archives,
    builtins,
    conditions,
    copying,
    diffs,
    editors,
    entries,
    filters,
    find,
    git,
    grep,
    jq,
    printing,
    queries,
    runners,
    shells,
    wrappers,
    writers,
)
from hdrd.effects.shell.process import Command, Process, known
from hdrd.effects.shell.status import LIKELY, ExitStatus
from hdrd.effects.shell.syntax import Node, Simple, literal

_CHANGING = (
    archives.COMMANDS
    | copying.COMMANDS
    | diffs.COMMANDS
    | editors.COMMANDS
    | entries.COMMANDS
    | writers.COMMANDS
)
_PASSIVE = filters.COMMANDS | grep.COMMANDS | jq.COMMANDS | printing.COMMANDS | queries.COMMANDS
_RUNNING = builtins.COMMANDS | find.COMMANDS | git.COMMANDS | shells.COMMANDS | wrappers.COMMANDS
COMMANDS: dict[str, Command] = _CHANGING | _PASSIVE | _RUNNING | conditions.COMMANDS | runners.COMMANDS
FOLLOWED = frozenset(_CHANGING | _RUNNING) - {"xargs"} | {"yq"}
"""Programs for which it pays to know the input and the operands."""
_ACTING = FOLLOWED - builtins.COMMANDS.keys() | {"trap", "xargs", "sort"}
_WRAPPING = frozenset((find.COMMANDS | shells.COMMANDS | wrappers.COMMANDS | runners.COMMANDS).values()) | {
    COMMANDS["trap"],
    COMMANDS["fd"],
}
_NO_FILES = (("/dev/null",), ("1",), ("2",))
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/gnubin", "/.bin")


def command_for(words: list[str]) -> Command:
    folder, slash, name = words[0].rpartition("/")
    if words[1:3] == ["-m", "pip"] and not known(name):
        # Only Python is called so, whatever `$PYTHON` holds.
        return runners.COMMANDS["python"]
    if slash and not (folder.endswith(_SYSTEM_FOLDERS) and (folder.startswith("/") or "venv" in folder)):
        return runners.COMMANDS.get(runners.unversioned(name), shells.run_file)
    if len(words) == 2 and words[1] in ("--version", "--help") and name not in printing.COMMANDS:
        return _describe_itself
    return COMMANDS.get(name) or runners.COMMANDS.get(runners.unversioned(name), runners.run_unknown)


def runs_others(words: list[str]) -> bool:
    """Whether this program may run a command that its arguments or its input spell out."""
    return command_for(words) in _WRAPPING


def _describe_itself(shell: Process, words: list[str]) -> ExitStatus:
    shell.emit_derived([])
    return LIKELY


def _writes_a_file(command: Simple) -> bool:
    for redirect in command.redirects:
        if ">" in redirect.operator and redirect.target not in _NO_FILES:
            return True
    return False


def may_be_predicted(command: Simple) -> bool:
    """Whether, as written, it may change a file in a way that can be predicted."""
    name = literal(command.words[0]).rpartition("/")[2] if command.words else ":"
    is_query = name == "git" and len(command.words) > 1 and literal(command.words[1]) in git.UNFOLLOWED
    return not name or (name in _ACTING and not is_query) or _writes_a_file(command)


def uses_input(stage: Node, functions: Container[str]) -> bool:
    """Whether what this stage of a pipeline changes may depend on what it is fed."""
    if not isinstance(stage, Simple) or not stage.words or (stage.redirects and _writes_a_file(stage)):
        return True
    name = literal(stage.words[0]).rpartition("/")[2]
    if name == "xargs":
        return any(literal(word).rpartition("/")[2] in FOLLOWED for word in stage.words[1:])
    return not name or name in functions or name == "gh" or (name in FOLLOWED and name not in ("sed", "perl"))

"""The table of commands whose effects are known. Any other program may change anything."""

from collections.abc import Container

from hdrd.effects.shell.commands import (
    archives,
    builtins,
    conditions,
    copying,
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
from hdrd.effects.shell.process import Command, Process
from hdrd.effects.shell.status import LIKELY, Status
from hdrd.effects.shell.syntax import Node, Simple, literal

_CHANGING = archives.COMMANDS | copying.COMMANDS | editors.COMMANDS | entries.COMMANDS | writers.COMMANDS
_PASSIVE = filters.COMMANDS | grep.COMMANDS | jq.COMMANDS | printing.COMMANDS | queries.COMMANDS
_RUNNING = builtins.COMMANDS | find.COMMANDS | git.COMMANDS | shells.COMMANDS | wrappers.COMMANDS
COMMANDS: dict[str, Command] = _CHANGING | _PASSIVE | _RUNNING | conditions.COMMANDS | runners.COMMANDS
FOLLOWED = frozenset(_CHANGING | _RUNNING) - {"xargs"}
"""Programs for which it pays to know the input and the operands."""
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/gnubin", "/.bin")


def command_for(words: list[str]) -> Command:
    folder, slash, name = words[0].rpartition("/")
    if slash and not (folder.endswith(_SYSTEM_FOLDERS) and (folder.startswith("/") or "venv" in folder)):
        return shells.run_file if name not in runners.COMMANDS else runners.COMMANDS[name]
    if len(words) == 2 and words[1] in ("--version", "--help") and name not in printing.COMMANDS:
        return _describe_itself
    return COMMANDS.get(name) or runners.COMMANDS.get(name.rstrip("0123456789."), runners.run_unknown)


def _describe_itself(shell: Process, words: list[str]) -> Status:
    shell.emit_derived([])
    return LIKELY


def uses_input(stage: Node, functions: Container[str]) -> bool:
    """Whether what this stage of a pipeline changes may depend on what it is fed."""
    if not isinstance(stage, Simple):
        return True
    for redirect in stage.redirects:
        if redirect.operator != ">&" and literal(redirect.target) != "/dev/null":
            return True
    names = [literal(word).rpartition("/")[2] for word in stage.words]
    if names[:1] == ["xargs"]:
        return not FOLLOWED.isdisjoint(names)
    return not names or not names[0] or names[0] in functions or (names[0] in FOLLOWED and names[0] != "sed")

"""The command lines that run hdr as a hook: the ones hdr writes, and the others it recognises."""

import json
import re
import shlex
from collections.abc import Callable, Sequence

CLIENT = "hdr-hook"
HOW_TO_INSTALL = (
    "Install it from a checkout or a git URL of hdr (it is not on PyPI): uv tool install PATH_OR_GIT_URL, "
    "or the same with pipx install. Then start a new session."
)
IF_MISSING = f"command -v {CLIENT} >/dev/null ||"
UNLESS_MISSING = f"command -v {CLIENT} >/dev/null && exit 0"
"""How a hook begins whose only work is to say that hdr is missing."""
FIND_ROOT = "until [ -e .hdr ] || [ -e .git ] || [ . -ef .. ]; do cd -P .. || break; done"
BLOCK_IN_REPOSITORY = (
    f"{IF_MISSING} {{ {FIND_ROOT}; [ -e .hdr ] || exit 0; "
    f"echo 'This project uses hdr, but {CLIENT} is not on the PATH.' >&2; exit 2; }}"
)
"""For a hook that runs in every folder: without hdr, it blocks only where there is a decision log."""
_PRELUDE = re.compile(rf"{re.escape(IF_MISSING)} (exit 0|\{{ echo '[^']*'; exit 0; \}}); ")
_FAILS_CLOSED = re.compile(r"\s*\|\|\s*(exit 2|\{ echo '[^']*' >&2; exit 2; \})\s*\Z")
_QUOTED = re.compile(r"""'[^']*'|"[^"`(\\]*"|\\.""")
_SHELL_SYNTAX = re.compile(r"[;&|<>()`\n]")
_ASSIGNMENT = re.compile(r"\w+=")
_RUNNERS = re.compile(r"(uv|poetry|pdm|pipenv) run( --(frozen|locked|no-sync|quiet))* ")
_PYTHON = r"python[0-9.]*( -[IBEsu]+)*"
_ONE_SHOT = rf"(hdr|{_PYTHON} (-m hdr|hdr/runner\.py)) hook"


def missing_notice(optional: bool) -> str:
    effect = "its decisions are not enforced" if optional else "tool calls are blocked"
    return f"This project uses hdr, but {CLIENT} is not on the PATH, so {effect}. {HOW_TO_INSTALL}"


def shell_command(harness: str, event: str, optional: bool, start_reply: Callable[[str], object]) -> str:
    """A harness may key its trust to this text, so changing it asks everyone to trust the hook again.

    `start_reply` makes the harness's reply that tells a text to the agent and the person.
    """
    run = f"{CLIENT} {harness} {event}"
    if event == "SessionStart":
        told = json.dumps(start_reply(missing_notice(optional)))
        return f"{IF_MISSING} {{ echo '{told}'; exit 0; }}; exec {run}"
    return f"{IF_MISSING} exit 0; exec {run}" if optional else run


def or_block(command: str) -> str:
    """For a harness that runs the call when a hook fails, unless it exits 2 and says why."""
    if _FAILS_CLOSED.search(command):
        return command
    return f"{command} || {{ echo 'hdr gave no verdict, so the call is blocked.' >&2; exit 2; }}"


def words_of(command: str) -> tuple[str, ...]:
    """The one program that a shell command runs; nothing if it could swallow that program's answer."""
    command = command.removeprefix(f"{BLOCK_IN_REPOSITORY}; ")
    if prelude := _PRELUDE.match(command):
        command = command[prelude.end() :]
    command = _FAILS_CLOSED.sub("", command).strip().removeprefix("exec ")
    if _SHELL_SYNTAX.search(_QUOTED.sub("", command)) or _ASSIGNMENT.match(command):
        return ()
    try:
        return tuple(shlex.split(command, comments=True))
    except ValueError:
        return ()


def blocks_on_failure(command: str) -> bool:
    return not _PRELUDE.match(command) and bool(_FAILS_CLOSED.search(command))


def passes_when_missing(command: str) -> bool:
    return bool(_PRELUDE.match(command))


def runs_hdr(words: Sequence[str], harness: str, event: str) -> bool:
    """Whether these words run the client, `hdr hook` or the original tool, for this harness and event."""
    line = " ".join(map(_without_folders, words))
    if runner := _RUNNERS.match(line):
        line = line[runner.end() :]
    if line in (f"{CLIENT} {harness}", f"{CLIENT} {harness} {event}"):
        return True
    return re.fullmatch(rf"{_ONE_SHOT}( --harness[ =]{harness})?", line) is not None


def _without_folders(word: str) -> str:
    if word.endswith("/hdr/runner.py"):
        return "hdr/runner.py"
    # A space inside a word must not pass for the gap between two words.
    return word.rpartition("/")[2].replace(" ", "_")


def is_meant_for_hdr(command: str) -> bool:
    """Whether the command starts by running hdr, even in a way that does not count, as with `|| true`."""
    if command.startswith((f"{UNLESS_MISSING}; {FIND_ROOT}; ", f"{BLOCK_IN_REPOSITORY}; ")):
        return True
    if prelude := _PRELUDE.match(command):
        command = command[prelude.end() :]
    words = words_of(re.split(r"\s*(?:\|\||\d?>|&\s*$)", command)[0])
    line = " ".join(map(_without_folders, words))
    return re.fullmatch(rf"({_RUNNERS.pattern})?({CLIENT}|{_ONE_SHOT})( .*)?", line) is not None

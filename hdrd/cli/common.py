"""What every command shares: options, the root, and output."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from hdrd.errors import HdrError
from hdrd.text import printable
from hdrd.workspace.roots import find_root, git_top

RootOption = Annotated[Path | None, typer.Option("--root", help="The repository root.", show_default=False)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
default_root: Path | None = None
"""Set by `hdr --root PATH COMMAND`."""
_AGENT_MARKERS = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CODEX_SESSION_ID", "HDR_AGENT")


def project_root(option: Path | None) -> str:
    """The folder with `.hdr`; without one, the git work tree's top or the current folder."""
    given = option or default_root
    if given is None:
        return find_root(".") or git_top(".") or os.path.realpath(".")
    if not given.is_dir():
        raise HdrError(f"--root {given}: no such folder")
    return os.path.realpath(given)


def hdr_root(option: Path | None) -> str:
    root = project_root(option)
    if not os.path.isdir(f"{root}/.hdr"):
        raise HdrError(f"{root}: no .hdr folder.\nRun `hdr init` to start a decision log.")
    return root


def run_by_agent() -> bool:
    return any(os.environ.get(name) for name in _AGENT_MARKERS)


def require_person(command: str) -> None:
    if run_by_agent():
        raise HdrError(
            f"`hdr {command}` is for people, and this shell belongs to an agent.\n"
            "Ask the person to run it in a terminal of their own."
        )


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(f"warning: {printable(text)}", file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(msgspec.to_builtins(value, enc_hook=str), indent=2))

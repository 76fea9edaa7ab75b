"""Running a query without typer. Help, mistakes and unusual spellings are left to typer."""

import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hdrd.caller import CALLER
from hdrd.cli.commands import split_query
from hdrd.cli.parameters import Option, Words


def run_plainly(words: Sequence[str]) -> int | None:
    """The exit code; None if nothing was run, since this is no query or needs typer."""
    if (query := split_query(words)) is None:
        return None
    root, name, rest = query
    command = importlib.import_module(f"hdrd.cli.{name}").command
    values = read_plainly(command, rest)
    if values is None or not (root is None or _is_plain_path(root)):
        return None
    CALLER.get().root = root
    try:
        command(**values)
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def read_plainly(command: Callable[..., None], words: Sequence[str]) -> dict[str, Any] | None:
    """The command's arguments, as typer would give them."""
    hints = {name: hint for name, hint in command.__annotations__.items() if name != "return"}
    marks = {name: hint.__metadata__[0] for name, hint in hints.items()}
    by_flag = {mark.flag: name for name, mark in marks.items() if isinstance(mark, Option)}
    values: dict[str, Any] = {}
    arguments: list[str] = []
    unread = iter(words)
    for word in unread:
        if word == "--":
            arguments += unread
        elif not word.startswith("-"):
            arguments.append(word)
        elif word not in by_flag:
            return None
        elif hints[by_flag[word]].__origin__ is bool:
            values[by_flag[word]] = True
        elif _is_plain_path(path := next(unread, "")):
            values[by_flag[word]] = Path(path)
        else:
            return None
    listed = {name: arguments for name, mark in marks.items() if isinstance(mark, Words)}
    return values | listed if bool(listed) == bool(arguments) else None


def _is_plain_path(text: str) -> bool:
    try:
        return text[:1] not in ("", "-") and os.access(CALLER.get().absolute(text), os.R_OK)
    except OSError:
        return False

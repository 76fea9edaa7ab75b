"""Running a command without typer. Help, mistakes and unusual spellings are left to typer."""

import importlib
import os
import pathlib
from collections.abc import Callable, Sequence
from typing import Any

from hdrd.caller import CALLER
from hdrd.cli.commands import QUERIES, split_plain
from hdrd.cli.parameters import Option, Words, is_path, value_type


def run_query(words: Sequence[str]) -> int | None:
    """For the daemon, which runs no other command."""
    parts = split_plain(words)
    return run_plainly(words) if parts and parts[1] in QUERIES else None


def run_plainly(words: Sequence[str]) -> int | None:
    """The exit code; None if nothing was run, since this needs typer."""
    if (parts := split_plain(words)) is None:
        return None
    root, name, rest = parts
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
        elif (name := by_flag.get(word)) is None:
            return None
        elif value_type(hints[name]) is bool:
            values[name] = True
        elif (value := _value(hints[name], next(unread, ""))) is None:
            return None
        else:
            values[name] = [*values.get(name, ()), value] if value_type(hints[name]) is list else value
    if arguments:
        if not (listed := [name for name, mark in marks.items() if isinstance(mark, Words)]):
            return None
        values[listed[0]] = arguments
    required = list(hints)[: len(hints) - len(command.__defaults__ or ())]
    return values if all(name in values for name in required) else None


def _value(hint: Any, text: str) -> Any:
    """None if it is not plain."""
    if is_path(hint):
        return pathlib.Path(text) if _is_plain_path(text) else None
    if value_type(hint) is int:
        least, greatest = hint.__metadata__[0].bounds
        is_number = text.isascii() and text.isdigit() and len(text) < 20
        return int(text) if is_number and least <= int(text) <= greatest else None
    return None if text[:1] in ("", "-") else text


def _is_plain_path(text: str) -> bool:
    try:
        return text[:1] not in ("", "-") and os.access(CALLER.get().absolute(text), os.R_OK)
    except OSError:
        return False

"""Everything that a command prints goes through here, so that users' text can never start a line."""

import json

import msgspec

from hdrd.caller import CALLER
from hdrd.cli.shapes import Json
from hdrd.text import escaped_line, with_margin


def say(*lines: str) -> None:
    """Print each argument as exactly one line."""
    for line in lines:
        CALLER.get().print(escaped_line(line))


def say_message(text: str) -> None:
    """Print text that was worded elsewhere, and may have several lines."""
    CALLER.get().print(with_margin(text))


def warn(text: str) -> None:
    CALLER.get().print(with_margin(f"warning: {text}"), is_aside=True)


def complain(text: str) -> None:
    CALLER.get().print(with_margin(f"error: {text}"), is_aside=True)


def print_json(value: Json, indent: int | None = 2) -> None:
    CALLER.get().print(json.dumps(msgspec.to_builtins(value), indent=indent))

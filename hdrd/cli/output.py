"""Everything that a command prints goes through here, so that users' text can never start a line."""

import json
import sys

import msgspec

from hdrd.cli.shapes import Json
from hdrd.text import escaped_line, with_margin


def say(*lines: str) -> None:
    """Print each argument as exactly one line."""
    for line in lines:
        print(escaped_line(line))


def say_message(text: str) -> None:
    """Print text that was worded elsewhere, and may have several lines."""
    print(with_margin(text))


def warn(text: str) -> None:
    print(with_margin(f"warning: {text}"), file=sys.stderr)


def complain(text: str) -> None:
    print(with_margin(f"error: {text}"), file=sys.stderr)


def print_json(value: Json, indent: int | None = 2) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=indent))

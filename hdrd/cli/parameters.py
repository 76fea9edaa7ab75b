"""Marks for a command's parameters that need no typer, which is slow to import. `app.py` translates them."""

from typing import NamedTuple


class Option(NamedTuple):
    """On a `bool` it is a switch, and on anything else it takes a path."""

    flag: str
    help: str


class Words(NamedTuple):
    """One or more arguments."""

    metavar: str

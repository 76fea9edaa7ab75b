"""Marks for a command's parameters that need no typer, which is slow to import. `app.py` translates them."""

from typing import Any, ForwardRef, NamedTuple, get_args, get_origin


class Option(NamedTuple):
    """On a `bool` it is a switch. Otherwise it takes a value, and on a list it can be repeated."""

    flag: str
    help: str
    metavar: str | None = None
    bounds: tuple[int, int] | None = None
    """The least and the greatest number."""


class Words(NamedTuple):
    """One or more arguments."""

    metavar: str | None = None
    help: str | None = None


def is_path(hint: Any) -> bool:
    """A path's type is written `"Path | None"`, in quotes, since pathlib is slow to import too."""
    return bool(hint.__origin__ == ForwardRef("Path | None"))


def value_type(hint: Any) -> Any:
    """`int` for `Annotated[int | None, ...]`, and `list` for a list."""
    bare = hint.__origin__
    bare = get_args(bare)[0] if type(None) in get_args(bare) else bare
    return get_origin(bare) or bare

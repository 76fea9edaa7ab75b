"""Agents' open calls and background jobs."""

from msgspec import Struct, field


class Call(Struct, frozen=True, array_like=True):
    started: float
    opaque: bool = False
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    """The patterns that it matches, of `written_by` and of a few git commands."""


class Session(Struct):
    seen: float
    calls: dict[str, Call] = field(default_factory=dict)
    jobs: list[Call] = field(default_factory=list)

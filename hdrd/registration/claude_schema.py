"""The mistakes for which Claude Code skips a whole settings file, hdr's hooks included.

Its real schema is far larger. These are the fields that people and agents commonly edit.
"""

from typing import Any

import msgspec
from msgspec import Struct, field

from hdrd.registration.reader import Document, parse_json


class _Handler(Struct):
    type: str
    command: str | None = None
    timeout: float = 0

    def __post_init__(self) -> None:
        if self.type == "command" and self.command is None:
            raise ValueError("Object missing required field `command`")


class _Group(Struct):
    hooks: list[_Handler]
    matcher: str = ""


class _Hooks(Struct, rename="pascal"):
    """A malformed entry under any other event is dropped by itself."""

    pre_tool_use: list[_Group] = field(default_factory=list)


class _Permissions(Struct):
    allow: list[Any] = field(default_factory=list)
    ask: list[Any] = field(default_factory=list)
    deny: list[Any] = field(default_factory=list)


class _Settings(Struct, rename="camel"):
    hooks: _Hooks = field(default_factory=_Hooks)
    permissions: _Permissions = field(default_factory=_Permissions)
    env: dict[str, Any] = field(default_factory=dict)
    model: str = ""
    disable_all_hooks: bool = False


def parse_settings(content: bytes) -> Document:
    document = parse_json(content)
    try:
        msgspec.convert(document, _Settings)
    except msgspec.ValidationError as error:
        raise ValueError(f"Claude Code skips the whole file for this mistake: {error}") from None
    return document

"""Decodes the JSON that a harness sends to a hook."""

import codecs
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from hdrd.errors import HdrError

NO_RESPONSE = msgspec.Raw(b"null")


class Payload(msgspec.Struct):
    """Every other field is skipped."""

    hook_event_name: str
    session_id: str | None = None
    cwd: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_use_id: str | None = None
    parent_tool_use_id: str | None = None
    agent_id: str | None = None
    source: Any = None
    timestamp: Any = None
    stop_hook_active: bool | None = None
    tool_response: msgspec.Raw = NO_RESPONSE
    """Left undecoded, since it can hold whole files."""


Envelope = dict[str, msgspec.Raw]
"""A payload's fields, undecoded. They tell apart the programs which run the same hook."""
_Shape = TypeVar("_Shape")
_Part = TypeVar("_Part")
# Escaped backslashes and whole pairs are matched too, so that they are stepped over.
_SURROGATES = re.compile(rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(?P<lone>ud[89a-f]\w\w))")


def text_in(envelope: Envelope, name: str) -> str:
    return (part(envelope[name], str) or "") if name in envelope else ""


def part(raw: msgspec.Raw, shape: type[_Part]) -> _Part | None:
    """A field that was left undecoded, if it has this shape."""
    try:
        return msgspec.json.decode(raw, type=shape)
    except (msgspec.DecodeError, RecursionError):
        return None


def absolute(env: Mapping[str, str], folder: str, inner: str = "") -> str:
    """`inner` from `folder`, and that from where the hook ran."""
    if inner or not folder.startswith("/"):
        folder = os.path.join(env.get("PWD", ""), folder, inner)
    if not folder.startswith("/") or "\0" in folder:
        raise unreadable("it has no usable cwd")
    return folder.rstrip("/") or "/"


def decode(payload: bytes, shape: type[_Shape]) -> _Shape:
    """Raises HdrError."""
    payload = payload.removeprefix(codecs.BOM_UTF8)
    try:
        if not payload.isascii():
            payload.decode()  # msgspec checks only the fields that it keeps.
        try:
            return msgspec.json.decode(payload, type=shape)
        except msgspec.DecodeError:
            return msgspec.json.decode(_SURROGATES.sub(_as_written_to_disk, payload), type=shape)
    except UnicodeDecodeError:
        raise unreadable("it is not UTF-8") from None
    except RecursionError:
        raise unreadable("it is nested too deeply") from None
    except msgspec.DecodeError as error:
        raise unreadable(str(error) if payload.strip() else "it is empty") from None


def _as_written_to_disk(escape: re.Match[bytes]) -> bytes:
    """JavaScript sends half of a cut emoji as a lone surrogate, and writes it to a file as U+FFFD."""
    return rb"\ufffd" if escape["lone"] else escape[0]


def unreadable(cause: str) -> HdrError:
    return HdrError(
        f"The hook's input cannot be read: {cause}.\n"
        "It must be one JSON event from the harness. If this keeps happening, run `hdr doctor`."
    )

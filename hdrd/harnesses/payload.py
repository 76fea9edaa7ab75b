"""The hook payload that Claude Code, Codex and hdr's plugins all send."""

import codecs
import os
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from hdrd.effects.model import Opaque
from hdrd.errors import HdrError
from hdrd.events import Event, Moment, ToolCall
from hdrd.harnesses.tools import Tools, text
from hdrd.places import Places


class _Payload(msgspec.Struct):
    """Every other field is skipped undecoded: `tool_response` can hold whole files."""

    hook_event_name: str
    session_id: str | None = None
    cwd: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_use_id: str | None = None
    parent_tool_use_id: str | None = None
    agent_id: str | None = None
    source: Any = None
    stop_hook_active: bool | None = None


_DECODER = msgspec.json.Decoder(_Payload)
_MOMENTS = {moment.value: moment for moment in Moment}
_TOOL_MOMENTS = {Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL}
# Escaped backslashes and whole pairs are matched too, so that they are stepped over.
_SURROGATES = re.compile(rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(?P<lone>ud[89a-f]\w\w))")


def to_event(harness: str, tools: Tools, payload: bytes, env: Mapping[str, str], project: str = "") -> Event:
    sent = _decode(payload)
    moment = _MOMENTS.get(sent.hook_event_name, Moment.OTHER)
    cwd = sent.cwd or ""
    call = None
    if moment in _TOOL_MOMENTS:
        if not sent.tool_name:
            raise _refusal(f"a {moment} event has no tool_name")
        # A tool without a schema, such as Codex's apply_patch, may send its input as bare text.
        given = sent.tool_input if isinstance(sent.tool_input, dict) else {"input": sent.tool_input}
        translate = tools.get(sent.tool_name)
        action = translate(given) if translate else Opaque()
        call = ToolCall(sent.tool_name, sent.tool_use_id or "", action, sent.parent_tool_use_id or "")
        if translate and (workdir := text(given, "workdir")):
            cwd = os.path.join(cwd, workdir)
    return Event(
        harness,
        moment,
        sent.session_id or "",
        _absolute(cwd, env),
        Places.of(env),
        call,
        project=_absolute(project, env) if project else "",
        source=sent.source if isinstance(sent.source, str) else "",
        stop_was_blocked=bool(sent.stop_hook_active),
        subagent=sent.agent_id or "",
    )


def _absolute(folder: str, env: Mapping[str, str]) -> str:
    if not folder.startswith("/"):
        folder = os.path.join(env.get("PWD", ""), folder)
    if not folder.startswith("/") or "\0" in folder:
        raise _refusal("it has no usable cwd")
    return folder.rstrip("/") or "/"


def _decode(payload: bytes) -> _Payload:
    payload = payload.removeprefix(codecs.BOM_UTF8)
    try:
        if not payload.isascii():
            payload.decode()  # msgspec checks only the fields that it keeps.
        try:
            return _DECODER.decode(payload)
        except msgspec.DecodeError:
            return _DECODER.decode(_SURROGATES.sub(_as_written_to_disk, payload))
    except UnicodeDecodeError:
        raise _refusal("it is not UTF-8") from None
    except RecursionError:
        raise _refusal("it is nested too deeply") from None
    except msgspec.DecodeError as error:
        raise _refusal(str(error) if payload.strip() else "it is empty") from None


def _as_written_to_disk(escape: re.Match[bytes]) -> bytes:
    """JavaScript sends half of a cut emoji as a lone surrogate, and writes it to a file as U+FFFD."""
    return rb"\ufffd" if escape["lone"] else escape[0]


def _refusal(cause: str) -> HdrError:
    return HdrError(
        f"The hook's input cannot be read: {cause}.\n"
        "It must be one JSON event from the harness. If this keeps happening, run `hdr doctor`."
    )

"""Codex."""

from collections.abc import Mapping

from hdrd.events import Event
from hdrd.harnesses.hook_tools import TOOLS
from hdrd.harnesses.payload import to_event
from hdrd.harnesses.replies import reply

__all__ = ["parse", "reply"]


def parse(payload: bytes, env: Mapping[str, str]) -> Event:
    return to_event("codex", TOOLS, payload, env)

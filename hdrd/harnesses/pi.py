"""pi, through hdr's extension."""

from collections.abc import Mapping

from hdrd.events import Event
from hdrd.harnesses import tools
from hdrd.harnesses.payload import to_event
from hdrd.harnesses.replies import reply

__all__ = ["parse", "reply"]
TOOLS: tools.Tools = {
    "find": tools.harmless,
    "ls": tools.harmless,
    "read": tools.read,
    "grep": tools.read,
    "bash": tools.shell,
    "write": tools.write,
    "edit": tools.edit,
}


def parse(payload: bytes, env: Mapping[str, str]) -> Event:
    return to_event("pi", TOOLS, payload, env)

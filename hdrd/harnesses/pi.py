"""pi, through hdr's extension."""

import re
from collections.abc import Mapping

from hdrd.effects.model import Edit, Read, Write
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
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def parse(payload: bytes, env: Mapping[str, str]) -> Event:
    event = to_event("pi", TOOLS, payload, env)
    home = event.places.home
    match action := event.call and event.call.action:
        case Write() | Edit():
            action.path = _expanded(action.path, home)
        case Read():
            action.paths = tuple(_expanded(path, home) for path in action.paths)
    return event


def _expanded(path: str, home: str) -> str:
    """pi drops a leading `@`, reads `~` as the home folder, and takes any kind of space for a plain one."""
    path = _SPACES.sub(" ", path.removeprefix("@"))
    return home + path[1:] if path == "~" or path.startswith("~/") else path

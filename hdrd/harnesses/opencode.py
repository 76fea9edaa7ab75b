"""opencode, through hdr's plugin."""

from collections.abc import Mapping

from hdrd.events import Event
from hdrd.harnesses import tools
from hdrd.harnesses.payload import to_event
from hdrd.harnesses.replies import reply

__all__ = ["parse", "reply"]
_HARMLESS = (
    "task skill question todoread todowrite plan_exit webfetch websearch codesearch glob list lsp invalid"
)
TOOLS: tools.Tools = {
    **dict.fromkeys(_HARMLESS.split(), tools.harmless),
    "read": tools.read,
    "grep": tools.read,
    "bash": tools.shell,
    "write": tools.write,
    "edit": tools.edit,
    "multiedit": tools.edit,
    "apply_patch": tools.patch,
    "patch": tools.patch,
}


def parse(payload: bytes, env: Mapping[str, str]) -> Event:
    return to_event("opencode", TOOLS, payload, env)

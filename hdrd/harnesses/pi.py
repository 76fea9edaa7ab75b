"""pi, through hdr's extension."""

import re

from hdrd.effects.model import Edit, Read, Write
from hdrd.events import ToolCall
from hdrd.harnesses import tools
from hdrd.harnesses.payload import Payload
from hdrd.harnesses.settings.plugins import PluginHarness
from hdrd.places import Places

__all__ = ["parse", "reply"]
_TOOLS: tools.Tools = {
    "find": tools.harmless,
    "ls": tools.harmless,
    "read": tools.read,
    "grep": tools.read,
    "bash": tools.shell,
    "write": tools.write,
    "edit": tools.edit,
}
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


class Pi(PluginHarness):
    name = title = "pi"
    folder_variable = "PI_CODING_AGENT_DIR"
    tools = _TOOLS

    settings_file = "extensions/hdr.ts"
    next_step = "Restart it; to start it in a subfolder, hdr must be installed with --user."
    original_digest = "1cdb507732a16d2eb579ca1473816da1abb72f2a63c5a0e3a2222b2d8426c604"

    def default_user_folder(self, places: Places) -> str:
        return f"{places.home}/.pi/agent"

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        call, workdir = super().read_call(sent, places)
        match action := call.action:
            case Write() | Edit():
                action.path = _expanded(action.path, places.home)
            case Read():
                action.paths = tuple(_expanded(path, places.home) for path in action.paths)
        return call, workdir


def _expanded(path: str, home: str) -> str:
    """pi drops a leading `@`, reads `~` as the home folder, and takes any kind of space for a plain one."""
    path = _SPACES.sub(" ", path.removeprefix("@"))
    return home + path[1:] if path == "~" or path.startswith("~/") else path


HARNESS = Pi()
parse, reply = HARNESS.parse, HARNESS.reply

"""pi, through hdr's extension."""

import os
import re
from collections.abc import Iterator

from hdrd.effects.model import Edit, Read, Write
from hdrd.events import ToolCall
from hdrd.files.view import DISK
from hdrd.harnesses import tools
from hdrd.harnesses.base import Fault
from hdrd.harnesses.payload import Payload
from hdrd.harnesses.settings.model import Registration
from hdrd.harnesses.settings.plugins import PluginHarness
from hdrd.harnesses.settings.reader import Reader, parse_json
from hdrd.harnesses.versions import version_of
from hdrd.places import Places

__all__ = ["parse", "reply"]
_TOOLS: tools.Tools = {
    "find": tools.harmless,
    "ls": tools.harmless,
    "read": tools.read,
    "grep": tools.search,
    "bash": tools.shell,
    "write": tools.write,
    "edit": tools.edit,
}
_ASKS_FOR_TRUST_SINCE = (0, 79)
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


class Pi(PluginHarness):
    name = title = "pi"
    folder_variable = "PI_CODING_AGENT_DIR"
    asks = True
    tools = _TOOLS

    settings_file = "extensions/hdr.ts"
    next_step = (
        "Restart it and trust the project: it skips the project's extensions until then. "
        "To start it in a subfolder, hdr must be installed with --user."
    )
    first_release_digests = (
        "451a26dd57314240d667e294bb4d0fb3404aed57fcb0049544c39d37de89b2e1",
        "91652f262debebce52fa394a7451faa02af0f12c3f5dc50cf23821f2c7028019",
    )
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

    def has_been_run(self, places: Places) -> bool:
        return os.path.exists(f"{self.user_folder(places)}/trust.json")

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        places = Places.of()
        if registration.sources != (self.project(root).settings,):
            return  # The user's own extensions need no trust.
        reader, folder = Reader(DISK), self.user_folder(places)
        is_trusted = _saved_trust(reader.parsed(f"{folder}/trust.json", parse_json), root)
        yield from (Fault(problem, "Correct the file.") for problem in reader.problems)
        if is_trusted is None:
            settings = reader.parsed(f"{folder}/settings.json", parse_json)
            is_trusted = settings.get("defaultProjectTrust") == "always"
        if not (is_trusted or () < version_of(program) < _ASKS_FOR_TRUST_SINCE):
            repair = "In pi, trust the project with /trust. Or run `hdr install pi --user`."
            yield Fault("pi skips hdr's extension: the project is not trusted.", repair)


def _saved_trust(decisions: dict[str, object], root: str) -> bool | None:
    """The decision on the folder, or else on the nearest one above it."""
    folder = os.path.realpath(root)
    while not isinstance(decision := decisions.get(folder), bool):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return decision


def _expanded(path: str, home: str) -> str:
    """pi drops a leading `@`, reads `~` as the home folder, and takes any kind of space for a plain one."""
    path = _SPACES.sub(" ", path.removeprefix("@"))
    return home + path[1:] if path == "~" or path.startswith("~/") else path


HARNESS = Pi()
parse, reply = HARNESS.parse, HARNESS.reply

"""opencode and pi, which load a plugin file where the others run commands.

A plugin's first line holds the digest of the rest. So an edited or emptied plugin does not count, while
one that another version of hdr wrote still does.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from hdrd.files.view import View
from hdrd.places import Places
from hdrd.registration import commands
from hdrd.registration.model import EVENTS, SHARED_SKILLS, Hook, Registration, Scope
from hdrd.registration.reader import Reader

_OPTIONAL = "const OPTIONAL = true"
_ORIGINAL_COMMAND = re.compile(r"(?m)^const COMMAND = (\[.*\])$")


@dataclass
class PluginSettings:
    title: str
    next_step: str
    user_folder: Callable[[Places], str]
    plugin: str
    original_digest: str
    """Of the original tool's plugin, without the line that holds its command."""
    events: tuple[str, ...] = EVENTS

    def user(self, places: Places) -> Scope:
        return Scope(f"{self.user_folder(places)}/{self.plugin}", f"{places.home}/{SHARED_SKILLS}")

    def project(self, root: str) -> Scope:
        return Scope(f"{root}/.{self.title}/{self.plugin}", f"{root}/{SHARED_SKILLS}")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        return self.user(places).settings, self.project(root).settings

    def registration(self, view: View, root: str, places: Places) -> Registration:
        reader = Reader(view)
        hooks = []
        for path in self.files(root, places):
            text = reader.text(path)
            if words := self._command(text):
                hooks += [Hook(event, path, words, _OPTIONAL not in text) for event in EVENTS]
        return Registration.of(hooks, reader.problems)

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        from importlib.resources import files  # Slow to import, and only installing needs it.

        sources = files("hdr_client") / "plugins"
        body = (
            "// Written by `hdr install`. An edited copy does not count as registered: reinstall instead.\n"
            f"const HARNESS = {json.dumps(self.title)}\n"
            f"const OPTIONAL = {json.dumps(optional)}\n"
            f"const MISSING_NOTICE = {json.dumps(commands.missing_notice(optional))}\n\n"
            + "\n".join((sources / f"{name}.js").read_text("utf-8") for name in ("ask", self.title))
        )
        sealed = f"{self._seal(body)}\n{body}"
        return content if _unix_lines(content.decode("utf-8-sig", "replace")) == sealed else sealed.encode()

    def without_hdr(self, content: bytes) -> bytes:
        return b""

    def loses_edits(self, content: bytes) -> bool:
        return bool(content.strip()) and not self._command(content.decode("utf-8-sig", "replace"))

    def _command(self, text: str) -> tuple[str, ...]:
        """What the plugin runs; nothing unless it is as hdr or the original tool wrote it."""
        text = _unix_lines(text)
        first, _, body = text.partition("\n")
        if first == self._seal(body):
            return commands.CLIENT, self.title
        found = _ORIGINAL_COMMAND.search(text)
        if found and _digest(text.replace(found[0], "")) == self.original_digest:
            words = tuple(re.findall(r'"([^"]*)"', found[1]))
            return words if commands.runs_hdr(words, self.title, "") else ()
        return ()

    def _seal(self, body: str) -> str:
        return f"// hdr plugin for {self.title}, sha256 {_digest(body)}"


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


OPENCODE = PluginSettings(
    title="opencode",
    next_step="Restart it.",
    user_folder=lambda places: f"{places.config}/opencode",
    plugin="plugins/hdr.ts",
    original_digest="478e23edc7e800deb42d3b9f8e4cee362a2456b1005e59b86171832feddd92a1",
)
PI = PluginSettings(
    title="pi",
    next_step="Restart it; to start it in a subfolder, hdr must be installed with --user.",
    user_folder=lambda places: places.pi,
    plugin="extensions/hdr.ts",
    original_digest="1cdb507732a16d2eb579ca1473816da1abb72f2a63c5a0e3a2222b2d8426c604",
)

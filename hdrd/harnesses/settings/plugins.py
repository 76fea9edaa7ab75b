"""Registration as a plugin file, built from hdr_client/plugins/NAME.js.

A plugin's first line holds the digest of the rest. So an edited or emptied plugin does not count, while
one that another version of hdr wrote still does. The second line holds a digest that survives a formatter.
"""

import hashlib
import json
import re

from hdrd.files.view import View
from hdrd.harnesses.base import Harness
from hdrd.harnesses.payload import Payload, decode
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.model import Hook, Registration
from hdrd.harnesses.settings.reader import Reader
from hdrd.harnesses.settings.script_digest import script_digest
from hdrd.places import Places

_OPTIONAL = re.compile(r"\bOPTIONAL\s*=[\s(]*true")
_SECOND_SEAL = "// Layout aside, sha256 "
_MAX_CHARACTERS = 100_000
_HEADER = """\
// Written by `hdr install`. An edited copy does not count as registered: reinstall instead.
/* eslint-disable */
// biome-ignore-all lint: generated
"""
_ORIGINAL_COMMAND = re.compile(r"(?m)^const COMMAND = (\[.*\])$")


class _Payload(Payload):
    hdr_agent: str = "1"
    """What the plugin sets HDR_AGENT to: the session's id, or 1 in a plugin that does not say."""
    failed: bool | None = None
    can_ask: bool = False
    """The plugin has a screen on which to ask the person."""


class PluginHarness(Harness):
    """A harness that loads a plugin where others run commands. The plugin sends the usual payloads."""

    agent_markers = ("HDR_AGENT",)  # The plugin sets it.
    first_release_digests: tuple[str, ...] = ()
    """The `script_digest` of each plugin that the first release wrote, which has no second seal."""
    original_digest = ""
    """Of the original tool's plugin, without the line that holds its command."""

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def will_prompt(self, sent: Payload) -> bool:
        assert isinstance(sent, _Payload)
        return sent.can_ask

    def has_failed(self, sent: Payload) -> bool | None:
        assert isinstance(sent, _Payload)
        return sent.failed

    def process_marker(self, sent: Payload) -> str:
        assert isinstance(sent, _Payload)
        return f"HDR_AGENT={sent.hdr_agent}"

    def registration(self, view: View, root: str, places: Places) -> Registration:
        reader = Reader(view)
        hooks = []
        for path in self.files(root, places):
            text = reader.text(path)
            if words := self._command(text):
                hooks += [Hook(event, path, words, not _OPTIONAL.search(text)) for event in self.events]
        return Registration.of(hooks, reader.problems)

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        from importlib.resources import files  # Slow to import, and only installing needs it.

        sources = files("hdr_client") / "plugins"
        body = (
            f"{_HEADER}\n"
            f"const HARNESS = {json.dumps(self.name)}\n"
            f"const OPTIONAL = {json.dumps(optional)}\n"
            f"const MISSING_NOTICE = {json.dumps(commands.missing_notice(optional))}\n\n"
            + "\n".join((sources / f"{name}.js").read_text("utf-8") for name in ("ask", self.name))
        )
        body = f"{_SECOND_SEAL}{script_digest(body)}\n{body}"
        sealed = f"{self._seal(body)}\n{body}"
        present = _unix_lines(content.decode("utf-8-sig", "replace"))[:_MAX_CHARACTERS]
        return content if script_digest(present) == script_digest(sealed) else sealed.encode()

    def without_hdr(self, content: bytes) -> bytes:
        return b""

    def is_optional(self, content: bytes) -> bool:
        text = content.decode("utf-8-sig", "replace")
        return bool(self._command(text)) and bool(_OPTIONAL.search(text))

    def loses_edits(self, content: bytes) -> bool:
        return bool(content.strip()) and not self._command(content.decode("utf-8-sig", "replace"))

    def _command(self, text: str) -> tuple[str, ...]:
        """What the plugin runs; nothing unless it is as hdr or the original tool wrote it."""
        text = _unix_lines(text)
        first, _, body = text.partition("\n")
        if first == self._seal(body) or self._is_reformatted(text):
            return commands.CLIENT, self.name
        found = _ORIGINAL_COMMAND.search(text)
        if found and _digest(text.replace(found[0], "")) == self.original_digest:
            words = tuple(re.findall(r'"([^"]*)"', found[1]))
            return words if commands.runs_hdr(words, self.name, "") else ()
        return ()

    def _is_reformatted(self, text: str) -> bool:
        first, _, rest = text.partition("\n")
        if not first.startswith(f"// hdr plugin for {self.name},") or len(text) > _MAX_CHARACTERS:
            return False
        second, _, body = rest.partition("\n")
        return (
            second == _SECOND_SEAL + script_digest(body) or script_digest(text) in self.first_release_digests
        )

    def _seal(self, body: str) -> str:
        return f"// hdr plugin for {self.name}, sha256 {_digest(body)}"


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

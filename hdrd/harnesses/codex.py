"""Codex."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from hdrd.events import Event, ToolCall
from hdrd.harnesses import codex_plugin, hook_tools
from hdrd.harnesses.base import Fault
from hdrd.harnesses.codex_status import exit_code
from hdrd.harnesses.payload import Payload, decode, part
from hdrd.harnesses.replies import MAX_LENGTH, Fields
from hdrd.harnesses.settings import marketplace
from hdrd.harnesses.settings.commands import is_meant_for_hdr
from hdrd.harnesses.settings.hook_table import Entry, HookTableHarness
from hdrd.harnesses.settings.model import EVENTS, Registration
from hdrd.harnesses.settings.reader import Document, Reader, parse_json, table
from hdrd.places import Places

if TYPE_CHECKING:
    from hdrd.harnesses.permissions import PermissionFormat
    from hdrd.harnesses.transcripts import Transcripts

__all__ = ["parse", "reply"]


class _Payload(Payload):
    transcript_path: str | None = None


class _Call(ToolCall):
    response: msgspec.Raw = msgspec.Raw(b"null")
    transcript: str = ""

    def has_failed(self) -> bool | None:
        code = exit_code(self.transcript, self.id) if self.transcript and self.id else None
        return None if code is None else code != 0


class Codex(HookTableHarness):
    name = "codex"
    title = "Codex"
    set_up_by_default = True

    agent_markers = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
    session_variable = "CODEX_SESSION_ID"
    folder_variable = "CODEX_HOME"

    open_calls_go_on = True
    counts_bytes = True
    # In code mode a denial or a report is an exception, which the model's script may swallow.
    repeats_objections = True
    tools = hook_tools.TOOLS

    newer_events = ("Interrupt", "SubagentStart")
    events = (*EVENTS, *newer_events)
    settings_file = "hooks.json"
    next_step = "In Codex, trust the project, then trust hdr's hooks with /hooks: it skips them until then."
    trusts_hook_text = True
    off_switch = "hooks = false under [features]"

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def read_call(self, sent: Payload, places: Places) -> tuple[ToolCall, str]:
        assert isinstance(sent, _Payload)
        call, workdir = super().read_call(sent, places)
        fields = msgspec.structs.asdict(call)
        return _Call(**fields, response=sent.tool_response, transcript=sent.transcript_path or ""), workdir

    def say_block(self, event: Event, reason: str) -> Fields:
        """After a call, Codex shows a block's reason in place of the output, so the reason carries it.

        If the output does not fit, there is no block, and the report arrives as context alone.
        """
        if not isinstance(event.call, _Call) or bytes(event.call.response) in (b"null", b'""', b"{}"):
            return super().say_block(event, reason)
        output = part(event.call.response, str)
        whole = f"{reason}\n\nThe call ran. Its output was:\n{output}"
        return {} if output is None or len(whole.encode()) > MAX_LENGTH else super().say_block(event, whole)

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        folders = (self.user_folder(places), f"{root}/.codex")
        settings = (f"{folder}/{name}" for folder in folders for name in ("config.toml", "hooks.json"))
        return *settings, *marketplace.cached_hooks(self, places)

    def timeout_seconds(self, event: str) -> int:
        """Codex warns at every start if an Interrupt hook asks for more than three seconds."""
        return 3 if event == "Interrupt" else super().timeout_seconds(event)

    def read_settings(self, reader: Reader, path: str) -> Document:
        return reader.toml(path) if path.endswith(".toml") else reader.parsed(path, _parse_hooks_file)

    def hooks_enabled(self, document: Document) -> bool | None:
        features = table(document, "features")
        enabled = features.get("hooks", features.get("codex_hooks"))
        return None if enabled is None else bool(enabled)

    def active_entries(self, documents: dict[str, Document], path: str, places: Places) -> Iterator[Entry]:
        if marketplace.plugin_id(path) and not codex_plugin.is_loaded(
            documents, path, self.user_folder(places)
        ):
            return
        states = table(table(documents[f"{self.user_folder(places)}/config.toml"], "hooks"), "state")
        for entry in super().active_entries(documents, path, places):
            if table(states, _state_key(path, entry)).get("enabled") is not False:
                yield entry

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        return super().with_hdr(content.removeprefix(codecs.BOM_UTF8), optional)

    def transcripts(self) -> "Transcripts":
        from hdrd.harnesses.codex_transcripts import CodexTranscripts

        return CodexTranscripts(self)

    def permission_formats(self) -> "list[PermissionFormat]":
        from hdrd.harnesses import codex_permissions

        return [codex_permissions.FORMAT]

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        from hdrd.harnesses.codex_trust import list_hooks  # Slow to import, and only `hdr doctor` needs it.

        if not registration.events:
            return
        if (listing := list_hooks(program, root)) is None:
            yield "Codex did not say whether it trusts the hooks: check with /hooks."
        elif not (ours := [hook for hook in listing.hooks if is_meant_for_hdr(hook.command or "")]):
            message = " ".join(["Codex does not load hdr's hooks here.", *listing.warnings])
            yield Fault(message, self.next_step)
        elif not all(hook.trusted for hook in ours):
            yield Fault("Codex skips hdr's hooks: they are not trusted.", "In Codex, trust them with /hooks.")


def _parse_hooks_file(content: bytes) -> Document:
    """Codex is stricter than JSON readers usually are, and skips the whole of a file that it rejects."""
    document = parse_json(content)
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError("Codex skips a file that starts with a byte order mark; save it as plain UTF-8")
    if unknown := sorted(document.keys() - {"description", "hooks"}):
        raise ValueError(f"Codex skips a file with the unknown field {unknown[0]!r}; remove that field")
    return document


def _state_key(path: str, entry: Entry) -> str:
    """How the user's config.toml names one hook, when /hooks switches it off."""
    event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
    plugin = marketplace.plugin_id(path)
    source = f"{plugin}:{marketplace.hooks_file(HARNESS)}" if plugin else os.path.normpath(path)
    return f"{source}:{event}:{entry.position[0]}:{entry.position[1]}"


HARNESS = Codex()
parse, reply = HARNESS.parse, HARNESS.reply

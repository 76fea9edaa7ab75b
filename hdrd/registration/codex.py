"""Codex's settings."""

import codecs
import os
import re

from hdrd.files.view import View
from hdrd.places import Places
from hdrd.registration import commands, hook_table
from hdrd.registration.model import EVENTS, SHARED_SKILLS, Registration, Scope
from hdrd.registration.reader import Document, Reader, parse_json, table


class CodexSettings(hook_table.HookSettings):
    title = "Codex"
    events: tuple[str, ...] = EVENTS
    next_step = "In Codex, trust the project, then trust hdr's hooks with /hooks: it skips them until then."

    def user(self, places: Places) -> Scope:
        return Scope(f"{places.codex}/hooks.json", f"{places.home}/{SHARED_SKILLS}")

    def project(self, root: str) -> Scope:
        return Scope(f"{root}/.codex/hooks.json", f"{root}/{SHARED_SKILLS}")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        """A later file overrides an earlier one."""
        folders = (places.codex, f"{root}/.codex")
        return tuple(f"{folder}/{name}" for folder in folders for name in ("config.toml", "hooks.json"))

    def registration(self, view: View, root: str, places: Places) -> Registration:
        reader = Reader(view)
        hooks = []
        disabled_by = ""
        states = {}
        for path in dict.fromkeys(self.files(root, places)):
            if path.endswith(".toml"):
                document = reader.toml(path)
                features = table(document, "features")
                if (enabled := features.get("hooks", features.get("codex_hooks"))) is not None:
                    disabled_by = "" if enabled else path
                if path == f"{places.codex}/config.toml":
                    states = table(table(document, "hooks"), "state")
            else:
                document = reader.parsed(path, _parse_hooks_file)
            hooks += [
                entry.as_hook("codex", path, takes_args=False)
                for entry in hook_table.entries(document)
                if table(states, _state_key(path, entry)).get("enabled") is not False
            ]
        return Registration.of(filter(None, hooks), reader.problems, disabled_by)

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        return super().with_hdr(content.removeprefix(codecs.BOM_UTF8), optional)

    def launch(self, event: str, optional: bool) -> Document:
        return {"command": commands.shell_command("codex", event, optional)}


def _parse_hooks_file(content: bytes) -> Document:
    """Codex is stricter than JSON readers usually are, and skips the whole of a file that it rejects."""
    document = parse_json(content)
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError("Codex skips a file that starts with a byte order mark; save it as plain UTF-8")
    if unknown := sorted(document.keys() - {"description", "hooks"}):
        raise ValueError(f"Codex skips a file with the unknown field {unknown[0]!r}; remove that field")
    return document


def _state_key(path: str, entry: hook_table.Entry) -> str:
    """How the user's config.toml names one hook, when /hooks switches it off."""
    event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
    return f"{os.path.normpath(path)}:{event}:{entry.position[0]}:{entry.position[1]}"

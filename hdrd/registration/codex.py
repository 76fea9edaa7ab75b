"""Codex's settings."""

import os
import re

from hdrd.places import Places
from hdrd.registration import commands, hook_table
from hdrd.registration.model import EVENTS, Registration, Scope
from hdrd.registration.reader import Reader, table
from hdrd.view import View


class CodexSettings:
    title = "Codex"
    events: tuple[str, ...] = EVENTS
    next_step = "Start Codex, trust the project, then trust hdr's hooks with /hooks: Codex silently skips them until then."

    def user(self, places: Places) -> Scope:
        return Scope(f"{places.codex}/hooks.json", f"{places.home}/.agents/skills")

    def project(self, root: str) -> Scope:
        return Scope(f"{root}/.codex/hooks.json", f"{root}/.agents/skills")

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
                if os.path.dirname(path) == places.codex:
                    states = table(table(document, "hooks"), "state")
            else:
                document = reader.json(path)
            hooks += [
                entry.as_hook("codex", path, takes_args=False)
                for entry in hook_table.entries(document)
                if table(states, _state_key(path, entry)).get("enabled") is not False
            ]
        return Registration.of(filter(None, hooks), reader.problems, disabled_by)

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        wanted = {
            event: hook_table.handler_for(
                event, {"command": commands.shell_command("codex", event, optional)}, optional
            )
            for event in self.events
        }
        return hook_table.with_handlers(content, wanted)

    def without_hdr(self, content: bytes) -> bytes:
        return hook_table.with_handlers(content, {})


def _state_key(path: str, entry: hook_table.Entry) -> str:
    """How the user's config.toml names one hook, when /hooks switches it off."""
    event = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
    return f"{path}:{event}:{entry.position[0]}:{entry.position[1]}"

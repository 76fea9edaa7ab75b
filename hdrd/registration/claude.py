"""Claude Code's settings."""

from hdrd.files.view import View
from hdrd.places import Places
from hdrd.registration import commands, hook_table
from hdrd.registration.claude_schema import parse_settings
from hdrd.registration.model import EVENTS, Registration, Scope
from hdrd.registration.reader import Document, Reader


class ClaudeSettings(hook_table.HookSettings):
    title = "Claude Code"
    events: tuple[str, ...] = (*EVENTS, "PostToolUseFailure", "ConfigChange")
    next_step = "Start a new session; to start one in a subfolder, hdr must be installed with --user."

    def user(self, places: Places) -> Scope:
        return Scope(f"{places.claude}/settings.json", f"{places.claude}/skills")

    def project(self, root: str) -> Scope:
        return Scope(f"{root}/.claude/settings.json", f"{root}/.claude/skills")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        """A later file overrides an earlier one."""
        return self.user(places).settings, self.project(root).settings, f"{root}/.claude/settings.local.json"

    def registration(self, view: View, root: str, places: Places) -> Registration:
        reader = Reader(view)
        hooks = []
        disabled_by = ""
        for path in dict.fromkeys(self.files(root, places)):
            document = reader.parsed(path, parse_settings)
            hooks += [
                entry.as_hook("claude", path, takes_args=True) for entry in hook_table.entries(document)
            ]
            if (disabled := document.get("disableAllHooks")) is not None:
                disabled_by = path if disabled else ""
        return Registration.of(filter(None, hooks), reader.problems, disabled_by)

    def launch(self, event: str, optional: bool) -> Document:
        """With `args` there is no shell to wait for. SessionStart needs one, to say when hdr is missing."""
        if event == "SessionStart":
            return {"command": commands.shell_command("claude", event, optional)}
        return {"command": commands.CLIENT, "args": ["claude", event]}

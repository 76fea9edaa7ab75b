"""Whether each harness's settings make it run hdr, and how to make them do so."""

from hdrd.registration.claude import ClaudeSettings
from hdrd.registration.codex import CodexSettings
from hdrd.registration.model import Registration, Settings
from hdrd.registration.plugins import OPENCODE, PI

__all__ = ["SETTINGS", "Registration", "Settings"]
SETTINGS: dict[str, Settings] = {
    "claude": ClaudeSettings(),
    "codex": CodexSettings(),
    "opencode": OPENCODE,
    "pi": PI,
}

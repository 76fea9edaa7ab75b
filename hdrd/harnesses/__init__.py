"""The registry of harnesses. Each is one module here; base.py lists the ways in which they differ.

Every command imports this package, so its modules import anything slow only where they use it.
"""

import re
from collections.abc import Mapping, Sequence

from hdrd.errors import HdrError
from hdrd.events import Event
from hdrd.harnesses import (
    claude,
    codex,
    copilot,
    copilot_cloud,
    cursor,
    cursor_cloud,
    gemini,
    opencode,
    pi,
    qwen,
)
from hdrd.harnesses.base import Harness
from hdrd.harnesses.dialect import Dialect
from hdrd.harnesses.payload import Envelope, decode
from hdrd.harnesses.settings.model import EVENTS, Registration
from hdrd.places import Places, keep_folder_variables

__all__ = ["EVENTS", "HARNESSES", "Harness", "Registration"]
HARNESSES: dict[str, Harness] = {
    harness.name: harness
    for harness in (
        claude.HARNESS,
        codex.HARNESS,
        opencode.HARNESS,
        pi.HARNESS,
        copilot.HARNESS,
        cursor.HARNESS,
        gemini.HARNESS,
        qwen.HARNESS,
    )
}
keep_folder_variables(harness.folder_variable for harness in HARNESSES.values())
IN_SCHEMA_2 = frozenset({"claude", "codex", "opencode", "pi"})
"""A rule that names any other needs schema 3."""
HOOK_DEFAULT: Harness = claude.HARNESS
"""The harness that `hdr hook` and a bare `hdr-hook` assume, and whose payloads hdr sends to try itself."""
INIT_DEFAULTS = tuple(name for name, harness in HARNESSES.items() if harness.set_up_by_default)
CLOUD_SETUPS = {
    "copilot": (copilot_cloud.FILE, copilot_cloud.with_install),
    "cursor": (cursor_cloud.FILE, cursor_cloud.with_install),
}
"""The file that prepares a cloud agent's machine, and the function that makes it install hdr."""
AGENT_MARKERS = frozenset(
    # Several agents that have no module here set AI_AGENT.
    ("AI_AGENT", *(marker for harness in HARNESSES.values() for marker in harness.agent_markers))
)
_GUEST_FIELDS = {field for harness in HARNESSES.values() for field in harness.telltale_fields}
# Most payloads have none of these, and are spared a second decoding.
_MAY_BE_A_GUEST = re.compile(f'"(?:{"|".join(sorted(_GUEST_FIELDS))})"'.encode())


def read_event(harness: str, payload: bytes, env: Mapping[str, str]) -> tuple[Dialect, Event]:
    """The event, and the dialect in which to answer it. Raises HdrError."""
    dialect: Dialect | None = HARNESSES.get(harness)
    if dialect is None:
        raise HdrError(f"unknown harness {harness!r}; choose one of {', '.join(HARNESSES)}")
    if dialect is HOOK_DEFAULT and _MAY_BE_A_GUEST.search(payload):
        envelope = decode(payload, Envelope)
        dialect = next((guest for guest in HARNESSES.values() if guest.recognises(envelope)), dialect)
    return dialect, dialect.parse(payload, env)


def places_from_array(stored: Sequence[str]) -> Places:
    """Read the form that the first release stored: the home, then four settings folders."""
    home, claude_folder, codex_folder, config, pi_folder = stored
    usual = Places(home, config)
    folders = {claude.HARNESS: claude_folder, codex.HARNESS: codex_folder, pi.HARNESS: pi_folder}
    moved = {
        harness.folder_variable: folder
        for harness, folder in folders.items()
        if folder != harness.default_user_folder(usual)
    }
    return Places.of({"HOME": home, "XDG_CONFIG_HOME": config, **moved})
